/* Choosing a kernel's cluster and split of K, by estimating the time of each.
 *
 * The constants are a least-squares fit to timings of the plausible choices for some 500 shapes, on an H100
 * and an H200, adjusted to rank the choices well. So they are not the hardware's own rates. */
#include "common/util.h"
#include "kernels/host/hopper_job.h"

static const double products_per_us = 4096 * 1750.0; /* of one SM */
static const double shared_bytes_per_us = 370e3;     /* of one SM */
static const double link_bytes_per_us = 210e3;       /* from L2 to two neighbouring SMs */
static const double fetched_bytes_per_us = 300e6;    /* what all the loads from L2 cost besides... */
static const double straddling_bytes_per_us = 18e6;  /* ...and if their K steps straddle its lines */
static const double memory_bytes_per_us_per_sm = 29e3;
static const double last_store_bytes_per_us_per_sm = 31e3;
static const double partial_sum_bytes_per_us = 24e3;

static const double launch_us = 1.6;
static const double crowded_launch_us = 0.55; /* the next launch has no idle SMs to start on */
static const double wide_kernel_us = 0.31;
static const double chunk_us = 0.045;
static const double tile_change_us = 0.36;

/* Fractions by which things get slower. */
static const double rivalry = 0.23;         /* two limits that are equally near */
static const double lockstep = 0.1;         /* a lone warpgroup that must wait for a cluster */
static const double second_reader = 0.27;   /* an operand that more than one cluster loads */
static const double unevenly_shared = 0.22; /* memory, for each part of the chip that has no tile */
static const double multicast_across = 0.5; /* rows of A, over what a perfect multicast would cost */

typedef struct cluster_shape {
    int32_t rows, columns;
} cluster_shape;

static const cluster_shape cluster_shapes[] = {{1, 1}, {2, 1}, {1, 2}, {1, 4}};

static int32_t patch_tiles(const pf_hopper_choice *choice) {
    return choice->cluster_rows * choice->cluster_columns;
}

/* How a choice spreads over the chip. */
typedef struct spread {
    int32_t patches, resident, waves;
    bool is_crowded; /* it takes over half of the SMs, so neighbours share their link */
} spread;

static spread spread_of(const job *work, const pf_hopper_choice *choice) {
    const int32_t patches = patch_count(work, choice);
    const int32_t resident = resident_clusters(work, patch_tiles(choice) * choice->k_splits);
    return (spread){patches, resident, (int32_t)pf_gemm_cover(patches, resident), patches > resident / 2};
}

/* The time of two things that overlap, though never perfectly. */
static double overlapped(double a, double b) {
    const double longer = a > b ? a : b;
    const double shorter = a > b ? b : a;
    return longer + rivalry * shorter * shorter / longer;
}

static double step_us(const job *work, const pf_hopper_choice *choice, bool is_crowded) {
    const double rows = (double)work->rows / work->tiles_down;
    const double columns = (double)work->columns / work->tiles_across;
    const int32_t warpgroups = work->tile_rows / 64;
    const double multiplying = PF_HOPPER_K_STEP * work->tile_rows * work->tile_columns / products_per_us;
    const double moving =
        PF_HOPPER_K_STEP * (warpgroups * (64 + work->tile_columns) + rows + columns) / shared_bytes_per_us;

    /* Neighbours that work on the same columns at the same time get one copy, with or without a multicast. */
    const bool shares_columns = choice->cluster_columns == 1 && work->tiles_down > 1 &&
                                (choice->k_splits == 1 || choice->cluster_rows > 1);
    const double row_copies =
        choice->cluster_columns > 1 ? 2 * (1 + multicast_across) / choice->cluster_columns : 2;
    const double linked =
        is_crowded ? row_copies * rows + (shares_columns ? 1 : 2) * columns : rows + columns;
    const double us = overlapped(multiplying > moving ? multiplying : moving,
                                 PF_HOPPER_K_STEP * linked / link_bytes_per_us);
    return warpgroups == 1 && patch_tiles(choice) > 1 ? us * (1 + lockstep) : us;
}

/* Rows that are not aligned to 16 bytes are repacked into whole lines. */
static double fetch_rate(int64_t stride) {
    return stride % 16 == 0 && stride % PF_HOPPER_K_STEP != 0 ? straddling_bytes_per_us
                                                              : fetched_bytes_per_us;
}

static double fetching_us(const job *work, const pf_hopper_choice *choice) {
    const pf_gemm_args *args = work->args;
    const double a_rate = fetch_rate(args->lda);
    const double b_rate = args->b_is_kn ? fetched_bytes_per_us : fetch_rate(args->ldb);
    const double rows =
        (double)work->rows * (double)pf_gemm_cover(work->tiles_across, choice->cluster_columns);
    const double columns =
        (double)work->columns * (double)pf_gemm_cover(work->tiles_down, choice->cluster_rows);
    return args->k *
           (work->kernel->swapped ? rows / b_rate + columns / a_rate : rows / a_rate + columns / b_rate);
}

/* The operands, and the part of D that is written while they are read. */
static double memory_us(const job *work, const pf_hopper_choice *choice, spread on, double d_bytes) {
    const double rows = work->rows * (1 + second_reader * (work->tiles_across > choice->cluster_columns));
    const double columns = work->columns * (1 + second_reader * (work->tiles_down > choice->cluster_rows));
    const double idle = on.is_crowded ? 1 - on.patches / ((double)on.waves * on.resident) : 0;
    return ((rows + columns) * work->args->k + d_bytes) * (1 + unevenly_shared * idle) /
           (memory_bytes_per_us_per_sm * work->machine->compute_units);
}

static double estimate_us(const job *work, const pf_hopper_choice *choice) {
    const spread on = spread_of(work, choice);
    const double steps = (double)pf_gemm_cover(work->k_steps, choice->k_splits) * on.waves;
    const double block_us = steps * step_us(work, choice, on.is_crowded) + (on.waves - 1) * tile_change_us;
    const double wave_bytes = (double)work->rows * work->columns * work->element_bytes / on.waves;
    const double main_us = overlapped(block_us, memory_us(work, choice, on, wave_bytes * (on.waves - 1))) +
                           fetching_us(work, choice);

    const double start_us =
        launch_us + on.is_crowded * crowded_launch_us + (work->kernel->held_chunks > 0) * wide_kernel_us;
    const double split_us = choice->k_splits > 1
                                ? work->tile_rows * work->tile_columns * SUM_BYTES / partial_sum_bytes_per_us
                                : 0;
    const double end_us = chunk_us * work->tile_columns / PF_HOPPER_CHUNK_COLUMNS +
                          wave_bytes / (last_store_bytes_per_us_per_sm * work->machine->compute_units);
    return start_us + main_us + split_us + end_us;
}

/* Multicast pays only for an operand of some height, and among four blocks only for the shorter tile. */
static bool can_share(const job *work, const pf_hopper_choice *choice) {
    if (work->kernel->swapped)
        return patch_tiles(choice) == 1;
    return choice->cluster_rows <= work->tiles_down && choice->cluster_columns <= work->tiles_across &&
           work->tile_rows * choice->cluster_columns <= 256;
}

/* Splitting K fills SMs that would stand idle, so every cluster must be resident at once. */
static bool can_split(const job *work, const pf_hopper_choice *choice) {
    const int32_t size = patch_tiles(choice) * choice->k_splits;
    return size <= smaller(LARGEST_CLUSTER, work->machine->compute_units) &&
           work->tile_columns <= PF_HOPPER_WIDEST_SPLIT && choice->k_splits <= work->k_steps &&
           patch_count(work, choice) <= resident_clusters(work, size);
}

double pf_hopper_choose(const pf_gemm_machine *machine, const pf_gemm_args *args,
                        const pf_gemm_kernel *kernel, pf_hopper_choice *out_choice) {
    const job work = describe(machine, args, kernel);
    double best_us = 0;
    for (size_t i = 0; i < PF_COUNT(cluster_shapes); i++) {
        pf_hopper_choice choice = {cluster_shapes[i].rows, cluster_shapes[i].columns, 1};
        if (!can_share(&work, &choice))
            continue;
        do {
            const double us = estimate_us(&work, &choice);
            if (best_us == 0 || us < best_us) {
                best_us = us;
                *out_choice = choice;
            }
            choice.k_splits++;
        } while (can_split(&work, &choice));
    }
    /* A swapped kernel stores from registers, which is slow once M is more than its tile. */
    return kernel->swapped && work.tiles_across > 1 ? 2 * best_us : best_us;
}

int32_t pf_hopper_full_waves_n(const pf_gemm_machine *machine, const pf_gemm_args *args,
                               const pf_gemm_kernel *kernel, const pf_hopper_choice *choice, double *out_us) {
    const job work = describe(machine, args, kernel);
    const int32_t wave = resident_clusters(&work, patch_tiles(choice));
    const int64_t patch_columns = (int64_t)(patch_count(&work, choice) / wave) * wave /
                                  pf_gemm_cover(work.tiles_down, choice->cluster_rows);
    pf_gemm_args body = *args;
    body.n = smaller(patch_columns * choice->cluster_columns * work.tile_columns, args->n);
    if (kernel->swapped || choice->k_splits > 1 || body.n == 0 || body.n == args->n)
        return 0;
    const job body_work = describe(machine, &body, kernel);
    *out_us = estimate_us(&body_work, choice);
    return body.n;
}
