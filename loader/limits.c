/* The sizes of what a driver sets aside for kernels. */
#include "loader/device.h"

pfat_status pfat_device_get_limit(pfat_device *device, pfat_limit limit, size_t *out_bytes) {
    PF_REQUIRE(device);
    PF_REQUIRE(out_bytes);
    PF_TRY(pf_device_enter(device, 0));
    if ((unsigned)limit > PFAT_LIMIT_HEAP)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "limit %d is unknown to this polyfat", (int)limit);
    *out_bytes = SIZE_MAX;
    return device->ops->get_limit ? PF_DRIVE(device, get_limit, limit, out_bytes) : PFAT_OK;
}

pfat_status pfat_device_set_limit(pfat_device *device, pfat_limit limit, size_t bytes) {
    size_t present = 0;
    PF_TRY(pfat_device_get_limit(device, limit, &present));
    if (present != SIZE_MAX && device->ops->set_limit)
        return PF_DRIVE(device, set_limit, limit, bytes);
    return bytes <= present ? PFAT_OK
                            : pf_fail(PFAT_ERROR_LIMIT, "on %s that limit is fixed, at %zu bytes",
                                      device->info->id, present);
}
