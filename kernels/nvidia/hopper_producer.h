/* The producer: one thread that keeps the ring of stages full. */
#ifndef PF_GEMM_HOPPER_PRODUCER_H
#define PF_GEMM_HOPPER_PRODUCER_H

#include "hopper_block.h"

/* The next kernel may start this many K steps before a block's last load. Any sooner, and its prefetch
 * competes with this kernel's loads instead of filling the pause between the two. */
constexpr int admit_steps = 8;

/* This block's slice of an operand's tile. Blocks that need the same tile each fetch a slice for all. */
struct Slice {
    const TensorMap *map; /* NULL if the slice lies outside the matrix */
    int row;              /* in the matrix */
    uint32_t offset;      /* in a stage */
    uint16_t ranks;       /* who receives it, or 0 for this block alone */
    uint64_t policy;
    int tile_bytes; /* that this block receives of the operand, from all slices */

    __device__ void load(const Ring &ring, int step) const {
        if (map && ranks)
            tma_multicast(ring.data() + offset, *map, step * PF_HOPPER_K_STEP, row, ring.full(), ranks,
                          policy);
        else if (map)
            tma_load(ring.data() + offset, *map, step * PF_HOPPER_K_STEP, row, ring.full(), policy);
    }
    __device__ void prefetch(int step) const {
        if (map)
            tma_prefetch(*map, step * PF_HOPPER_K_STEP, row);
    }
};

template <bool Rows>
__device__ __forceinline__ Slice slice_of(const Problem &problem, const Seat &seat, Origin origin) {
    const pf_hopper_schedule &schedule = problem.schedule;
    constexpr int side = Rows ? tile_rows : tile_columns;
    const int sharers = Rows ? schedule.cluster_columns : schedule.cluster_rows;
    const int height = side >> (__ffs(sharers) - 1);
    const int first = (Rows ? seat.column : seat.row) * height;
    const int tile_row = Rows ? origin.row : origin.column;
    const int left = (Rows != swapped ? problem.args.m : problem.args.n) - tile_row;
    const int map = (Rows ? PF_HOPPER_MAP_ROWS : PF_HOPPER_MAP_COLUMNS) + (left < first + height);

    uint32_t ranks = 0;
#pragma unroll 1
    for (int i = 0; sharers > 1 && i < sharers; i++)
        ranks |= 1U << (seat.first_peer + (Rows ? i * schedule.cluster_rows + seat.row
                                                : seat.column * schedule.cluster_rows + i));
    return {left > first ? &problem.maps.of[map] : nullptr,
            tile_row + first,
            static_cast<uint32_t>(((Rows ? 0 : tile_rows) + first) * PF_HOPPER_K_STEP),
            static_cast<uint16_t>(ranks),
            l2_policy(schedule.streamed & (Rows ? PF_HOPPER_ROWS : PF_HOPPER_COLUMNS)),
            max(0, min(side, left)) * PF_HOPPER_K_STEP};
}

/* Integer sums are exact in any order, so a block may take its K steps in whichever suits L2. */
struct Walk {
    int first_step, steps;
    bool backwards = false; /* every other tile is, to begin with what the previous wave left in L2 */

    __device__ int step(int i) const {
        return first_step + (backwards ? steps - 1 - i : i);
    }
};

/* A prefetch is safe even if the previous kernel is still writing these bytes, since L2 is coherent. */
__device__ __forceinline__ void start_up(const pf_hopper_schedule &schedule, const Walk &walk,
                                         const Slice &rows, const Slice &columns) {
    if (rows.map)
        tma_prefetch_map(*rows.map);
    if (columns.map)
        tma_prefetch_map(*columns.map);
#pragma unroll 1
    for (int i = 0; i < min(schedule.prefetch_steps, walk.steps); i++) {
        if (schedule.prefetched == PF_HOPPER_ROWS)
            rows.prefetch(walk.step(i));
        else
            columns.prefetch(walk.step(i));
    }
    await_previous_kernel();
}

__device__ __forceinline__ void produce(const Problem &problem) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const Seat seat(schedule);
    const uint32_t patches = schedule.patch_rows * schedule.patch_columns;
    Ring ring(schedule);
    Walk walk = {seat.first_step, seat.steps};
    for (uint32_t patch = cluster_index(); patch < patches; patch += schedule.clusters) {
        const Origin origin = tile_origin(schedule, seat, patch);
        const Slice rows = slice_of<true>(problem, seat, origin);
        const Slice columns = slice_of<false>(problem, seat, origin);
        if (patch == cluster_index())
            start_up(schedule, walk, rows, columns);
        const int admit_step = patch + schedule.clusters < patches ? -1 : max(0, walk.steps - admit_steps);
#pragma unroll 1
        for (int i = 0; i < walk.steps; i++) {
            if (i == admit_step)
                admit_next_kernel();
            barrier_wait(ring.empty(), ring.parity ^ 1);
            barrier_expect(ring.full(), rows.tile_bytes + columns.tile_bytes);
            rows.load(ring, walk.step(i));
            columns.load(ring, walk.step(i));
            ring.advance(schedule.stages);
        }
        walk.backwards = !walk.backwards;
    }
    /* The block must not end while a peer can still signal its barriers. */
#pragma unroll 1
    for (int i = 0; seat.peers > 1 && i < schedule.stages; i++, ring.advance(schedule.stages))
        barrier_wait(ring.empty(), ring.parity ^ 1);
}

#endif
