/* CUDA's qualifiers, for clang. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_LANGUAGE_H
#define POLYFAT_KERNEL_LANGUAGE_H

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __grid_constant__
#define __maxnreg__(registers)

/* For AMD, and on the host, clang reaches a managed variable through a pointer, which libpolyfat-cudart sets.
 * For NVIDIA it knows no such attribute, so the build marks in the PTX what has this alignment. */
#if !defined(PFAT_CUDA_PROGRAM) || defined(__POLYFAT_CPU__)
#define __managed__ __attribute__((device))
#elif PFAT_TARGET_NVIDIA
#define __managed__ __attribute__((device, aligned(2048)))
#elif PFAT_TARGET_SPIRV
#define __managed__ _Pragma("GCC error \"__managed__ variables are not supported for spirv64\"")
#else
#define __managed__ __attribute__((managed))
#endif

#if PFAT_TARGET_SPIRV
/* Left to choose, a CPU driver makes the whole block one warp. */
#define __global__ __attribute__((global, intel_reqd_sub_group_size(32)))
#else
#define __global__ __attribute__((global))
#endif

#if PFAT_TARGET_SPIRV && !defined(PFAT_SPIRV_PREPARED)
/* `extern __shared__` would silently become a one-byte array. The second attribute makes it an error. On
 * other declarations it is ignored, with a warning. */
#pragma clang diagnostic ignored "-Wignored-attributes"
#define __shared__ __attribute__((shared, loader_uninitialized))
#else
#define __shared__ __attribute__((shared))
#endif

#if PFAT_TARGET_SPIRV
#define __launch_bounds__(...)
#elif PFAT_TARGET_AMD
/* The second bound counts blocks per NVIDIA multiprocessor, which has no equivalent here. */
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#else
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#endif

/* Starts one of CUDA's functions. As a template, it gives way to a program's own function of the same
 * signature, such as one written for the targets that lacked it. */
#define PFAT_INTRINSIC template <int = 0> PFAT_DEVICE_INLINE
#define PFAT_HOST_DEVICE_INLINE static __host__ __device__ __forceinline__

/* Starts a function body in which no product may be fused with a sum. */
#define PFAT_UNFUSED _Pragma("clang fp contract(off)")

/* Starts the declaration of a function whose use is an error that names the feature. */
#define PFAT_UNAVAILABLE(message) __device__ __attribute__((unavailable(message)))
#define PFAT_NVIDIA_ONLY(feature) template <int = 0> PFAT_UNAVAILABLE(feature " exist only on NVIDIA")

namespace pfat_detail {

template <bool, typename Type = void> struct enable_if {};
template <typename Type> struct enable_if<true, Type> {
    typedef Type type;
};
template <bool condition, typename Type = void> using only_if = typename enable_if<condition, Type>::type;

/* A parameter of this type takes no part in deducing `Type`. */
template <typename Type> using same_as = only_if<sizeof(Type) != 0, Type>;

/* One bit for each lane of a warp. */
#ifdef PFAT_CUDA_DIALECT
typedef unsigned lane_mask;
#else
typedef unsigned long long lane_mask;
#endif

} // namespace pfat_detail

extern "C" __device__ int printf(const char *format, ...);

#endif
