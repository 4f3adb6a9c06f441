/* CUDA's half-precision numbers and pairs. */
#ifndef POLYFAT_CUDA_FP16_H
#define POLYFAT_CUDA_FP16_H

#define __CUDA_FP16_H__ /* see driver_types.h */
#define __CUDA_FP16_TYPES_EXIST__

#include "../kernel/float16_formats.h"

#define PFAT_FORMAT pfat_detail::binary16
#define PFAT_ONE __half
#define PFAT_TWO __half2
#define PFAT_ONE_RAW __half_raw
#define PFAT_TWO_RAW __half2_raw
#define PFAT_NAMED(before, after) before##half##after
#define PFAT_BROADCAST __half2half2
#define PFAT_PTX_TYPE "f16"
#define PFAT_ATOMICS_FROM 700
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define PFAT_WITH_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define PFAT_WITH_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define PFAT_WITH_PAIR_OPERATORS
#endif
#include "../kernel/float16_interface.h"

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
