/* The producer: one thread that keeps the ring of stages full. */
#ifndef PF_GEMM_HOPPER_PRODUCER_H
#define PF_GEMM_HOPPER_PRODUCER_H

#include "hopper_block.h"

/* The next kernel may start this many K steps before a block's last load. Any sooner, and its prefetch
 * competes with this kernel's loads instead of filling the pause between the two. */
constexpr int trigger_steps = 8;

/* This block's slice of an operand's tile. Blocks that need the same tile each fetch a slice for all. */
struct Slice {
    const TensorMap *map; /* NULL if the slice lies outside the matrix */
    int step_width;       /* in the descriptor's elements */
    Box first;            /* at the first K step */
    uint32_t offset;      /* in a stage */
    uint16_t ranks;       /* who receives it, or 0 for this block alone */
    uint64_t policy;
    int tile_bytes; /* that this block receives of the operand, from all slices */

    __device__ Box box(int step) const {
        return {first.x + step * step_width, first.y, first.z};
    }
    __device__ void load(const Ring &ring, int step) const {
        if (map && ranks)
            tma_multicast(ring.data() + offset, *map, box(step), ring.full(), ranks, policy);
        else if (map)
            tma_load(ring.data() + offset, *map, box(step), ring.full(), policy);
    }
};

template <bool Rows>
__device__ __forceinline__ Slice slice_of(const Problem &problem, const ClusterCoordinate &coordinate,
                                          Origin origin) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const int side = Rows ? tile_height(schedule) : tile_columns;
    const int height = side >> (Rows ? schedule.column_shift : schedule.row_shift);
    const int first = (Rows ? coordinate.column : coordinate.row) * height;
    const int tile_row = Rows ? origin.row : origin.column;
    int left = (Rows != swapped ? end_row(problem, origin) : problem.args.n) - tile_row;
    /* No descriptor fits the edge of a group, so its last slice reads on into the next group. */
    if (Rows && is_grouped(problem))
        left = (left + height - 1) & -height;
    const int map = (Rows ? PF_HOPPER_MAP_ROWS : PF_HOPPER_MAP_COLUMNS) + (left < first + height);
    const bool has_own_matrix =
        general && !problem.args.part_k && (Rows ? problem.args.stride_a : problem.args.stride_b);

    if constexpr (Rows && is_int4)
        return {left > 0 ? &problem.maps.of[map] : nullptr,
                PF_GEMM_INT4_BLOCK_BYTES / PF_HOPPER_INT4_ELEMENT,
                {0, tile_row / PF_GEMM_INT4_ROWS, 0},
                0,
                0,
                l2_policy(schedule.streamed & PF_HOPPER_ROWS),
                (max(0, min(side, left)) + PF_GEMM_INT4_ROWS - 1) / PF_GEMM_INT4_ROWS *
                    PF_GEMM_INT4_BLOCK_BYTES};

    const uint32_t ranks = Rows ? schedule.row_ranks << (coordinate.first_peer + coordinate.row)
                                : schedule.column_ranks << (cluster_rank() - coordinate.row);
    return {left > first ? &problem.maps.of[map] : nullptr,
            PF_HOPPER_K_STEP,
            {general ? origin.product * problem.args.part_k : 0, tile_row + first,
             has_own_matrix ? origin.product : 0},
            static_cast<uint32_t>((Rows ? 0 : rows_bytes) + first * PF_HOPPER_K_STEP),
            static_cast<uint16_t>(ranks),
            l2_policy(schedule.streamed & (Rows ? PF_HOPPER_ROWS : PF_HOPPER_COLUMNS)),
            max(0, min(side, left)) * PF_HOPPER_K_STEP};
}

__device__ __forceinline__ void produce(const Problem &problem) {
    const pf_hopper_schedule &schedule = problem.schedule;
#pragma unroll
    for (int i = 0; i < (quantizes ? PF_HOPPER_MAP_COLUMNS : PF_HOPPER_MAP_D); i++)
        tma_prefetch_map(problem.maps.of[i]);
    const ClusterCoordinate coordinate(schedule);
    const uint32_t patches = schedule.patches;
    Ring ring(schedule);
    Walk walk(schedule, coordinate);
    TileOrder order;
    const auto start = [&] {
        await_barriers<PRODUCER_START_BARRIER>(schedule);
        pf_gemm_await_previous_kernel();
        previous_kernel_has_ended(schedule) = true;
    };
    if (is_grouped(problem))
        start();
    for (uint32_t patch = cluster_index(); patch < patches; patch += schedule.clusters) {
        const Origin origin = order.find(problem, coordinate, patch);
        if (general && origin.product < 0)
            break;
        const Slice rows = slice_of<true>(problem, coordinate, origin);
        const Slice columns = quantizes ? Slice{} : slice_of<false>(problem, coordinate, origin);
        if (patch == cluster_index() && !is_grouped(problem))
            start();
        const int trigger_step =
            patch + schedule.clusters < patches ? -1 : max(0, walk.steps - trigger_steps);
#pragma unroll 1
        for (int i = 0; i < walk.steps; i++) {
            if (i == trigger_step)
                pf_gemm_launch_dependents();
            barrier_wait(ring.empty(), ring.parity ^ 1);
            barrier_expect(ring.full(), rows.tile_bytes + columns.tile_bytes);
            rows.load(ring, walk.step(i));
            columns.load(ring, walk.step(i));
            ring.advance(schedule.stages);
        }
        walk.backwards = !walk.backwards;
    }
    if (is_grouped(problem))
        pf_gemm_launch_dependents();
    /* The block must not end while a peer can still signal its barriers. */
#pragma unroll 1
    for (int i = 0; coordinate.peers > 1 && i < schedule.stages; i++, ring.advance(schedule.stages))
        barrier_wait(ring.empty(), ring.parity ^ 1);
}

#endif
