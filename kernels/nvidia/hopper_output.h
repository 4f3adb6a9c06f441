/* From a consumer warp's sums to D, one chunk at a time. Warps do this on their own, with no barrier between
 * them. */
#ifndef PF_GEMM_HOPPER_OUTPUT_H
#define PF_GEMM_HOPPER_OUTPUT_H

#include "hopper_residual.h"

/* A swapped kernel has few rows of D, so it has no slots, and stores an element at a time. */
struct ElementOutput {
    const Problem &problem;

    __device__ ElementOutput(const Problem &problem, int) : problem(problem) {}

    template <typename Element, int Type> __device__ void write(const Chunk &values, const Place &at) const {
        const pf_gemm_args &args = problem.args;
#pragma unroll
        for (int i = 0; i < chunk_sums; i++) {
            const int m = at.tile.column + at.column + sum_column(i), n = at.tile.row + at.row + sum_row(i);
            if (m < args.m && n < args.n && at.row + sum_row(i) < tile_height(problem.schedule))
                reinterpret_cast<Element *>(args.d)[m * args.ldd + n] =
                    sizeof(Element) == 4 ? values[i] : pack_pair<Type>(__int_as_float(values[i]), 0);
        }
    }

    __device__ void store(Chunk &values, const Place &at, bool) const {
        const int type = problem.args.d_type;
        Residual residual;
        if (problem.args.residual)
            read_residual(residual, problem, at.origin());
        if (problem.schedule.has_params)
            apply_params(problem, values, at, residual);
        if (type == PF_GEMM_INT32 || type == PF_GEMM_FP32)
            write<uint32_t, PF_GEMM_INT32>(values, at);
        else if (type == PF_GEMM_BF16)
            write<uint16_t, PF_GEMM_BF16>(values, at);
        else if (type == PF_GEMM_FP16)
            write<uint16_t, PF_GEMM_FP16>(values, at);
        else
            write<uint8_t, PF_GEMM_INT8>(values, at);
    }

    __device__ void stage_first_residuals(const Place &) const {}
    __device__ void drain_slots() const {}
    __device__ void finish() const {}
};

/* The instruction takes its count as a constant. */
template <int Slots = PF_HOPPER_MAX_SLOTS> __device__ __forceinline__ void await_free_slot(int slots) {
    if (Slots == 1 || slots == Slots)
        tma_store_wait<Slots - 1>();
    else if constexpr (Slots > 1)
        await_free_slot<Slots - 1>(slots);
}

/* TMA stops at the last row of a matrix, but not at that of a group. */
__device__ __forceinline__ bool tma_takes_rows(const Problem &problem, const Origin &chunk) {
    return !is_grouped(problem) || chunk.row + PF_HOPPER_CHUNK_ROWS <= chunk.end_row;
}

/* Stores through the warp's slots. A chunk is `delegated` if a store warp will take it from there. */
struct StagedOutput {
    const Problem &problem;
    int warp;
    SlotRing ring;

    __device__ StagedOutput(const Problem &problem, int warp)
        : problem(problem), warp(warp), ring{problem.schedule} {}

    __device__ void store(Chunk &values, const Place &place, bool delegated) {
        const pf_hopper_schedule &schedule = problem.schedule;
        const Origin at = place.origin();
        if (!delegated && (at.row >= end_row(problem, at) || at.column >= problem.args.n))
            return;
        Residual residual;
        if (stages_residual(problem))
            take_staged_residual(residual);
        else if (general && problem.args.residual)
            read_residual(residual, problem, at);
        if (schedule.has_params)
            apply_params(problem, values, place, residual);
        if (delegated)
            await_store_warp();
        else if (schedule.tma_columns)
            await_free_slot(schedule.slots);
        __syncwarp();
        fill(ring.slot(warp), values);
        if (delegated)
            barrier_arrive(ring.full(warp / 4));
        else
            send(ring.slot(warp), at);
        ring.used++;
        if (stages_residual(problem) && place.column)
            stage_next_residual(place);
    }

    /* One for each slot. `first` is the warp's first chunk of the tile that it will store next. */
    __device__ void stage_first_residuals(Place first) const {
        tma_store_wait<0>();
        __syncwarp();
        SlotRing ahead = ring;
#pragma unroll 1
        for (int i = 0; i < PF_HOPPER_MAX_SLOTS; i++, ahead.used++, first.column += PF_HOPPER_CHUNK_COLUMNS)
            stage_residual(ahead.slot(warp), problem, first);
    }

    /* Into the slot of the chunk before the one that was just sent. */
    __device__ void stage_next_residual(Place sent) const {
        tma_store_wait<1>();
        __syncwarp();
        sent.column += (PF_HOPPER_MAX_SLOTS - 1) * PF_HOPPER_CHUNK_COLUMNS;
        stage_residual(SlotRing{problem.schedule, ring.used + PF_HOPPER_MAX_SLOTS - 2}.slot(warp), problem,
                       sent);
    }

    /* Whichever chunk is next, at least this many copies have been started after its own. */
    __device__ void take_staged_residual(Residual &to) const {
        copy_wait<PF_HOPPER_MAX_SLOTS - 2>();
        __syncwarp();
        read_staged_residual(to, ring.slot(warp));
    }

    /* The same for the commonest products (pf_hopper_schedule.is_common), in a third of the time: the tensor
     * cores may stand idle while this runs, and it has few branches. */
    template <int Type, bool Delegated> __device__ void store_common(Chunk &values, const Place &at) {
        if constexpr (Type != PF_GEMM_INT32)
            apply_scales(shared_params(problem.schedule), values, at);
        if constexpr (Delegated) {
            await_store_warp();
            write_slot<Type>(ring.slot(warp), values);
            barrier_arrive(ring.full(warp / 4));
        } else {
            tma_store_wait<Type == PF_GEMM_INT32 ? 1 : 3>();
            __syncwarp();
            write_slot<Type>(ring.slot(warp), values);
            tma_store_fence();
            __syncwarp();
            start_tma(ring.slot(warp), at.origin());
            tma_store_commit();
        }
        ring.used++;
    }

    /* A narrow tile has a slot for each of a warp's chunks, so one fence serves them all. */
    template <int Type> __device__ void store_all(const Sums &sums, Place at) {
        tma_store_wait<0>();
        __syncwarp();
        SlotRing filled = ring;
#pragma unroll
        for (int chunk = 0; chunk < chunks; chunk++, filled.used++) {
            Chunk values;
            copy_chunk(values, sums, chunk);
            if constexpr (Type != PF_GEMM_INT32)
                apply_scales(shared_params(problem.schedule), values,
                             {at.tile, at.row, chunk * PF_HOPPER_CHUNK_COLUMNS});
            write_slot<Type>(filled.slot(warp), values);
        }
        tma_store_fence();
        __syncwarp();
#pragma unroll
        for (int chunk = 0; chunk < chunks; chunk++, at.column += PF_HOPPER_CHUNK_COLUMNS, ring.used++) {
            start_tma(ring.slot(warp), at.origin());
            tma_store_commit();
        }
    }

    __device__ void await_store_warp() const {
        barrier_wait(ring.empty(warp / 4), ring.parity() ^ 1);
    }

    /* Waits until the store warp has emptied every slot. */
    __device__ void drain_slots() {
#pragma unroll 1
        for (int i = 0; i < problem.schedule.slots; i++, ring.used++)
            await_store_warp();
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

    __device__ void start_tma(uint32_t slot, Origin at) const {
        if (elect_one())
            tma_store(problem.maps.of[PF_HOPPER_MAP_D],
                      {at.column, at.row, is_grouped(problem) ? 0 : at.product}, shared_base() + slot,
                      l2_policy(problem.schedule.streamed & PF_HOPPER_D));
    }

    /* TMA writes whole units of 16 bytes, so it may have to leave the last columns to the warp. */
    __device__ void send(uint32_t slot, Origin at) const {
        const bool by_tma = at.column < problem.schedule.tma_columns && tma_takes_rows(problem, at);
        /* The fence would also wait for the warp's own stores of the previous chunk. */
        if (by_tma)
            tma_store_fence();
        __syncwarp();
        if (by_tma)
            start_tma(slot, at);
        else
            copy_slots<1>(problem, slot, at);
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

/* One of the quick ways to store a chunk, fixed at compile time. */
template <int Type, bool Delegated> struct CommonPath {
    StagedOutput &output;

    __device__ void operator()(Chunk &values, const Place &at) const {
        output.store_common<Type, Delegated>(values, at);
    }
    __device__ void all(const Sums &sums, const Place &first) const {
        output.store_all<Type>(sums, first);
    }
};

template <bool Delegated, typename Use>
__device__ __forceinline__ void with_type(StagedOutput &output, Use use) {
    const int type = output.problem.args.d_type;
    if (type == PF_GEMM_INT32)
        use(CommonPath<PF_GEMM_INT32, Delegated>{output});
    else if (type == PF_GEMM_BF16)
        use(CommonPath<PF_GEMM_BF16, Delegated>{output});
    else
        use(CommonPath<PF_GEMM_FP16, Delegated>{output});
}

/* Calls `use` with this product's CommonPath. False if it has none. */
template <typename Use>
__device__ __forceinline__ bool with_common_path(StagedOutput &output, const Origin &first_chunk,
                                                 bool delegated, Use use) {
    if (!output.problem.schedule.is_common || !tma_takes_rows(output.problem, first_chunk))
        return false;
    if (may_have_store_warps && delegated)
        with_type<true>(output, use);
    else
        with_type<false>(output, use);
    return true;
}

template <typename Use>
__device__ __forceinline__ bool with_common_path(ElementOutput &, const Origin &, bool, Use) {
    return false;
}

#if GEMM_SWAPPED
using Output = ElementOutput;
#else
using Output = StagedOutput;
#endif

#endif
