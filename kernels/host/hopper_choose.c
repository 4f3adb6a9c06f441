/* The clusters and splits of K that a Hopper kernel can use, and the estimated time of each. Of the rates in
 * rates.def, these are fractions by which things get slower:
 *
 *     contention         two limits that are equally near
 *     lockstep           a lone warpgroup that must wait for a cluster
 *     second_reader      an operand that more than one cluster loads
 *     unevenly_shared    memory, for each part of the chip that has no tile
 *     stragglers         memory, while the blocks that it served least finish; less in a cluster
 *     wide_stragglers    the same, for each further 64 rows that a tile takes of the larger operand
 *     multicast_across   rows of A, over what a perfect multicast would cost */
#include "common/util.h"
#include "kernels/host/hopper_tiling.h"

#define RATE(name) (work->machine->rates->hopper_##name)

typedef struct cluster_shape {
    int32_t rows, columns;
} cluster_shape;

static const cluster_shape cluster_shapes[] = {{1, 1}, {2, 1}, {1, 2}, {1, 4}};

static int32_t patch_tiles(const pf_gemm_choice *choice) {
    return choice->cluster_rows * choice->cluster_columns;
}

/* How a choice spreads over the chip. */
typedef struct occupancy {
    int32_t patches, resident, waves;
    bool is_crowded; /* it takes over half of the SMs, so neighbours share their link */
} occupancy;

static occupancy occupancy_of(const tiling *work, const pf_gemm_choice *choice) {
    const int32_t patches = patch_count(work, choice);
    const int32_t resident = larger(1, resident_clusters(work, patch_tiles(choice) * choice->k_splits));
    return (occupancy){patches, resident, (int32_t)pf_gemm_cover(patches, resident), patches > resident / 2};
}

static double step_us(const tiling *work, const pf_gemm_choice *choice, bool is_crowded) {
    const double rows = row_bytes(work) * work->rows / work->tiles_down;
    const double columns = (double)work->columns / work->tiles_across;
    const int32_t warpgroups = work->tile_rows / 64;
    const double multiplying =
        work->kernel->int4 * (RATE(int4_step_us) + work->tile_rows * RATE(int4_row_us)) +
        PF_HOPPER_K_STEP * work->tile_rows * work->tile_columns / RATE(products_per_us);
    const double moving = PF_HOPPER_K_STEP * (warpgroups * (64 + work->tile_columns) + rows + columns) /
                          RATE(shared_bytes_per_us);

    /* Neighbours that work on the same columns at the same time get one copy, with or without a multicast. */
    const bool shares_columns = choice->cluster_columns == 1 && work->tiles_down > 1 &&
                                (choice->k_splits == 1 || choice->cluster_rows > 1);
    const double row_copies =
        choice->cluster_columns > 1 ? 2 * (1 + RATE(multicast_across)) / choice->cluster_columns : 2;
    const double linked =
        is_crowded ? row_copies * rows + (shares_columns ? 1 : 2) * columns : rows + columns;
    const double us = pf_gemm_overlapped(RATE(contention), multiplying > moving ? multiplying : moving,
                                         PF_HOPPER_K_STEP * linked / RATE(link_bytes_per_us));
    return warpgroups == 1 && patch_tiles(choice) > 1 ? us * (1 + RATE(lockstep)) : us;
}

/* What all the chip's loads from L2 cost besides; more, if their K steps straddle its lines. */
static double fetch_rate(const tiling *work, int64_t stride) {
    return stride % PF_HOPPER_K_STEP ? RATE(straddling_bytes_per_us) : RATE(fetched_bytes_per_us);
}

static double fetching_us(const tiling *work, const pf_gemm_choice *choice) {
    const double a_rate = fetch_rate(work, work->args->lda);
    const double b_rate = work->kernel->int4 ? RATE(fetched_bytes_per_us) : fetch_rate(work, work->args->ldb);
    const double rows =
        (double)work->rows * (double)pf_gemm_cover(work->tiles_across, choice->cluster_columns);
    const double columns =
        (double)work->columns * (double)pf_gemm_cover(work->tiles_down, choice->cluster_rows);
    return (double)work->args->batch * work->k *
           (work->kernel->swapped ? rows / b_rate + columns / a_rate : rows / a_rate + columns / b_rate);
}

/* The operands, and the part of D that is written while they are read. */
static double memory_us(const tiling *work, const pf_gemm_choice *choice, occupancy on, double d_bytes) {
    const double rows = row_bytes(work) * work->rows *
                        (1 + RATE(second_reader) * (work->tiles_across > choice->cluster_columns));
    const double columns =
        work->columns * (1 + RATE(second_reader) * (work->tiles_down > choice->cluster_rows));
    const double idle = 1 - on.patches / ((double)on.waves * on.resident);
    const int32_t in_step = choice->k_splits > 1 ? 1 : patch_tiles(choice);
    const double lag = RATE(stragglers) / in_step + RATE(wide_stragglers) * (streamed_side(work) - 64) / 64;
    return ((rows + columns) * work->k * work->args->batch + d_bytes) *
           (1 + RATE(unevenly_shared) * idle + lag) /
           (RATE(memory_bytes_per_us) * work->machine->compute_units);
}

static double estimate_us(const tiling *work, const pf_gemm_choice *choice) {
    const occupancy on = occupancy_of(work, choice);
    const double steps = (double)pf_gemm_cover(work->k_steps, choice->k_splits) * on.waves;
    const double block_us =
        steps * step_us(work, choice, on.is_crowded) +
        (on.waves - 1) * (RATE(tile_change_us) + work->kernel->general * RATE(general_tile_us));
    const double wave_bytes =
        (double)work->args->batch * work->rows * work->columns * work->element_bytes / on.waves;
    const double main_us = pf_gemm_overlapped(RATE(contention), block_us,
                                              memory_us(work, choice, on, wave_bytes * (on.waves - 1))) +
                           fetching_us(work, choice);

    const double start_us = RATE(launch_us) + on.is_crowded * RATE(crowded_launch_us) +
                            (work->kernel->held_chunks > 0) * RATE(wide_kernel_us) +
                            work->kernel->general * RATE(general_kernel_us) +
                            (patch_tiles(choice) * choice->k_splits > 1) * RATE(cluster_us);
    const double split_us = choice->k_splits > 1 ? work->tile_rows * work->tile_columns * SUM_BYTES /
                                                       RATE(partial_sum_bytes_per_us)
                                                 : 0;
    const double end_us = RATE(chunk_us) * work->tile_columns / PF_HOPPER_CHUNK_COLUMNS +
                          wave_bytes / (RATE(last_store_bytes_per_us) * work->machine->compute_units);
    return start_us + main_us + split_us + end_us;
}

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

double pf_hopper_estimate_us(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    const tiling work = shortened(tiling_of(job), choice);
    /* A swapped kernel stores from its registers, an element at a time. */
    const double stored = (double)work.rows * work.columns / job->machine->compute_units;
    const pf_gemm_rates *rates = job->machine->rates;
    const double quantizing_us = rates->hopper_quantizer_us + (double)work.columns * work.k / work.tile_rows /
                                                                  rates->hopper_quantized_per_us;
    return estimate_us(&work, choice) + job->kernel->quantizes * quantizing_us +
           job->kernel->swapped * stored / rates->hopper_direct_stores_per_us;
}

int32_t pf_hopper_whole_waves_n(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    const tiling work = tiling_of(job);
    if (job->kernel->swapped || choice->k_splits > 1)
        return 0;
    const occupancy on = occupancy_of(&work, choice);
    const int64_t patch_columns = (int64_t)(on.patches / on.resident) * on.resident /
                                  pf_gemm_cover(work.tiles_down, choice->cluster_rows);
    return smaller(patch_columns * choice->cluster_columns * work.tile_columns, job->args->n);
}
