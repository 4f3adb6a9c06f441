#include "kernels/host/hopper.h"

#include <polyfat/gemm.h>

static int32_t smaller(int64_t a, int64_t b) {
    return (int32_t)(a < b ? a : b);
}

double pf_hopper_plan(const pf_gemm_machine *machine, const pf_gemm_args *args, const pf_gemm_kernel *kernel,
                      pf_hopper_launch *out_launch) {
    const int32_t rows = pf_hopper_tile_rows(kernel);
    const int32_t columns = pf_hopper_tile_columns(kernel);
    const int32_t element = (int32_t)pfat_gemm_type_size((pfat_gemm_type)args->d_type);
    const int32_t stage_bytes = (rows + columns) * PF_HOPPER_K_STEP;
    const int32_t warps = rows / PF_HOPPER_CHUNK_ROWS;
    pf_hopper_schedule schedule = {
        .cluster_rows = 1, .cluster_columns = 1, .k_splits = 1, .store_interval = 1};
    schedule.patch_rows = (int32_t)pf_gemm_cover(kernel->swapped ? args->n : args->m, rows);
    schedule.patch_columns = (int32_t)pf_gemm_cover(kernel->swapped ? args->m : args->n, columns);
    const int64_t patches = (int64_t)schedule.patch_rows * schedule.patch_columns;
    schedule.clusters = smaller(patches, machine->compute_units);
    schedule.band = smaller(schedule.patch_rows, 16);
    schedule.k_steps = (int32_t)pf_gemm_cover(args->k, PF_HOPPER_K_STEP);
    schedule.stages = 4;
    schedule.slots = 2;
    schedule.slot_bytes = PF_HOPPER_CHUNK_ROWS * PF_HOPPER_CHUNK_COLUMNS * element;
    schedule.store_by_tma = !kernel->swapped && (args->d | (uint64_t)(args->ldd * element)) % 16 == 0;
    *out_launch = (pf_hopper_launch){schedule, (uint32_t)(schedule.stages * stage_bytes +
                                                          warps * schedule.slots * schedule.slot_bytes +
                                                          PF_HOPPER_BARRIER_BYTES)};
    return (double)pf_gemm_cover(patches, schedule.clusters) * (rows * columns + 64.0 * (rows + columns));
}
