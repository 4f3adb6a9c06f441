/* From a consumer warp's sums to D, one chunk (16 rows by 32 columns) at a time. Warps do this on their own,
 * with no barrier between them. */
#ifndef PF_GEMM_HOPPER_OUTPUT_H
#define PF_GEMM_HOPPER_OUTPUT_H

#include "../common/epilogue.h"
#include "hopper_block.h"

using Chunk = int32_t[chunk_sums];

__device__ __forceinline__ int lane_index() {
    return threadIdx.x % 32;
}

/* Where in its chunk a thread's sum number i lies. */
__device__ __forceinline__ int sum_row(int i) {
    return lane_index() / 4 + 8 * (i / 2 % 2);
}

__device__ __forceinline__ int sum_column(int i) {
    return 8 * (i / 4) + 2 * (lane_index() % 4) + i % 2;
}

__device__ __forceinline__ void prefetch_vector(uint64_t vector, int step, int first, int count, int length) {
    const int offset = 32 * lane_index();
    if (vector && offset < count && first + offset < length)
        prefetch_line(vector + 4ULL * (first + offset) * step);
}

/* Fetches a tile's scales and biases long before its stores would stall on them. */
__device__ __forceinline__ void prefetch_terms(const pf_gemm_args &args, Origin origin) {
    const int m = swapped ? origin.column : origin.row, n = swapped ? origin.row : origin.column;
    constexpr int tile_m = swapped ? tile_columns : tile_rows, tile_n = swapped ? tile_rows : tile_columns;
    prefetch_vector(args.scale_a, args.scale_a_step, m, tile_m, args.m);
    prefetch_vector(args.zero_a, args.zero_a_step, m, tile_m, args.m);
    prefetch_vector(args.scale_b, args.scale_b_step, n, tile_n, args.n);
    prefetch_vector(args.bias, 1, n, tile_n, args.n);
    prefetch_vector(args.colsum, 1, n, tile_n, args.n);
}

/* A swapped kernel has few rows of D, so it stores straight from registers. */
struct DirectOutput {
    const pf_gemm_args &args;

    __device__ DirectOutput(const Problem &problem, int) : args(problem.args) {}

    __device__ void store(Chunk &sums, Origin at) {
        const pf_gemm_column_terms columns[2] = {
            pf_gemm_load_column(args, min(at.row + sum_row(0), args.n - 1)),
            pf_gemm_load_column(args, min(at.row + sum_row(2), args.n - 1))};
        const pf_gemm_row_terms mine = pf_gemm_load_row(args, min(at.column + lane_index(), args.m - 1));
#pragma unroll
        for (int i = 0; i < chunk_sums; i++) {
            const pf_gemm_row_terms row = {__shfl_sync(~0U, mine.scale, sum_column(i)),
                                           __shfl_sync(~0U, mine.zero, sum_column(i))};
            const int m = at.column + sum_column(i), n = at.row + sum_row(i);
            if (m < args.m && n < args.n)
                pf_gemm_store(args, m, n, sums[i], row, columns[i / 2 % 2]);
        }
    }
    __device__ void finish() {}
};

/* Applies the zero point, the scales and the bias in place. Each lane loads one column's terms and passes
 * them round, which takes far fewer registers than each thread loading its eight. */
__device__ __forceinline__ void apply_terms(const pf_gemm_args &args, Chunk &values, Origin at) {
    const pf_gemm_column_terms mine = pf_gemm_load_column(args, min(at.column + lane_index(), args.n - 1));
    const pf_gemm_row_terms rows[2] = {pf_gemm_load_row(args, min(at.row + sum_row(0), args.m - 1)),
                                       pf_gemm_load_row(args, min(at.row + sum_row(2), args.m - 1))};
    if (args.zero_a) {
#pragma unroll
        for (int pair = 0; pair < chunk_sums / 2; pair++) {
            const int i = pair / 2 * 4 + pair % 2;
            const int32_t column_sum = __shfl_sync(~0U, mine.sum, sum_column(i));
            values[i] = pf_gemm_centre(values[i], rows[0].zero, column_sum);
            values[i + 2] = pf_gemm_centre(values[i + 2], rows[1].zero, column_sum);
        }
    }
    if (pf_gemm_is_integer(args))
        return;
#pragma unroll
    for (int pair = 0; pair < chunk_sums / 2; pair++) {
        const int i = pair / 2 * 4 + pair % 2;
        const float scale = __shfl_sync(~0U, mine.scale, sum_column(i));
        const float bias = __shfl_sync(~0U, mine.bias, sum_column(i));
        values[i] = __float_as_int(pf_gemm_scale(values[i], rows[0].scale, scale, bias));
        values[i + 2] = __float_as_int(pf_gemm_scale(values[i + 2], rows[1].scale, scale, bias));
    }
    if (args.d_type == PF_GEMM_INT32) {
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

/* For a D that TMA cannot address: the warp copies the slot out, a whole row to an instruction. */
template <typename Element>
__device__ __forceinline__ void copy_slot(const pf_gemm_args &args, uint32_t slot, Origin at) {
    if (at.column + lane_index() >= args.n)
        return;
    Element *to = reinterpret_cast<Element *>(args.d) + at.row * args.ldd + at.column + lane_index();
    const int rows = min(PF_HOPPER_CHUNK_ROWS, args.m - at.row);
#pragma unroll 4
    for (int row = 0; row < rows; row++, to += args.ldd)
        *to = *reinterpret_cast<Element *>(shared_bytes + slot + slot_offset(row, lane_index(), sizeof *to));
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

    __device__ void store(Chunk &values, Origin at) {
        const pf_gemm_args &args = problem.args;
        const pf_hopper_schedule &schedule = problem.schedule;
        if (at.row >= args.m || at.column >= args.n)
            return;
        if (!pf_gemm_is_plain(args))
            apply_terms(args, values, at);
        const uint32_t slot = slots_offset(schedule, warp) + next_slot * schedule.slot_bytes;
        next_slot = next_slot + 1 == schedule.slots ? 0 : next_slot + 1;
        await_free_slot(schedule.slots);
        __syncwarp();
        fill(slot, values);
        send(slot, at);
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
        tma_store_fence();
        __syncwarp();
        if (problem.schedule.store_by_tma) {
            if (elect_one())
                tma_store(problem.d_map, at.column, at.row, shared_base() + slot,
                          l2_policy(problem.schedule.streamed & PF_HOPPER_STREAM_D));
        } else if (pf_gemm_element_size(args.d_type) == 4) {
            copy_slot<uint32_t>(args, slot, at);
        } else if (pf_gemm_element_size(args.d_type) == 2) {
            copy_slot<uint16_t>(args, slot, at);
        } else {
            copy_slot<uint8_t>(args, slot, at);
        }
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
