/* What polyfat uses of AMD's HIP runtime. tests/backends compares it with hip_runtime_api.h. */
#ifndef POLYFAT_BACKENDS_HIP_API_H
#define POLYFAT_BACKENDS_HIP_API_H

#include "backends/gpu/api.h"

#define PF_HIP_CONSTANTS(X)                                                                                  \
    X(hipErrorInvalidConfiguration, 9)                                                                       \
    X(hipErrorInvalidPitchValue, 12)                                                                         \
    X(hipErrorInvalidDevicePointer, 17)                                                                      \
    X(hipErrorInsufficientDriver, 35)                                                                        \
    X(hipErrorInvalidKernelFile, 218)                                                                        \
    X(hipErrorSharedObjectInitFailed, 303)                                                                   \
    X(hipDeviceAttributeCanMapHostMemory, 3)                                                                 \
    X(hipDeviceAttributeCooperativeLaunch, 10)                                                               \
    X(hipDeviceAttributeIntegrated, 16)                                                                      \
    X(hipDeviceAttributeL2CacheSize, 19)                                                                     \
    X(hipDeviceAttributeManagedMemory, 24)                                                                   \
    X(hipDeviceAttributeMaxBlockDimX, 26)                                                                    \
    X(hipDeviceAttributeMaxBlockDimY, 27)                                                                    \
    X(hipDeviceAttributeMaxBlockDimZ, 28)                                                                    \
    X(hipDeviceAttributeMaxGridDimX, 29)                                                                     \
    X(hipDeviceAttributeMaxGridDimY, 30)                                                                     \
    X(hipDeviceAttributeMaxGridDimZ, 31)                                                                     \
    X(hipDeviceAttributeMaxThreadsPerBlock, 56)                                                              \
    X(hipDeviceAttributeMultiprocessorCount, 63)                                                             \
    X(hipDeviceAttributeMaxSharedMemoryPerBlock, 74)                                                         \
    X(hipDeviceAttributeWarpSize, 87)                                                                        \
    X(hipDeviceAttributeMemoryPoolsSupported, 88)                                                            \
    X(hipDeviceAttributeMemoryClockRate, 60)                                                                 \
    X(hipDeviceAttributeMemoryBusWidth, 59)                                                                  \
    X(hipDeviceAttributeClockRate, 5)                                                                        \
    X(hipDeviceAttributeMaxThreadsPerMultiProcessor, 57)                                                     \
    X(hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, 10002)                                             \
    X(hipDeviceAttributeMaxRegistersPerBlock, 71)                                                            \
    X(hipDeviceAttributePciDomainID, 69)                                                                     \
    X(hipDeviceAttributePciBusId, 67)                                                                        \
    X(hipDeviceAttributePciDeviceId, 68)                                                                     \
    X(hipDeviceAttributeConcurrentManagedAccess, 9)                                                          \
    X(hipMemcpyHostToDevice, 1)                                                                              \
    X(hipMemcpyDeviceToHost, 2)                                                                              \
    X(hipMemcpyDeviceToDevice, 3)

#define PF_HIP_6_4_CONSTANTS(X) X(hipJitInputSpirv, 103)

enum {
    PF_HIP_CONSTANTS(PF_DEFINE_VENDOR_CONSTANT) PF_HIP_6_4_CONSTANTS(PF_DEFINE_VENDOR_CONSTANT)
};

/* The two layouts of hipDeviceProp_t. Only the target comes from it; the rest comes from attributes. */
typedef struct pf_hip_properties {
    char before[1160];
    char target[256];
    char after[56];
} __attribute__((aligned(8))) pf_hip_properties;

typedef struct pf_hip_5_properties {
    char before[396];
    char target[256];
    char after[140];
} __attribute__((aligned(8))) pf_hip_5_properties;

typedef struct pf_hip_api {
    pf_gpu_api gpu;
    const char *(*error_name)(int code);
    int (*peek_last_error)(void);
    int (*take_last_error)(void);
    int (*current_device)(int *out_device);
    int (*set_device)(int device);
    int (*stream_device)(void *stream, int *out_device);
    int (*properties)(pf_hip_properties *out_properties, int device);
    int (*old_properties)(pf_hip_5_properties *out_properties, int device);
    int (*copy_2d)(pfat_ptr to, size_t to_pitch, pfat_ptr from, size_t from_pitch, size_t row_bytes,
                   size_t rows, int kind, void *stream);
} pf_hip_api;

/* X(need, slot, symbol), by the release that first declares them all. */
#define PF_HIP_5_2_SYMBOLS(X)                                                                                \
    X(REQUIRED, gpu.init, hipInit)                                                                           \
    X(REQUIRED, gpu.version, hipRuntimeGetVersion)                                                           \
    X(REQUIRED, gpu.device_count, hipGetDeviceCount)                                                         \
    X(REQUIRED, gpu.device_get, hipDeviceGet)                                                                \
    X(REQUIRED, gpu.device_name, hipDeviceGetName)                                                           \
    X(REQUIRED, gpu.device_uuid, hipDeviceGetUuid)                                                           \
    X(REQUIRED, gpu.device_memory, hipDeviceTotalMem)                                                        \
    X(REQUIRED, gpu.device_attribute, hipDeviceGetAttribute)                                                 \
    X(REQUIRED, gpu.sync, hipDeviceSynchronize)                                                              \
    X(REQUIRED, gpu.module_load, hipModuleLoadData)                                                          \
    X(REQUIRED, gpu.module_unload, hipModuleUnload)                                                          \
    X(REQUIRED, gpu.module_global, hipModuleGetGlobal)                                                       \
    X(REQUIRED, gpu.module_function, hipModuleGetFunction)                                                   \
    X(REQUIRED, gpu.function_attribute, hipFuncGetAttribute)                                                 \
    X(REQUIRED, gpu.occupancy, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor)                           \
    X(REQUIRED, gpu.launch, hipModuleLaunchKernel)                                                           \
    X(REQUIRED, gpu.alloc, hipMalloc)                                                                        \
    X(REQUIRED, gpu.alloc_managed, hipMallocManaged)                                                         \
    X(REQUIRED, gpu.free, hipFree)                                                                           \
    X(REQUIRED, gpu.stream_alloc, hipMallocAsync)                                                            \
    X(REQUIRED, gpu.stream_free, hipFreeAsync)                                                               \
    X(REQUIRED, gpu.memory, hipMemGetInfo)                                                                   \
    X(REQUIRED, gpu.host_alloc, hipHostMalloc)                                                               \
    X(REQUIRED, gpu.host_free, hipHostFree)                                                                  \
    X(REQUIRED, gpu.host_register, hipHostRegister)                                                          \
    X(REQUIRED, gpu.host_unregister, hipHostUnregister)                                                      \
    X(REQUIRED, gpu.host_address, hipHostGetDevicePointer)                                                   \
    X(REQUIRED, gpu.upload, hipMemcpyHtoDAsync)                                                              \
    X(REQUIRED, gpu.download, hipMemcpyDtoHAsync)                                                            \
    X(REQUIRED, gpu.copy, hipMemcpyDtoDAsync)                                                                \
    X(REQUIRED, gpu.fill_8, hipMemsetD8Async)                                                                \
    X(REQUIRED, gpu.fill_32, hipMemsetD32Async)                                                              \
    X(REQUIRED, gpu.stream_create, hipStreamCreateWithFlags)                                                 \
    X(REQUIRED, gpu.stream_destroy, hipStreamDestroy)                                                        \
    X(REQUIRED, gpu.stream_sync, hipStreamSynchronize)                                                       \
    X(REQUIRED, gpu.stream_query, hipStreamQuery)                                                            \
    X(REQUIRED, gpu.stream_wait, hipStreamWaitEvent)                                                         \
    X(REQUIRED, gpu.event_create, hipEventCreateWithFlags)                                                   \
    X(REQUIRED, gpu.event_destroy, hipEventDestroy)                                                          \
    X(REQUIRED, gpu.event_record, hipEventRecord)                                                            \
    X(REQUIRED, gpu.event_sync, hipEventSynchronize)                                                         \
    X(REQUIRED, gpu.event_query, hipEventQuery)                                                              \
    X(REQUIRED, gpu.event_elapsed, hipEventElapsedTime)                                                      \
    X(REQUIRED, gpu.exchange_capture_mode, hipThreadExchangeStreamCaptureMode)                               \
    X(REQUIRED, gpu.capture_begin, hipStreamBeginCapture)                                                    \
    X(REQUIRED, gpu.capture_end, hipStreamEndCapture)                                                        \
    X(REQUIRED, gpu.capture_status, hipStreamIsCapturing)                                                    \
    X(REQUIRED, gpu.recording_destroy, hipGraphDestroy)                                                      \
    X(REQUIRED, gpu.graph_create, hipGraphInstantiateWithFlags)                                              \
    X(REQUIRED, gpu.graph_launch, hipGraphLaunch)                                                            \
    X(REQUIRED, gpu.graph_destroy, hipGraphExecDestroy)                                                      \
    X(REQUIRED, error_name, hipGetErrorName)                                                                 \
    X(REQUIRED, peek_last_error, hipPeekAtLastError)                                                         \
    X(REQUIRED, take_last_error, hipGetLastError)                                                            \
    X(REQUIRED, current_device, hipGetDevice)                                                                \
    X(REQUIRED, set_device, hipSetDevice)                                                                    \
    X(REQUIRED, copy_2d, hipMemcpy2DAsync)

#define PF_HIP_5_7_SYMBOLS(X)                                                                                \
    X(OPTIONAL, gpu.get_limit, hipDeviceGetLimit)                                                            \
    X(OPTIONAL, gpu.set_limit, hipDeviceSetLimit)                                                            \
    X(OPTIONAL, gpu.prefetch, hipMemPrefetchAsync)                                                           \
    X(OPTIONAL, gpu.launch_cooperative, hipModuleLaunchCooperativeKernel)                                    \
    X(OPTIONAL, gpu.stream_callback, hipLaunchHostFunc)                                                      \
    X(OPTIONAL, stream_device, hipStreamGetDevice)

/* From 6.0 the header maps the plain name to the new one; the plain symbol keeps the old layout. */
#define PF_HIP_BEFORE_6_SYMBOLS(X) X(OPTIONAL, old_properties, hipGetDeviceProperties)
#define PF_HIP_6_0_SYMBOLS(X) X(OPTIONAL, properties, hipGetDevicePropertiesR0600)

#define PF_HIP_6_4_SYMBOLS(X)                                                                                \
    X(OPTIONAL, gpu.link_create, hipLinkCreate)                                                              \
    X(OPTIONAL, gpu.link_add, hipLinkAddData)                                                                \
    X(OPTIONAL, gpu.link_complete, hipLinkComplete)                                                          \
    X(OPTIONAL, gpu.link_destroy, hipLinkDestroy)

#define PF_HIP_SYMBOLS(X)                                                                                    \
    PF_HIP_5_2_SYMBOLS(X)                                                                                    \
    PF_HIP_5_7_SYMBOLS(X) PF_HIP_BEFORE_6_SYMBOLS(X) PF_HIP_6_0_SYMBOLS(X) PF_HIP_6_4_SYMBOLS(X)

#endif
