/* The families of kernels/cpu, whose blocks are one thread each. */
#include "kernels/host/family.h"

/* For one AVX-512 core without VNNI. Only their ratios choose a kernel, and those vary less than they do. */
static const double launch_us = 20;
static const double tiled_products_per_us = 50000;
static const double packed_bytes_per_us = 5000;
static const double row_products_per_us = 25000;
static const double streamed_bytes_per_us = 12000;

enum {
    STEP_ROWS = 8,
    STEP_COLUMNS = 32
};

/* How much of a tile's side is in use, on average, in whole steps. */
static double side(int32_t length, int32_t tile, int32_t step) {
    return (double)(pf_gemm_cover(length, step) * step) / (double)pf_gemm_cover(length, tile);
}

/* The depth that the busiest core goes through. */
static double depth_on_a_core(const pf_gemm_job *job) {
    return (double)pf_gemm_cover(pf_gemm_typical_tiles(job), job->machine->compute_units) *
           pf_gemm_typical_k(job->args);
}

static double estimate_tiles(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    (void)choice;
    const double rows = side(pf_gemm_typical_m(job->args), job->kernel->tile_m, STEP_ROWS);
    const double columns = side(job->args->n, job->kernel->tile_n, STEP_COLUMNS);
    return launch_us + depth_on_a_core(job) *
                           (rows * columns / tiled_products_per_us + (rows + columns) / packed_bytes_per_us);
}

static double estimate_rows(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    (void)choice;
    const double rows = side(pf_gemm_typical_m(job->args), job->kernel->tile_m, 1);
    const double columns = side(job->args->n, job->kernel->tile_n, 1);
    return launch_us +
           depth_on_a_core(job) * columns * (rows / row_products_per_us + 1 / streamed_bytes_per_us);
}

static pfat_status launch(const pf_gemm_job *job, const pf_gemm_choice *choice,
                          const pf_gemm_launcher *launcher) {
    (void)choice;
    return pf_gemm_launch(launcher, pf_gemm_most_tiles(job), 1, 0, &(pfat_arg){job->args, sizeof *job->args},
                          1);
}

const pf_gemm_family pf_gemm_cpu_tiles = {"simd", .reads_unaligned = true, .reads_kn = true,
                                          .estimate_us = estimate_tiles, .launch = launch};
const pf_gemm_family pf_gemm_cpu_rows = {"simd", .reads_unaligned = true, .is_specialist = true,
                                         .estimate_us = estimate_rows, .launch = launch};
