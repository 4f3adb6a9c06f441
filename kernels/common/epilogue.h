/* The arithmetic between an int32 sum and an element of D. Every kernel goes through here, and every step
 * is one explicitly rounded operation, so that all devices agree bit for bit.
 *
 * A kernel loads the terms of each of its rows and columns once (only those inside the matrix), then calls
 * pf_gemm_store for each element, or pf_gemm_element if it packs several into a wider store. */
#ifndef PF_GEMM_EPILOGUE_H
#define PF_GEMM_EPILOGUE_H

#include <polyfat/kernel.h>

#include "args.h"

struct pf_gemm_row_terms {
    float scale;
    int32_t zero;
};

struct pf_gemm_column_terms {
    float scale;
    float bias;
    int32_t sum;
};

template <typename T> __device__ __forceinline__ T pf_gemm_term(uint64_t vector, int32_t index, T absent) {
    return vector ? reinterpret_cast<const T *>(vector)[index] : absent;
}

__device__ __forceinline__ pf_gemm_row_terms pf_gemm_load_row(const pf_gemm_args &args, int32_t m) {
    return {pf_gemm_term<float>(args.scale_a, m * args.scale_a_step, 1.0f),
            pf_gemm_term<int32_t>(args.zero_a, m * args.zero_a_step, 0)};
}

__device__ __forceinline__ pf_gemm_column_terms pf_gemm_load_column(const pf_gemm_args &args, int32_t n) {
    return {pf_gemm_term<float>(args.scale_b, n * args.scale_b_step, 1.0f),
            pf_gemm_term<float>(args.bias, n, 0.0f), pf_gemm_term<int32_t>(args.colsum, n, 0)};
}

/* True if D stays in integers throughout: a detour through float would round sums past 2^24. */
__device__ __forceinline__ bool pf_gemm_is_integer(const pf_gemm_args &args) {
    return args.d_type == PF_GEMM_INT32 && !(args.scale_a | args.scale_b | args.bias);
}

/* True if D is the bare sums. */
__device__ __forceinline__ bool pf_gemm_is_plain(const pf_gemm_args &args) {
    return pf_gemm_is_integer(args) && !args.zero_a;
}

__device__ __forceinline__ int32_t pf_gemm_element_size(int32_t type) {
    return type == PF_GEMM_INT8 ? 1 : type == PF_GEMM_FP16 || type == PF_GEMM_BF16 ? 2 : 4;
}

__device__ __forceinline__ int32_t pf_gemm_centre(int32_t sum, int32_t zero, int32_t column_sum) {
    return static_cast<int32_t>(static_cast<uint32_t>(sum) -
                                static_cast<uint32_t>(zero) * static_cast<uint32_t>(column_sum));
}

__device__ __forceinline__ float pf_gemm_scale(int32_t centred, float row_scale, float column_scale,
                                               float bias) {
    return __fmaf_rn(__fmul_rn(static_cast<float>(centred), column_scale), row_scale, bias);
}

/* __float2int_rn saturates and takes NaN to 0. */
__device__ __forceinline__ uint32_t pf_gemm_to_int8(float value) {
    const int32_t rounded = __float2int_rn(value);
    return static_cast<uint32_t>(rounded < -128 ? -128 : rounded > 127 ? 127 : rounded) & 0xffU;
}

/* The bits of one element of D, in the low end of the result. */
__device__ __forceinline__ uint32_t pf_gemm_element(const pf_gemm_args &args, int32_t sum,
                                                    const pf_gemm_row_terms &row,
                                                    const pf_gemm_column_terms &column) {
    const int32_t centred = pf_gemm_centre(sum, row.zero, column.sum);
    if (pf_gemm_is_integer(args))
        return static_cast<uint32_t>(centred);
    const float value = pf_gemm_scale(centred, row.scale, column.scale, column.bias);
    switch (args.d_type) {
    case PF_GEMM_FP32:
        return __float_as_uint(value);
    case PF_GEMM_FP16:
        return pfat_float_to_f16(value);
    case PF_GEMM_BF16:
        return pfat_float_to_bf16(value);
    case PF_GEMM_INT8:
        return pf_gemm_to_int8(value);
    default:
        return static_cast<uint32_t>(__float2int_rn(value));
    }
}

/* Writes bits from pf_gemm_element to D[m,n], which must be inside the matrix. */
__device__ __forceinline__ void pf_gemm_write(const pf_gemm_args &args, int32_t m, int32_t n, uint32_t bits) {
    const int64_t index = m * args.ldd + n;
    const int32_t size = pf_gemm_element_size(args.d_type);
    if (size == 4)
        reinterpret_cast<uint32_t *>(args.d)[index] = bits;
    else if (size == 2)
        reinterpret_cast<uint16_t *>(args.d)[index] = static_cast<uint16_t>(bits);
    else
        reinterpret_cast<uint8_t *>(args.d)[index] = static_cast<uint8_t>(bits);
}

__device__ __forceinline__ void pf_gemm_store(const pf_gemm_args &args, int32_t m, int32_t n, int32_t sum,
                                              const pf_gemm_row_terms &row,
                                              const pf_gemm_column_terms &column) {
    pf_gemm_write(args, m, n, pf_gemm_element(args, sum, row, column));
}

#endif
