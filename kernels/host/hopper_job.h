/* A product as one Hopper kernel sees it: what choosing and planning have in common. */
#ifndef PF_GEMM_HOPPER_JOB_H
#define PF_GEMM_HOPPER_JOB_H

#include "kernels/host/hopper.h"

#include <polyfat/gemm.h>

enum {
    LARGEST_CLUSTER = 8,
    SUM_BYTES = 4
};

typedef struct job {
    const pf_gemm_machine *machine;
    const pf_gemm_args *args;
    const pf_gemm_kernel *kernel;
    int32_t rows, columns;
    int32_t tile_rows, tile_columns;
    int32_t tiles_down, tiles_across, k_steps;
    int32_t element_bytes;
} job;

static inline int32_t smaller(int64_t a, int64_t b) {
    return (int32_t)(a < b ? a : b);
}

static inline int32_t larger(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static inline job describe(const pf_gemm_machine *machine, const pf_gemm_args *args,
                           const pf_gemm_kernel *kernel) {
    job work = {.machine = machine,
                .args = args,
                .kernel = kernel,
                .rows = kernel->swapped ? args->n : args->m,
                .columns = kernel->swapped ? args->m : args->n,
                .tile_rows = pf_hopper_tile_rows(kernel),
                .tile_columns = pf_hopper_tile_columns(kernel),
                .k_steps = (int32_t)pf_gemm_cover(args->k, PF_HOPPER_K_STEP),
                .element_bytes = (int32_t)pfat_gemm_type_size((pfat_gemm_type)args->d_type)};
    work.tiles_down = (int32_t)pf_gemm_cover(work.rows, work.tile_rows);
    work.tiles_across = (int32_t)pf_gemm_cover(work.columns, work.tile_columns);
    return work;
}

/* How many clusters of this size run at once. They cannot span the chip's groups of SMs, so most sizes leave
 * some SMs idle. */
static inline int32_t resident_clusters(const job *work, int32_t size) {
    const int32_t usable_of_132[LARGEST_CLUSTER + 1] = {0, 132, 132, 117, 120, 110, 102, 105, 120};
    return larger(1, work->machine->compute_units * usable_of_132[size] / (132 * size));
}

static inline int32_t patch_count(const job *work, const pf_hopper_choice *choice) {
    return (int32_t)(pf_gemm_cover(work->tiles_down, choice->cluster_rows) *
                     pf_gemm_cover(work->tiles_across, choice->cluster_columns));
}

#endif
