/* The arithmetic between an int32 sum and an element of D. Every kernel goes through here, and every step
 * is one explicitly rounded operation, so that all devices agree bit for bit. */
#ifndef PF_GEMM_EPILOGUE_H
#define PF_GEMM_EPILOGUE_H

#include "memory.h"

#include "activation.h"

template <typename T> __device__ __forceinline__ T pf_gemm_param(uint64_t vector, int32_t index, T absent) {
    return vector ? pf_gemm_read<T>(vector + sizeof(T) * index) : absent;
}

__device__ __forceinline__ int32_t pf_gemm_element_size(int32_t type) {
    return type == PF_GEMM_INT8 ? 1 : type == PF_GEMM_FP16 || type == PF_GEMM_BF16 ? 2 : 4;
}

/* The bits of an element, in the low end. */
__device__ __forceinline__ uint32_t pf_gemm_read_element(uint64_t address, int32_t size) {
    if (size == 2)
        return pf_gemm_read<uint16_t>(address);
    return size == 4 ? pf_gemm_read<uint32_t>(address) : pf_gemm_read<uint8_t>(address);
}

__device__ __forceinline__ void pf_gemm_write_element(uint64_t address, int32_t size, uint32_t bits) {
    if (size == 4)
        pf_gemm_write(address, bits);
    else if (size == 2)
        pf_gemm_write(address, uint16_t(bits));
    else
        pf_gemm_write(address, uint8_t(bits));
}

__device__ __forceinline__ float pf_gemm_to_float(uint32_t bits, int32_t type) {
    if (type == PF_GEMM_BF16 || type == PF_GEMM_FP32)
        return __uint_as_float(type == PF_GEMM_BF16 ? bits << 16 : bits);
    if (type == PF_GEMM_FP16)
        return pfat_f16_to_float(uint16_t(bits));
    return float(type == PF_GEMM_INT8 ? int8_t(bits) : int32_t(bits));
}

/* The bits of bias[n], which are those of 0 if there is no bias. */
__device__ __forceinline__ uint32_t pf_gemm_bias_bits(const pf_gemm_args &args, int32_t n) {
    return args.bias_type == PF_GEMM_FP32 ? pf_gemm_param<uint32_t>(args.bias, n, 0)
                                          : pf_gemm_param<uint16_t>(args.bias, n, 0);
}

/* True if D stays in integers throughout: a detour through float would round sums past 2^24. */
__device__ __forceinline__ bool pf_gemm_is_integer(const pf_gemm_args &args) {
    return args.d_type == PF_GEMM_INT32 && !(args.scale_a | args.scale_b | args.bias) &&
           args.a_type == PF_GEMM_INT8 && args.activation <= PF_GEMM_RELU;
}

/* True if D is the bare sums. */
__device__ __forceinline__ bool pf_gemm_is_plain(const pf_gemm_args &args) {
    return pf_gemm_is_integer(args) && !(args.zero_a | args.residual) && !args.activation;
}

__device__ __forceinline__ int32_t pf_gemm_centre(int32_t sum, int32_t zero, int32_t column_sum) {
    return int32_t(uint32_t(sum) - uint32_t(zero) * uint32_t(column_sum));
}

__device__ __forceinline__ float pf_gemm_scale(int32_t centred, float row_scale, float column_scale,
                                               float bias) {
    return __fmaf_rn(__fmul_rn(float(centred), column_scale), row_scale, bias);
}

/* The steps below work in place on several values, so that each branch is taken once for all of them. The
 * values are the bits of floats, or integers if pf_gemm_is_integer. */
template <int Count, typename Step>
__device__ __forceinline__ void pf_gemm_map(int32_t (&values)[Count], Step step) {
#pragma unroll
    for (int i = 0; i < Count; i++)
        values[i] = __builtin_bit_cast(int32_t, step(__int_as_float(values[i])));
}

template <int Count>
__device__ __forceinline__ void pf_gemm_activate(const pf_gemm_args &args, int32_t (&values)[Count]) {
    if (args.activation == PF_GEMM_LINEAR)
        return;
    if (pf_gemm_is_integer(args))
        pf_gemm_map(values, [](float x) { return max(__float_as_int(x), 0); });
    else if (args.activation == PF_GEMM_RELU)
        pf_gemm_map(values, [](float x) { return pf_gemm_relu(x); });
    else if (args.activation == PF_GEMM_GELU)
        pf_gemm_map(values, [](float x) { return pf_gemm_gelu(x); });
    else
        pf_gemm_map(values, [&](float x) { return pf_gemm_logistic_gate(x, args.activation); });
}

template <int Count>
__device__ __forceinline__ void pf_gemm_add_residual(const pf_gemm_args &args, int32_t (&values)[Count],
                                                     const uint32_t (&residual)[Count]) {
    const auto add_as = [&](int32_t type) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            values[i] =
                __float_as_int(__fadd_rn(__int_as_float(values[i]), pf_gemm_to_float(residual[i], type)));
    };
    if (args.d_type == PF_GEMM_BF16) {
        add_as(PF_GEMM_BF16);
    } else if (args.d_type == PF_GEMM_FP16) {
        add_as(PF_GEMM_FP16);
    } else if (!pf_gemm_is_integer(args)) {
        add_as(args.d_type);
    } else {
#pragma unroll
        for (int i = 0; i < Count; i++)
            values[i] = int32_t(uint32_t(values[i]) + residual[i]);
    }
}

/* From floats to the bits of D's type, in the low end. __float2int_rn saturates and takes NaN to 0. */
template <int Count> __device__ __forceinline__ void pf_gemm_convert(int32_t type, int32_t (&values)[Count]) {
    if (type == PF_GEMM_BF16)
        pf_gemm_map(values, [](float x) { return uint32_t(pfat_float_to_bf16(x)); });
    else if (type == PF_GEMM_FP16)
        pf_gemm_map(values, [](float x) { return uint32_t(pfat_float_to_f16(x)); });
    else if (type == PF_GEMM_INT8)
        pf_gemm_map(values, [](float x) { return min(max(__float2int_rn(x), -128), 127) & 0xff; });
    else if (type == PF_GEMM_INT32)
        pf_gemm_map(values, [](float x) { return __float2int_rn(x); });
}

#endif
