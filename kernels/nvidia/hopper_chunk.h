/* A chunk: the 16 rows by 32 columns of a tile that a consumer warp finishes and stores at a time. */
#ifndef PF_GEMM_HOPPER_CHUNK_H
#define PF_GEMM_HOPPER_CHUNK_H

#include "hopper_params.h"

using Sums = int32_t[sums_per_thread];
using Chunk = int32_t[chunk_sums];
using Residual = uint32_t[chunk_sums]; /* the bits of each element, in the low end */

__device__ __forceinline__ void copy_chunk(Chunk &to, const Sums &sums, int constant_chunk) {
#pragma unroll
    for (int i = 0; i < chunk_sums; i++)
        to[i] = sums[constant_chunk * chunk_sums + i];
}

/* A chunk's place: its tile's in the matrix, and its own in the tile. */
struct Place {
    Origin tile;
    int row, column;

    __device__ Origin origin() const {
        return {tile.row + row, tile.column + column, tile.product, tile.end_row};
    }
};

/* Where in its chunk a thread's sum number i lies. */
__device__ __forceinline__ int sum_row(int i) {
    return lane_index() / 4 + 8 * (i / 2 % 2);
}

__device__ __forceinline__ int sum_column(int i) {
    return 8 * (i / 4) + 2 * (lane_index() % 4) + i % 2;
}

/* Which m and n of the tile a thread's sum number i belongs to. */
__device__ __forceinline__ int m_of(const Place &at, int i) {
    return swapped ? at.column + sum_column(i) : at.row + sum_row(i);
}

__device__ __forceinline__ int n_of(const Place &at, int i) {
    return swapped ? at.row + sum_row(i) : at.column + sum_column(i);
}

__device__ __forceinline__ void apply_scales(const EpilogueParams &params, Chunk &values, const Place &at) {
#pragma unroll
    for (int i = 0; i < chunk_sums; i++)
        values[i] =
            __float_as_int(pf_gemm_scale(values[i], params.scale_of_m[m_of(at, i)],
                                         params.of_n[n_of(at, i)].scale, params.of_n[n_of(at, i)].bias));
}

/* The epilogue, in place, but for the conversion to a narrow type. */
__device__ __forceinline__ void apply_params(const Problem &problem, Chunk &values, const Place &at,
                                             const Residual &residual) {
    const pf_gemm_args &args = problem.args;
    const EpilogueParams &params = shared_params(problem.schedule);
    const bool is_integer = pf_gemm_is_integer(args);
    if (args.zero_a) {
#pragma unroll
        for (int i = 0; i < chunk_sums; i++)
            values[i] =
                pf_gemm_centre(values[i], params.zero_of_m[m_of(at, i)], params.sum_of_n[n_of(at, i)]);
    }
    if (!is_integer)
        apply_scales(params, values, at);
    if constexpr (has_whole_epilogue) {
        pf_gemm_activate(args, values);
        if (args.residual)
            pf_gemm_add_residual(args, values, residual);
    }
    if (!is_integer && args.d_type == PF_GEMM_INT32)
        pf_gemm_convert(PF_GEMM_INT32, values);
}

/* Two neighbouring elements of a narrow type, rounded as pf_gemm_convert does it but in one instruction. */
template <int Type> __device__ __forceinline__ uint32_t pack_pair(float low, float high) {
    uint32_t pair;
    if constexpr (Type == PF_GEMM_FP16)
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    else if constexpr (Type == PF_GEMM_BF16)
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    else
        asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, 0;"
            : "=r"(pair)
            : "r"(__float2int_rn(high)), "r"(__float2int_rn(low)));
    return pair;
}

#endif
