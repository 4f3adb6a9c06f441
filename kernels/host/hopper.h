/* Scheduling the Hopper family: the cluster, the split of K, the ring and the order of the tiles. Pure.
 * hopper_choose.c, hopper_estimate.c and hopper_plan.c implement it, and hopper.c launches what they plan. */
#ifndef PF_GEMM_HOPPER_H
#define PF_GEMM_HOPPER_H

#include "kernels/common/hopper_args.h"
#include "kernels/host/family.h"

typedef struct pf_hopper_launch {
    pf_hopper_schedule schedule;
    uint32_t shared_bytes;
} pf_hopper_launch;

/* As pf_gemm_family describes them. K is at least 1. */
size_t pf_hopper_list_choices(const pf_gemm_job *job, pf_gemm_choice out_choices[PF_GEMM_MAX_CHOICES]);
double pf_hopper_estimate_us(const pf_gemm_job *job, const pf_gemm_choice *choice);
int32_t pf_hopper_whole_waves_n(const pf_gemm_job *job, const pf_gemm_choice *choice);

pf_hopper_launch pf_hopper_plan(const pf_gemm_job *job, const pf_gemm_choice *choice);

/* The shared memory for A, in a kernel that quantises it. wgmma may read half a step past the last. */
static inline int64_t pf_hopper_quantized_bytes(const pf_gemm_job *job) {
    const int64_t steps = pf_gemm_cover(job->args->k, PF_HOPPER_K_STEP) + 1;
    return job->kernel->quantizes ? steps * PF_HOPPER_QUANTIZED_STEP_BYTES(job->args->m) : 0;
}

/* The tile as wgmma sees it. */
static inline int32_t pf_hopper_tile_rows(const pf_gemm_kernel *kernel) {
    return kernel->swapped ? kernel->tile_n : kernel->tile_m;
}

static inline int32_t pf_hopper_tile_columns(const pf_gemm_kernel *kernel) {
    return kernel->swapped ? kernel->tile_m : kernel->tile_n;
}

static inline int32_t pf_hopper_stage_bytes(const pf_gemm_kernel *kernel) {
    return PF_HOPPER_ROWS_BYTES(pf_hopper_tile_rows(kernel), kernel->int4) +
           (kernel->quantizes ? 0 : pf_hopper_tile_columns(kernel) * PF_HOPPER_K_STEP);
}

static inline int32_t pf_hopper_cluster_size(const pf_hopper_schedule *schedule) {
    return schedule->cluster_rows * schedule->cluster_columns * schedule->k_splits;
}

#endif
