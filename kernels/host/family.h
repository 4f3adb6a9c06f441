/* The kernels that multiply, and their families. A family is the kernels that are launched alike: it says
 * what one supports, lists the ways to run it, estimates the time of each, and launches it. Only the last
 * touches a device. */
#ifndef PF_GEMM_FAMILY_H
#define PF_GEMM_FAMILY_H

#include "kernels/common/args.h"

#include <polyfat/gemm.h>

enum {
    PF_GEMM_MAX_KERNELS = 64, /* sets of kernels are bits of a uint64_t */
    PF_GEMM_MAX_CHOICES = 32,
    PF_GEMM_LARGEST_CLUSTER = 8
};

typedef struct pf_gemm_family pf_gemm_family;

/* A row that gemm_kernel() makes, in a units.cmake. The kernel is the only one of a unit of the same name. */
typedef struct pf_gemm_kernel {
    const char *name;
    const char *variant_of; /* forcing that name allows this kernel too; "" if none */
    const pf_gemm_family *family;
    int32_t tile_m, tile_n;
    int32_t threads;
    int32_t depth, stages; /* bytes of K in a step, and steps in the ring, where those are fixed */
    int32_t resident;      /* blocks that a compute unit has registers for */
    int32_t held_chunks;   /* Hopper: see nvidia/hopper_block.h, for these three */
    bool swapped, general;
    bool quantizes; /* it takes A as floats, and not as bytes */
    bool int4;      /* it takes B in 4 bits, and not as bytes */
} pf_gemm_kernel;

/* The constants of the estimates. */
typedef struct pf_gemm_rates {
#define PF_GEMM_RATE(name, value) double name;
#include "kernels/host/rates.def"
#undef PF_GEMM_RATE
} pf_gemm_rates;

extern const pf_gemm_rates pf_gemm_fitted_rates;

/* What choosing a kernel needs to know of a device. It has no padding, so memcmp compares it. */
typedef struct pf_gemm_machine {
    uint64_t kernels; /* those that can be used */
    const pf_gemm_rates *rates;
    /* Byte i is how many clusters of i + 1 whole compute units run at once; all 0 until the device is asked.
     */
    uint64_t resident_clusters;
    int32_t compute_units;
    int32_t shared_bytes; /* the most that a block can have */
} pf_gemm_machine;

/* One way to run a kernel. Each number is at least 1. */
typedef struct pf_gemm_choice {
    int32_t cluster_rows, cluster_columns; /* neighbouring tiles that share their loads */
    int32_t k_splits;                      /* among a cluster's blocks, or a block's warps */
    int32_t k_parts; /* across the chip; to the family, they are the products of a batch */
} pf_gemm_choice;

/* A product as it reaches a kernel: after any conversion of its operands. */
typedef struct pf_gemm_job {
    const pf_gemm_machine *machine;
    const pf_gemm_kernel *kernel;
    const pf_gemm_args *args;
} pf_gemm_job;

/* A kernel on a device, and how to start it. */
typedef struct pf_gemm_launcher {
    pfat_stream *stream;
    pfat_kernel *kernel;
    uint64_t flags; /* PFAT_LAUNCH_EARLY or 0 */
} pf_gemm_launcher;

struct pf_gemm_family {
    const char *instruction;
    uint64_t capabilities; /* that the device needs: PFAT_CAN_* */
    bool reads_unaligned;  /* rows that are not aligned to 16 bytes */
    bool reads_kn;         /* B stored K x N; such a family gains nothing from repacking */
    /* Only the families of the lowest tier that supports a product are considered, and the specialists. */
    int32_t tier;
    bool is_specialist;
    bool splits_in_block; /* k_splits counts warps, not blocks */

    bool (*supports)(const pf_gemm_job *job); /* NULL if every product is supported */
    /* Gives how many there are: at least one. May be NULL if there is only the plain one. */
    size_t (*list_choices)(const pf_gemm_job *job, pf_gemm_choice out_choices[PF_GEMM_MAX_CHOICES]);
    double (*estimate_us)(const pf_gemm_job *job, const pf_gemm_choice *choice);
    /* Plans the launch, and enqueues it. */
    pfat_status (*launch)(const pf_gemm_job *job, const pf_gemm_choice *choice,
                          const pf_gemm_launcher *launcher);
    /* How many of D's columns fill whole waves of blocks, so that another kernel may take the rest. May be
     * NULL. */
    int32_t (*whole_waves_n)(const pf_gemm_job *job, const pf_gemm_choice *choice);
};

extern const pf_gemm_family pf_gemm_wgmma, pf_gemm_mma_async, pf_gemm_mma_turing, pf_gemm_mfma, pf_gemm_wmma,
    pf_gemm_dp4a, pf_gemm_mma_rows, pf_gemm_mfma_rows, pf_gemm_wmma_rows, pf_gemm_cpu_tiles, pf_gemm_cpu_rows;

/* Grouped by family, in the order of their tiers, specialists aside. */
extern const pf_gemm_kernel pf_gemm_kernels[];
extern const size_t pf_gemm_kernels_count;

/* NULL if there is none of that name. */
const pf_gemm_kernel *pf_gemm_find_kernel(const char *name);

static inline uint64_t pf_gemm_kernel_bit(const pf_gemm_kernel *kernel) {
    return (uint64_t)1 << (kernel - pf_gemm_kernels);
}

/* The shared memory that a kernel with a fixed ring needs. */
static inline int32_t pf_gemm_ring_bytes(const pf_gemm_kernel *kernel) {
    return kernel->stages * (kernel->tile_m + kernel->tile_n) * kernel->depth;
}

/* Of one 4-bit weight, with its share of the scales. */
static const double pf_gemm_int4_bytes =
    (double)PF_GEMM_INT4_BLOCK_BYTES / (PF_GEMM_INT4_ROWS * PF_GEMM_INT4_GROUP);

static inline int64_t pf_gemm_cover(int64_t length, int64_t piece) {
    return (length + piece - 1) / piece;
}

/* The rows of one product of the batch. Only the device knows those of a group, so they are taken as even. */
static inline int32_t pf_gemm_typical_m(const pf_gemm_args *args) {
    return args->group_rows ? (int32_t)pf_gemm_cover(args->m, args->batch) : args->m;
}

static inline int32_t pf_gemm_typical_k(const pf_gemm_args *args) {
    return args->part_k ? args->part_k : args->k;
}

/* Whether a kernel that quantises can read A: whole rows, in aligned chunks of 16 elements. */
static inline bool pf_gemm_has_whole_chunks(const pf_gemm_args *args) {
    const uint64_t size = pfat_gemm_type_size((pfat_gemm_type)args->a_type);
    return !args->part_k &&
           (args->a | (uint64_t)args->k | (uint64_t)(args->lda | args->stride_a) * size) % 16 == 0;
}

/* The most rows of tiles that the whole batch can have. */
static inline int64_t pf_gemm_most_tile_rows(const pf_gemm_args *args, int64_t tile_m) {
    if (args->group_rows)
        return (args->m + (args->batch < args->m ? args->batch : args->m) * (tile_m - 1)) / tile_m;
    return args->batch * pf_gemm_cover(args->m, tile_m);
}

/* For a kernel with a block for each tile. */
static inline int64_t pf_gemm_most_tiles(const pf_gemm_job *job) {
    return pf_gemm_most_tile_rows(job->args, job->kernel->tile_m) *
           pf_gemm_cover(job->args->n, job->kernel->tile_n);
}

/* The same for an estimate. */
static inline int64_t pf_gemm_typical_tiles(const pf_gemm_job *job) {
    return job->args->batch * pf_gemm_cover(pf_gemm_typical_m(job->args), job->kernel->tile_m) *
           pf_gemm_cover(job->args->n, job->kernel->tile_n);
}

/* The time in which a compute unit stores that many such tiles. */
double pf_gemm_storing_us(const pf_gemm_job *job, int64_t tiles);

/* The time of two things that overlap, though never perfectly. */
static inline double pf_gemm_overlapped(double contention, double a, double b) {
    const double longer = a > b ? a : b;
    const double shorter = a > b ? b : a;
    return longer > 0 ? longer + contention * shorter * shorter / longer : 0;
}

/* A launch on a grid of one dimension. */
pfat_status pf_gemm_launch(const pf_gemm_launcher *launcher, int64_t blocks, int32_t threads,
                           int32_t shared_bytes, const pfat_arg *values, size_t count);

#endif
