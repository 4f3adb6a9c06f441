/* The CUDA runtime, with its typed forms for C++, and the math that CUDA adds to the host's. */
#ifndef POLYFAT_CUDA_RUNTIME_H
#define POLYFAT_CUDA_RUNTIME_H

/* See driver_types.h. */
#define __CUDA_RUNTIME_H__
#define __BUILTIN_TYPES_H__
#define __HOST_DEFINES_H__
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__

#include "cuda_runtime_api.h"

#if __has_include(<library_types.h>) /* plain C, and of use only with the toolkit's libraries */
#include <library_types.h>
#endif

static inline cudaPitchedPtr make_cudaPitchedPtr(void *address, size_t pitch, size_t width, size_t height) {
    const cudaPitchedPtr made = {address, pitch, width, height};
    return made;
}

static inline cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
    const cudaExtent made = {width, height, depth};
    return made;
}

static inline cudaPos make_cudaPos(size_t x, size_t y, size_t z) {
    const cudaPos made = {x, y, z};
    return made;
}

#ifdef __cplusplus
#include <type_traits>

/* ---- A pointer of any type in place of a void pointer ---- */

#define PFAT_TYPED_ADDRESS(name)                                                                             \
    template <typename Element, typename... Rest>                                                            \
    static inline auto name(Element **address, Rest... rest) ->                                              \
        typename std::enable_if<!std::is_same<Element, void>::value, cudaError_t>::type {                    \
        return name((void **)address, rest...);                                                              \
    }
PFAT_TYPED_ADDRESS(cudaMalloc)
PFAT_TYPED_ADDRESS(cudaMallocManaged)
PFAT_TYPED_ADDRESS(cudaMallocPitch)
PFAT_TYPED_ADDRESS(cudaHostAlloc)
PFAT_TYPED_ADDRESS(cudaHostGetDevicePointer)
#undef PFAT_TYPED_ADDRESS

template <typename Element>
static inline cudaError_t cudaMallocHost(Element **address, size_t size, unsigned flags = 0) {
    return cudaHostAlloc((void **)address, size, flags);
}

template <typename Element>
static inline cudaError_t cudaMallocAsync(Element **address, size_t size, cudaStream_t stream) {
    return cudaMallocAsync((void **)address, size, stream);
}

template <typename Element>
static inline cudaError_t cudaMallocFromPoolAsync(Element **address, size_t size, cudaMemPool_t pool,
                                                  cudaStream_t stream) {
    return cudaMallocFromPoolAsync((void **)address, size, pool, stream);
}

template <typename Element>
static inline cudaError_t cudaMallocAsync(Element **address, size_t size, cudaMemPool_t pool,
                                          cudaStream_t stream) {
    return cudaMallocFromPoolAsync((void **)address, size, pool, stream);
}

/* ---- A variable in place of its address ---- */

template <typename Variable>
static inline cudaError_t cudaMemcpyToSymbol(const Variable &symbol, const void *from, size_t size,
                                             size_t offset = 0,
                                             cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol((const void *)&symbol, from, size, offset, kind);
}

template <typename Variable>
static inline cudaError_t
cudaMemcpyToSymbolAsync(const Variable &symbol, const void *from, size_t size, size_t offset = 0,
                        cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
    return cudaMemcpyToSymbolAsync((const void *)&symbol, from, size, offset, kind, stream);
}

template <typename Variable>
static inline cudaError_t cudaMemcpyFromSymbol(void *to, const Variable &symbol, size_t size,
                                               size_t offset = 0,
                                               cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, (const void *)&symbol, size, offset, kind);
}

template <typename Variable>
static inline cudaError_t
cudaMemcpyFromSymbolAsync(void *to, const Variable &symbol, size_t size, size_t offset = 0,
                          cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = nullptr) {
    return cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, size, offset, kind, stream);
}

template <typename Variable>
static inline cudaError_t cudaGetSymbolAddress(void **address, const Variable &symbol) {
    return cudaGetSymbolAddress(address, (const void *)&symbol);
}

template <typename Variable>
static inline cudaError_t cudaGetSymbolSize(size_t *size, const Variable &symbol) {
    return cudaGetSymbolSize(size, (const void *)&symbol);
}

/* ---- A kernel in place of its address ---- */

#define PFAT_TYPED_LAUNCH(name)                                                                              \
    template <typename Kernel>                                                                               \
    static inline cudaError_t name(Kernel *kernel, dim3 grid, dim3 block, void **arguments,                  \
                                   size_t shared_bytes = 0, cudaStream_t stream = nullptr) {                 \
        return name((const void *)kernel, grid, block, arguments, shared_bytes, stream);                     \
    }
PFAT_TYPED_LAUNCH(cudaLaunchKernel)
PFAT_TYPED_LAUNCH(cudaLaunchCooperativeKernel)
#undef PFAT_TYPED_LAUNCH

template <typename... Parameters, typename... Arguments>
static inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *launch, void (*kernel)(Parameters...),
                                             Arguments &&...arguments) {
    return [&](Parameters... values) {
        void *addresses[] = {(void *)&values..., nullptr};
        return cudaLaunchKernelExC(launch, (const void *)kernel, addresses);
    }(static_cast<Arguments &&>(arguments)...);
}

template <typename Kernel>
static inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel *kernel) {
    return cudaFuncGetAttributes(attributes, (const void *)kernel);
}

template <typename Kernel>
static inline cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}

template <typename Kernel>
static inline cudaError_t cudaFuncSetCacheConfig(Kernel *kernel, cudaFuncCache preference) {
    return cudaFuncSetCacheConfig((const void *)kernel, preference);
}

template <typename Kernel>
static inline cudaError_t cudaFuncSetSharedMemConfig(Kernel *kernel, cudaSharedMemConfig banks) {
    return cudaFuncSetSharedMemConfig((const void *)kernel, banks);
}

template <typename Kernel>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel kernel,
                                                                        int threads, size_t shared_bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared_bytes);
}

/* The block size that keeps the most threads resident, and the grid that then fills the device. */
template <typename SharedBytes, typename Kernel>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, Kernel kernel,
                                                                         SharedBytes shared_bytes,
                                                                         int limit = 0) {
    cudaFuncAttributes attributes;
    int device = 0, units = 0, most = 0;
    cudaError_t status = cudaFuncGetAttributes(&attributes, (const void *)kernel);
    if (status || (status = cudaGetDevice(&device)) ||
        (status = cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, device)))
        return status;
    *grid = *block = 0;
    int threads = limit > 0 && limit < attributes.maxThreadsPerBlock ? limit : attributes.maxThreadsPerBlock;
    for (; threads > 0 && !status; threads = (threads - 1) / 32 * 32) {
        int blocks = 0;
        status =
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes(threads));
        if (blocks * threads > most) {
            most = blocks * threads;
            *block = threads;
            *grid = blocks * units;
        }
    }
    return status;
}

template <typename Kernel>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, Kernel kernel,
                                                             size_t shared_bytes = 0, int limit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
        grid, block, kernel, [=](int) { return shared_bytes; }, limit);
}

/* ---- Other spellings, those from before CUDA 13 among them ---- */

static inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}

static inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                               cudaGraphNode_t *, char *, size_t) {
    return cudaGraphInstantiate(executable, graph, 0);
}

static inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                              cudaGraphNode_t *at, cudaGraphExecUpdateResult *result) {
    cudaGraphExecUpdateResultInfo info{};
    const cudaError_t status = cudaGraphExecUpdate(executable, graph, &info);
    if (at)
        *at = info.errorNode;
    if (result)
        *result = info.result;
    return status;
}

static inline cudaMemLocation pfat_memory_location(int device) {
    return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

static inline cudaError_t cudaMemAdvise(const void *address, size_t size, cudaMemoryAdvise advice,
                                        int device) {
    return cudaMemAdvise(address, size, advice, pfat_memory_location(device));
}

static inline cudaError_t cudaMemPrefetchAsync(const void *address, size_t size, int device,
                                               cudaStream_t stream = nullptr) {
    return cudaMemPrefetchAsync(address, size, pfat_memory_location(device), 0, stream);
}

#endif

#ifdef POLYFAT_KERNEL_H

/* clang turns <<<>>> into a call of one of these, by its language and the toolkit that it found. */
PFAT_CUDART_LACKS cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                                cudaStream_t stream = nullptr);
PFAT_CUDART_LACKS unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                                       cudaStream_t stream = nullptr);
PFAT_CUDART_API unsigned
__hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0,
                           cudaStream_t stream = nullptr) __asm("pfat_cudart_push_launch");

/* ---- Math on the host ---- */

#define PFAT_HOST_MATH(name)                                                                                 \
    extern "C" float name##f(float) noexcept;                                                                \
    extern "C" double name(double) noexcept;                                                                 \
    static inline float name(float x) {                                                                      \
        return name##f(x);                                                                                   \
    }
PFAT_HOST_MATH(cospi)
PFAT_HOST_MATH(erfcinv)
PFAT_HOST_MATH(erfcx)
PFAT_HOST_MATH(erfinv)
PFAT_HOST_MATH(normcdf)
PFAT_HOST_MATH(normcdfinv)
PFAT_HOST_MATH(rcbrt)
PFAT_HOST_MATH(rsqrt)
PFAT_HOST_MATH(sinpi)
#undef PFAT_HOST_MATH
extern "C" void sincospif(float x, float *sine, float *cosine) noexcept;
extern "C" void sincospi(double x, double *sine, double *cosine) noexcept;

#endif
#endif
