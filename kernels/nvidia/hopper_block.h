/* What the warps of a Hopper block agree on: the tile's shape, the layout of shared memory, the block's
 * place in its cluster, and the order of the tiles. */
#ifndef PF_GEMM_HOPPER_BLOCK_H
#define PF_GEMM_HOPPER_BLOCK_H

#include "../common/hopper_args.h"
#include "../common/locate.h"
#include "hopper_ptx.h"

/* The unit's definitions choose one member of the family. */
constexpr int tile_m = GEMM_TILE_M, tile_n = GEMM_TILE_N;
constexpr bool swapped = GEMM_SWAPPED;
constexpr int held_chunks = GEMM_HELD_CHUNKS; /* chunks of a finished tile that wait in registers */
/* A general kernel also takes batches, groups, activations and residuals. They cost registers and time. */
constexpr bool general = GEMM_GENERAL;
constexpr bool has_whole_epilogue = general || swapped; /* which has registers to spare */
constexpr bool quantizes = GEMM_QUANTIZES; /* its columns are floats, and do not pass through the ring */
constexpr bool is_int4 = GEMM_INT4;        /* the tile's rows are weights of 4 bits */

constexpr int tile_rows = swapped ? tile_n : tile_m;
constexpr int tile_columns = swapped ? tile_m : tile_n;
constexpr int consumer_warps = tile_rows / PF_HOPPER_CHUNK_ROWS;
constexpr int consumer_threads = 32 * consumer_warps;
constexpr int sums_per_thread = tile_columns / 2;
constexpr int chunk_sums = sums_per_thread < 16 ? sums_per_thread : 16;
constexpr int chunks = sums_per_thread / chunk_sums;
constexpr int rows_bytes = PF_HOPPER_ROWS_BYTES(tile_rows, is_int4);
constexpr int stage_bytes = rows_bytes + (quantizes ? 0 : tile_columns * PF_HOPPER_K_STEP);

/* Wide tiles need the producer's registers, and only whole warpgroups can hand theirs over. Narrow tiles
 * leave room for a second block instead: the next kernel's, which then starts early. */
constexpr bool moves_registers = held_chunks > 0;
constexpr int block_threads = consumer_threads + (moves_registers ? 128 : 64);
constexpr int first_store_warp =
    consumer_warps + 2; /* the rest of the producer's warpgroup, if it is whole */
constexpr int blocks_per_sm = moves_registers ? 1 : 2;
constexpr bool may_have_store_warps = moves_registers && !general;
static_assert(block_threads == GEMM_THREADS && !(general && swapped) && (swapped || !(is_int4 || quantizes)));

/* Barriers among the consumers. */
enum {
    SLOTS_BARRIER = 1,
    TURN_BARRIER = 2,
    QUANTIZE_BARRIER = 3
};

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
struct ClusterCoordinate {
    int row, column, split;
    int first_peer, peers; /* the ranks that work on the same patch and the same part of K */
    int first_step, steps;

    __device__ explicit ClusterCoordinate(const pf_hopper_schedule &schedule) {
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

/* Where a tile, or a part of one, starts. The rows of a group count from the first row of all groups. */
struct Origin {
    int row, column;
    int product; /* of the batch, or -1 for a tile past the last */
    int end_row; /* of that product */
};

__device__ __forceinline__ bool is_grouped(const Problem &problem) {
    return general && problem.args.group_rows;
}

/* Finds the block's tile of each patch. Patches must be asked for in rising order. */
struct TileOrder {
    int group = 0, group_row = 0; /* where the latest search ended */
    uint32_t group_patch = 0;

    /* Patches go down a band, then across; every other band runs backwards, to start on columns still in L2.
     */
    __device__ static Origin within_product(const pf_hopper_schedule &schedule,
                                            const ClusterCoordinate &coordinate, uint32_t patch,
                                            uint32_t patch_rows) {
        const uint32_t band_patches = schedule.band * schedule.patch_columns;
        const uint32_t band = patch / band_patches;
        const uint32_t within = patch - band * band_patches;
        const uint32_t first_row = band * schedule.band;
        const uint32_t height = min(schedule.band, patch_rows - first_row);
        const uint32_t across = within / height;
        const int row = first_row + within - across * height;
        const int column = band & 1 ? schedule.patch_columns - 1 - across : across;
        return {(row * schedule.cluster_rows + coordinate.row) * tile_rows,
                (column * schedule.cluster_columns + coordinate.column) * tile_columns};
    }

    __device__ Origin find(const Problem &problem, const ClusterCoordinate &coordinate, uint32_t patch) {
        const pf_hopper_schedule &schedule = problem.schedule;
        uint32_t patch_rows = schedule.patch_rows;
        int rows = problem.args.m;
        if (is_grouped(problem)) {
            const int shift = __ffs(tile_rows * schedule.cluster_rows) - 1;
#pragma unroll 1
            for (; group < problem.args.batch; group++, group_row += rows) {
                rows = pf_gemm_group_rows(problem.args, group, group_row);
                patch_rows = (rows + (1 << shift) - 1) >> shift;
                if (patch - group_patch < patch_rows * schedule.patch_columns)
                    break;
                group_patch += patch_rows * schedule.patch_columns;
            }
        } else if (general) {
            group = patch / (patch_rows * schedule.patch_columns);
            group_patch = group * patch_rows * schedule.patch_columns;
        }
        if (general && group >= problem.args.batch)
            return {0, 0, -1, 0};
        const Origin origin = within_product(schedule, coordinate, patch - group_patch, patch_rows);
        return {group_row + origin.row, origin.column, group, group_row + rows};
    }
};

/* Only a general kernel's tiles need the field. */
__device__ __forceinline__ int end_row(const Problem &problem, const Origin &origin) {
    return general ? origin.end_row : problem.args.m;
}

#endif
