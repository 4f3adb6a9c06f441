/* The whole epilogue for a thread that keeps to four neighbouring columns of D, and stores them at once. */
#ifndef PF_GEMM_QUAD_STORE_H
#define PF_GEMM_QUAD_STORE_H

#include "epilogue.h"

constexpr int PF_GEMM_QUAD = 4;

class pf_gemm_quad_store {
  public:
    /* `args` is one product, and `n` a multiple of 4, which may lie outside D. */
    __device__ __forceinline__ pf_gemm_quad_store(const pf_gemm_args &args, int32_t n)
        : args_(args), n_(n), count_(min(args.n - n, PF_GEMM_QUAD)),
          size_(pf_gemm_element_size(args.d_type)) {
#pragma unroll
        for (int i = 0; i < PF_GEMM_QUAD; i++) {
            const int32_t column = min(n + i, args.n - 1);
            scales_[i] = pf_gemm_param(args.scale_b, column * args.scale_b_step, 1.0f);
            biases_[i] = pf_gemm_bias_bits(args, column);
            column_sums_[i] = pf_gemm_param(args.colsum, column, 0);
        }
    }

    __device__ __forceinline__ float row_scale(int32_t m) const {
        return pf_gemm_param(args_.scale_a, m * args_.scale_a_step, 1.0f);
    }

    /* Row `m` must be inside D. */
    __device__ __forceinline__ void store(int32_t m, pf_gemm_chunk sums, float row_scale) const {
        int32_t values[PF_GEMM_QUAD] = {sums.x, sums.y, sums.z, sums.w};
        if (!pf_gemm_is_plain(args_))
            finish(m, values, row_scale);
        const uint64_t to = args_.d + (m * args_.ldd + n_) * size_;
        if (count_ < PF_GEMM_QUAD || (uint32_t(to) & (PF_GEMM_QUAD * size_ - 1))) {
#pragma unroll
            for (int i = 0; i < PF_GEMM_QUAD; i++)
                if (i < count_)
                    pf_gemm_write_element(to + i * size_, size_, values[i]);
        } else if (size_ == 4) {
            pf_gemm_write(to, pf_gemm_chunk{values[0], values[1], values[2], values[3]});
        } else if (size_ == 2) {
            pf_gemm_write(to,
                          pf_gemm_half_chunk{join(values[0], values[1], 16), join(values[2], values[3], 16)});
        } else {
            pf_gemm_write(to, join(join(values[0], values[1], 8), join(values[2], values[3], 8), 16));
        }
    }

    __device__ __forceinline__ void store(int32_t m, pf_gemm_chunk sums) const {
        store(m, sums, row_scale(m));
    }

  private:
    static __device__ __forceinline__ int join(int low, int high, int bits) {
        return int(uint32_t(low) | uint32_t(high) << bits);
    }

    __device__ __forceinline__ void finish(int32_t m, int32_t (&values)[PF_GEMM_QUAD],
                                           float row_scale) const {
        const int32_t zero = pf_gemm_param(args_.zero_a, m * args_.zero_a_step, 0);
        const bool is_integer = pf_gemm_is_integer(args_);
#pragma unroll
        for (int i = 0; i < PF_GEMM_QUAD; i++) {
            const int32_t centred = pf_gemm_centre(values[i], zero, column_sums_[i]);
            const float bias = pf_gemm_to_float(biases_[i], args_.bias_type);
            values[i] =
                is_integer ? centred : __float_as_int(pf_gemm_scale(centred, row_scale, scales_[i], bias));
        }
        pf_gemm_activate(args_, values);
        if (args_.residual) {
            uint32_t residual[PF_GEMM_QUAD];
#pragma unroll
            for (int i = 0; i < PF_GEMM_QUAD; i++)
                residual[i] = pf_gemm_read_element(
                    args_.residual + (m * args_.ldr + min(n_ + i, args_.n - 1)) * size_, size_);
            pf_gemm_add_residual(args_, values, residual);
        }
        if (!is_integer)
            pf_gemm_convert(args_.d_type, values);
    }

    const pf_gemm_args &args_;
    int32_t n_, count_, size_;
    float scales_[PF_GEMM_QUAD];
    uint32_t biases_[PF_GEMM_QUAD];
    int32_t column_sums_[PF_GEMM_QUAD];
};

#endif
