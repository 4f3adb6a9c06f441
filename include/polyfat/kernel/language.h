/* CUDA's qualifiers and vector types, for clang. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_LANGUAGE_H
#define POLYFAT_KERNEL_LANGUAGE_H

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __grid_constant__

#if PFAT_TARGET_SPIRV
/* Left to choose, a CPU driver makes the whole block one warp. */
#define __global__ __attribute__((global, intel_reqd_sub_group_size(32)))
/* `extern __shared__` would silently become a one-byte array: use PFAT_SHARED_PARAM. The second attribute
 * makes it an error. On other declarations it is ignored, with a warning. */
#pragma clang diagnostic ignored "-Wignored-attributes"
#define __shared__ __attribute__((shared, loader_uninitialized))
#define __launch_bounds__(...)
#else
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#endif

#if PFAT_TARGET_AMD
/* The second bound counts blocks per NVIDIA multiprocessor, which has no equivalent here. */
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#elif PFAT_TARGET_NVIDIA || PFAT_TARGET_CPU
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#endif

/* Sizes and alignments are CUDA's, so a struct passed by value has one layout on every target. */
#define PFAT_VECTOR_TYPES(name, type)                                                                        \
    struct __align__(2 * sizeof(type)) name##2 {                                                             \
        type x, y;                                                                                           \
    };                                                                                                       \
    struct name##3 {                                                                                         \
        type x, y, z;                                                                                        \
    };                                                                                                       \
    struct __align__(sizeof(type) > 4 ? 16 : 4 * sizeof(type)) name##4 {                                     \
        type x, y, z, w;                                                                                     \
    };                                                                                                       \
    PFAT_DEVICE_INLINE name##2 make_##name##2(type x, type y) {                                              \
        return {x, y};                                                                                       \
    }                                                                                                        \
    PFAT_DEVICE_INLINE name##3 make_##name##3(type x, type y, type z) {                                      \
        return {x, y, z};                                                                                    \
    }                                                                                                        \
    PFAT_DEVICE_INLINE name##4 make_##name##4(type x, type y, type z, type w) {                              \
        return {x, y, z, w};                                                                                 \
    }
PFAT_VECTOR_TYPES(char, signed char)
PFAT_VECTOR_TYPES(uchar, unsigned char)
PFAT_VECTOR_TYPES(short, short)
PFAT_VECTOR_TYPES(ushort, unsigned short)
PFAT_VECTOR_TYPES(int, int)
PFAT_VECTOR_TYPES(uint, unsigned)
PFAT_VECTOR_TYPES(longlong, long long)
PFAT_VECTOR_TYPES(ulonglong, unsigned long long)
PFAT_VECTOR_TYPES(float, float)
PFAT_VECTOR_TYPES(double, double)
#undef PFAT_VECTOR_TYPES

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const {
        return {x, y, z};
    }
};

#endif
