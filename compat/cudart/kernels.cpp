#include "compat/cudart/kernels.h"

#include "compat/cudart/streams.h"

#include <algorithm>

namespace cudart {
namespace {

constexpr size_t most_arguments = 512; /* polyfat loads no kernel with more */
constexpr size_t most_nested_launches = 64;

/* An argument of one launch may be a call that makes another. */
struct PushedLaunch {
    uint3 grid;
    uint3 block;
    size_t shared_bytes;
    cudaStream_t stream;
};
thread_local PushedLaunch pushed[most_nested_launches];
thread_local size_t pushed_count;

/* polyfat would take a zero for an empty grid, or for a dimension that was left out. */
void check_launch(const Kernel &kernel, const cudaKernelNodeParams &launch) {
    const dim3 &grid = launch.gridDim;
    const dim3 &block = launch.blockDim;
    if (!grid.x || !grid.y || !grid.z || !block.x || !block.y || !block.z)
        fail(cudaErrorInvalidConfiguration, "a dimension of the grid or of the block is zero");
    require(launch.kernelParams || !kernel.argument_count, "the list of arguments is NULL");
}

/* The host's stub gives no sizes, so they are the image's. */
void enqueue_launch(const Kernel &kernel, const cudaKernelNodeParams &launch, uint64_t flags,
                    pfat_stream *stream) {
    pfat_arg arguments[most_arguments];
    for (size_t i = 0; i < kernel.argument_count; i++)
        arguments[i] = {launch.kernelParams[i], kernel.info.signature->params[i].size};
    const dim3 &grid = launch.gridDim;
    const dim3 &block = launch.blockDim;
    const pfat_launch_config config = {
        sizeof config, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, {}, launch.sharedMemBytes,
        flags};
    const pfat_status status =
        pfat_launch(kernel.native.get(), stream, &config, arguments, kernel.argument_count);
    /* The shape may be within NVIDIA's limits, and the program may check no errors. */
    if (status == PFAT_ERROR_LAUNCH && !kernel.on_nvidia)
        print_once(pfat_last_error());
    check(status);
}

uint32_t clamp_to_32_bits(size_t bytes) {
    return static_cast<uint32_t>(std::min<size_t>(bytes, UINT32_MAX));
}

void launch_kernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                   cudaStream_t handle, uint64_t flags) {
    const cudaKernelNodeParams launch = {const_cast<void *>(function),   grid,      block,
                                         clamp_to_32_bits(shared_bytes), arguments, nullptr};
    const std::shared_ptr<Stream> stream = stream_for(handle);
    if (stream->capture) {
        stream->record(saved_launch(stream->device, launch, flags));
        return;
    }
    const std::shared_ptr<Kernel> kernel = kernel_for(stream->device, function);
    check_launch(*kernel, launch);
    stream->run([&](pfat_stream *native) { enqueue_launch(*kernel, launch, flags, native); });
}

/* Only NVIDIA's GPUs trade their cache for shared memory. */
void set_carveout(const Device &device, Kernel &kernel, int percent) {
    require(percent >= cudaSharedmemCarveoutDefault && percent <= cudaSharedmemCarveoutMaxShared,
            "the carveout is no percentage");
    if (device.is_nvidia())
        check(pfat_kernel_set_attribute(kernel.native.get(), PFAT_KERNEL_SHARED_CARVEOUT, percent));
    kernel.carveout = percent;
}

} // namespace

SavedLaunch::SavedLaunch(Device &on, const cudaKernelNodeParams &given, uint64_t launch_flags)
    : device(on), flags(launch_flags), parameters(given), kernel(kernel_for(on, given.func)) {
    check_launch(*kernel, given);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const char *value = &at(static_cast<const char *>(given.kernelParams[i]));
        addresses.push_back(
            values.emplace_back(value, value + kernel->info.signature->params[i].size).data());
    }
    parameters.kernelParams = addresses.data();
}

void SavedLaunch::enqueue(pfat_stream *stream) const {
    enqueue_launch(*kernel, parameters, flags, stream);
}

Operation saved_launch(Device &device, const cudaKernelNodeParams &parameters, uint64_t flags) {
    const auto launch = std::make_shared<SavedLaunch>(device, parameters, flags);
    return {cudaGraphNodeTypeKernel, [launch](pfat_stream *stream) { launch->enqueue(stream); }, launch};
}

void change_launch(Operation &operation, const cudaKernelNodeParams &parameters) {
    operation = saved_launch(operation.launch->device, parameters, operation.launch->flags);
}

} // namespace cudart

using namespace cudart;

/* Unless it returns zero, the stub is not called. */
unsigned pfat_cudart_push_launch(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    return call([&] {
        require(pushed_count < most_nested_launches,
                "launches are nested too deeply in each other's arguments");
        pushed[pushed_count++] = {grid, block, shared_bytes, stream};
    });
}

/* A kernel that is called through a pointer, with no <<<>>>, gets a grid that cannot launch. */
void pfat_cudart_pop_launch(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream) {
    const PushedLaunch launch = pushed_count ? pushed[--pushed_count] : PushedLaunch{};
    *grid = launch.grid;
    *block = launch.block;
    *shared_bytes = launch.shared_bytes;
    *stream = launch.stream;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream) {
    return call([&] { launch_kernel(kernel, grid, block, arguments, shared_bytes, stream, 0); });
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
    return call([&] {
        launch_kernel(kernel, grid, block, arguments, shared_bytes, stream, PFAT_LAUNCH_COOPERATIVE);
    });
}

/* The other attributes that the headers have are hints. */
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *launch, const void *kernel, void **arguments) {
    return call([&] {
        const cudaLaunchAttribute *attributes = at(launch).attrs;
        const bool cooperative =
            std::any_of(attributes, attributes + launch->numAttrs, [](const cudaLaunchAttribute &attribute) {
                return attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative;
            });
        launch_kernel(kernel, launch->gridDim, launch->blockDim, arguments, launch->dynamicSmemBytes,
                      launch->stream, cooperative ? PFAT_LAUNCH_COOPERATIVE : 0);
    });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
    return call([&] {
        Device &device = current_device();
        const std::shared_ptr<Kernel> found = kernel_for(device, kernel);
        const pfat_kernel_info &info = found->info;
        const uint32_t by_default =
            std::min(info.max_dynamic_shared_bytes,
                     default_shared_bytes - std::min(info.static_shared_bytes, default_shared_bytes));
        const int asked = found->max_dynamic_shared_bytes;
        at(attributes) = {};
        attributes->sharedSizeBytes = info.static_shared_bytes;
        attributes->localSizeBytes = info.local_bytes;
        attributes->maxThreadsPerBlock = static_cast<int>(info.max_block_threads);
        attributes->numRegs = static_cast<int>(info.registers);
        attributes->ptxVersion = attributes->binaryVersion = compute_capability(device);
        attributes->maxDynamicSharedSizeBytes = asked < 0 ? static_cast<int>(by_default) : asked;
        attributes->preferredShmemCarveout = found->carveout;
    });
}

/* A launch may have all the shared memory that the device has, whether the program asks first or not. */
cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    return call([&] {
        Device &device = current_device();
        const std::shared_ptr<Kernel> found = kernel_for(device, kernel);
        if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
            set_carveout(device, *found, value);
            return;
        }
        require(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize,
                "polyfat does not know the attribute");
        if (static_cast<uint32_t>(value) > found->info.max_dynamic_shared_bytes)
            fail(cudaErrorInvalidValue, "the kernel can have " +
                                            std::to_string(found->info.max_dynamic_shared_bytes) +
                                            " bytes of dynamic shared memory on " + device.info.id);
        found->max_dynamic_shared_bytes = value;
    });
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache preference) {
    const int percent = preference == cudaFuncCachePreferShared  ? cudaSharedmemCarveoutMaxShared
                        : preference == cudaFuncCachePreferL1    ? cudaSharedmemCarveoutMaxL1
                        : preference == cudaFuncCachePreferEqual ? cudaSharedmemCarveoutMaxShared / 2
                                                                 : cudaSharedmemCarveoutDefault;
    return cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, cudaSharedMemConfig) {
    return call([&] { kernel_for(current_device(), kernel); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                          size_t shared_bytes) {
    return call([&] {
        Device &device = current_device();
        require(threads > 0, "a block needs a thread");
        const pfat_launch_config shape = {
            sizeof shape, {}, {static_cast<uint32_t>(threads)}, {}, clamp_to_32_bits(shared_bytes), 0};
        uint32_t resident = 0;
        const pfat_status status =
            pfat_kernel_occupancy(kernel_for(device, kernel)->native.get(), &shape, &resident);
        if (status != PFAT_ERROR_LAUNCH) /* of a block that is too large, none is resident */
            check(status);
        at(blocks) = static_cast<int>(resident / device.info.compute_units);
    });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes);
}
