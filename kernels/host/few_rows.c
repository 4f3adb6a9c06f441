/* The families of kernels/portable/few_rows.cu, whose warps split K. */
#include "kernels/host/family.h"

enum {
    QUANTIZED_BYTES = 40960, /* the most shared memory for quantised rows... */
    ROW_PADDING = 64         /* ...and the most padding after each */
};

static int32_t warp_size(const pf_gemm_kernel *kernel) {
    return kernel->family == &pf_gemm_mfma_rows ? 64 : 32;
}

static int64_t quantized_bytes(const pf_gemm_job *job) {
    const int64_t rows = job->args->m < job->kernel->tile_m ? job->args->m : job->kernel->tile_m;
    const int64_t row_bytes =
        pf_gemm_cover(job->args->k, job->kernel->depth) * job->kernel->depth + ROW_PADDING;
    return job->kernel->quantizes ? rows * row_bytes : 0;
}

static bool supports(const pf_gemm_job *job) {
    return !job->kernel->quantizes ||
           (quantized_bytes(job) <= QUANTIZED_BYTES && pf_gemm_has_whole_chunks(job->args));
}

static size_t list_choices(const pf_gemm_job *job, pf_gemm_choice out_choices[PF_GEMM_MAX_CHOICES]) {
    const int64_t steps = pf_gemm_cover(pf_gemm_typical_k(job->args), job->kernel->depth);
    size_t count = 0;
    for (int32_t warps = 2;
         warps * warp_size(job->kernel) <= job->kernel->threads && (!count || warps <= steps); warps *= 2)
        out_choices[count++] = (pf_gemm_choice){1, 1, warps, 1};
    return count;
}

static double weight_bytes(const pf_gemm_kernel *kernel) {
    return kernel->int4 ? pf_gemm_int4_bytes : 1;
}

static double estimate_us(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    const pf_gemm_rates *rates = job->machine->rates;
    const pf_gemm_kernel *kernel = job->kernel;
    const pf_gemm_args *args = job->args;
    const int32_t units = job->machine->compute_units;
    const int32_t m = pf_gemm_typical_m(args);
    const int32_t k = pf_gemm_typical_k(args);
    const double rows = m < kernel->tile_m ? m : kernel->tile_m;
    const int64_t blocks = pf_gemm_cover(pf_gemm_typical_tiles(job), units);
    const int32_t resident = kernel->resident * kernel->threads / warp_size(kernel) / choice->k_splits;
    const double waves = (double)pf_gemm_cover(blocks, resident);

    const double loaded = rows + weight_bytes(kernel) * kernel->tile_n;
    const double busy_us = (double)blocks * k *
                           (loaded / rates->rows_loaded_bytes_per_us +
                            kernel->tile_m * kernel->tile_n / rates->rows_products_per_us);
    const double waiting_us =
        waves * rates->rows_latency_us * (double)pf_gemm_cover(k, (int64_t)kernel->depth * choice->k_splits);
    const double memory_us =
        args->batch * (m + weight_bytes(kernel) * args->n) * k / (rates->rows_memory_bytes_per_us * units);
    const double quantizing_us =
        kernel->quantizes
            ? rates->rows_quantizer_us + (double)blocks * rows * k / rates->rows_quantized_per_us
            : 0;
    const double block_us = pf_gemm_overlapped(rates->rows_contention, busy_us, waiting_us);
    return rates->rows_launch_us + quantizing_us +
           pf_gemm_overlapped(rates->rows_contention, block_us, memory_us) +
           (double)blocks * choice->k_splits * rates->rows_warp_us + pf_gemm_storing_us(job, blocks);
}

static pfat_status launch(const pf_gemm_job *job, const pf_gemm_choice *choice,
                          const pf_gemm_launcher *launcher) {
    return pf_gemm_launch(launcher, pf_gemm_most_tiles(job), choice->k_splits * warp_size(job->kernel),
                          (int32_t)quantized_bytes(job), &(pfat_arg){job->args, sizeof *job->args}, 1);
}

#define FEW_ROWS(instruction)                                                                                \
    {instruction,          .is_specialist = true,        .splits_in_block = true,                            \
     .supports = supports, .list_choices = list_choices, .estimate_us = estimate_us,                         \
     .launch = launch}

const pf_gemm_family pf_gemm_mma_rows = FEW_ROWS("mma.sync");
const pf_gemm_family pf_gemm_mfma_rows = FEW_ROWS("mfma");
const pf_gemm_family pf_gemm_wmma_rows = FEW_ROWS("wmma");
