/* A product as one Hopper kernel sees it: what choosing, estimating and planning have in common. */
#ifndef PF_GEMM_HOPPER_TILING_H
#define PF_GEMM_HOPPER_TILING_H

#include "kernels/host/hopper.h"

enum {
    SUM_BYTES = 4,
    /* A deeper ring only serves the blocks of a streamed operand less evenly. */
    STREAM_STAGES = 10,
    WIDE_STREAM_STAGES = 7, /* where a tile has over 64 of its rows */
    INT4_STREAM_STAGES = 8,
    FEW_STREAMED_ROWS = 36, /* for each SM: so few need the deepest ring to keep memory busy */
};

typedef struct tiling {
    const pf_gemm_machine *machine;
    const pf_gemm_args *args;
    const pf_gemm_kernel *kernel;
    int32_t rows, columns, k; /* of one product of the batch */
    int32_t tile_rows, tile_columns;
    int32_t tile_height; /* the rows that are in use */
    int32_t tiles_down, tiles_across, k_steps;
    int32_t element_bytes;
} tiling;

static inline int32_t smaller(int64_t a, int64_t b) {
    return (int32_t)(a < b ? a : b);
}

static inline int32_t larger(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static inline tiling tiling_of(const pf_gemm_job *job) {
    const pf_gemm_args *args = job->args;
    const pf_gemm_kernel *kernel = job->kernel;
    tiling work = {.machine = job->machine,
                   .args = args,
                   .kernel = kernel,
                   .rows = kernel->swapped ? args->n : pf_gemm_typical_m(args),
                   .columns = kernel->swapped ? args->m : args->n,
                   .k = pf_gemm_typical_k(args),
                   .tile_rows = pf_hopper_tile_rows(kernel),
                   .tile_height = pf_hopper_tile_rows(kernel),
                   .tile_columns = pf_hopper_tile_columns(kernel),
                   .k_steps = (int32_t)pf_gemm_cover(pf_gemm_typical_k(args), PF_HOPPER_K_STEP),
                   .element_bytes = (int32_t)pfat_gemm_type_size((pfat_gemm_type)args->d_type)};
    work.tiles_down = (int32_t)pf_gemm_cover(work.rows, work.tile_rows);
    work.tiles_across = (int32_t)pf_gemm_cover(work.columns, work.tile_columns);
    return work;
}

/* A tile's rows of the larger operand. */
static inline int32_t streamed_side(const tiling *work) {
    return work->rows > work->columns ? work->tile_height : work->tile_columns;
}

/* For each value of K, in a row of the tile. */
static inline double row_bytes(const tiling *work) {
    return work->kernel->int4 ? pf_gemm_int4_bytes : 1;
}

/* How many clusters of this size run at once. Until the device has been asked, no SM is taken to be left
 * over. */
static inline int32_t resident_clusters(const tiling *work, int32_t size) {
    const uint64_t counts = work->machine->resident_clusters;
    return counts ? (uint8_t)(counts >> 8 * (size - 1)) : work->machine->compute_units / size;
}

static inline int32_t patch_tiles(const pf_gemm_choice *choice) {
    return choice->cluster_rows * choice->cluster_columns;
}

static inline int32_t patch_count(const tiling *work, const pf_gemm_choice *choice) {
    return (int32_t)(work->args->batch * pf_gemm_cover(work->tiles_down, choice->cluster_rows) *
                     pf_gemm_cover(work->tiles_across, choice->cluster_columns));
}

/* With a single tile one way, the other way's operand is read once, and the time goes into waiting for
 * memory. */
static inline bool streams(const tiling *work) {
    return work->tiles_down == 1 || work->tiles_across == 1;
}

/* The deepest ring that is of use. A cluster that takes several patches keeps its blocks in step itself. */
static inline int32_t most_stages(const tiling *work, int32_t clusters, int32_t cluster_size,
                                  int32_t patches) {
    if (!streams(work) ||
        clusters * cluster_size * streamed_side(work) <= work->machine->compute_units * FEW_STREAMED_ROWS)
        return PF_HOPPER_MAX_STAGES;
    if (work->kernel->int4)
        return INT4_STREAM_STAGES;
    if (cluster_size > 1 && patches > clusters)
        return PF_HOPPER_MAX_STAGES;
    return streamed_side(work) > 64 ? WIDE_STREAM_STAGES : STREAM_STAGES;
}

/* Room for the other splits' parts of the chunks that a block owns. */
static inline int32_t partial_sum_bytes(const tiling *work, int32_t k_splits) {
    const int32_t chunk_sums = PF_HOPPER_CHUNK_ROWS * smaller(work->tile_columns, PF_HOPPER_CHUNK_COLUMNS);
    const int32_t owned = (int32_t)pf_gemm_cover(work->tile_rows * work->tile_columns / chunk_sums, k_splits);
    return owned * (k_splits - 1) * chunk_sums * SUM_BYTES;
}

/* The same waves, with tiles that are just tall enough. That spreads the larger operand over more SMs. */
static inline tiling shortened(tiling work, const pf_gemm_choice *choice) {
    const pf_gemm_kernel *kernel = work.kernel;
    if (!PF_HOPPER_MAY_SHORTEN(kernel->held_chunks, kernel->general, kernel->int4) || work.tiles_across > 1 ||
        work.rows <= work.columns)
        return work;
    const int32_t resident = larger(1, resident_clusters(&work, choice->cluster_rows * choice->k_splits));
    const int64_t tiles =
        pf_gemm_cover(patch_count(&work, choice), resident) * resident * choice->cluster_rows;
    /* TMA stores whole chunks. */
    const int32_t unit = kernel->swapped ? 8 : PF_HOPPER_CHUNK_ROWS;
    work.tile_height = unit * (int32_t)pf_gemm_cover(work.rows, tiles * unit);
    work.tiles_down = (int32_t)pf_gemm_cover(work.rows, work.tile_height);
    return work;
}

#endif
