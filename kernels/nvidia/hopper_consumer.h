/* The consumers: warpgroups that each multiply 64 rows of the tile, and store them. */
#ifndef PF_GEMM_HOPPER_CONSUMER_H
#define PF_GEMM_HOPPER_CONSUMER_H

#include "hopper_split.h"
#include "wgmma.h"

enum {
    SLOTS_BARRIER = 1,
    TURN_BARRIER = 2
};

using Sums = int32_t[sums_per_thread];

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
struct Backlog {
    Chunk held[held_chunks ? held_chunks : 1];
    Origin tile;

    __device__ void hold(const Sums &sums, Origin finished) {
#pragma unroll
        for (int i = 0; i < held_chunks * chunk_sums; i++)
            held[i / chunk_sums][i % chunk_sums] = sums[(chunks - held_chunks) * chunk_sums + i];
        tile = finished;
    }

    __device__ void drop() {
#pragma unroll
        for (int i = 0; i < (held_chunks - 1) * chunk_sums; i++)
            held[i / chunk_sums][i % chunk_sums] = held[i / chunk_sums + 1][i % chunk_sums];
    }
};

struct Consumer {
    const Problem &problem;
    const pf_hopper_schedule &schedule;
    const Seat seat;
    const int warp;
    Ring ring;
    Output output;
    Backlog backlog;
    uint32_t terms_parity = 0;
    int step;         /* the next one of this tile */
    uint32_t running; /* the barrier to release when the latest step ends */
    Sums sums;

    __device__ Consumer(const Problem &problem, int warp)
        : problem(problem), schedule(problem.schedule), seat(schedule), warp(warp), ring(schedule),
          output(problem, warp) {}

    /* Starts the next K step, and returns the barrier to release when it ends. */
    __device__ uint32_t start_step(bool accumulate) {
        const uint64_t rows = wgmma_operand(ring.data() + warp / 4 * 64 * PF_HOPPER_K_STEP);
        const uint64_t columns = wgmma_operand(ring.data() + tile_rows * PF_HOPPER_K_STEP);
        const uint32_t empty = ring.empty();
        barrier_wait(ring.full(), ring.parity);
        wgmma_begin();
#pragma unroll
        for (int offset = 0; offset < PF_HOPPER_K_STEP; offset += 32)
            wgmma(sums, rows + offset / 16, columns + offset / 16, accumulate || offset > 0);
        wgmma_commit();
        ring.advance(schedule.stages);
        return empty;
    }

    __device__ void release(uint32_t empty) const {
        if (lane_index() < seat.peers)
            barrier_arrive_at_peer(cluster_address(empty, seat.first_peer + lane_index()));
    }

    __device__ int first_row() const {
        return warp * PF_HOPPER_CHUNK_ROWS;
    }

    __device__ void await_terms() {
        if (schedule.has_terms)
            barrier_wait(terms_full(schedule), terms_parity);
        terms_parity ^= 1;
    }

    __device__ void release_terms() const {
        if (schedule.has_terms)
            barrier_arrive(terms_empty(schedule));
    }

    /* Starts the K steps before `end`, and leaves the last of them running. */
    __device__ void step_until(int end) {
#pragma unroll 1
        for (; step < end; step++) {
            const uint32_t started = start_step(true);
            wgmma_wait<1>();
            release(running);
            running = started;
        }
    }

    /* The step before which this warpgroup calls take_turns. */
    __device__ int turn_step() const {
        return seat.steps - (held_chunks ? warp / 4 * schedule.lead_steps : 0);
    }

    /* Steps to where a held chunk is due, and returns its place. A store outlasts the running step, so the
     * two warpgroups store at different steps. */
    __device__ Place step_to_held_chunk(int held) {
        step_until(min(turn_step(), 1 + (held + 1) * schedule.store_interval + warp / 4));
        return {backlog.tile, first_row(), (chunks - held_chunks + held) * PF_HOPPER_CHUNK_COLUMNS};
    }

    __device__ void store_backlog() {
        const auto store_unrolled = [&](auto store) {
#pragma unroll
            for (int held = 0; held < held_chunks; held++)
                store(backlog.held[held], step_to_held_chunk(held));
        };
        if (!with_common_path(output, schedule.has_couriers, store_unrolled)) {
#pragma unroll 1
            for (int held = 0; held < held_chunks; held++) {
                output.store(backlog.held[0], step_to_held_chunk(held), schedule.has_couriers);
                backlog.drop();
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
        step_until(seat.steps);
    }

    /* Starts a tile's first step, and returns where the tile lies. */
    __device__ Origin start_tile(uint32_t patch) {
        running = start_step(false);
        step = 1;
        Origin tile = tile_origin(schedule, seat, patch);
        /* Pinned here, the divisions run while the tensor cores are busy. */
        asm volatile("" : "+r"(tile.row), "+r"(tile.column));
        return tile;
    }

    __device__ void finish_sums() {
        step_until(turn_step());
        if (held_chunks && schedule.lead_steps)
            take_turns();
        await_terms();
        wgmma_wait<0>();
        wgmma_settle(sums);
        release(running);
    }

    /* Stores the tile's first chunks: all of them, or all but the held ones. */
    __device__ void store_chunks(Origin tile, bool all) {
        const bool carried = held_chunks && schedule.has_couriers && !all;
        const auto store_unrolled = [&](auto store) {
#pragma unroll
            for (int chunk = 0; chunk < chunks; chunk++) {
                if (chunk == chunks - held_chunks && !all)
                    return;
                Chunk values;
#pragma unroll
                for (int i = 0; i < chunk_sums; i++)
                    values[i] = sums[chunk * chunk_sums + i];
                store(values, {tile, first_row(), chunk * PF_HOPPER_CHUNK_COLUMNS});
            }
        };
        if (with_common_path(output, carried, store_unrolled))
            return;
        if (held_chunks && schedule.has_couriers && all)
            output.dismiss_courier();
#pragma unroll 1
        for (int chunk = 0; chunk < (all ? chunks : chunks - held_chunks); chunk++) {
            Chunk values;
            take_chunk(values, sums, chunk);
            output.store(values, {tile, first_row(), chunk * PF_HOPPER_CHUNK_COLUMNS}, carried);
        }
    }

    /* Slots that lie in the ring are free once no warp reads it. */
    __device__ void await_slots() const {
        if (!swapped && schedule.first_slot == 0)
            warps_sync<SLOTS_BARRIER, consumer_threads>();
    }

    __device__ void reduce_and_store(Origin tile) {
        const Inbox inbox = {schedule, seat};
#pragma unroll
        for (int chunk = 0; chunk < chunks; chunk++)
            inbox.send_unless_owned(sums + chunk * chunk_sums, warp * chunks + chunk);
        await_slots();
        barrier_wait(inbox.barrier(), 0);
#pragma unroll 1
        for (int chunk = 0; chunk < chunks; chunk++) {
            const uint32_t number = warp * chunks + chunk;
            if (number % schedule.k_splits != seat.split)
                continue;
            Chunk values;
            take_chunk(values, sums, chunk);
            inbox.add_parts(values, number);
            output.store(values, {tile, first_row(), chunk * PF_HOPPER_CHUNK_COLUMNS}, false);
        }
    }

    __device__ void run() {
        const uint32_t patches = schedule.patch_rows * schedule.patch_columns;
        await_previous_kernel();
        uint32_t patch = cluster_index();
        Origin tile = start_tile(patch);
        for (;;) {
            finish_sums();
            if (tile_columns <= PF_HOPPER_WIDEST_SPLIT && schedule.k_splits > 1) {
                reduce_and_store(tile);
                break;
            }
            patch += schedule.clusters;
            const bool last = patch >= patches;
            await_slots();
            store_chunks(tile, last);
            if (last)
                break;
            backlog.hold(sums, tile);
            tile = start_tile(patch);
            if (held_chunks)
                store_backlog();
            release_terms();
        }
        output.finish();
    }
};

#endif
