/* The epilogue, for a piece of one row. Each step is a loop of its own, which the compiler vectorises. */
#ifndef PF_GEMM_CPU_OUTPUT_H
#define PF_GEMM_CPU_OUTPUT_H

#include "../common/epilogue.h"

/* What the epilogue needs of `count` columns of one product, from `first` on. */
template <int Most> class row_output {
  public:
    __device__ row_output(const pf_gemm_args &args, int32_t first, int32_t count)
        : args_(args), first_(first), count_(count) {
        for (int32_t i = 0; i < count && !pf_gemm_is_plain(args); i++) {
            scales_[i] = pf_gemm_param(args.scale_b, (first + i) * args.scale_b_step, 1.0f);
            biases_[i] = pf_gemm_to_float(pf_gemm_bias_bits(args, first + i), args.bias_type);
            column_sums_[i] = pf_gemm_param(args.colsum, first + i, 0);
        }
    }

    /* Changes the sums. */
    __device__ __forceinline__ void store(int32_t m, int32_t *sums) const {
        const int32_t size = pf_gemm_element_size(args_.d_type);
        const uint64_t to = args_.d + (m * args_.ldd + first_) * size;
        if (!pf_gemm_is_plain(args_))
            finish(m, sums);
        if (size == 4)
            __builtin_memcpy(reinterpret_cast<void *>(to), sums, sizeof *sums * count_);
        else if (size == 2)
            each(sums,
                 [=](int32_t i, int32_t (&value)[1]) { pf_gemm_write(to + 2 * i, uint16_t(value[0])); });
        else
            each(sums, [=](int32_t i, int32_t (&value)[1]) { pf_gemm_write(to + i, uint8_t(value[0])); });
    }

  private:
    template <typename Step>
    __device__ __forceinline__ void each(int32_t *__restrict__ values, Step step) const {
#pragma clang loop unroll(disable) interleave_count(1)
        for (int32_t i = 0, count = count_; i < count; i++) {
            int32_t value[1] = {values[i]};
            step(i, value);
            values[i] = value[0];
        }
    }

    __device__ __forceinline__ void finish(int32_t m, int32_t *values) const {
        const pf_gemm_args args = args_; /* which no store can change */
        const bool is_integer = pf_gemm_is_integer(args);
        const int32_t zero = pf_gemm_param(args.zero_a, m * args.zero_a_step, 0);
        const float scale = pf_gemm_param(args.scale_a, m * args.scale_a_step, 1.0f);
        each(values, [&](int32_t i, int32_t (&value)[1]) {
            const int32_t centred = pf_gemm_centre(value[0], zero, column_sums_[i]);
            value[0] =
                is_integer ? centred : __float_as_int(pf_gemm_scale(centred, scale, scales_[i], biases_[i]));
        });
        if (args.activation)
            each(values, [&](int32_t, int32_t (&value)[1]) { pf_gemm_activate(args, value); });
        const int32_t size = pf_gemm_element_size(args.d_type);
        const uint64_t residual = args.residual + (m * args.ldr + first_) * size;
        if (args.residual)
            each(values, [&](int32_t i, int32_t (&value)[1]) {
                pf_gemm_add_residual(args, value, {pf_gemm_read_element(residual + i * size, size)});
            });
        if (!is_integer && args.d_type != PF_GEMM_FP32)
            each(values, [&](int32_t, int32_t (&value)[1]) { pf_gemm_convert(args.d_type, value); });
    }

    const pf_gemm_args &args_;
    int32_t first_, count_;
    float scales_[Most];
    float biases_[Most];
    int32_t column_sums_[Most];
};

#endif
