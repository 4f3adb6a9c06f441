/* Modules, kernels and launches. */
#include "backends/gpu/gpu.h"

#include "common/util.h"

pfat_status pf_gpu_module_load(void *device, const void *code, size_t size, void **out_module) {
    const pf_gpu_api *api = pf_gpu(device);
    int result;
    /* Neither driver takes a size, which is why the code has been checked. */
    PF_GPU_RUN(result, device, api->module_load(out_module, code));
    PF_TRY(pf_gpu_code_status(pf_gpu_driver_of(device), (const void *)&api->module_load, result,
                              PFAT_ERROR_IMAGE_REJECTED));
    const pfat_status status = pf_gpu_watch_assertions(device, *out_module, code, size);
    if (status != PFAT_OK) {
        pf_gpu_module_unload(device, *out_module);
        *out_module = NULL;
    }
    return status;
}

void pf_gpu_module_unload(void *device, void *module) {
    pf_gpu_quietly(device, pf_gpu(device)->module_unload, module);
}

pfat_status pf_gpu_module_global(void *device, void *module, const char *name, pfat_ptr *out_address,
                                 size_t *out_size) {
    const pf_gpu_api *api = pf_gpu(device);
    int result;
    PF_GPU_RUN(result, device, api->module_global(out_address, out_size, module, name));
    if (result == PF_GPU_NOT_FOUND)
        return pf_fail(PFAT_ERROR_NOT_FOUND, "there is no global named \"%s\"", name);
    return pf_gpu_status(pf_gpu_driver_of(device), (const void *)&api->module_global, result);
}

static pfat_status find_function(void *device, void *module, const char *name, void **out_function) {
    const pf_gpu_api *api = pf_gpu(device);
    int result;
    PF_GPU_RUN(result, device, api->module_function(out_function, module, name));
    if (result == PF_GPU_NOT_FOUND)
        return pf_fail(
            PFAT_ERROR_NOT_FOUND,
            "the driver finds no kernel \"%s\" in an image that declares it. Build the image again", name);
    return pf_gpu_status(pf_gpu_driver_of(device), (const void *)&api->module_function, result);
}

static pfat_status read_attribute(void *device, void *function, int attribute, int *out_value) {
    PF_GPU_RETURN(device, pf_gpu(device)->function_attribute, out_value, attribute, function);
}

pfat_status pf_gpu_kernel_open(void *device, void *module, const pfat_signature *signature,
                               pfat_kernel_info *info, void **out_kernel) {
    const struct {
        int attribute;
        uint32_t *field;
    } facts[] = {
        {PF_GPU_FUNCTION_MAX_THREADS, &info->max_block_threads},
        {PF_GPU_FUNCTION_SHARED_BYTES, &info->static_shared_bytes},
        {PF_GPU_FUNCTION_LOCAL_BYTES, &info->local_bytes},
        {PF_GPU_FUNCTION_REGISTERS, &info->registers},
    };
    void *function = NULL;
    PF_TRY(find_function(device, module, signature->name, &function));
    for (size_t i = 0; i < PF_COUNT(facts); i++) {
        int value = 0;
        PF_TRY(read_attribute(device, function, facts[i].attribute, &value));
        *facts[i].field = (uint32_t)value;
    }
    const pfat_device_info *limits = &((const pf_gpu_device *)device)->limits;
    info->warp_size = limits->warp_size;
    info->max_dynamic_shared_bytes = limits->max_shared_bytes > info->static_shared_bytes
                                         ? limits->max_shared_bytes - info->static_shared_bytes
                                         : 0;
    *out_kernel = function;
    return PFAT_OK;
}

static pfat_status blocks_per_unit(void *device, void *kernel, const pf_launch *shape, int *out_blocks) {
    const int threads = (int)(shape->block[0] * shape->block[1] * shape->block[2]);
    PF_GPU_RETURN(device, pf_gpu(device)->occupancy, out_blocks, kernel, threads, shape->shared_bytes);
}

pfat_status pf_gpu_kernel_occupancy(void *device, void *kernel, const pf_launch *shape,
                                    uint32_t *out_resident_blocks) {
    int blocks = 0;
    PF_TRY(blocks_per_unit(device, kernel, shape, &blocks));
    *out_resident_blocks = (uint32_t)blocks * ((const pf_gpu_device *)device)->limits.compute_units;
    return PFAT_OK;
}

pfat_status pf_gpu_launch_status(const void *device, const void *slot, int result) {
    const pfat_status status =
        pf_gpu_unless_asserted(device, pf_gpu_status(pf_gpu_driver_of(device), slot, result));
    return result == PF_GPU_INVALID_VALUE ? pf_fail_within(PFAT_ERROR_LAUNCH, "the driver refused the launch")
                                          : status;
}

/* The hot path. A launch is legal during any capture, so it leaves the thread's capture mode alone. */
pfat_status pf_gpu_launch(void *device, void *kernel, void *stream, const pf_launch *launch) {
    const pf_gpu_vendor *vendor = pf_gpu_driver_of(device)->vendor;
    const pf_gpu_api *api = pf_gpu(device);
    const uint32_t *grid = launch->grid;
    const uint32_t *block = launch->block;
    const bool cooperative = launch->flags & PFAT_LAUNCH_COOPERATIVE;
    pf_gpu_scope scope;
    int result = vendor->enter(device, &scope);
    if (result == PF_GPU_SUCCESS) {
        result = cooperative ? api->launch_cooperative(kernel, grid[0], grid[1], grid[2], block[0], block[1],
                                                       block[2], launch->shared_bytes, stream, launch->params)
                             : pf_gpu_launch_here(api, kernel, stream, launch);
        vendor->leave(device, &scope, result);
    }
    if (result == PF_GPU_SUCCESS)
        return PFAT_OK;
    const void *slot = cooperative ? (const void *)&api->launch_cooperative : (const void *)&api->launch;
    return pf_gpu_launch_status(device, slot, result);
}
