/* What polyfat uses of NVIDIA's driver API. tests/backends compares it with cuda.h. */
#ifndef POLYFAT_BACKENDS_CUDA_API_H
#define POLYFAT_BACKENDS_CUDA_API_H

#include "backends/gpu/api.h"

#define PF_CUDA_CONSTANTS(X)                                                                                 \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                           \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                                                                     \
    X(CUDA_ERROR_INVALID_PTX, 218)                                                                           \
    X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)                                                                  \
    X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                                                                \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                               \
    X(CUDA_ERROR_JIT_COMPILATION_DISABLED, 223)                                                              \
    X(CUDA_ERROR_CONTAINED, 226)                                                                             \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                                                  \
    X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)                                                                   \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                                    \
    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                                                                 \
    X(CUDA_ERROR_INVALID_PC, 718)                                                                            \
    X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721)                                                                    \
    X(CUDA_ERROR_SYSTEM_NOT_READY, 802)                                                                      \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                                                \
    X(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804)                                                        \
    X(CUDA_ERROR_EXTERNAL_DEVICE, 911)                                                                       \
    X(CUDA_ERROR_INVALID_CLUSTER_SIZE, 912)                                                                  \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                                                          \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                                                     \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                          \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                                                    \
    X(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 19)                                                           \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                                                             \
    X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)                                                       \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                                      \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                                      \
    X(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 83)                                                                \
    X(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 95)                                                            \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                             \
    X(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 99)                                                       \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                                                       \
    X(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 120)                                                               \
    X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                                                                    \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 106)                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81)                                          \
    X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82)                                              \
    X(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 50)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 33)                                                                    \
    X(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 34)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)                                                     \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                                    \
    X(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9)                                                 \
    X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)                                               \
    X(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                                                                    \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                                                              \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)                                              \
    X(CU_MEMORYTYPE_HOST, 1)                                                                                 \
    X(CU_MEMORYTYPE_DEVICE, 2)                                                                               \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT8, 0)                                                                      \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT16, 1)                                                                     \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT32, 2)                                                                     \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT64, 4)                                                                     \
    X(CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                                                                      \
    X(CU_TENSOR_MAP_SWIZZLE_NONE, 0)                                                                         \
    X(CU_TENSOR_MAP_SWIZZLE_32B, 1)                                                                          \
    X(CU_TENSOR_MAP_SWIZZLE_64B, 2)                                                                          \
    X(CU_TENSOR_MAP_SWIZZLE_128B, 3)                                                                         \
    X(CU_TENSOR_MAP_L2_PROMOTION_NONE, 0)                                                                    \
    X(CU_TENSOR_MAP_L2_PROMOTION_L2_64B, 1)                                                                  \
    X(CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 2)                                                                 \
    X(CU_TENSOR_MAP_L2_PROMOTION_L2_256B, 3)                                                                 \
    X(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)                                                                  \
    X(CU_JIT_MAX_REGISTERS, 0)                                                                               \
    X(CU_JIT_INFO_LOG_BUFFER, 3)                                                                             \
    X(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, 4)                                                                  \
    X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                            \
    X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                                 \
    X(CU_JIT_OPTIMIZATION_LEVEL, 7)                                                                          \
    X(CU_JIT_TARGET, 9)                                                                                      \
    X(CU_JIT_GENERATE_DEBUG_INFO, 11)                                                                        \
    X(CU_JIT_LOG_VERBOSE, 12)                                                                                \
    X(CU_JIT_GENERATE_LINE_INFO, 13)                                                                         \
    X(CU_JIT_CACHE_MODE, 14)                                                                                 \
    X(CU_JIT_MIN_CTA_PER_SM, 31)                                                                             \
    X(CU_JIT_OVERRIDE_DIRECTIVE_VALUES, 33)                                                                  \
    X(CU_JIT_SPLIT_COMPILE, 34)                                                                              \
    X(CU_JIT_CACHE_OPTION_CG, 1)                                                                             \
    X(CU_JIT_CACHE_OPTION_CA, 2)                                                                             \
    X(CU_JIT_INPUT_CUBIN, 0)                                                                                 \
    X(CU_JIT_INPUT_PTX, 1)                                                                                   \
    X(CU_COMPUTE_ACCELERATED_TARGET_BASE, 0x10000)                                                           \
    X(CU_COMPUTE_FAMILY_TARGET_BASE, 0x20000)

enum {
    PF_CUDA_CONSTANTS(PF_DEFINE_VENDOR_CONSTANT)
};

/* CUlaunchAttribute. Every value that we set is one to three 32-bit numbers. */
typedef struct pf_cuda_launch_attribute {
    int id;
    int padding;
    uint32_t value[16];
} __attribute__((aligned(8))) pf_cuda_launch_attribute;

/* CUlaunchConfig */
typedef struct pf_cuda_launch_config {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    void *stream;
    pf_cuda_launch_attribute *attributes;
    unsigned attribute_count;
} pf_cuda_launch_config;

typedef struct pf_cuda_copy_side {
    size_t x;
    size_t y;
    int memory_type;
    pfat_ptr host;
    pfat_ptr device;
    void *array;
    size_t pitch;
} pf_cuda_copy_side;

/* CUDA_MEMCPY2D */
typedef struct pf_cuda_copy_2d {
    pf_cuda_copy_side from;
    pf_cuda_copy_side to;
    size_t row_bytes;
    size_t rows;
} pf_cuda_copy_2d;

typedef struct pf_cuda_api {
    pf_gpu_api gpu;
    int (*error_name)(int code, const char **out_name);
    int (*context_retain)(void **out_context, int device);
    int (*context_release)(int device);
    int (*context_current)(void **out_context);
    int (*context_push)(void *context);
    int (*context_pop)(void **out_context);
    int (*stream_context)(void *stream, void **out_context);
    int (*function_load)(void *function);
    int (*function_set_attribute)(void *function, int attribute, int value);
    int (*cluster_occupancy)(int *out_clusters, void *function, const pf_cuda_launch_config *config);
    int (*launch_with)(const pf_cuda_launch_config *config, void *function, void **params, void **extra);
    int (*copy_2d)(const pf_cuda_copy_2d *copy, void *stream);
    int (*copy_peer)(pfat_ptr to, void *to_context, pfat_ptr from, void *from_context, size_t size,
                     void *stream);
    int (*tensor_map_encode)(pfat_tensor_map *out_map, int type, uint32_t rank, pfat_ptr address,
                             const uint64_t *extent, const uint64_t *stride, const uint32_t *box,
                             const uint32_t *step, int interleave, int swizzle, int promotion, int fill);
} pf_cuda_api;

/* X(need, slot, symbol). The symbols are the exported ones, whose signatures never change. All the required
 * ones are in CUDA 11.4. */
#define PF_CUDA_SYMBOLS(X)                                                                                   \
    X(REQUIRED, gpu.init, cuInit)                                                                            \
    X(REQUIRED, gpu.version, cuDriverGetVersion)                                                             \
    X(REQUIRED, gpu.device_count, cuDeviceGetCount)                                                          \
    X(REQUIRED, gpu.device_get, cuDeviceGet)                                                                 \
    X(REQUIRED, gpu.device_name, cuDeviceGetName)                                                            \
    X(REQUIRED, gpu.device_uuid, cuDeviceGetUuid_v2)                                                         \
    X(REQUIRED, gpu.device_memory, cuDeviceTotalMem_v2)                                                      \
    X(REQUIRED, gpu.device_attribute, cuDeviceGetAttribute)                                                  \
    X(REQUIRED, gpu.sync, cuCtxSynchronize)                                                                  \
    X(REQUIRED, gpu.module_load, cuModuleLoadData)                                                           \
    X(REQUIRED, gpu.module_unload, cuModuleUnload)                                                           \
    X(REQUIRED, gpu.module_global, cuModuleGetGlobal_v2)                                                     \
    X(REQUIRED, gpu.module_function, cuModuleGetFunction)                                                    \
    X(REQUIRED, gpu.function_attribute, cuFuncGetAttribute)                                                  \
    X(REQUIRED, gpu.occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor)                                  \
    X(REQUIRED, gpu.launch, cuLaunchKernel)                                                                  \
    X(REQUIRED, gpu.launch_cooperative, cuLaunchCooperativeKernel)                                           \
    X(REQUIRED, gpu.alloc, cuMemAlloc_v2)                                                                    \
    X(REQUIRED, gpu.alloc_managed, cuMemAllocManaged)                                                        \
    X(REQUIRED, gpu.free, cuMemFree_v2)                                                                      \
    X(REQUIRED, gpu.stream_alloc, cuMemAllocAsync)                                                           \
    X(REQUIRED, gpu.stream_free, cuMemFreeAsync)                                                             \
    X(REQUIRED, gpu.memory, cuMemGetInfo_v2)                                                                 \
    X(REQUIRED, gpu.host_alloc, cuMemHostAlloc)                                                              \
    X(REQUIRED, gpu.host_free, cuMemFreeHost)                                                                \
    X(REQUIRED, gpu.host_register, cuMemHostRegister_v2)                                                     \
    X(REQUIRED, gpu.host_unregister, cuMemHostUnregister)                                                    \
    X(REQUIRED, gpu.host_address, cuMemHostGetDevicePointer_v2)                                              \
    X(REQUIRED, gpu.upload, cuMemcpyHtoDAsync_v2)                                                            \
    X(REQUIRED, gpu.download, cuMemcpyDtoHAsync_v2)                                                          \
    X(REQUIRED, gpu.copy, cuMemcpyDtoDAsync_v2)                                                              \
    X(REQUIRED, gpu.fill_8, cuMemsetD8Async)                                                                 \
    X(REQUIRED, gpu.fill_32, cuMemsetD32Async)                                                               \
    X(REQUIRED, gpu.stream_create, cuStreamCreate)                                                           \
    X(REQUIRED, gpu.stream_destroy, cuStreamDestroy_v2)                                                      \
    X(REQUIRED, gpu.stream_sync, cuStreamSynchronize)                                                        \
    X(REQUIRED, gpu.stream_query, cuStreamQuery)                                                             \
    X(REQUIRED, gpu.stream_wait, cuStreamWaitEvent)                                                          \
    X(REQUIRED, gpu.stream_callback, cuLaunchHostFunc)                                                       \
    X(REQUIRED, gpu.event_create, cuEventCreate)                                                             \
    X(REQUIRED, gpu.event_destroy, cuEventDestroy_v2)                                                        \
    X(REQUIRED, gpu.event_record, cuEventRecord)                                                             \
    X(REQUIRED, gpu.event_sync, cuEventSynchronize)                                                          \
    X(REQUIRED, gpu.event_query, cuEventQuery)                                                               \
    X(REQUIRED, gpu.event_elapsed, cuEventElapsedTime)                                                       \
    X(REQUIRED, gpu.exchange_capture_mode, cuThreadExchangeStreamCaptureMode)                                \
    X(REQUIRED, gpu.capture_begin, cuStreamBeginCapture_v2)                                                  \
    X(REQUIRED, gpu.capture_end, cuStreamEndCapture)                                                         \
    X(REQUIRED, gpu.capture_status, cuStreamIsCapturing)                                                     \
    X(REQUIRED, gpu.recording_destroy, cuGraphDestroy)                                                       \
    X(REQUIRED, gpu.graph_create, cuGraphInstantiateWithFlags)                                               \
    X(REQUIRED, gpu.graph_launch, cuGraphLaunch)                                                             \
    X(REQUIRED, gpu.graph_destroy, cuGraphExecDestroy)                                                       \
    X(REQUIRED, error_name, cuGetErrorName)                                                                  \
    X(REQUIRED, context_retain, cuDevicePrimaryCtxRetain)                                                    \
    X(REQUIRED, context_release, cuDevicePrimaryCtxRelease_v2)                                               \
    X(REQUIRED, context_current, cuCtxGetCurrent)                                                            \
    X(REQUIRED, context_push, cuCtxPushCurrent_v2)                                                           \
    X(REQUIRED, context_pop, cuCtxPopCurrent_v2)                                                             \
    X(REQUIRED, stream_context, cuStreamGetCtx)                                                              \
    X(OPTIONAL, gpu.get_limit, cuCtxGetLimit)                                                                \
    X(OPTIONAL, gpu.set_limit, cuCtxSetLimit)                                                                \
    X(OPTIONAL, function_load, cuFuncLoad)                                                                   \
    X(REQUIRED, function_set_attribute, cuFuncSetAttribute)                                                  \
    X(OPTIONAL, cluster_occupancy, cuOccupancyMaxActiveClusters)                                             \
    X(OPTIONAL, launch_with, cuLaunchKernelEx)                                                               \
    X(REQUIRED, copy_2d, cuMemcpy2DAsync_v2)                                                                 \
    X(REQUIRED, copy_peer, cuMemcpyPeerAsync)                                                                \
    X(OPTIONAL, tensor_map_encode, cuTensorMapEncodeTiled)                                                   \
    X(REQUIRED, gpu.link_create, cuLinkCreate_v2)                                                            \
    X(REQUIRED, gpu.link_add, cuLinkAddData_v2)                                                              \
    X(REQUIRED, gpu.link_complete, cuLinkComplete)                                                           \
    X(REQUIRED, gpu.link_destroy, cuLinkDestroy)

/* From CUDA 13 the header maps this name to a new function; the symbol keeps the old one. */
#define PF_CUDA_RENAMED_SYMBOLS(X) X(OPTIONAL, gpu.prefetch, cuMemPrefetchAsync)

#endif
