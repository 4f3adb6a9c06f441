/* The consumers have nothing to do until the first stage lands, so they ask L2 for the first steps' bytes.
 * They go by address, which need wait neither for TMA's descriptors nor for the previous kernel. Blocks that
 * share an operand's rows take turns at its lines, since many requests for one line queue up.
 *
 * Once the producer is loading, more requests only delay its own. So a block asks for a little at once, and
 * for more only if the previous kernel is still running. */
#ifndef PF_GEMM_HOPPER_WARM_H
#define PF_GEMM_HOPPER_WARM_H

#include "../common/quantize_rows.h"
#include "hopper_block.h"

constexpr int warm_pace = 4; /* K steps from one look at the previous kernel to the next */

/* A thread's share of one operand's first tile: a row, or a strip of 4-bit weights. */
template <bool Rows> struct WarmedRow {
    static constexpr bool is_a = Rows != swapped, is_packed = Rows && is_int4;
    static constexpr int strip = is_packed ? PF_GEMM_INT4_ROWS : 1;
    static constexpr int strips = (Rows ? tile_rows : tile_columns) / strip;
    static constexpr int step_bytes = is_packed ? PF_GEMM_INT4_BLOCK_BYTES : PF_HOPPER_K_STEP;
    static constexpr int row_threads = consumer_threads / strips;
    static_assert(row_threads > 0);
    uint64_t start;
    int next, stride; /* in bytes from there */

    __device__ WarmedRow(const Problem &problem, const Origin &tile, int first_step) {
        const pf_gemm_args &args = problem.args;
        const int sharers = Rows ? problem.schedule.row_sharers : problem.schedule.column_sharers;
        const int turn =
            (Rows ? uint32_t(tile.column) / tile_columns : uint32_t(tile.row) / tile_rows) & (sharers - 1);
        const int row = (Rows ? tile.row : tile.column) / strip + threadIdx.x % strips;
        const bool exists = row * strip < (is_a ? args.m : args.n) && threadIdx.x < row_threads * strips &&
                            (!Rows || threadIdx.x % strips < tile_height(problem.schedule));
        start = (is_a ? args.a + tile.product * args.stride_a + row * args.lda
                      : args.b + tile.product * args.stride_b + row * args.ldb) +
                int64_t(first_step) * step_bytes;
        next = exists ? (threadIdx.x / strips * sharers + turn) * PF_GEMM_LINE_BYTES : INT32_MAX;
        stride = row_threads * sharers * PF_GEMM_LINE_BYTES;
    }

    __device__ void warm_until(int step) {
#pragma unroll 1
        for (; next < step * step_bytes; next += stride)
            pf_gemm_prefetch(start + next);
    }
};

/* The consumers' start, which includes the wait for the block's barriers. */
__device__ __forceinline__ void warm_l2(const Problem &problem) {
    const pf_hopper_schedule &schedule = problem.schedule;
    /* Only the device knows where a group's tiles lie, and not before the previous kernel has ended. */
    if (is_grouped(problem))
        return await_barriers<START_BARRIER>(schedule);
    const ClusterCoordinate coordinate(schedule);
    const Origin tile = TileOrder().find(problem, coordinate, cluster_index());
    const Walk walk(schedule, coordinate);
    const int k_left = problem.args.k - (general ? tile.product * problem.args.part_k : 0);
    const int steps_in_k = (k_left + PF_HOPPER_K_STEP - 1) / PF_HOPPER_K_STEP - walk.step(0);
    const int steps = min(schedule.warm_steps, min(walk.steps - walk.start, steps_in_k));
    WarmedRow<!swapped> a(problem, tile, walk.step(0));
    WarmedRow<swapped> b(problem, tile, walk.step(0));
    const auto warm_until = [&](int step) {
        if constexpr (!quantizes)
            a.warm_until(min(step, steps));
        b.warm_until(min(step, steps));
    };
    if constexpr (quantizes)
        pf_gemm_prefetch_floats(problem.args, 0, blockIdx.x);
    warm_until(schedule.first_warm_steps);
    await_barriers<START_BARRIER>(schedule);
#pragma unroll 1
    for (int step = schedule.first_warm_steps; step < steps && !previous_kernel_has_ended(schedule);
         step += warm_pace)
        warm_until(step + warm_pace);
}

#endif
