/* A chunk: the 16 rows by 32 columns of a tile that a consumer warp finishes and stores at a time. */
#ifndef PF_GEMM_HOPPER_CHUNK_H
#define PF_GEMM_HOPPER_CHUNK_H

#include "hopper_params.h"

using Chunk = int32_t[chunk_sums];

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

template <typename Element>
__device__ __forceinline__ void read_elements(uint32_t (&to)[chunk_sums], const Problem &problem,
                                              const Origin &at) {
    const pf_gemm_args &args = problem.args;
    const uint64_t matrix = args.residual + at.product * args.stride_r * sizeof(Element);
#pragma unroll
    for (int i = 0; i < chunk_sums; i++) {
        const int row = at.row + sum_row(i), column = at.column + sum_column(i);
        const int m = swapped ? column : row, n = swapped ? row : column;
        to[i] = m < end_row(problem, at) && n < args.n
                    ? pf_gemm_read<Element>(matrix + (m * args.ldr + n) * sizeof(Element))
                    : 0;
    }
}

/* A whole chunk of aligned 16-bit floats. The pairs are split later, so that nothing waits for them yet. */
__device__ __forceinline__ void read_pairs(uint32_t (&to)[chunk_sums], const pf_gemm_args &args,
                                           const Origin &at) {
    const uint64_t first = args.residual + 2 * (at.product * args.stride_r +
                                                (at.row + sum_row(0)) * args.ldr + at.column + sum_column(0));
#pragma unroll
    for (int i = 0; i < chunk_sums; i += 2)
        to[i] = pf_gemm_read<uint32_t>(first + i / 2 % 2 * 16 * args.ldr + i / 4 * 16);
}

/* Gives whether it read pairs. */
__device__ __forceinline__ bool read_residual(uint32_t (&to)[chunk_sums], const Problem &problem,
                                              const Origin &at) {
    const pf_gemm_args &args = problem.args;
    const int size = pf_gemm_element_size(args.d_type);
    const bool in_pairs = !swapped && size == 2 && (args.residual / 2 | args.ldr | args.stride_r) % 2 == 0 &&
                          at.row + PF_HOPPER_CHUNK_ROWS <= at.end_row &&
                          at.column + PF_HOPPER_CHUNK_COLUMNS <= args.n;
    if (in_pairs)
        read_pairs(to, args, at);
    else if (size == 2)
        read_elements<uint16_t>(to, problem, at);
    else if (size == 4)
        read_elements<uint32_t>(to, problem, at);
    else
        read_elements<uint8_t>(to, problem, at);
    return in_pairs;
}

/* The epilogue, in place, but for the conversion to a narrow type. */
__device__ __forceinline__ void apply_params(const Problem &problem, Chunk &values, const Place &at) {
    const pf_gemm_args &args = problem.args;
    const EpilogueParams &params = shared_params(problem.schedule);
    const bool is_integer = pf_gemm_is_integer(args);
    uint32_t residual[chunk_sums];
    const bool in_pairs =
        has_whole_epilogue && args.residual && read_residual(residual, problem, at.origin());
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
        if (in_pairs) {
#pragma unroll
            for (int i = 0; i < chunk_sums; i += 2)
                residual[i + 1] = residual[i] >> 16;
        }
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
