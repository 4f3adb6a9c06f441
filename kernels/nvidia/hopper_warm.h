/* The consumers have nothing to do until the first stage lands, so they ask L2 for the first steps' bytes.
 * They go by address, which need wait neither for TMA's descriptors nor for the previous kernel. Blocks that
 * share an operand's rows take turns at its lines, since many requests for one line queue up. */
#ifndef PF_GEMM_HOPPER_WARM_H
#define PF_GEMM_HOPPER_WARM_H

#include "../common/quantize_rows.h"
#include "hopper_block.h"

template <bool Rows>
__device__ __forceinline__ void warm_operand(const Problem &problem, const ClusterCoordinate &coordinate,
                                             const Origin &tile) {
    constexpr bool is_a = Rows != swapped, is_packed = Rows && is_int4;
    constexpr int strip = is_packed ? PF_GEMM_INT4_ROWS : 1;
    constexpr uint32_t strips = (Rows ? tile_rows : tile_columns) / strip;
    constexpr int step_bytes = is_packed ? PF_GEMM_INT4_BLOCK_BYTES : PF_HOPPER_K_STEP;
    const pf_hopper_schedule &schedule = problem.schedule;
    const pf_gemm_args &args = problem.args;
    const uint32_t sharers = Rows ? schedule.row_sharers : schedule.column_sharers;
    const uint32_t turn = uint32_t(Rows ? tile.column / tile_columns : tile.row / tile_rows) % sharers;
    const int steps_in_k =
        general ? (args.k - tile.product * args.part_k + PF_HOPPER_K_STEP - 1) / PF_HOPPER_K_STEP -
                      coordinate.first_step
                : coordinate.steps;
    const int bytes = min(schedule.warm_steps, min(coordinate.steps, steps_in_k)) * step_bytes;
    const int first = (Rows ? tile.row : tile.column) / strip;
    const uint64_t start =
        (is_a ? args.a + tile.product * args.stride_a : args.b + tile.product * args.stride_b) +
        int64_t(coordinate.first_step) * step_bytes;
#pragma unroll 1
    for (uint32_t i = threadIdx.x;; i += consumer_threads) {
        const int row = first + i % strips, byte = (i / strips * sharers + turn) * PF_GEMM_LINE_BYTES;
        if (byte >= bytes)
            break;
        if (row * strip < (is_a ? args.m : args.n))
            pf_gemm_prefetch(start + row * (is_a ? args.lda : args.ldb) + byte);
    }
}

__device__ __forceinline__ void warm_l2(const Problem &problem) {
    const ClusterCoordinate coordinate(problem.schedule);
    const Origin tile = TileOrder().find(problem, coordinate, cluster_index());
    if constexpr (quantizes)
        pf_gemm_prefetch_floats(problem.args, 0, blockIdx.x);
    else
        warm_operand<!swapped>(problem, coordinate, tile);
    warm_operand<swapped>(problem, coordinate, tile);
}

#endif
