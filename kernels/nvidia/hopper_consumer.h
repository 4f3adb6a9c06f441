/* The consumers: warpgroups that each multiply 64 rows of the tile, and store them. */
#ifndef PF_GEMM_HOPPER_CONSUMER_H
#define PF_GEMM_HOPPER_CONSUMER_H

#include "hopper_split.h"
#include "wgmma.h"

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
    int count = 0;

    __device__ void hold(const Sums &sums, Origin finished) {
#pragma unroll
        for (int i = 0; i < held_chunks * chunk_sums; i++)
            held[i / chunk_sums][i % chunk_sums] = sums[(chunks - held_chunks) * chunk_sums + i];
        tile = finished;
        count = held_chunks;
    }

    __device__ void drop() {
#pragma unroll
        for (int i = 0; i < (held_chunks - 1) * chunk_sums; i++)
            held[i / chunk_sums][i % chunk_sums] = held[i / chunk_sums + 1][i % chunk_sums];
        count--;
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

    __device__ void store_held_chunk() {
        const Place at = {backlog.tile, first_row(), (chunks - backlog.count) * PF_HOPPER_CHUNK_COLUMNS};
        if (!with_common_path(output, schedule.has_couriers, [&](auto store) { store(backlog.held[0], at); }))
            output.store(backlog.held[0], at, schedule.has_couriers);
        backlog.drop();
    }

    /* Computes a tile's sums, storing the backlog on the way, and returns where the tile lies. */
    __device__ Origin multiply(uint32_t patch) {
        uint32_t running = start_step(false);
        Origin tile = tile_origin(schedule, seat, patch);
        /* Pinned here, the divisions run while the tensor cores are busy. */
        asm volatile("" : "+r"(tile.row), "+r"(tile.column));
#pragma unroll 1
        for (int step = 1;;) {
            const bool storing = held_chunks && backlog.count;
            const int pause = storing ? min(step + schedule.store_interval, seat.steps) : seat.steps;
#pragma unroll 1
            for (; step < pause; step++) {
                const uint32_t started = start_step(true);
                wgmma_wait<1>();
                release(running);
                running = started;
            }
            if (!storing)
                break;
            store_held_chunk();
            if (!backlog.count)
                release_terms();
        }
        await_terms();
        wgmma_wait<0>();
        wgmma_settle(sums);
        release(running);
        return tile;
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
            warps_sync<1, consumer_threads>();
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
        for (uint32_t patch = cluster_index();;) {
            const Origin tile = multiply(patch);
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
            if (held_chunks)
                backlog.hold(sums, tile);
            else
                release_terms();
        }
        output.finish();
    }
};

#endif
