/* The clusters and splits of K that a Hopper kernel can use. */
#include "common/util.h"
#include "kernels/host/hopper_tiling.h"

typedef struct cluster_shape {
    int32_t rows, columns;
} cluster_shape;

static const cluster_shape cluster_shapes[] = {{1, 1}, {2, 1}, {1, 2}, {1, 4}};

/* Multicast pays only for an operand of some height, and among four blocks only for the shorter tile. */
static bool can_share(const tiling *work, const pf_gemm_choice *choice) {
    if (work->kernel->swapped)
        return patch_tiles(choice) == 1;
    return resident_clusters(work, patch_tiles(choice)) > 0 && choice->cluster_rows <= work->tiles_down &&
           choice->cluster_columns <= work->tiles_across && work->tile_rows * choice->cluster_columns <= 256;
}

/* Splitting K fills SMs that would stand idle, so every cluster must be resident at once. */
static bool can_split(const tiling *work, const pf_gemm_choice *choice) {
    const int32_t size = patch_tiles(choice) * choice->k_splits;
    return size <= PF_GEMM_LARGEST_CLUSTER && !work->args->group_rows &&
           work->tile_columns <= PF_HOPPER_WIDEST_SPLIT && choice->k_splits <= work->k_steps &&
           patch_count(work, choice) <= resident_clusters(work, size);
}

size_t pf_hopper_list_choices(const pf_gemm_job *job, pf_gemm_choice out_choices[PF_GEMM_MAX_CHOICES]) {
    const tiling work = tiling_of(job);
    size_t count = 0;
    for (size_t i = 0; i < PF_COUNT(cluster_shapes); i++) {
        pf_gemm_choice choice = {cluster_shapes[i].rows, cluster_shapes[i].columns, 1, 1};
        if (i > 0 && !can_share(&work, &choice))
            continue;
        do {
            out_choices[count++] = choice;
            choice.k_splits++;
        } while (can_split(&work, &choice));
    }
    return count;
}

int32_t pf_hopper_whole_waves_n(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    const tiling work = tiling_of(job);
    if (job->kernel->swapped || choice->k_splits > 1)
        return 0;
    const int32_t resident = larger(1, resident_clusters(&work, patch_tiles(choice)));
    const int64_t patch_columns = (int64_t)(patch_count(&work, choice) / resident) * resident /
                                  pf_gemm_cover(work.tiles_down, choice->cluster_rows);
    return smaller(patch_columns * choice->cluster_columns * work.tile_columns, job->args->n);
}
