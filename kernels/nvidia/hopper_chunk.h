/* A chunk: the 16 rows by 32 columns of a tile that a consumer warp finishes and stores at a time. */
#ifndef PF_GEMM_HOPPER_CHUNK_H
#define PF_GEMM_HOPPER_CHUNK_H

#include "hopper_terms.h"

using Chunk = int32_t[chunk_sums];

/* A chunk's place: its tile's in the matrix, and its own in the tile. */
struct Place {
    Origin tile;
    int row, column;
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

__device__ __forceinline__ void apply_scales(const Terms &terms, Chunk &values, const Place &at) {
#pragma unroll
    for (int i = 0; i < chunk_sums; i++)
        values[i] =
            __float_as_int(pf_gemm_scale(values[i], terms.scale_of_m[m_of(at, i)],
                                         terms.of_n[n_of(at, i)].scale, terms.of_n[n_of(at, i)].bias));
}

/* Applies the zero point, the scales and the bias in place. Unless D stays in integers, that leaves floats.
 */
__device__ __forceinline__ void apply_terms(const Problem &problem, Chunk &values, const Place &at) {
    const Terms &terms = shared_terms(problem.schedule);
    if (problem.args.zero_a) {
#pragma unroll
        for (int i = 0; i < chunk_sums; i++)
            values[i] = pf_gemm_centre(values[i], terms.zero_of_m[m_of(at, i)], terms.sum_of_n[n_of(at, i)]);
        if (pf_gemm_is_integer(problem.args))
            return;
    }
    apply_scales(terms, values, at);
    if (problem.args.d_type == PF_GEMM_INT32) {
#pragma unroll
        for (int i = 0; i < chunk_sums; i++)
            values[i] = __float2int_rn(__int_as_float(values[i]));
    }
}

/* Two neighbouring elements of a narrow type, rounded as pf_gemm_element does it but in one instruction. */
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
