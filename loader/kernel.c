/* Kernel handles and their attributes. */
#include "common/sized.h"
#include "loader/module.h"

void pfat_kernel_retain(pfat_kernel *kernel) {
    if (kernel)
        pfat_module_retain(kernel->module);
}

void pfat_kernel_release(pfat_kernel *kernel) {
    if (kernel)
        pfat_module_release(kernel->module);
}

pfat_status pfat_kernel_get_info(const pfat_kernel *kernel, pfat_kernel_info *info) {
    PF_REQUIRE(kernel);
    return PF_WRITE_SIZED(info, &kernel->info);
}

pfat_status pfat_kernel_set_attribute(pfat_kernel *kernel, pfat_kernel_attribute attribute, int value) {
    PF_REQUIRE(kernel);
    pfat_device *device = kernel->device;
    const bool large_clusters = attribute == PFAT_KERNEL_LARGE_CLUSTERS;
    PF_TRY(pf_device_enter(device, large_clusters ? PFAT_CAN_CLUSTERS : 0));
    if (!device->ops->kernel_set_attribute || (!large_clusters && attribute != PFAT_KERNEL_SHARED_CARVEOUT))
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "%s has no kernel attribute %d", device->info->id,
                       (int)attribute);
    const int least = large_clusters ? 0 : -1;
    const int most = large_clusters ? 1 : 100;
    if (value < least || value > most)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "kernel attribute %d takes %d to %d, not %d",
                       (int)attribute, least, most, value);
    return PF_DRIVE(device, kernel_set_attribute, kernel->native, attribute, value);
}
