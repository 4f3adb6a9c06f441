/* The calls and numbers that CUDA's driver and HIP's runtime have in common.
 *
 * Handles are `void *`, device addresses are pfat_ptr, and every call returns the vendor's result code.
 * tests/backends compares all of this with the vendors' own headers. */
#ifndef POLYFAT_BACKENDS_GPU_API_H
#define POLYFAT_BACKENDS_GPU_API_H

#include "common/symbols.h"

#include <polyfat.h>

/* X(our name, value, CUDA's name, HIP's name) */
#define PF_GPU_CONSTANTS(X)                                                                                  \
    X(SUCCESS, 0, CUDA_SUCCESS, hipSuccess)                                                                  \
    X(INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE, hipErrorInvalidValue)                                      \
    X(OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory)                                       \
    X(NOT_INITIALIZED, 3, CUDA_ERROR_NOT_INITIALIZED, hipErrorNotInitialized)                                \
    X(DEINITIALIZED, 4, CUDA_ERROR_DEINITIALIZED, hipErrorDeinitialized)                                     \
    X(NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice)                                                \
    X(INVALID_DEVICE, 101, CUDA_ERROR_INVALID_DEVICE, hipErrorInvalidDevice)                                 \
    X(INVALID_IMAGE, 200, CUDA_ERROR_INVALID_IMAGE, hipErrorInvalidImage)                                    \
    X(INVALID_CONTEXT, 201, CUDA_ERROR_INVALID_CONTEXT, hipErrorInvalidContext)                              \
    X(NO_BINARY, 209, CUDA_ERROR_NO_BINARY_FOR_GPU, hipErrorNoBinaryForGpu)                                  \
    X(ECC_UNCORRECTABLE, 214, CUDA_ERROR_ECC_UNCORRECTABLE, hipErrorECCNotCorrectable)                       \
    X(INVALID_HANDLE, 400, CUDA_ERROR_INVALID_HANDLE, hipErrorInvalidHandle)                                 \
    X(NOT_FOUND, 500, CUDA_ERROR_NOT_FOUND, hipErrorNotFound)                                                \
    X(NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady)                                                \
    X(ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress)                              \
    X(OUT_OF_RESOURCES, 701, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, hipErrorLaunchOutOfResources)               \
    X(LAUNCH_TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut)                                 \
    X(CONTEXT_DESTROYED, 709, CUDA_ERROR_CONTEXT_IS_DESTROYED, hipErrorContextIsDestroyed)                   \
    X(ASSERT, 710, CUDA_ERROR_ASSERT, hipErrorAssert)                                                        \
    X(ALREADY_REGISTERED, 712, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,                                    \
      hipErrorHostMemoryAlreadyRegistered)                                                                   \
    X(NOT_REGISTERED, 713, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, hipErrorHostMemoryNotRegistered)           \
    X(LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure)                                   \
    X(COOPERATIVE_TOO_LARGE, 720, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,                                   \
      hipErrorCooperativeLaunchTooLarge)                                                                     \
    X(NOT_SUPPORTED, 801, CUDA_ERROR_NOT_SUPPORTED, hipErrorNotSupported)                                    \
    X(CAPTURE_UNSUPPORTED, 900, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, hipErrorStreamCaptureUnsupported)     \
    X(CAPTURE_INVALIDATED, 901, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, hipErrorStreamCaptureInvalidated)     \
    X(CAPTURE_UNJOINED, 904, CUDA_ERROR_STREAM_CAPTURE_UNJOINED, hipErrorStreamCaptureUnjoined)              \
    X(CAPTURE_ISOLATION, 905, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, hipErrorStreamCaptureIsolation)           \
    X(CAPTURE_IMPLICIT, 906, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, hipErrorStreamCaptureImplicit)              \
    X(CAPTURED_EVENT, 907, CUDA_ERROR_CAPTURED_EVENT, hipErrorCapturedEvent)                                 \
    X(FUNCTION_MAX_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,                                      \
      HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                                                              \
    X(FUNCTION_SHARED_BYTES, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)   \
    X(FUNCTION_LOCAL_BYTES, 3, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)      \
    X(FUNCTION_REGISTERS, 4, CU_FUNC_ATTRIBUTE_NUM_REGS, HIP_FUNC_ATTRIBUTE_NUM_REGS)                        \
    X(HOST_PORTABLE, 1, CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable)                                     \
    X(HOST_MAPPED, 2, CU_MEMHOSTALLOC_DEVICEMAP, hipHostMallocMapped)                                        \
    X(HOST_WRITE_COMBINED, 4, CU_MEMHOSTALLOC_WRITECOMBINED, hipHostMallocWriteCombined)                     \
    X(REGISTER_PORTABLE, 1, CU_MEMHOSTREGISTER_PORTABLE, hipHostRegisterPortable)                            \
    X(REGISTER_MAPPED, 2, CU_MEMHOSTREGISTER_DEVICEMAP, hipHostRegisterMapped)                               \
    X(ATTACH_GLOBAL, 1, CU_MEM_ATTACH_GLOBAL, hipMemAttachGlobal)                                            \
    X(STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking)                                  \
    X(EVENT_DEFAULT, 0, CU_EVENT_DEFAULT, hipEventDefault)                                                   \
    X(CAPTURE_MODE_RELAXED, 2, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed)                  \
    X(CAPTURE_STATUS_NONE, 0, CU_STREAM_CAPTURE_STATUS_NONE, hipStreamCaptureStatusNone)

#define PF_GPU_DEFINE_CONSTANT(name, value, cuda, hip) PF_GPU_##name = (value),
enum {
    PF_GPU_CONSTANTS(PF_GPU_DEFINE_CONSTANT)
};

typedef struct pf_gpu_uuid {
    uint8_t bytes[16];
} pf_gpu_uuid;

typedef struct pf_gpu_api {
    int (*init)(unsigned flags);
    int (*version)(int *out_version);
    int (*device_count)(int *out_count);
    int (*device_get)(int *out_device, int ordinal);
    int (*device_name)(char *out_name, int capacity, int device);
    int (*device_uuid)(pf_gpu_uuid *out_uuid, int device);
    int (*device_memory)(size_t *out_bytes, int device);
    int (*device_attribute)(int *out_value, int attribute, int device);
    int (*sync)(void);
    int (*get_limit)(size_t *out_bytes, int limit);
    int (*set_limit)(int limit, size_t bytes);

    int (*module_load)(void **out_module, const void *code);
    int (*module_unload)(void *module);
    int (*module_global)(pfat_ptr *out_address, size_t *out_size, void *module, const char *name);
    int (*module_function)(void **out_function, void *module, const char *name);
    int (*function_attribute)(int *out_value, int attribute, void *function);
    int (*occupancy)(int *out_blocks, void *function, int threads, size_t shared_bytes);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                  unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **params,
                  void **extra);
    int (*launch_cooperative)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                              unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                              void *stream, void **params);

    int (*alloc)(pfat_ptr *out_address, size_t size);
    int (*alloc_managed)(pfat_ptr *out_address, size_t size, unsigned flags);
    int (*free)(pfat_ptr address);
    int (*stream_alloc)(pfat_ptr *out_address, size_t size, void *stream);
    int (*stream_free)(pfat_ptr address, void *stream);
    int (*prefetch)(pfat_ptr address, size_t size, int device, void *stream);
    int (*memory)(size_t *out_free, size_t *out_total);
    int (*host_alloc)(void **out_memory, size_t size, unsigned flags);
    int (*host_free)(void *memory);
    int (*host_register)(void *memory, size_t size, unsigned flags);
    int (*host_unregister)(void *memory);
    int (*host_address)(pfat_ptr *out_address, void *memory, unsigned flags);
    int (*upload)(pfat_ptr to, pfat_ptr from_host, size_t size, void *stream);
    int (*download)(pfat_ptr to_host, pfat_ptr from, size_t size, void *stream);
    int (*copy)(pfat_ptr to, pfat_ptr from, size_t size, void *stream);
    int (*fill_8)(pfat_ptr to, unsigned char value, size_t count, void *stream);
    int (*fill_32)(pfat_ptr to, unsigned value, size_t count, void *stream);

    int (*stream_create)(void **out_stream, unsigned flags);
    int (*stream_destroy)(void *stream);
    int (*stream_sync)(void *stream);
    int (*stream_query)(void *stream);
    int (*stream_wait)(void *stream, void *event, unsigned flags);
    int (*stream_callback)(void *stream, void (*function)(void *), void *user);

    int (*event_create)(void **out_event, unsigned flags);
    int (*event_destroy)(void *event);
    int (*event_record)(void *event, void *stream);
    int (*event_sync)(void *event);
    int (*event_query)(void *event);
    int (*event_elapsed)(float *out_ms, void *start, void *end);

    int (*exchange_capture_mode)(int *mode);
    int (*capture_begin)(void *stream, int mode);
    int (*capture_end)(void *stream, void **out_recording);
    int (*capture_status)(void *stream, int *out_status);
    int (*recording_destroy)(void *recording);
    int (*graph_create)(void **out_graph, void *recording, unsigned long long flags);
    int (*graph_launch)(void *graph, void *stream);
    int (*graph_destroy)(void *graph);

    int (*link_create)(unsigned count, int *options, void **values, void **out_link);
    int (*link_add)(void *link, int type, const void *data, size_t size, const char *name, unsigned count,
                    int *options, void **values);
    int (*link_complete)(void *link, void **out_code, size_t *out_size);
    int (*link_destroy)(void *link);
} pf_gpu_api;

#endif
