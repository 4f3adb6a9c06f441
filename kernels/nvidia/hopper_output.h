/* From a consumer warp's sums to D, one chunk (16 rows by 32 columns) at a time. Warps do this on their own,
 * with no barrier between them. */
#ifndef PF_GEMM_HOPPER_OUTPUT_H
#define PF_GEMM_HOPPER_OUTPUT_H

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

/* A swapped kernel has few rows of D, so it stores straight from registers. */
struct DirectOutput {
    const Problem &problem;

    __device__ DirectOutput(const Problem &problem, int) : problem(problem) {}

    template <typename Element, int Type> __device__ void write(const Chunk &values, const Place &at) const {
        const pf_gemm_args &args = problem.args;
#pragma unroll
        for (int i = 0; i < chunk_sums; i++) {
            const int m = at.tile.column + at.column + sum_column(i), n = at.tile.row + at.row + sum_row(i);
            if (m < args.m && n < args.n)
                reinterpret_cast<Element *>(args.d)[m * args.ldd + n] =
                    sizeof(Element) == 4 ? values[i] : pack_pair<Type>(__int_as_float(values[i]), 0);
        }
    }

    __device__ void store(Chunk &values, const Place &at) const {
        const int type = problem.args.d_type;
        if (problem.schedule.has_terms)
            apply_terms(problem, values, at);
        if (type == PF_GEMM_INT32 || type == PF_GEMM_FP32)
            write<uint32_t, PF_GEMM_INT32>(values, at);
        else if (type == PF_GEMM_BF16)
            write<uint16_t, PF_GEMM_BF16>(values, at);
        else if (type == PF_GEMM_FP16)
            write<uint16_t, PF_GEMM_FP16>(values, at);
        else
            write<uint8_t, PF_GEMM_INT8>(values, at);
    }

    __device__ void finish() const {}
};

/* The byte of a slot that holds an element, under the TMA swizzle that is as wide as the chunk's rows. */
__device__ __forceinline__ uint32_t slot_offset(int row, int column, int element_size) {
    const uint32_t plain = (row * PF_HOPPER_CHUNK_COLUMNS + column) * element_size;
    return plain ^ ((plain >> 3) & ((2 * element_size - 1) << 4));
}

template <int Type> __device__ __forceinline__ void write_slot(uint32_t slot, const Chunk &values) {
    constexpr int size = Type == PF_GEMM_INT32 ? 4 : Type == PF_GEMM_INT8 ? 1 : 2;
    /* Slots are aligned to their size, so one address and a constant each reach all of a thread's pairs. */
    const uint32_t first = slot + slot_offset(sum_row(0), sum_column(0), size);
#pragma unroll
    for (int i = 0; i < chunk_sums; i += 2) {
        const uint32_t address =
            (first ^ (i / 4 * 8 * size)) + i / 2 % 2 * 8 * PF_HOPPER_CHUNK_COLUMNS * size;
        uint8_t *to = shared_bytes + address;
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

/* For a D that TMA cannot address, or a last column that it would overrun (it writes whole units of 16
 * bytes): the warp copies the slot out, whole rows at a time. */
template <typename Element, typename Unit = Element>
__device__ __forceinline__ void copy_slot(const pf_gemm_args &args, uint32_t slot, Origin at) {
    constexpr int per_unit = sizeof(Unit) / sizeof(Element);
    constexpr int passes = PF_HOPPER_CHUNK_ROWS / per_unit;
    const int first_row = lane_index() * per_unit / PF_HOPPER_CHUNK_COLUMNS;
    const int column = lane_index() * per_unit % PF_HOPPER_CHUNK_COLUMNS;
    if (at.column + column >= args.n)
        return;
    Unit units[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++)
        units[pass] = *reinterpret_cast<Unit *>(
            shared_bytes + slot + slot_offset(first_row + pass * per_unit, column, sizeof(Element)));
    Element *to = reinterpret_cast<Element *>(args.d) + (at.row + first_row) * args.ldd + at.column + column;
    const int rows_left = args.m - at.row - first_row;
#pragma unroll
    for (int pass = 0; pass < passes; pass++, to += per_unit * args.ldd)
        if (pass * per_unit < rows_left)
            *reinterpret_cast<Unit *>(to) = units[pass];
}

/* The instruction takes its count as a constant. */
template <int Slots = PF_HOPPER_MAX_SLOTS> __device__ __forceinline__ void await_free_slot(int slots) {
    if (Slots == 1 || slots == Slots)
        tma_store_wait<Slots - 1>();
    else if constexpr (Slots > 1)
        await_free_slot<Slots - 1>(slots);
}

/* Stores through the warp's ring of slots in shared memory, which TMA empties in the background. */
struct StagedOutput {
    const Problem &problem;
    int warp;
    int next_slot = 0;

    __device__ StagedOutput(const Problem &problem, int warp) : problem(problem), warp(warp) {}

    __device__ void store(Chunk &values, const Place &place) {
        const pf_hopper_schedule &schedule = problem.schedule;
        const Origin at = {place.tile.row + place.row, place.tile.column + place.column};
        if (at.row >= problem.args.m || at.column >= problem.args.n)
            return;
        if (schedule.has_terms)
            apply_terms(problem, values, place);
        const uint32_t slot = take_slot(schedule.slots);
        if (schedule.tma_columns)
            await_free_slot(schedule.slots);
        __syncwarp();
        fill(slot, values);
        send(slot, at);
    }

    /* The same for the commonest products (pf_hopper_schedule.is_common), in a third of the time: the tensor
     * cores stand idle while this runs, and it has no branches. */
    template <int Type> __device__ void store_common(Chunk &values, const Place &at, uint64_t policy) {
        constexpr int slots = Type == PF_GEMM_INT32 ? 2 : 4;
        if constexpr (Type != PF_GEMM_INT32)
            apply_scales(shared_terms(problem.schedule), values, at);
        const uint32_t slot = take_slot(slots);
        tma_store_wait<slots - 1>();
        __syncwarp();
        write_slot<Type>(slot, values);
        tma_store_fence();
        __syncwarp();
        if (elect_one())
            tma_store(problem.maps.of[PF_HOPPER_MAP_D], at.tile.column + at.column, at.tile.row + at.row,
                      shared_base() + slot, policy);
        tma_store_commit();
    }

    __device__ uint32_t take_slot(int slots) {
        const uint32_t slot = slots_offset(problem.schedule, warp) + next_slot * problem.schedule.slot_bytes;
        next_slot = next_slot + 1 == slots ? 0 : next_slot + 1;
        return slot;
    }

    __device__ void fill(uint32_t slot, const Chunk &values) const {
        const int type = problem.args.d_type;
        if (type == PF_GEMM_INT32 || type == PF_GEMM_FP32)
            write_slot<PF_GEMM_INT32>(slot, values);
        else if (type == PF_GEMM_BF16)
            write_slot<PF_GEMM_BF16>(slot, values);
        else if (type == PF_GEMM_FP16)
            write_slot<PF_GEMM_FP16>(slot, values);
        else
            write_slot<PF_GEMM_INT8>(slot, values);
    }

    __device__ void send(uint32_t slot, Origin at) const {
        const pf_gemm_args &args = problem.args;
        const bool by_tma = at.column < problem.schedule.tma_columns;
        /* The fence would also wait for the warp's own stores of the previous chunk. */
        if (by_tma)
            tma_store_fence();
        __syncwarp();
        if (by_tma) {
            if (elect_one())
                tma_store(problem.maps.of[PF_HOPPER_MAP_D], at.column, at.row, shared_base() + slot,
                          l2_policy(problem.schedule.streamed & PF_HOPPER_STREAM_D));
        } else if (pf_gemm_element_size(args.d_type) == 4) {
            copy_slot<uint32_t>(args, slot, at);
        } else if (pf_gemm_element_size(args.d_type) == 2 && (args.d / 2 | args.ldd | args.n) % 4 == 0) {
            copy_slot<uint16_t, uint2>(args, slot, at);
        } else if (pf_gemm_element_size(args.d_type) == 2) {
            copy_slot<uint16_t>(args, slot, at);
        } else {
            copy_slot<uint8_t>(args, slot, at);
        }
        /* Even with no store to commit: await_free_slot counts one commit for each slot. */
        if (problem.schedule.tma_columns)
            tma_store_commit();
        __syncwarp();
    }

    /* Shared memory must outlive the stores that read it. */
    __device__ void finish() {
        tma_store_wait<0>();
    }
};

#if GEMM_SWAPPED
using Output = DirectOutput;
#else
using Output = StagedOutput;
#endif

#endif
