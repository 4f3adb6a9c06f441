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

/* The first two are for await_barriers, and the rest are among the consumers. */
enum {
    START_BARRIER,
    PRODUCER_START_BARRIER,
    SLOTS_BARRIER,
    TURN_BARRIER,
    QUANTIZE_BARRIER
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

__device__ __forceinline__ int tile_height(const pf_hopper_schedule &schedule) {
    return PF_HOPPER_MAY_SHORTEN(held_chunks, general, is_int4) ? schedule.tile_height : tile_rows;
}

__device__ __forceinline__ int lane_index() {
    return threadIdx.x % 32;
}

__device__ __forceinline__ uint32_t shared_base() {
    return static_cast<uint32_t>(__cvta_generic_to_shared(shared_bytes));
}

/* One warp initialises the block's barriers and announces them. The others arrive at the cluster's barrier,
 * do what they can, and then wait for that warp and for the block's peers. The producer has a barrier of its
 * own for that, or it would also wait for the consumers. */
template <int Barrier>
constexpr int start_threads = Barrier == PRODUCER_START_BARRIER ? 64 : block_threads - 32;

__device__ __forceinline__ bool has_peers(const pf_hopper_schedule &schedule) {
    return (schedule.cluster_rows | schedule.cluster_columns | schedule.k_splits) > 1;
}

__device__ __forceinline__ void announce_barriers(const pf_hopper_schedule &schedule) {
    warps_arrive<PRODUCER_START_BARRIER, start_threads<PRODUCER_START_BARRIER>>();
    warps_arrive<START_BARRIER, start_threads<START_BARRIER>>();
    if (has_peers(schedule)) {
        cluster_arrive();
        cluster_wait();
    }
}

template <int Barrier> __device__ __forceinline__ void await_barriers(const pf_hopper_schedule &schedule) {
    warps_sync<Barrier, start_threads<Barrier>>();
    if (has_peers(schedule))
        cluster_wait();
}

__device__ __forceinline__ uint32_t partial_sums_barrier(const pf_hopper_schedule &schedule) {
    return schedule.barriers + 16 * (PF_HOPPER_MAX_STAGES + 2 * PF_HOPPER_MAX_SLOTS);
}

/* The producer sets this. It is only a hint, so nothing orders the reads after the write. */
__device__ __forceinline__ volatile bool &previous_kernel_has_ended(const pf_hopper_schedule &schedule) {
    return reinterpret_cast<volatile bool &>(shared_bytes[partial_sums_barrier(schedule) + 8]);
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
        column = (rank - first_peer) >> schedule.row_shift;
        split = rank >> (schedule.row_shift + schedule.column_shift);
        first_step = split * schedule.split_steps + min(split, schedule.longer_splits);
        steps = schedule.split_steps + (split < schedule.longer_splits);
    }
};

/* Integer sums are exact in any order, so a block may take its K steps in whichever suits L2. */
struct Walk {
    int first_step, steps;
    int start;              /* a swapped kernel's blocks start at different steps, and wrap round */
    bool backwards = false; /* every other tile of the others is, to begin with what is still in L2 */

    __device__ Walk(const pf_hopper_schedule &schedule, const ClusterCoordinate &coordinate)
        : first_step(coordinate.first_step), steps(coordinate.steps),
          start(swapped ? (cluster_index() * 5 & 7) * schedule.stagger : 0) {}

    __device__ int step(int i) const {
        if constexpr (swapped)
            return first_step + start + i - (start + i < steps ? 0 : steps);
        return first_step + (backwards ? steps - 1 - i : i);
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

/* The product's high word is short by at most 1. */
__device__ __forceinline__ uint32_t quotient(uint32_t number, pf_hopper_divisor divisor) {
    const uint32_t guess = __umulhi(number, divisor.inverse);
    return guess + (number - guess * divisor.value >= divisor.value);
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
        const uint32_t band = quotient(patch, schedule.band_patches);
        const uint32_t within = patch - band * schedule.band_patches.value;
        const uint32_t first_row = band * schedule.band.value;
        const uint32_t height = min(schedule.band.value, patch_rows - first_row);
        /* The host does not know the height of a group's last band. */
        const uint32_t inverse =
            height == schedule.band.value ? schedule.band.inverse : schedule.last_band.inverse;
        const uint32_t across = general ? within / height : quotient(within, {height, inverse});
        const int row = first_row + within - across * height;
        const int column = band & 1 ? schedule.patch_columns - 1 - across : across;
        return {(row * schedule.cluster_rows + coordinate.row) * tile_height(schedule),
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
