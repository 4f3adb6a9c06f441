/* The calls that only the fake CUDA driver has. A context is the address of its device's settings. */
#include "tests/fakes/core.h"

enum {
    STACK_DEPTH = 8,
    INVALID_CLUSTER_SIZE = 912,
    MAX_DYNAMIC_SHARED = 8,
    LARGE_CLUSTERS = 14
};

static _Thread_local int stack[STACK_DEPTH];
static _Thread_local int depth;

int current_device(void) {
    return depth ? stack[depth - 1] : -1;
}

void set_current_device(int ordinal) {
    stack[0] = ordinal;
    depth = ordinal >= 0;
}

static void *context_of(int ordinal) {
    return ordinal < 0 ? NULL : &fake_state.devices[ordinal];
}

EXPORTED int cuGetErrorName(int code, const char **out_name) {
    *out_name = code == OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
    return *out_name ? SUCCESS : INVALID_VALUE;
}

EXPORTED int cuDevicePrimaryCtxRetain(void **out_context, int device) {
    BEGIN(ANYWHERE);
    if (check_device(device))
        return check_device(device);
    object *context = create_object(FAKE_CONTEXT, 0);
    context->device = device;
    *out_context = context->handle = context_of(device);
    return SUCCESS;
}

EXPORTED int cuDevicePrimaryCtxRelease_v2(int device) {
    BEGIN(ANYWHERE | INFALLIBLE);
    object *context = find_on(FAKE_CONTEXT, context_of(device), device);
    if (!context)
        return INVALID_CONTEXT;
    destroy_object(context);
    return SUCCESS;
}

EXPORTED int cuCtxGetCurrent(void **out_context) {
    BEGIN(ANYWHERE | INFALLIBLE);
    *out_context = context_of(current_device());
    return SUCCESS;
}

EXPORTED int cuCtxPushCurrent_v2(void *context) {
    BEGIN(ANYWHERE | INFALLIBLE);
    const object *retained = find_on(FAKE_CONTEXT, context, ANY_DEVICE);
    if (!retained || depth == STACK_DEPTH)
        return misuse(INVALID_CONTEXT, "contexts are pushed and never popped");
    stack[depth++] = retained->device;
    return SUCCESS;
}

EXPORTED int cuCtxPopCurrent_v2(void **out_context) {
    BEGIN(INFALLIBLE);
    *out_context = context_of(stack[--depth]);
    return SUCCESS;
}

EXPORTED int cuStreamGetCtx(void *stream, void **out_context) {
    BEGIN(ON_DEVICE);
    const object *queue = stream ? lookup(FAKE_STREAM, stream) : find(FAKE_STREAM, NULL);
    if (!queue)
        return INVALID_HANDLE;
    *out_context = context_of(queue->device);
    return SUCCESS;
}

EXPORTED int cuFuncSetAttribute(void *function, int attribute, int value) {
    BEGIN(ON_DEVICE);
    kernel *changed = find_kernel(function);
    if (!changed || attribute < 0 || attribute > LARGE_CLUSTERS)
        return INVALID_VALUE;
    if (attribute == MAX_DYNAMIC_SHARED) {
        if (value > max_shared_bytes(current_device()) - FAKE_STATIC_SHARED_BYTES)
            return misuse(INVALID_VALUE, "the device has less shared memory");
        changed->max_dynamic_shared = value;
    }
    fake_state.kernel_attributes[attribute] = value;
    return SUCCESS;
}

typedef struct launch_attribute {
    int id;
    _Alignas(8) uint32_t value[16];
} launch_attribute;

typedef struct launch_config {
    uint32_t shape[7];
    void *stream;
    const launch_attribute *attributes;
    unsigned count;
} launch_config;

static int read_config(const launch_config *config, fake_launch *launch) {
    *launch = (fake_launch){.shared_bytes = config->shape[6], .stream = config->stream};
    memcpy(launch->grid, config->shape, sizeof launch->grid);
    memcpy(launch->block, config->shape + 3, sizeof launch->block);
    for (const launch_attribute *each = config->attributes; each < config->attributes + config->count;
         each++) {
        if (each->id == 2)
            launch->cooperative = each->value[0];
        else if (each->id == 4)
            memcpy(launch->cluster, each->value, sizeof launch->cluster);
        else if (each->id == 6)
            launch->early = each->value[0];
        else
            return misuse(INVALID_VALUE, "an attribute is unknown");
    }
    for (int axis = 0; axis < 3 && launch->cluster[0]; axis++)
        if (!launch->cluster[axis] || !launch->grid[axis] || launch->grid[axis] % launch->cluster[axis])
            return INVALID_CLUSTER_SIZE;
    const uint32_t most = fake_state.kernel_attributes[LARGE_CLUSTERS] ? 16 : 8;
    return launch->cluster[0] * launch->cluster[1] * launch->cluster[2] > most ? INVALID_CLUSTER_SIZE
                                                                               : SUCCESS;
}

EXPORTED int cuLaunchKernelEx(const launch_config *config, void *function, void **params, void **extra) {
    BEGIN(ON_DEVICE);
    fake_launch launch;
    const int result = extra ? INVALID_VALUE : read_config(config, &launch);
    launch.params = params;
    return result ? result : launch_kernel(function, launch);
}

/* One block on each compute unit. */
EXPORTED int cuOccupancyMaxActiveClusters(int *out_clusters, void *function, const launch_config *config) {
    BEGIN(ON_DEVICE);
    fake_launch launch;
    const int result = read_config(config, &launch);
    const uint32_t blocks = launch.cluster[0] * launch.cluster[1] * launch.cluster[2];
    if (result || !blocks || !find_kernel(function))
        return result ? result : INVALID_VALUE;
    *out_clusters = (int)(FAKE_COMPUTE_UNITS / blocks);
    return SUCCESS;
}

typedef struct copy_side {
    size_t origin[2];
    int type;
    pfat_ptr address[3]; /* by type, from 1: host, device, array */
    size_t pitch;
} copy_side;

typedef struct copy_request {
    copy_side from;
    copy_side to;
    size_t row_bytes;
    size_t rows;
} copy_request;

EXPORTED int cuMemcpy2DAsync_v2(const copy_request *copy, void *stream) {
    BEGIN(ON_DEVICE);
    const copy_side *from = &copy->from;
    const copy_side *to = &copy->to;
    if (from->type < 1 || from->type > 2 || to->type < 1 || to->type > 2)
        return misuse(INVALID_VALUE, "a side is neither the host nor the device");
    return copy_rectangle(to->address[to->type - 1], to->pitch, to->type == 2, from->address[from->type - 1],
                          from->pitch, from->type == 2, copy->row_bytes, copy->rows, stream);
}

EXPORTED int cuMemcpyPeerAsync(pfat_ptr to, void *to_context, pfat_ptr from, void *from_context, size_t size,
                               void *stream) {
    BEGIN(ON_DEVICE);
    const object *target = find_on(FAKE_CONTEXT, to_context, ANY_DEVICE);
    const object *source = find_on(FAKE_CONTEXT, from_context, ANY_DEVICE);
    if (!target || !source || !is_device_range(to, size, target->device) ||
        !is_device_range(from, size, source->device))
        return INVALID_VALUE;
    return submit(stream, &(work){.kind = WORK_COPY, .to = to, .from = from, .size = size});
}

#if FAKE_VERSION >= 12040

EXPORTED int cuFuncLoad(void *function) {
    BEGIN(ON_DEVICE);
    return find_kernel(function) ? SUCCESS : INVALID_HANDLE;
}

EXPORTED int cuTensorMapEncodeTiled(void *out_map, int type, uint32_t rank, pfat_ptr address,
                                    const uint64_t *extent, const uint64_t *stride, const uint32_t *box,
                                    const uint32_t *step, int interleave, int swizzle, int promotion,
                                    int fill) {
    BEGIN(ON_DEVICE);
    _Static_assert(sizeof(fake_tensor_map) <= sizeof(pfat_tensor_map), "it is written over one");
    fake_tensor_map map = {
        .address = address, .rank = rank, .type = type, .swizzle = swizzle, .promotion = promotion};
    if (rank < 1 || rank > 5 || address % 16 || interleave || fill)
        return INVALID_VALUE;
    for (uint32_t i = 0; i < rank; i++) {
        if (step[i] != 1 || box[i] < 1 || box[i] > 256 || (i + 1 < rank && stride[i] % 16))
            return INVALID_VALUE;
        map.extent[i] = extent[i];
        map.box[i] = box[i];
    }
    memcpy(map.stride, stride, (rank - 1) * sizeof *stride);
    memcpy(out_map, &map, sizeof map);
    return SUCCESS;
}

#endif
