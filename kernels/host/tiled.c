/* The families with a block for each tile, which kernels/common/locate.h finds. */
#include "kernels/host/family.h"

/* A compute unit's blocks take as long as the slowest of three things: multiplying and loading their tiles,
 * the latency of memory that their rings do not hide, and their share of memory's bandwidth. */
static double estimate_with(const pf_gemm_job *job, double slowdown) {
    const pf_gemm_rates *rates = job->machine->rates;
    const pf_gemm_kernel *kernel = job->kernel;
    const pf_gemm_args *args = job->args;
    const int32_t units = job->machine->compute_units;
    const int32_t m = pf_gemm_typical_m(args);
    const double k = pf_gemm_typical_k(args);
    const int64_t blocks = pf_gemm_cover(pf_gemm_typical_tiles(job), units);
    const int32_t fitting = job->machine->shared_bytes / pf_gemm_ring_bytes(kernel);
    const int32_t resident = fitting > 0 && fitting < kernel->resident ? fitting : kernel->resident;
    const double steps = k / kernel->depth;

    const double busy_us = (double)blocks * k *
                           (slowdown * kernel->tile_m * kernel->tile_n / rates->tiled_products_per_us +
                            (kernel->tile_m + kernel->tile_n) / rates->tiled_loaded_bytes_per_us);
    const double waves = (double)pf_gemm_cover(blocks, resident);
    const double waiting_us =
        waves * steps * rates->tiled_latency_us / (kernel->stages > 1 ? kernel->stages - 1 : 1);
    const double memory_us =
        args->batch * ((double)m + args->n) * k / (rates->tiled_memory_bytes_per_us * units);
    const double block_us = pf_gemm_overlapped(rates->tiled_contention,
                                               busy_us + waves * steps * rates->tiled_step_us, waiting_us);
    return rates->tiled_launch_us + pf_gemm_overlapped(rates->tiled_contention, block_us, memory_us) +
           pf_gemm_storing_us(job, blocks);
}

static double estimate_matrix_cores(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    (void)choice;
    return estimate_with(job, 1);
}

static double estimate_dot_products(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    (void)choice;
    return estimate_with(job, 12);
}

static pfat_status launch_with(const pf_gemm_job *job, const pf_gemm_launcher *launcher,
                               int32_t shared_bytes) {
    return pf_gemm_launch(launcher, pf_gemm_most_tiles(job), job->kernel->threads, shared_bytes,
                          &(pfat_arg){job->args, sizeof *job->args}, 1);
}

static pfat_status launch_static(const pf_gemm_job *job, const pf_gemm_choice *choice,
                                 const pf_gemm_launcher *launcher) {
    (void)choice;
    return launch_with(job, launcher, 0);
}

/* NVIDIA GPUs give a block more than 48 KiB of shared memory only at its launch. Blocks that start early go
 * to the first SMs that have room, so a small grid asks for enough of it to spread evenly. */
static pfat_status launch_dynamic(const pf_gemm_job *job, const pf_gemm_choice *choice,
                                  const pf_gemm_launcher *launcher) {
    (void)choice;
    const int64_t share = pf_gemm_cover(pf_gemm_most_tiles(job), job->machine->compute_units);
    const int32_t spreading =
        launcher->flags ? (int32_t)(job->machine->shared_bytes / (share + 1)) + 1024 : 0;
    const int32_t ring = pf_gemm_ring_bytes(job->kernel);
    return launch_with(job, launcher, ring > spreading ? ring : spreading);
}

const pf_gemm_family pf_gemm_mma_async = {"mma.sync", .reads_unaligned = true,
                                          .estimate_us = estimate_matrix_cores, .launch = launch_dynamic};
const pf_gemm_family pf_gemm_mma_turing = {"mma.sync", .tier = 1, .reads_unaligned = true,
                                           .estimate_us = estimate_matrix_cores, .launch = launch_dynamic};
const pf_gemm_family pf_gemm_mfma = {"mfma", .estimate_us = estimate_matrix_cores, .launch = launch_static};
const pf_gemm_family pf_gemm_wmma = {"wmma", .estimate_us = estimate_matrix_cores, .launch = launch_static};
const pf_gemm_family pf_gemm_dp4a = {"dp4a",
                                     .tier = 2,
                                     .reads_unaligned = true,
                                     .reads_kn = true,
                                     .estimate_us = estimate_dot_products,
                                     .launch = launch_static};
