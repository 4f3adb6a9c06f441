/* What the host passes to the Hopper kernels: PF_HOPPER_MAPS TMA descriptors, pf_gemm_args, and a schedule.
 *
 * The kernels speak of the tile's "rows" and "columns" as wgmma sees them: rows of A by rows of B, or the
 * other way round in a swapped kernel. */
#ifndef PF_GEMM_HOPPER_ARGS_H
#define PF_GEMM_HOPPER_ARGS_H

#include "args.h"

enum {
    PF_HOPPER_K_STEP = 128, /* bytes of K in one stage: the width of TMA's widest swizzle */
    PF_HOPPER_INT4_ELEMENT =
        8, /* TMA moves 4-bit weights in elements of this size, since a box has at most 256 */
    PF_HOPPER_CHUNK_ROWS = 16,    /* a warp stores D in chunks of this many rows... */
    PF_HOPPER_CHUNK_COLUMNS = 32, /* ...and columns */
    PF_HOPPER_MAX_STAGES = 16,
    PF_HOPPER_WIDEST_SPLIT = 160, /* a wider tile leaves no room for partial sums */
    PF_HOPPER_MAX_SLOTS = 4,
    /* A pair for each stage, for each slot of two warpgroups, for the partial sums and for the epilogue's
     * parameters; then the place of the tile that those are for. */
    PF_HOPPER_BARRIER_BYTES = 2 * 8 * (PF_HOPPER_MAX_STAGES + 2 * PF_HOPPER_MAX_SLOTS + 2) + 32
};

/* TMA is several times slower at rows outside the matrix than at real ones. So each operand has a second
 * descriptor, whose box has just the rows that are left over at its edge. */
enum {
    PF_HOPPER_MAP_ROWS,
    PF_HOPPER_MAP_ROWS_EDGE,
    PF_HOPPER_MAP_COLUMNS,
    PF_HOPPER_MAP_COLUMNS_EDGE,
    PF_HOPPER_MAP_D,
    PF_HOPPER_MAPS
};

/* The bytes of a stage that hold a tile's rows: a whole number of the swizzle's repeats, of 1024. */
#define PF_HOPPER_ROWS_BYTES(tile_rows, int4)                                                                \
    ((int4) ? ((tile_rows) / PF_GEMM_INT4_ROWS * PF_GEMM_INT4_BLOCK_BYTES + 1023) / 1024 * 1024              \
            : (tile_rows) * PF_HOPPER_K_STEP)

/* Whether a kernel reads pf_hopper_schedule.tile_height. */
#define PF_HOPPER_MAY_SHORTEN(held_chunks, general, int4) (!(held_chunks) && !(general) && !(int4))

/* The bytes of a K step of A, where the kernel has quantised it: see nvidia/hopper_quantize.h. */
#define PF_HOPPER_QUANTIZED_STEP_BYTES(m) (((m) <= 8 ? 8 : 16) * PF_HOPPER_K_STEP)

/* The three matrices, as bits of a set. */
enum {
    PF_HOPPER_ROWS = 1,
    PF_HOPPER_COLUMNS = 2,
    PF_HOPPER_D = 4
};

/* A division takes over a hundred cycles, and a block's first loads would wait for several. */
typedef struct pf_hopper_divisor {
    uint32_t value;
    uint32_t inverse; /* (2^32 - 1) / value */
} pf_hopper_divisor;

/* A cluster is cluster_rows x cluster_columns neighbouring tiles (a "patch"), times k_splits. Clusters take
 * patches in turn; with k_splits above 1 there must be a cluster for every patch.
 *
 * Dynamic shared memory holds the ring of stages, each consumer warp's slots, the barriers, and then a tile's
 * epilogue parameters: 4 bytes for each m and 8 for each n, and with a zero point 4 more for each of both.
 * Where a block has only one tile and no lead_steps, the slots may reuse the ring, and with is_direct it
 * needs none. With k_splits above 1 the partial sums follow the ring. */
typedef struct pf_hopper_schedule {
    int32_t patch_rows, patch_columns; /* how many patches cover one product's D */
    int32_t patches;                   /* of the whole batch; for groups, the most that there can be */
    /* The rows of a tile that are in use. A narrow kernel may leave some out, so that its tiles fill more
     * SMs. */
    int32_t tile_height;
    int32_t cluster_rows, cluster_columns, k_splits;
    int32_t row_shift, column_shift; /* the logarithms of cluster_rows and cluster_columns */
    /* The ranks that share the rows of rank 0, and its columns, as bits; 0 if it is alone. */
    uint32_t row_ranks, column_ranks;
    int32_t clusters;
    /* Patches are walked in bands of rows, so that a wave shares L2. These are the rows of a band, those of a
     * last and shorter one, and the patches of a band. */
    pf_hopper_divisor band, last_band, band_patches;
    int32_t k_steps;         /* in the whole of K */
    int32_t split_steps;     /* in each split of K... */
    int32_t longer_splits;   /* ...but for this many, which have one more */
    int32_t split_inverse;   /* 2^16 / k_splits, rounded up, to divide small numbers by */
    int32_t stagger;         /* K steps between the 8 places at which a swapped kernel's blocks start */
    int32_t stages;          /* of the ring */
    int32_t slots;           /* chunks of D that a warp can have on their way out */
    int32_t slot_bytes;      /* of one such chunk */
    int32_t first_slot;      /* its offset in shared memory */
    int32_t quantized;       /* the offset of A, in a kernel that quantises it */
    int32_t barriers;        /* their offset in shared memory */
    int32_t has_params;      /* 0 if D is the bare sums, and the kernel is not a general one */
    int32_t has_store_warps; /* see hopper_slots.h */
    int32_t stages_residual; /* see hopper_residual.h */
    /* TMA or the store warps store all of D, there is no zero point, activation or residual, and either bare
     * sums go through 2 slots or 16-bit floats through 4. */
    int32_t is_common;
    /* The same epilogues, and D's rows are aligned and whole units of 16 bytes: see hopper_direct.h. */
    int32_t is_direct;
    int32_t tma_columns;    /* TMA stores the chunks that start below this column, and the warps the rest */
    int32_t store_interval; /* K steps from one held chunk's store to the next */
    int32_t lead_steps;     /* by which the first warpgroup ends a tile before the second; at most `stages` */
    int32_t first_warm_steps; /* K steps of the first tiles to bring into L2 at once... */
    int32_t warm_steps;       /* ...and in all, if the previous kernel is still running then */
    /* How many of those tiles have the same rows, and the same columns: rounded down to powers of two. */
    int32_t row_sharers, column_sharers;
    int32_t streamed; /* the matrices that are touched once, and should be the first to leave L2 */
} pf_hopper_schedule;

#endif
