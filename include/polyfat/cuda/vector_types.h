/* CUDA's qualifiers and vector types, for a .cu file and for plain C and C++. */
#ifndef POLYFAT_CUDA_VECTOR_TYPES_H
#define POLYFAT_CUDA_VECTOR_TYPES_H

#if defined(POLYFAT_KERNEL_H) || defined(__CUDA__) || defined(__HIP__)
#include "../kernel.h"
#else
#include <stddef.h>

#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define PFAT_HOST_DEVICE_INLINE static __inline__

#include "../kernel/vectors.h"
#endif

#endif
