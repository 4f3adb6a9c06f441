/* The producer: one thread that keeps the ring of stages full. */
#ifndef PF_GEMM_HOPPER_PRODUCER_H
#define PF_GEMM_HOPPER_PRODUCER_H

#include "hopper_block.h"

/* This block's slice of an operand's tile. Blocks that need the same tile each fetch a slice for all. */
struct Slice {
    const TensorMap &map;
    int first_row;
    uint32_t offset; /* within a stage */
    uint16_t ranks;  /* who receives it, or 0 for this block alone */
    uint64_t policy;

    __device__ void load(const Ring &ring, int step, int tile_row) const {
        const int x = step * PF_HOPPER_K_STEP;
        if (ranks)
            tma_multicast(ring.data() + offset, map, x, tile_row + first_row, ring.full(), ranks, policy);
        else
            tma_load(ring.data() + offset, map, x, tile_row + first_row, ring.full(), policy);
    }
    __device__ void prefetch(int step, int tile_row) const {
        tma_prefetch(map, step * PF_HOPPER_K_STEP, tile_row + first_row, policy);
    }
};

__device__ __forceinline__ Slice rows_slice(const Problem &problem, const Seat &seat) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const int first_row = seat.column * (tile_rows >> (__ffs(schedule.cluster_columns) - 1));
    uint32_t ranks = 0;
    if (schedule.cluster_columns > 1)
        for (int peer = seat.row; peer < seat.peers; peer += schedule.cluster_rows)
            ranks |= 1U << (seat.first_peer + peer);
    return {problem.rows_map, first_row, static_cast<uint32_t>(first_row * PF_HOPPER_K_STEP),
            static_cast<uint16_t>(ranks), l2_policy(schedule.streamed & PF_HOPPER_STREAM_ROWS)};
}

__device__ __forceinline__ Slice columns_slice(const Problem &problem, const Seat &seat) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const int first_row = seat.row * (tile_columns >> (__ffs(schedule.cluster_rows) - 1));
    uint32_t ranks = 0;
    if (schedule.cluster_rows > 1)
        ranks = ((1U << schedule.cluster_rows) - 1)
                << (seat.first_peer + seat.column * schedule.cluster_rows);
    return {problem.columns_map, first_row, static_cast<uint32_t>((tile_rows + first_row) * PF_HOPPER_K_STEP),
            static_cast<uint16_t>(ranks), l2_policy(schedule.streamed & PF_HOPPER_STREAM_COLUMNS)};
}

__device__ __forceinline__ void produce(const Problem &problem) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const Seat seat(schedule);
    const Slice rows = rows_slice(problem, seat), columns = columns_slice(problem, seat);
    const uint32_t patches = schedule.patch_rows * schedule.patch_columns;
    uint32_t patch = cluster_index();
    Origin origin = tile_origin(schedule, seat, patch);

    /* A prefetch is safe even if the previous kernel is still writing these bytes: L2 is coherent. */
#pragma unroll 1
    for (int step = 0; step < min(schedule.prefetch_steps, seat.steps); step++) {
        rows.prefetch(seat.first_step + step, origin.row);
        columns.prefetch(seat.first_step + step, origin.column);
    }
    await_previous_kernel();
    admit_next_kernel();

    Ring ring(schedule);
    /* Integer sums are exact in any order, so every other tile walks K backwards, and begins with the bytes
     * that the previous wave left in L2. */
    for (bool backwards = false;; backwards = !backwards && schedule.x_reverse) {
#pragma unroll 1
        for (int i = 0; i < seat.steps; i++) {
            const int step = seat.first_step + (backwards ? seat.steps - 1 - i : i);
            barrier_wait(ring.empty(), ring.parity ^ 1);
            barrier_expect(ring.full(), stage_bytes);
            rows.load(ring, step, origin.row);
            columns.load(ring, step, origin.column);
            ring.advance(schedule.stages);
        }
        patch += schedule.clusters;
        if (patch >= patches)
            break;
        origin = tile_origin(schedule, seat, patch);
    }
    /* The block must not end while a peer can still signal its barriers. */
#pragma unroll 1
    for (int i = 0; seat.peers > 1 && i < schedule.stages; i++, ring.advance(schedule.stages))
        barrier_wait(ring.empty(), ring.parity ^ 1);
}

#endif
