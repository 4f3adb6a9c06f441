/* Slots: each consumer warp's ring of chunks in shared memory, on their way to D.
 *
 * TMA empties them where it can address D. Elsewhere a warp must copy them out, and the tensor cores would
 * wait for a consumer that did. So where the block has warps to spare, a store warp does it for each
 * warpgroup.
 */
#ifndef PF_GEMM_HOPPER_SLOTS_H
#define PF_GEMM_HOPPER_SLOTS_H

#include "hopper_chunk.h"

/* A position in the rings of one warpgroup. Their length is a power of two. The barriers work as a stage's
 * do, and only with a store warp. */
struct SlotRing {
    const pf_hopper_schedule &schedule;
    uint32_t used = 0;

    __device__ uint32_t index() const {
        return used & (schedule.slots - 1);
    }
    __device__ uint32_t parity() const {
        return (used & schedule.slots) != 0;
    }
    __device__ uint32_t slot(int warp) const {
        return schedule.first_slot + (warp * schedule.slots + index()) * schedule.slot_bytes;
    }
    __device__ uint32_t full(int warpgroup) const {
        return shared_base() + schedule.barriers +
               16 * (PF_HOPPER_MAX_STAGES + warpgroup * PF_HOPPER_MAX_SLOTS + index());
    }
    __device__ uint32_t empty(int warpgroup) const {
        return full(warpgroup) + 8;
    }
};

/* The byte of a slot that holds an element, under the TMA swizzle that is as wide as the chunk's rows. */
__device__ __forceinline__ uint32_t slot_offset(int row, int column, int element_size) {
    const uint32_t plain = (row * PF_HOPPER_CHUNK_COLUMNS + column) * element_size;
    return plain ^ ((plain >> 3) & ((2 * element_size - 1) << 4));
}

/* Where a thread's sums number i and i + 1 lie. Slots are aligned to their size, so one address and a
 * constant each reach all of the pairs. */
__device__ __forceinline__ uint32_t pair_offset(uint32_t slot, int i, int element_size) {
    const uint32_t first = slot + slot_offset(sum_row(0), sum_column(0), element_size);
    return (first ^ (i / 4 * 8 * element_size)) + i / 2 % 2 * 8 * PF_HOPPER_CHUNK_COLUMNS * element_size;
}

template <int Type> __device__ __forceinline__ void write_slot(uint32_t slot, const Chunk &values) {
    constexpr int size = Type == PF_GEMM_INT32 ? 4 : Type == PF_GEMM_INT8 ? 1 : 2;
#pragma unroll
    for (int i = 0; i < chunk_sums; i += 2) {
        uint8_t *to = shared_bytes + pair_offset(slot, i, size);
        if constexpr (size == 4) {
            *reinterpret_cast<int2 *>(to) = make_int2(values[i], values[i + 1]);
        } else {
            const uint32_t pair = pack_pair<Type>(__int_as_float(values[i]), __int_as_float(values[i + 1]));
            if constexpr (size == 2)
                *reinterpret_cast<uint32_t *>(to) = pair;
            else
                *reinterpret_cast<uint16_t *>(to) = static_cast<uint16_t>(pair);
        }
    }
}

/* A warp copies the same slot of one or more neighbouring consumer warps to D, whole rows at a time. */
template <int Warps, typename Element, typename Unit = Element>
__device__ __forceinline__ void copy_slots_as(const Problem &problem, uint32_t slot, Origin at) {
    constexpr int size = sizeof(Element);
    constexpr int per_unit = sizeof(Unit) / size;
    /* A store warp has few registers. */
    constexpr int passes = Warps > 1 && per_unit == 1 ? 8 : PF_HOPPER_CHUNK_ROWS / per_unit;
    constexpr int batch_rows = passes * per_unit;
    const pf_gemm_args &args = problem.args;
    const int first_row = lane_index() * per_unit / PF_HOPPER_CHUNK_COLUMNS;
    const int column = lane_index() * per_unit % PF_HOPPER_CHUNK_COLUMNS;
    Element *to = reinterpret_cast<Element *>(args.d) + (at.row + first_row) * args.ldd + at.column + column;
    if constexpr (general)
        to += at.product * args.stride_d;
    const int rows = at.column + column < args.n ? end_row(problem, at) - at.row - first_row : 0;
#pragma unroll 1
    for (uint32_t row = 0; row < Warps * PF_HOPPER_CHUNK_ROWS; row += batch_rows) {
        const uint32_t from =
            slot + row / PF_HOPPER_CHUNK_ROWS * problem.schedule.slots * problem.schedule.slot_bytes +
            slot_offset(row % PF_HOPPER_CHUNK_ROWS + first_row, column, size);
        Unit units[passes];
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            units[pass] =
                *reinterpret_cast<Unit *>(shared_bytes + (from ^ slot_offset(pass * per_unit, 0, size)));
#pragma unroll
        for (int pass = 0; pass < passes; pass++, to += per_unit * args.ldd)
            if (pass * per_unit < rows - static_cast<int>(row))
                *reinterpret_cast<Unit *>(to) = units[pass];
    }
}

template <int Warps>
__device__ __forceinline__ void copy_slots(const Problem &problem, uint32_t slot, Origin at) {
    const pf_gemm_args &args = problem.args;
    const int size = pf_gemm_element_size(args.d_type);
    if (size == 4)
        copy_slots_as<Warps, uint32_t>(problem, slot, at);
    else if (size == 2 && (args.d / 2 | args.ldd | args.stride_d | args.n) % 4 == 0)
        copy_slots_as<Warps, uint16_t, uint2>(problem, slot, at);
    else if (size == 2)
        copy_slots_as<Warps, uint16_t>(problem, slot, at);
    else
        copy_slots_as<Warps, uint8_t>(problem, slot, at);
}

/* A store warp takes every tile but the block's last, which the consumers, idle by then, store sooner. */
__device__ __forceinline__ void run_store_warp(const Problem &problem, int warpgroup) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const ClusterCoordinate coordinate(schedule);
    const uint32_t patches = schedule.patches;
    SlotRing ring = {schedule};
    pf_gemm_await_previous_kernel();
    for (uint32_t patch = cluster_index(); patch + schedule.clusters < patches; patch += schedule.clusters) {
        Origin at = TileOrder().find(problem, coordinate, patch);
        at.row += 4 * warpgroup * PF_HOPPER_CHUNK_ROWS;
#pragma unroll 1
        for (int chunk = 0; chunk < chunks; chunk++, at.column += PF_HOPPER_CHUNK_COLUMNS, ring.used++) {
            barrier_wait(ring.full(warpgroup), ring.parity());
            copy_slots<4>(problem, ring.slot(4 * warpgroup), at);
            barrier_arrive(ring.empty(warpgroup));
        }
    }
}

#endif
