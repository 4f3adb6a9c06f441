/* What CUDA's kernels have beyond HIP's: lazy loading, opt-in shared memory, clusters and early launch. */
#include "backends/cuda/cuda.h"

#include <string.h>

static pfat_status set_attribute(void *device, void *kernel, int attribute, int value) {
    PF_GPU_RETURN(device, pf_cuda(device)->function_set_attribute, kernel, attribute, value);
}

/* Drivers older than this call load a function when it is looked up. */
static pfat_status finish_loading(void *device, void *kernel) {
    if (!pf_cuda(device)->function_load)
        return PFAT_OK;
    PF_GPU_RETURN(device, pf_cuda(device)->function_load, kernel);
}

pfat_status pf_cuda_kernel_open(void *device, void *module, const pfat_signature *signature,
                                pfat_kernel_info *info, void **out_kernel) {
    PF_TRY(pf_gpu_kernel_open(device, module, signature, info, out_kernel));
    PF_TRY(finish_loading(device, *out_kernel));
    return set_attribute(device, *out_kernel, PF_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         (int)info->max_dynamic_shared_bytes);
}

pfat_status pf_cuda_kernel_set_attribute(void *device, void *kernel, pfat_kernel_attribute attribute,
                                         int value) {
    switch (attribute) {
    case PFAT_KERNEL_SHARED_CARVEOUT:
        return set_attribute(device, kernel, PF_CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, value);
    case PFAT_KERNEL_LARGE_CLUSTERS:
        return set_attribute(device, kernel, PF_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, value);
    }
    return pf_fail(PFAT_ERROR_UNSUPPORTED, "CUDA has no kernel attribute %d", (int)attribute);
}

typedef struct launch_plan {
    pf_cuda_launch_config config;
    pf_cuda_launch_attribute attributes[3];
} launch_plan;

static void add_attribute(launch_plan *plan, int id, uint32_t x, uint32_t y, uint32_t z) {
    plan->attributes[plan->config.attribute_count++] = (pf_cuda_launch_attribute){id, 0, {x, y, z}};
}

static void plan_launch(launch_plan *plan, const pf_launch *launch, void *stream) {
    plan->config = (pf_cuda_launch_config){
        .shared_bytes = launch->shared_bytes, .stream = stream, .attributes = plan->attributes};
    memcpy(plan->config.grid, launch->grid, sizeof launch->grid);
    memcpy(plan->config.block, launch->block, sizeof launch->block);
    if (launch->cluster[0])
        add_attribute(plan, PF_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, launch->cluster[0], launch->cluster[1],
                      launch->cluster[2]);
    if (launch->flags & PFAT_LAUNCH_COOPERATIVE)
        add_attribute(plan, PF_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 1, 0, 0);
    if (launch->flags & PFAT_LAUNCH_EARLY)
        add_attribute(plan, PF_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 1, 0, 0);
}

static pfat_status count_clusters(void *device, void *kernel, const pf_launch *shape, int *out_clusters) {
    pf_launch one_cluster = *shape;
    one_cluster.flags = 0;
    memcpy(one_cluster.grid, shape->cluster, sizeof shape->cluster);
    launch_plan plan;
    plan_launch(&plan, &one_cluster, NULL);
    PF_GPU_RETURN(device, pf_cuda(device)->cluster_occupancy, out_clusters, kernel, &plan.config);
}

pfat_status pf_cuda_kernel_occupancy(void *device, void *kernel, const pf_launch *shape,
                                     uint32_t *out_resident_blocks) {
    if (!shape->cluster[0])
        return pf_gpu_kernel_occupancy(device, kernel, shape, out_resident_blocks);
    int clusters = 0;
    PF_TRY(count_clusters(device, kernel, shape, &clusters));
    *out_resident_blocks = (uint32_t)clusters * shape->cluster[0] * shape->cluster[1] * shape->cluster[2];
    return PFAT_OK;
}

/* CUDA 13 takes the context from the stream, so a thread that has none is spared a push and a pop, 2% of a
 * launch. The default streams belong to whichever context is current. */
static bool needs_no_context_switch(const pf_gpu_device *device, const void *stream) {
    enum {
        LAST_DEFAULT_STREAM = 2 /* CU_STREAM_PER_THREAD */
    };
    void *current = NULL;
    if (pf_cuda(device)->context_current(&current) != PF_GPU_SUCCESS)
        return false;
    return current == device->context ||
           (!current && device->driver->version >= 13000 && (uintptr_t)stream > LAST_DEFAULT_STREAM);
}

pfat_status pf_cuda_launch(void *device, void *kernel, void *stream, const pf_launch *launch) {
    if (!launch->cluster[0] && !launch->flags && needs_no_context_switch(device, stream)) {
        const int result = pf_gpu_launch_here(pf_gpu(device), kernel, stream, launch);
        if (result == PF_GPU_SUCCESS)
            return PFAT_OK;
        if (result != PF_GPU_INVALID_CONTEXT)
            return pf_gpu_launch_status(device, (const void *)&pf_gpu(device)->launch, result);
    }
    if (!launch->cluster[0] && !(launch->flags & PFAT_LAUNCH_EARLY))
        return pf_gpu_launch(device, kernel, stream, launch);
    const pf_cuda_api *api = pf_cuda(device);
    launch_plan plan;
    plan_launch(&plan, launch, stream);
    int result;
    PF_GPU_RUN(result, device, api->launch_with(&plan.config, kernel, launch->params, NULL));
    return pf_gpu_launch_status(device, (const void *)&api->launch_with, result);
}
