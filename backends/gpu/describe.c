/* Reading what a device is and can do, without creating a context. */
#include "backends/gpu/gpu.h"

#include "backends/uuid.h"
#include "common/util.h"

#include <string.h>

static pfat_status read_or_zero(const pf_gpu_driver *driver, int handle, int attribute, uint32_t *out_value) {
    int value = 0;
    const int result = driver->api.device_attribute(&value, attribute, handle);
    *out_value = result == PF_GPU_SUCCESS ? (uint32_t)value : 0;
    if (result == PF_GPU_INVALID_VALUE) /* the attribute is newer than the driver */
        return PFAT_OK;
    return pf_gpu_status(driver, (const void *)&driver->api.device_attribute, result);
}

pfat_status pf_gpu_add_capability(const pf_gpu_driver *driver, int handle, int attribute, uint64_t capability,
                                  pfat_device_info *info) {
    uint32_t has = 0;
    PF_TRY(read_or_zero(driver, handle, attribute, &has));
    if (has)
        info->capabilities |= capability;
    return PFAT_OK;
}

pfat_status pf_gpu_read_limits(const pf_gpu_driver *driver, int handle, pfat_device_info *info) {
    const pf_gpu_attributes *ids = &driver->vendor->attributes;
    uint32_t l2_bytes = 0;
    const struct {
        int attribute;
        uint32_t *field;
    } limits[] = {
        {ids->max_block_threads, &info->max_block_threads},
        {ids->max_block[0], &info->max_block[0]},
        {ids->max_block[1], &info->max_block[1]},
        {ids->max_block[2], &info->max_block[2]},
        {ids->max_grid[0], &info->max_grid[0]},
        {ids->max_grid[1], &info->max_grid[1]},
        {ids->max_grid[2], &info->max_grid[2]},
        {ids->max_shared_bytes, &info->max_shared_bytes},
        {ids->warp_size, &info->warp_size},
        {ids->compute_units, &info->compute_units},
        {ids->l2_bytes, &l2_bytes},
    };
    for (size_t i = 0; i < PF_COUNT(limits); i++) {
        int value = 0;
        PF_TRY(PF_GPU_CALL(driver, driver->api.device_attribute, &value, limits[i].attribute, handle));
        *limits[i].field = (uint32_t)value;
    }
    info->l2_bytes = l2_bytes;
    return PFAT_OK;
}

static pfat_status read_details(const pf_gpu_driver *driver, int handle, pfat_device_info *info) {
#define DETAIL(name)                                                                                         \
    {                                                                                                        \
        driver->vendor->attributes.name, &info->name                                                         \
    }
    const struct {
        int attribute;
        uint32_t *field;
    } details[] = {DETAIL(memory_clock_khz), DETAIL(memory_bus_bits), DETAIL(clock_khz),
                   DETAIL(unit_threads),     DETAIL(unit_blocks),     DETAIL(unit_shared_bytes),
                   DETAIL(unit_registers),   DETAIL(pci_domain),      DETAIL(pci_bus),
                   DETAIL(pci_device)};
    for (size_t i = 0; i < PF_COUNT(details); i++)
        if (details[i].attribute)
            PF_TRY(read_or_zero(driver, handle, details[i].attribute, details[i].field));
    return PFAT_OK;
}

static pfat_status read_capabilities(const pf_gpu_driver *driver, int handle, pfat_device_info *info) {
    const pf_gpu_attributes *ids = &driver->vendor->attributes;
    info->capabilities = PFAT_CAN_GRAPHS | PFAT_CAN_GLOBALS | PFAT_CAN_OCCUPANCY | PFAT_CAN_FREE_MEMORY |
                         PFAT_CAN_WRAP_STREAMS;
    if (driver->api.stream_callback)
        info->capabilities |= PFAT_CAN_CALLBACKS;
    if (driver->api.launch_cooperative)
        PF_TRY(pf_gpu_add_capability(driver, handle, ids->cooperative_launch, PFAT_CAN_COOPERATIVE_LAUNCH,
                                     info));
    if (driver->api.prefetch)
        PF_TRY(
            pf_gpu_add_capability(driver, handle, ids->concurrent_managed_access, PFAT_CAN_PREFETCH, info));
    PF_TRY(pf_gpu_add_capability(driver, handle, ids->mapped_memory, PFAT_CAN_MAPPED_MEMORY, info));
    PF_TRY(pf_gpu_add_capability(driver, handle, ids->managed_memory, PFAT_CAN_MANAGED_MEMORY, info));
    return pf_gpu_add_capability(driver, handle, ids->memory_pools, PFAT_CAN_STREAM_ALLOC, info);
}

/* AMD's consumer cards have no UUID: their driver gives zeros, or the text "XX". */
static pfat_status read_uuid(const pf_gpu_driver *driver, int handle, char *text) {
    static const pf_gpu_uuid absent[] = {{{0}}, {{'X', 'X'}}};
    pf_gpu_uuid uuid = {{0}};
    *text = 0;
    PF_TRY(PF_GPU_CALL(driver, driver->api.device_uuid, &uuid, handle));
    for (size_t i = 0; i < PF_COUNT(absent); i++)
        if (memcmp(&uuid, &absent[i], sizeof uuid) == 0)
            return PFAT_OK;
    pf_uuid_text(uuid.bytes, text);
    return PFAT_OK;
}

pfat_status pf_gpu_describe(const pf_gpu_driver *driver, int ordinal, pfat_device_info *info,
                            int *out_handle) {
    const pf_gpu_api *api = &driver->api;
    int handle = 0;
    size_t memory_bytes = 0;
    uint32_t integrated = 0;
    PF_TRY(PF_GPU_CALL(driver, api->device_get, &handle, ordinal));
    PF_TRY(PF_GPU_CALL(driver, api->device_name, info->name, (int)sizeof info->name, handle));
    PF_TRY(PF_GPU_CALL(driver, api->device_memory, &memory_bytes, handle));
    PF_TRY(pf_gpu_read_limits(driver, handle, info));
    PF_TRY(read_details(driver, handle, info));
    PF_TRY(read_capabilities(driver, handle, info));
    PF_TRY(read_or_zero(driver, handle, driver->vendor->attributes.integrated, &integrated));
    PF_TRY(read_uuid(driver, handle, info->uuid));
    info->name[sizeof info->name - 1] = 0;
    info->memory_bytes = memory_bytes;
    info->type = integrated ? PFAT_DEVICE_INTEGRATED_GPU : PFAT_DEVICE_DISCRETE_GPU;
    *out_handle = handle;
    return PFAT_OK;
}
