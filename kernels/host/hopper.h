/* Scheduling the Hopper family: the cluster, the split of K, the ring and the order of the tiles. Pure.
 * hopper_choose.c and hopper_plan.c implement it. */
#ifndef PF_GEMM_HOPPER_H
#define PF_GEMM_HOPPER_H

#include "kernels/common/args.h"
#include "kernels/common/hopper_args.h"
#include "kernels/host/table.h"

typedef struct pf_hopper_launch {
    pf_hopper_schedule schedule;
    uint32_t shared_bytes;
} pf_hopper_launch;

/* What the cost model decides. The rest of a schedule follows from it. */
typedef struct pf_hopper_choice {
    int32_t cluster_rows, cluster_columns, k_splits;
} pf_hopper_choice;

/* Finds the best way to run a product on one kernel, and returns its estimated time in microseconds. Only the
 * sizes, the operands' strides and D's type count. M, N and K are at least 1. */
double pf_hopper_choose(const pf_gemm_machine *machine, const pf_gemm_args *args,
                        const pf_gemm_kernel *kernel, pf_hopper_choice *out_choice);

/* How many of D's columns fill whole waves of this choice, and their estimated time. 0 if none or all do. */
int32_t pf_hopper_full_waves_n(const pf_gemm_machine *machine, const pf_gemm_args *args,
                               const pf_gemm_kernel *kernel, const pf_hopper_choice *choice, double *out_us);

pf_hopper_launch pf_hopper_plan(const pf_gemm_machine *machine, const pf_gemm_args *args,
                                const pf_gemm_kernel *kernel, const pf_hopper_choice *choice);

/* The tile as wgmma sees it. */
static inline int32_t pf_hopper_tile_rows(const pf_gemm_kernel *kernel) {
    return kernel->swapped ? kernel->tile_n : kernel->tile_m;
}

static inline int32_t pf_hopper_tile_columns(const pf_gemm_kernel *kernel) {
    return kernel->swapped ? kernel->tile_m : kernel->tile_n;
}

static inline int32_t pf_hopper_cluster_size(const pf_hopper_schedule *schedule) {
    return schedule->cluster_rows * schedule->cluster_columns * schedule->k_splits;
}

#endif
