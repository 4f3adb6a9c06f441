/* Split K. Each chunk of the tile has an owner among the blocks that share it. The others send their partial
 * sums to its shared memory as they finish, and it adds them up and stores them. That needs no workspace, no
 * atomics and no second kernel, and a block waits only for the data that it needs. */
#ifndef PF_GEMM_HOPPER_SPLIT_H
#define PF_GEMM_HOPPER_SPLIT_H

#include "hopper_output.h"

constexpr int chunk_bytes = 32 * chunk_sums * sizeof(int32_t);

/* Chunks are numbered warp by warp, and dealt out to the splits in turn. */
struct PartialSums {
    const pf_hopper_schedule &schedule;
    const ClusterCoordinate &coordinate;

    __device__ uint32_t barrier() const {
        return shared_base() + partial_sums_barrier(schedule);
    }

    /* How many chunks before this one have the same owner. */
    __device__ uint32_t round(uint32_t number) const {
        return number * schedule.split_inverse >> 16;
    }

    __device__ int owner(uint32_t number) const {
        return number - round(number) * schedule.k_splits;
    }

    __device__ void open() const {
        const int owned = round(consumer_warps * chunks - 1 - coordinate.split + schedule.k_splits);
        barrier_init(barrier(), 1);
        barrier_expect(barrier(), owned * (schedule.k_splits - 1) * chunk_bytes);
    }

    /* Where this thread's first four sums lie, in one of the k_splits - 1 parts of a chunk. */
    __device__ uint32_t offset(uint32_t number, int part) const {
        const int place = round(number) * (schedule.k_splits - 1) + part;
        return schedule.stages * stage_bytes + place * chunk_bytes + lane_index() * sizeof(int4);
    }

    __device__ void send_unless_owned(const int32_t *sums, uint32_t number) const {
        const int owner = this->owner(number);
        if (owner == coordinate.split)
            return;
        const int rank = owner * coordinate.peers + cluster_rank() - coordinate.first_peer;
        const uint32_t to = cluster_address(
            shared_base() + offset(number, coordinate.split - (coordinate.split > owner)), rank);
#pragma unroll
        for (int i = 0; i < chunk_sums; i += 4)
            cluster_send(to + i / 4 * 32 * sizeof(int4), sums + i, cluster_address(barrier(), rank));
    }

    __device__ void add_parts(Chunk &values, uint32_t number) const {
#pragma unroll 1
        for (int part = 0; part < schedule.k_splits - 1; part++) {
            const int4 *from = reinterpret_cast<const int4 *>(shared_bytes + offset(number, part));
#pragma unroll
            for (int i = 0; i < chunk_sums; i += 4) {
                const int4 four = from[i / 4 * 32];
                const int32_t words[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
                for (int j = 0; j < 4; j++)
                    values[i + j] = static_cast<uint32_t>(values[i + j]) + words[j];
            }
        }
    }
};

#endif
