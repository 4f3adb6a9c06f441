/* Checking a launch against its kernel. This is the hot path: no lock, no allocation, no system call. */
#include "common/sized.h"
#include "loader/module.h"

#include <inttypes.h>
#include <string.h>

#define refuse(...) pf_fail(PFAT_ERROR_LAUNCH, __VA_ARGS__)
#define SHAPE "%ux%ux%u"
#define DIMENSIONS(shape) (shape)[0], (shape)[1], (shape)[2]

/* Fills in the dimensions left out at the end, and gives their product: 2^32 if x times y is more than that.
 */
static uint64_t complete(const uint32_t given[3], uint32_t shape[3]) {
    shape[0] = given[0];
    shape[1] = given[1] || given[2] ? given[1] : 1;
    shape[2] = given[2] ? given[2] : 1;
    const uint64_t plane = (uint64_t)shape[0] * shape[1];
    return plane > UINT32_MAX ? 1ULL << 32 : plane * shape[2];
}

static bool exceeds(const uint32_t shape[3], const uint32_t most[3]) {
    return shape[0] > most[0] || shape[1] > most[1] || shape[2] > most[2];
}

static bool differs(const uint32_t shape[3], const uint32_t required[3]) {
    uint32_t whole[3];
    return complete(required, whole) && memcmp(shape, whole, sizeof whole) != 0;
}

static pfat_status check_block(const pfat_kernel *kernel, const pfat_launch_config *config,
                               pf_launch *launch) {
    const uint64_t threads = complete(config->block, launch->block);
    const uint32_t *required = kernel->info.signature->required_block;
    const uint32_t *most = kernel->device->info->max_block;
    if (threads == 0)
        return refuse("a block of " SHAPE " has no threads", DIMENSIONS(launch->block));
    if (differs(launch->block, required))
        return refuse("it requires blocks of " SHAPE ", not " SHAPE, DIMENSIONS(required),
                      DIMENSIONS(launch->block));
    if (threads > kernel->info.max_block_threads)
        return refuse("a block of " SHAPE " is too large: it takes at most %u threads",
                      DIMENSIONS(launch->block), kernel->info.max_block_threads);
    if (exceeds(launch->block, most))
        return refuse("a block of " SHAPE " exceeds the device's " SHAPE, DIMENSIONS(launch->block),
                      DIMENSIONS(most));
    return PFAT_OK;
}

/* Leaves the launch's cluster zero where the driver needs none: a kernel's own is compiled in. */
static pfat_status check_cluster(const pfat_kernel *kernel, const pfat_launch_config *config,
                                 pf_launch *launch) {
    const uint32_t *required = kernel->info.signature->required_cluster;
    const bool given = config->cluster[0] || config->cluster[1] || config->cluster[2];
    if (!given && !required[0])
        return PFAT_OK;
    uint32_t cluster[3];
    const uint64_t blocks = complete(given ? config->cluster : required, cluster);
    if (blocks == 0)
        return refuse("a cluster of " SHAPE " has no blocks", DIMENSIONS(cluster));
    if (differs(cluster, required))
        return refuse("it requires clusters of " SHAPE ", not " SHAPE, DIMENSIONS(required),
                      DIMENSIONS(cluster));
    if (blocks > 1)
        PF_TRY(pf_device_enter(kernel->device, PFAT_CAN_CLUSTERS));
    if (launch->grid[0] % cluster[0] || launch->grid[1] % cluster[1] || launch->grid[2] % cluster[2])
        return refuse("a grid of " SHAPE " is no multiple of its cluster of " SHAPE, DIMENSIONS(launch->grid),
                      DIMENSIONS(cluster));
    if (given && (kernel->device->info->capabilities & PFAT_CAN_CLUSTERS))
        memcpy(launch->cluster, cluster, sizeof cluster);
    return PFAT_OK;
}

static pfat_status check_flags(const pfat_kernel *kernel, uint64_t flags) {
    if (flags & ~(uint64_t)(PFAT_LAUNCH_COOPERATIVE | PFAT_LAUNCH_EARLY))
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "launch flags 0x%" PRIx64 " are unknown to this polyfat",
                       flags);
    return pf_device_enter(kernel->device,
                           (flags & PFAT_LAUNCH_COOPERATIVE ? PFAT_CAN_COOPERATIVE_LAUNCH : 0) |
                               (flags & PFAT_LAUNCH_EARLY ? PFAT_CAN_EARLY_LAUNCH : 0));
}

static pfat_status check_shared(const pfat_kernel *kernel, uint64_t bytes) {
    if (bytes > kernel->info.max_dynamic_shared_bytes)
        return refuse("%" PRIu64 " bytes of dynamic shared memory are too many: it can have %u on %s", bytes,
                      kernel->info.max_dynamic_shared_bytes, kernel->device->info->id);
    return PFAT_OK;
}

/* All but the grid, which `launch` already has. */
static pfat_status check_shape(const pfat_kernel *kernel, const pfat_launch_config *config,
                               pf_launch *launch) {
    launch->shared_bytes = config->shared_bytes;
    launch->flags = config->flags;
    PF_TRY(check_flags(kernel, config->flags));
    PF_TRY(check_block(kernel, config, launch));
    PF_TRY(check_cluster(kernel, config, launch));
    return check_shared(kernel, config->shared_bytes);
}

static pfat_status bind_args(const pfat_kernel *kernel, const pfat_arg *args, size_t count, void **params) {
    const pfat_signature *signature = kernel->info.signature;
    const uint32_t total = signature->param_count;
    const bool last_is_local =
        kernel->has_local_params && signature->params[total - 1].kind == PFAT_PARAM_LOCAL;
    if (count != total && !(last_is_local && count == total - 1))
        return refuse("it takes %u arguments, but %zu were given", total - last_is_local, count);
    if (count && !args)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "the array of arguments is NULL");
    for (size_t i = 0; i < count; i++) {
        const pfat_param *param = &signature->params[i];
        params[i] = (void *)args[i].value;
        if (param->kind == PFAT_PARAM_LOCAL) {
            if (args[i].value)
                return refuse("argument %zu of %u is shared memory: give its size and a NULL value", i + 1,
                              total);
        } else if (args[i].size != param->size) {
            return refuse("argument %zu of %u must have %u bytes, but has %zu; check its type", i + 1, total,
                          param->size, args[i].size);
        } else if (!args[i].value) {
            return refuse("argument %zu of %u has no value; give the value's address", i + 1, total);
        }
    }
    return PFAT_OK;
}

static pfat_status enqueue(pfat_kernel *kernel, const pfat_stream *stream, const pf_launch *launch) {
    pf_module_note_launch(kernel->module);
    launch->params[kernel->info.signature->param_count] = (void *)&launch->shared_bytes;
    return PF_DRIVE(kernel->device, launch, kernel->native, stream->native, launch);
}

/* Local parameters share the block's dynamic shared memory, one after another. */
static pfat_status enqueue_with_locals(pfat_kernel *kernel, const pfat_stream *stream, const pfat_arg *args,
                                       size_t count, const pf_launch *checked) {
    enum {
        ALIGNMENT = 128 /* of OpenCL's widest vector */
    };
    const pfat_signature *signature = kernel->info.signature;
    uint64_t values[PF_MAX_PARAMS];
    uint64_t end = 0;
    for (uint32_t i = 0; i < signature->param_count; i++) {
        if (signature->params[i].kind != PFAT_PARAM_LOCAL)
            continue;
        const uint64_t size = i < count ? args[i].size : checked->shared_bytes;
        PF_TRY(check_shared(kernel, size));
        const uint64_t offset = pf_round_up(end, ALIGNMENT);
        values[i] = kernel->device->ops->takes_local_params ? size : offset;
        checked->params[i] = &values[i];
        end = offset + size;
    }
    PF_TRY(check_shared(kernel, end));
    pf_launch launch = *checked;
    launch.shared_bytes = (uint32_t)end;
    return enqueue(kernel, stream, &launch);
}

static pfat_status check_and_enqueue(pfat_kernel *kernel, const pfat_stream *stream,
                                     const pfat_launch_config *config, const pfat_arg *args, size_t count) {
    if (stream->device != kernel->device)
        return pf_check_stream(kernel->device, stream, "the kernel");
    void *params[PF_MAX_PARAMS + 1];
    pf_launch launch = {.params = params};
    const bool empty = complete(config->grid, launch.grid) == 0;
    PF_TRY(check_shape(kernel, config, &launch));
    PF_TRY(bind_args(kernel, args, count, params));
    if (empty)
        return PFAT_OK;
    const uint32_t *most = kernel->device->info->max_grid;
    if (exceeds(launch.grid, most))
        return refuse("a grid of " SHAPE " exceeds the device's " SHAPE, DIMENSIONS(launch.grid),
                      DIMENSIONS(most));
    return kernel->has_local_params ? enqueue_with_locals(kernel, stream, args, count, &launch)
                                    : enqueue(kernel, stream, &launch);
}

static pfat_status name_kernel(const pfat_kernel *kernel, pfat_status status) {
    return status == PFAT_OK ? PFAT_OK
                             : pf_fail_within(status, "kernel \"%s\"", kernel->info.signature->name);
}

pfat_status pfat_launch(pfat_kernel *kernel, pfat_stream *stream, const pfat_launch_config *config,
                        const pfat_arg *args, size_t arg_count) {
    PF_REQUIRE(kernel);
    PF_REQUIRE(stream);
    PF_REQUIRE(config);
    pfat_launch_config converted;
    if (config->struct_size != sizeof *config) {
        PF_TRY(PF_READ_SIZED(&converted, config));
        config = &converted;
    }
    const pfat_runtime *runtime = kernel->device->runtime;
    const uint64_t start = runtime->settings.trace ? pf_now_ns() : 0;
    const pfat_status status = check_and_enqueue(kernel, stream, config, args, arg_count);
    if (start && status == PFAT_OK)
        pf_trace(runtime, "launch", kernel->info.signature->name, kernel->device->info->id, start);
    return name_kernel(kernel, status);
}

pfat_status pfat_kernel_occupancy(pfat_kernel *kernel, const pfat_launch_config *config,
                                  uint32_t *out_resident_blocks) {
    PF_REQUIRE(kernel);
    PF_REQUIRE(config);
    PF_REQUIRE(out_resident_blocks);
    PF_TRY(pf_device_enter(kernel->device, PFAT_CAN_OCCUPANCY));
    pfat_launch_config ours;
    PF_TRY(PF_READ_SIZED(&ours, config));
    if (!ours.cluster[0])
        memcpy(ours.cluster, kernel->info.signature->required_cluster, sizeof ours.cluster);
    /* One cluster, or one block, stands in for the grid. */
    pf_launch shape = {0};
    if (complete(ours.cluster, shape.grid) == 0)
        shape.grid[0] = shape.grid[1] = shape.grid[2] = 1;
    PF_TRY(name_kernel(kernel, check_shape(kernel, &ours, &shape)));
    return name_kernel(
        kernel, PF_DRIVE(kernel->device, kernel_occupancy, kernel->native, &shape, out_resident_blocks));
}
