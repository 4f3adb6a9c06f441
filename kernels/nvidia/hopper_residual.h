/* A chunk's residual, in the order of a thread's sums.
 *
 * A load from global memory queues behind the ring's traffic, and a consumer would wait for one at every
 * chunk. So where the layout allows (pf_hopper_schedule.stages_residual), a warp copies the residual ahead of
 * time into the slot through which that chunk will leave. */
#ifndef PF_GEMM_HOPPER_RESIDUAL_H
#define PF_GEMM_HOPPER_RESIDUAL_H

#include "hopper_slots.h"
#include "mma.h"

template <typename Element>
__device__ __forceinline__ void read_elements(Residual &to, const Problem &problem, const Origin &at) {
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

__device__ __forceinline__ void read_residual(Residual &to, const Problem &problem, const Origin &at) {
    const int size = pf_gemm_element_size(problem.args.d_type);
    if (size == 2)
        read_elements<uint16_t>(to, problem, at);
    else if (size == 4)
        read_elements<uint32_t>(to, problem, at);
    else
        read_elements<uint8_t>(to, problem, at);
}

__device__ __forceinline__ bool stages_residual(const Problem &problem) {
    return general && problem.schedule.stages_residual;
}

/* Starts the copy of a chunk's residual, as one group of cp.async. The group is empty past the tile's end. */
__device__ __forceinline__ void stage_residual(uint32_t slot, const Problem &problem, const Place &place) {
    constexpr int size = 2, per_lane = PF_GEMM_CHUNK_BYTES / size;
    constexpr int row_lanes = PF_HOPPER_CHUNK_COLUMNS / per_lane;
    const pf_gemm_args &args = problem.args;
    const Origin at = place.origin();
    const int column = lane_index() % row_lanes * per_lane;
#pragma unroll
    for (int first = 0; first < PF_HOPPER_CHUNK_ROWS; first += 32 / row_lanes) {
        const int row = first + lane_index() / row_lanes;
        if (place.column < tile_columns && at.row + row < at.end_row && at.column + column < args.n)
            copy_async(shared_base() + slot + slot_offset(row, column, size),
                       args.residual + size * (at.product * args.stride_r + (at.row + row) * args.ldr +
                                               at.column + column));
    }
    copy_commit();
}

__device__ __forceinline__ void read_staged_residual(Residual &to, uint32_t slot) {
#pragma unroll
    for (int i = 0; i < chunk_sums; i += 2) {
        to[i] = *reinterpret_cast<const uint32_t *>(shared_bytes + pair_offset(slot, i, 2));
        to[i + 1] = to[i] >> 16;
    }
}

#endif
