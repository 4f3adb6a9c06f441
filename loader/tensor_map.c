/* Checking a TMA descriptor. The driver would only say "invalid value". */
#include "common/sized.h"
#include "loader/device.h"

#include <inttypes.h>

#define refuse(...) pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "tensor map: " __VA_ARGS__)

static bool is_power_of_two_within(uint64_t value, uint64_t least, uint64_t most) {
    return value >= least && value <= most && (value & (value - 1)) == 0;
}

static pfat_status check_dimension(const pfat_tensor_map_desc *desc, uint32_t i) {
    if (desc->extent[i] == 0 || desc->extent[i] > 1ULL << 32)
        return refuse("extent[%u] is %" PRIu64 "; it must be 1 to 2^32", i, desc->extent[i]);
    if (desc->box[i] == 0 || desc->box[i] > 256)
        return refuse("box[%u] is %u; it must be 1 to 256", i, desc->box[i]);
    if (i > 0 && (desc->stride[i] % 16 || desc->stride[i] >= 1ULL << 40))
        return refuse("stride[%u] is %" PRIu64 "; it must be a multiple of 16 below 2^40", i,
                      desc->stride[i]);
    return PFAT_OK;
}

static pfat_status check(const pfat_tensor_map_desc *desc) {
    if (desc->rank < 1 || desc->rank > PF_COUNT(desc->extent))
        return refuse("the rank is %u; it must be 1 to 5", desc->rank);
    if (!desc->address || desc->address % 16)
        return refuse("the address must be a multiple of 16, and not NULL");
    if (!is_power_of_two_within(desc->element_bytes, 1, 8))
        return refuse("element_bytes is %u; it must be 1, 2, 4 or 8", desc->element_bytes);
    if (desc->swizzle_bytes && !is_power_of_two_within(desc->swizzle_bytes, 32, 128))
        return refuse("swizzle_bytes is %u; it must be 0, 32, 64 or 128", desc->swizzle_bytes);
    if (desc->l2_promotion_bytes && !is_power_of_two_within(desc->l2_promotion_bytes, 64, 256))
        return refuse("l2_promotion_bytes must be 0, 64, 128 or 256");
    for (uint32_t i = 0; i < desc->rank; i++)
        PF_TRY(check_dimension(desc, i));
    const uint32_t row_bytes = desc->box[0] * desc->element_bytes;
    if (row_bytes % 16 || (desc->swizzle_bytes && row_bytes > desc->swizzle_bytes))
        return refuse("a row of the box has %u bytes; it must be a multiple of 16, and within the swizzle",
                      row_bytes);
    return PFAT_OK;
}

pfat_status pfat_tensor_map_encode(pfat_device *device, const pfat_tensor_map_desc *desc,
                                   pfat_tensor_map *out_map) {
    PF_REQUIRE(device);
    PF_REQUIRE(desc);
    PF_REQUIRE(out_map);
    PF_TRY(pf_device_enter(device, PFAT_CAN_TENSOR_MAPS));
    pfat_tensor_map_desc ours;
    PF_TRY(PF_READ_SIZED(&ours, desc));
    PF_TRY(check(&ours));
    return PF_DRIVE(device, tensor_map_encode, &ours, out_map);
}
