/* CUDA's bfloat16 numbers and pairs. */
#ifndef POLYFAT_CUDA_BF16_H
#define POLYFAT_CUDA_BF16_H

#define __CUDA_BF16_H__ /* see driver_types.h */
#define __CUDA_BF16_TYPES_EXIST__

#include "../kernel/float16_formats.h"
#include "cuda_fp16.h"

#define PFAT_FORMAT pfat_detail::bfloat16
#define PFAT_ONE __nv_bfloat16
#define PFAT_TWO __nv_bfloat162
#define PFAT_ONE_RAW __nv_bfloat16_raw
#define PFAT_TWO_RAW __nv_bfloat162_raw
#define PFAT_NAMED(before, after) before##bfloat16##after
#define PFAT_BROADCAST __bfloat162bfloat162
#define PFAT_PTX_TYPE "bf16"
#define PFAT_ATOMICS_FROM 900
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define PFAT_WITH_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define PFAT_WITH_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define PFAT_WITH_PAIR_OPERATORS
#endif
#include "../kernel/float16_interface.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
