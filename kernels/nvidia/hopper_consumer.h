/* The consumers: warpgroups that each multiply 64 rows of the tile, and store them. */
#ifndef PF_GEMM_HOPPER_CONSUMER_H
#define PF_GEMM_HOPPER_CONSUMER_H

#include "hopper_direct.h"
#include "hopper_int4.h"
#include "hopper_quantize.h"
#include "hopper_split.h"

constexpr int residual_steps = 4; /* before a tile's end, at which the copies of its residual start */

/* Registers cannot be indexed at run time. This branches instead, so that the bulky code that stores a chunk
 * exists once and stays in the instruction cache. */
template <int First = 0, int Count = chunks>
__device__ __forceinline__ void take_chunk(Chunk &to, const Sums &sums, int chunk) {
    if constexpr (Count == 1) {
#pragma unroll
        for (int i = 0; i < chunk_sums; i++)
            asm volatile("mov.b32 %0, %1;" : "=r"(to[i]) : "r"(sums[First * chunk_sums + i]));
    } else if (chunk < First + Count / 2) {
        take_chunk<First, Count / 2>(to, sums, chunk);
    } else {
        take_chunk<First + Count / 2, Count - Count / 2>(to, sums, chunk);
    }
}

/* The last chunks of the previous tile. They wait in spare registers, and leave one by one while the tensor
 * cores work on the next tile, which also spreads the writes over time. */
struct HeldChunks {
    Chunk values[held_chunks ? held_chunks : 1];
    Origin tile;

    __device__ void hold(const Sums &sums, Origin finished) {
#pragma unroll
        for (int i = 0; i < held_chunks * chunk_sums; i++)
            values[i / chunk_sums][i % chunk_sums] = sums[(chunks - held_chunks) * chunk_sums + i];
        tile = finished;
    }

    __device__ void drop() {
#pragma unroll
        for (int i = 0; i < (held_chunks - 1) * chunk_sums; i++)
            values[i / chunk_sums][i % chunk_sums] = values[i / chunk_sums + 1][i % chunk_sums];
    }
};

struct Consumer {
    const Problem &problem;
    const pf_hopper_schedule &schedule;
    const ClusterCoordinate coordinate;
    const int warp;
    Ring ring;
    Output output;
    HeldChunks held;
    uint32_t params_parity = 0;
    int step;         /* the next one of this tile */
    uint32_t running; /* the barrier to release when the latest step ends */
    Sums sums;

    __device__ Consumer(const Problem &problem, int warp)
        : problem(problem), schedule(problem.schedule), coordinate(schedule), warp(warp), ring(schedule),
          output(problem, warp) {}

    /* Starts the next K step, and returns the barrier to release when it ends. */
    __device__ uint32_t start_step(bool accumulate) {
        const uint64_t columns = wgmma_operand(
            quantizes ? shared_base() + quantized_step(problem, Walk(schedule, coordinate).step(step))
                      : ring.data() + rows_bytes);
        const uint32_t empty = ring.empty();
#if GEMM_INT4
        barrier_wait(ring.full(), ring.parity);
        multiply_int4(sums, ring.stage * stage_bytes + warp * PF_GEMM_INT4_BLOCK_BYTES, columns, accumulate);
#else
        const uint64_t rows = wgmma_operand(ring.data() + warp / 4 * 64 * PF_HOPPER_K_STEP);
        barrier_wait(ring.full(), ring.parity);
        wgmma_begin();
#pragma unroll
        for (int offset = 0; offset < PF_HOPPER_K_STEP; offset += 32)
            wgmma(sums, rows + offset / 16, columns + offset / 16, accumulate || offset > 0);
        wgmma_commit();
#endif
        ring.advance(schedule.stages);
        return empty;
    }

    __device__ void release(uint32_t empty) const {
        if (lane_index() < coordinate.peers)
            barrier_arrive_at_peer(cluster_address(empty, coordinate.first_peer + lane_index()));
    }

    __device__ int first_row() const {
        return warp * PF_HOPPER_CHUNK_ROWS;
    }

    /* A shortened tile leaves the last warps with sums of whatever the ring held. */
    __device__ bool has_rows() const {
        return tile_height(schedule) == tile_rows || first_row() < tile_height(schedule);
    }

    __device__ void await_params() {
        if (schedule.has_params)
            barrier_wait(params_full(schedule), params_parity);
        params_parity ^= 1;
    }

    __device__ void release_params() const {
        if (schedule.has_params)
            barrier_arrive(params_empty(schedule));
    }

    /* Starts the K steps before `end`, and leaves the last of them running. */
    __device__ void step_until(int end) {
#pragma unroll 1
        for (; step < end; step++) {
            const uint32_t started = start_step(true);
            /* A step of 4 bits has waited for the one before it. */
            if constexpr (!is_int4)
                wgmma_wait<1>();
            release(running);
            running = started;
        }
    }

    /* The step before which this warpgroup calls take_turns. */
    __device__ int turn_step() const {
        return coordinate.steps - (held_chunks ? warp / 4 * schedule.lead_steps : 0);
    }

    /* Steps to where a held chunk is due, and returns its place. A store outlasts the running step, so the
     * two warpgroups store at different steps. */
    __device__ Place step_to_held_chunk(int index) {
        step_until(min(turn_step(), 1 + (index + 1) * schedule.store_interval + warp / 4));
        return {held.tile, first_row(), (chunks - held_chunks + index) * PF_HOPPER_CHUNK_COLUMNS};
    }

    __device__ bool has_store_warps() const {
        return may_have_store_warps && schedule.has_store_warps;
    }

    __device__ void store_held_chunks() {
        const auto store_unrolled = [&](auto store) {
#pragma unroll
            for (int i = 0; i < held_chunks; i++)
                store(held.values[i], step_to_held_chunk(i));
        };
        if (!with_common_path(output, Place{held.tile, first_row()}.origin(), has_store_warps(),
                              store_unrolled)) {
#pragma unroll 1
            for (int i = 0; i < held_chunks; i++) {
                output.store(held.values[0], step_to_held_chunk(i), has_store_warps());
                held.drop();
            }
        }
    }

    /* The second warpgroup stands back until the first has started its last step. The first then stores while
     * the second has the tensor cores, and is into its next tile when the second stores. */
    __device__ void take_turns() {
        if (warp < 4) {
            warps_arrive<TURN_BARRIER, consumer_threads>();
            return;
        }
        wgmma_wait<0>();
        release(running);
        warps_sync<TURN_BARRIER, consumer_threads>();
        running = start_step(true);
        step++;
        step_until(coordinate.steps);
    }

    /* Starts a tile's first step, and returns where the tile lies, unless that comes with its parameters. */
    __device__ Origin start_tile(uint32_t patch) {
        step = 0;
        running = start_step(false);
        step = 1;
        if constexpr (general)
            return {};
        Origin tile = TileOrder().find(problem, coordinate, patch);
        /* Pinned here, the divisions run while the tensor cores are busy. */
        asm volatile("" : "+r"(tile.row), "+r"(tile.column));
        return tile;
    }

    __device__ void finish_sums() {
        if (stages_residual(problem)) {
            step_until(turn_step() - residual_steps);
            barrier_wait(params_full(schedule), params_parity);
            output.stage_first_residuals({shared_params(schedule).tile, first_row(), 0});
        }
        step_until(turn_step());
        if (held_chunks && schedule.lead_steps)
            take_turns();
        await_params();
        wgmma_wait<0>();
        wgmma_settle(sums);
        release(running);
    }

    /* Stores the tile's first chunks: all of them, or all but the held ones. */
    __device__ void store_chunks(Origin tile, bool all) {
        const bool delegated = has_store_warps() && !all;
        const auto store_unrolled = [&](auto store) {
            if constexpr (!held_chunks) {
                store.all(sums, {tile, first_row(), 0});
            } else {
#pragma unroll
                for (int chunk = 0; chunk < chunks - held_chunks; chunk++) {
                    Chunk values;
                    copy_chunk(values, sums, chunk);
                    store(values, {tile, first_row(), chunk * PF_HOPPER_CHUNK_COLUMNS});
                }
            }
        };
        if (!all && with_common_path(output, Place{tile, first_row()}.origin(), delegated, store_unrolled))
            return;
        if (has_store_warps() && all)
            output.drain_slots();
#pragma unroll 1
        for (int chunk = 0; chunk < (all ? chunks : chunks - held_chunks); chunk++) {
            Chunk values;
            take_chunk(values, sums, chunk);
            output.store(values, {tile, first_row(), chunk * PF_HOPPER_CHUNK_COLUMNS}, delegated);
        }
    }

    /* Slots that lie in the ring are free once no warp reads it. */
    __device__ void await_slots() const {
        if (!swapped && schedule.first_slot == 0)
            warps_sync<SLOTS_BARRIER, consumer_threads>();
    }

    __device__ bool is_split() const {
        return tile_columns <= PF_HOPPER_WIDEST_SPLIT && schedule.k_splits > 1;
    }

    __device__ void exchange_partial_sums() const {
        const PartialSums partial_sums = {schedule, coordinate};
#pragma unroll
        for (int chunk = 0; chunk < chunks; chunk++)
            partial_sums.send_unless_owned(sums + chunk * chunk_sums, warp * chunks + chunk);
        barrier_wait(partial_sums.barrier(), 0);
    }

    /* Stores the chunks that this block owns, with the other splits' sums added. */
    template <typename Store> __device__ void store_owned_chunks(Origin tile, Store store) const {
        const PartialSums partial_sums = {schedule, coordinate};
#pragma unroll 1
        for (int chunk = 0; chunk < chunks; chunk++) {
            const uint32_t number = warp * chunks + chunk;
            if (partial_sums.owner(number) != coordinate.split)
                continue;
            Chunk values;
            take_chunk(values, sums, chunk);
            partial_sums.add_parts(values, number);
            store(values, {tile, first_row(), chunk * PF_HOPPER_CHUNK_COLUMNS});
        }
    }

    __device__ void store_directly(Origin tile, int end_m) const {
        with_direct_store(problem, {tile, first_row(), 0}, end_m, [&](auto store) {
            if (is_split())
                return store_owned_chunks(tile, store);
#pragma unroll
            for (int chunk = 0; chunk < chunks; chunk++) {
                Chunk values;
                copy_chunk(values, sums, chunk);
                store(values, {tile, first_row(), chunk * PF_HOPPER_CHUNK_COLUMNS});
            }
        });
    }

    /* Groups may have fewer tiles than the launch has blocks. */
    __device__ bool has_tiles() const {
        if (!is_grouped(problem))
            return true;
        barrier_wait(params_full(schedule), 0);
        return shared_params(schedule).tile.product >= 0;
    }

    /* Multiplies and stores the block's tiles. Returns true if it has left the last, `tile`, to be stored
     * directly. */
    __device__ __forceinline__ bool multiply_tiles(Origin &tile) {
        if constexpr (quantizes)
            quantize_a(problem);
        pf_gemm_await_previous_kernel();
        if (!has_tiles())
            return false;
        uint32_t patch = cluster_index();
        tile = start_tile(patch);
        for (;;) {
            finish_sums();
            if constexpr (general)
                tile = shared_params(schedule).tile;
            if (is_split())
                exchange_partial_sums();
            patch += schedule.clusters;
            const bool last = general ? shared_params(schedule).is_last : patch >= uint32_t(schedule.patches);
            if (last && schedule.is_direct)
                return true;
            await_slots();
            if (has_rows() && is_split())
                store_owned_chunks(tile, [&](Chunk &values, Place at) { output.store(values, at, false); });
            else if (has_rows() && swapped && schedule.is_direct)
                store_directly(tile, end_row(problem, tile));
            else if (has_rows())
                store_chunks(tile, last);
            if (last)
                return false;
            held.hold(sums, tile);
            tile = start_tile(patch);
            if (held_chunks)
                store_held_chunks();
            release_params();
        }
    }

    /* A narrow tile's direct stores first run with no rows, while the first loads are on their way. Their
     * instructions are then in the cache when the block's end waits for them, as both runs share one copy. */
    __device__ __forceinline__ void run() {
        constexpr bool may_rehearse = !held_chunks && !quantizes;
        Origin tile = {};
#pragma unroll 1
        for (int is_real = !(may_rehearse && schedule.is_direct);; is_real = 1) {
            if constexpr (may_rehearse) {
                asm volatile("" : "+r"(is_real));
#pragma unroll
                for (int32_t &sum : sums)
                    sum = 0;
            }
            if (is_real && !multiply_tiles(tile))
                break;
            if (has_rows())
                store_directly(tile, is_real ? end_row(problem, tile) : 0);
            if (is_real)
                break;
        }
        output.finish();
    }
};

#endif
