/* The host's side of sharing buffers and images with a graphics interface. */
#ifndef POLYFAT_CUDA_GRAPHICS_INTEROP_H
#define POLYFAT_CUDA_GRAPHICS_INTEROP_H

#include "driver_types.h"

typedef enum cudaGraphicsMapFlags {
    cudaGraphicsMapFlagsNone,
    cudaGraphicsMapFlagsReadOnly,
    cudaGraphicsMapFlagsWriteDiscard
} cudaGraphicsMapFlags;

typedef enum cudaGraphicsRegisterFlags {
    cudaGraphicsRegisterFlagsNone,
    cudaGraphicsRegisterFlagsReadOnly,
    cudaGraphicsRegisterFlagsWriteDiscard,
    cudaGraphicsRegisterFlagsSurfaceLoadStore = 4,
    cudaGraphicsRegisterFlagsTextureGather = 8
} cudaGraphicsRegisterFlags;

PFAT_CUDART_LACKS cudaError_t cudaGraphicsMapResources(int count, cudaGraphicsResource_t *resources,
                                                       cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_LACKS cudaError_t cudaGraphicsUnmapResources(int count, cudaGraphicsResource_t *resources,
                                                         cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_LACKS cudaError_t cudaGraphicsResourceSetMapFlags(cudaGraphicsResource_t resource,
                                                              unsigned flags);
PFAT_CUDART_LACKS cudaError_t cudaGraphicsResourceGetMappedPointer(void **address, size_t *size,
                                                                   cudaGraphicsResource_t resource);
PFAT_CUDART_LACKS cudaError_t cudaGraphicsSubResourceGetMappedArray(cudaArray_t *array,
                                                                    cudaGraphicsResource_t resource,
                                                                    unsigned index, unsigned level);
PFAT_CUDART_LACKS cudaError_t cudaGraphicsUnregisterResource(cudaGraphicsResource_t resource);

#endif
