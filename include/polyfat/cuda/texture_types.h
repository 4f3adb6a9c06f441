/* The host's side of CUDA's arrays, textures and surfaces. A file that sets them up parses, though only nvcc
 * builds a kernel that reads them. */
#ifndef POLYFAT_CUDA_TEXTURE_TYPES_H
#define POLYFAT_CUDA_TEXTURE_TYPES_H

#include "driver_types.h"

typedef struct cudaResourceViewDesc cudaResourceViewDesc;
typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

#define cudaArrayDefault 0
#define cudaArrayLayered 1
#define cudaArraySurfaceLoadStore 2
#define cudaArrayCubemap 4
#define cudaArrayTextureGather 8

typedef enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned,
    cudaChannelFormatKindUnsigned,
    cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone,
} cudaChannelFormatKind;

typedef enum cudaResourceType {
    cudaResourceTypeArray,
    cudaResourceTypeMipmappedArray,
    cudaResourceTypeLinear,
    cudaResourceTypePitch2D,
} cudaResourceType;

typedef enum cudaTextureAddressMode {
    cudaAddressModeWrap,
    cudaAddressModeClamp,
    cudaAddressModeMirror,
    cudaAddressModeBorder,
} cudaTextureAddressMode;

typedef enum cudaTextureFilterMode {
    cudaFilterModePoint,
    cudaFilterModeLinear,
} cudaTextureFilterMode;

typedef enum cudaTextureReadMode {
    cudaReadModeElementType,
    cudaReadModeNormalizedFloat,
} cudaTextureReadMode;

typedef enum cudaSurfaceBoundaryMode {
    cudaBoundaryModeZero,
    cudaBoundaryModeClamp,
    cudaBoundaryModeTrap,
} cudaSurfaceBoundaryMode;

typedef struct cudaChannelFormatDesc {
    int x, y, z, w;
    cudaChannelFormatKind f;
} cudaChannelFormatDesc;

typedef struct cudaResourceDesc {
    cudaResourceType resType;
    union {
        struct {
            cudaArray_t array;
        } array;
        struct {
            cudaMipmappedArray_t mipmap;
        } mipmap;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
    } res;
} cudaResourceDesc;

typedef struct cudaTextureDesc {
    cudaTextureAddressMode addressMode[3];
    cudaTextureFilterMode filterMode;
    cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
    cudaTextureFilterMode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
} cudaTextureDesc;

PFAT_CUDART_LACKS cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                              cudaChannelFormatKind kind);
PFAT_CUDART_LACKS cudaError_t cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format,
                                              size_t width, size_t height PFAT_DEFAULT(0),
                                              unsigned flags PFAT_DEFAULT(0));
PFAT_CUDART_LACKS cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format,
                                                cudaExtent extent, unsigned flags PFAT_DEFAULT(0));
PFAT_CUDART_LACKS cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *array,
                                                       const cudaChannelFormatDesc *format, cudaExtent extent,
                                                       unsigned levels, unsigned flags PFAT_DEFAULT(0));
PFAT_CUDART_LACKS cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t *array,
                                                         const struct cudaMipmappedArray *levels,
                                                         unsigned level);
PFAT_CUDART_LACKS cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *extent,
                                               unsigned *flags, cudaArray_t array);
PFAT_CUDART_LACKS cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array);
PFAT_CUDART_LACKS cudaError_t cudaFreeArray(cudaArray_t array);
PFAT_CUDART_LACKS cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array);
PFAT_CUDART_LACKS cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from,
                                                size_t size, cudaMemcpyKind kind);
PFAT_CUDART_LACKS cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y,
                                                  size_t size, cudaMemcpyKind kind);
PFAT_CUDART_LACKS cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from,
                                                  size_t pitch, size_t width, size_t height,
                                                  cudaMemcpyKind kind);
PFAT_CUDART_LACKS cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                                    size_t y, size_t width, size_t height,
                                                    cudaMemcpyKind kind);
PFAT_CUDART_LACKS cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                                      const cudaResourceDesc *resource,
                                                      const cudaTextureDesc *sampling,
                                                      const cudaResourceViewDesc *view);
PFAT_CUDART_LACKS cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture);
PFAT_CUDART_LACKS cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                                      const cudaResourceDesc *resource);
PFAT_CUDART_LACKS cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface);

#ifdef __cplusplus
template <typename Texel> cudaChannelFormatDesc cudaCreateChannelDesc();
#endif

#endif
