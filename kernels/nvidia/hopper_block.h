/* What the warps of a Hopper block agree on: the tile's shape, the layout of shared memory, the block's
 * place in its cluster, and the order of the tiles. */
#ifndef PF_GEMM_HOPPER_BLOCK_H
#define PF_GEMM_HOPPER_BLOCK_H

#include "../common/args.h"
#include "../common/hopper_args.h"
#include "hopper_ptx.h"

/* The unit's definitions choose one member of the family. */
constexpr int tile_rows = GEMM_ROWS;
constexpr int tile_columns = GEMM_COLUMNS;
constexpr bool swapped = GEMM_SWAPPED;
constexpr int held_chunks = GEMM_HELD; /* chunks of a finished tile that wait in registers */

constexpr int tile_m = swapped ? tile_columns : tile_rows;
constexpr int tile_n = swapped ? tile_rows : tile_columns;
constexpr int consumer_warps = tile_rows / PF_HOPPER_CHUNK_ROWS;
constexpr int consumer_threads = 32 * consumer_warps;
constexpr int sums_per_thread = tile_columns / 2;
constexpr int chunk_sums = sums_per_thread < 16 ? sums_per_thread : 16;
constexpr int chunks = sums_per_thread / chunk_sums;
constexpr int stage_bytes = (tile_rows + tile_columns) * PF_HOPPER_K_STEP;

/* Wide tiles need the producer's registers, and only whole warpgroups can hand theirs over. Narrow tiles
 * leave room for a second block instead: the next kernel's, which then starts early. */
constexpr bool moves_registers = held_chunks > 0;
constexpr int block_threads = consumer_threads + (moves_registers ? 128 : 64);
constexpr int first_courier = consumer_warps + 2; /* the rest of the producer's warpgroup, if it is whole */
constexpr int blocks_per_sm = moves_registers ? 1 : 2;

extern __shared__ __align__(1024) uint8_t shared_bytes[];

struct TensorMaps {
    TensorMap of[PF_HOPPER_MAPS];
};

struct Problem {
    const TensorMaps &maps;
    const pf_gemm_args &args;
    const pf_hopper_schedule &schedule;
};

__device__ __forceinline__ int lane_index() {
    return threadIdx.x % 32;
}

__device__ __forceinline__ uint32_t shared_base() {
    return static_cast<uint32_t>(__cvta_generic_to_shared(shared_bytes));
}

/* A position in the ring of stages. A stage's "full" barrier says that its bytes have landed; its "empty"
 * barrier, that every block that received them has finished with them. */
struct Ring {
    uint32_t barriers;
    int stage = 0;
    uint32_t parity = 0;

    __device__ explicit Ring(const pf_hopper_schedule &schedule)
        : barriers(shared_base() + schedule.barriers) {}

    __device__ uint32_t data() const {
        return shared_base() + stage * stage_bytes;
    }
    __device__ uint32_t full() const {
        return barriers + 16 * stage;
    }
    __device__ uint32_t empty() const {
        return full() + 8;
    }
    __device__ void advance(int stages) {
        if (++stage == stages) {
            stage = 0;
            parity ^= 1;
        }
    }
};

/* A block's place in its cluster. The sides of a patch are powers of two. */
struct Seat {
    int row, column, split;
    int first_peer, peers; /* the ranks that work on the same patch and the same part of K */
    int first_step, steps;

    __device__ explicit Seat(const pf_hopper_schedule &schedule) {
        const int rank = cluster_rank();
        peers = schedule.cluster_rows * schedule.cluster_columns;
        first_peer = rank & -peers;
        row = rank & (schedule.cluster_rows - 1);
        column = (rank - first_peer) >> (__ffs(schedule.cluster_rows) - 1);
        split = rank >> (__ffs(peers) - 1);
        first_step = 0;
        steps = schedule.k_steps;
        if (schedule.k_splits > 1) {
            first_step = schedule.k_steps * split / schedule.k_splits;
            steps = schedule.k_steps * (split + 1) / schedule.k_splits - first_step;
        }
    }
};

struct Origin {
    int row, column;
};

/* Patches go down a band, then across; every other band runs backwards, to start on columns still in L2. */
__device__ __forceinline__ Origin tile_origin(const pf_hopper_schedule &schedule, const Seat &seat,
                                              uint32_t patch) {
    const uint32_t band_patches = schedule.band * schedule.patch_columns;
    const uint32_t band = patch / band_patches;
    const uint32_t within = patch - band * band_patches;
    const uint32_t first_row = band * schedule.band;
    const uint32_t height = min(schedule.band, schedule.patch_rows - first_row);
    const uint32_t across = within / height;
    const int row = first_row + within - across * height;
    const int column = band & 1 ? schedule.patch_columns - 1 - across : across;
    return {(row * schedule.cluster_rows + seat.row) * tile_rows,
            (column * schedule.cluster_columns + seat.column) * tile_columns};
}

#endif
