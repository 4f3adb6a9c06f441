/* What only nvcc builds: each use is an error that names the feature. Include polyfat/kernel.h, not this
 * file. */
#ifndef POLYFAT_KERNEL_UNSUPPORTED_H
#define POLYFAT_KERNEL_UNSUPPORTED_H

#define PFAT_NEEDS_NVCC(feature, name)                                                                       \
    template <typename Result = float, typename... Arguments>                                                \
    PFAT_UNAVAILABLE(feature " are supported only with nvcc")                                                \
    Result name(Arguments...);
#define PFAT_TEXTURE(shape)                                                                                  \
    PFAT_NEEDS_NVCC("textures", tex##shape)                                                                  \
    PFAT_NEEDS_NVCC("textures", tex##shape##Lod)                                                             \
    PFAT_NEEDS_NVCC("textures", tex##shape##Grad)                                                            \
    PFAT_NEEDS_NVCC("surfaces (writable textures)", surf##shape##read)                                       \
    PFAT_NEEDS_NVCC("surfaces (writable textures)", surf##shape##write)
PFAT_TEXTURE(1D)
PFAT_TEXTURE(2D)
PFAT_TEXTURE(3D)
PFAT_TEXTURE(1DLayered)
PFAT_TEXTURE(2DLayered)
PFAT_TEXTURE(Cubemap)
PFAT_TEXTURE(CubemapLayered)
PFAT_NEEDS_NVCC("textures", tex1Dfetch)
PFAT_NEEDS_NVCC("textures", tex2Dgather)
#undef PFAT_TEXTURE
#undef PFAT_NEEDS_NVCC

#define __cluster_dims__(...) _Pragma("GCC error \"thread block clusters are supported only with nvcc\"")

#endif
