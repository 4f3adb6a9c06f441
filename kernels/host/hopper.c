#include "kernels/host/hopper.h"

#include "common/util.h"

#include <polyfat/gemm.h>

/* The model. Its rates were measured on an H100; only their proportions matter. What usually binds is not
 * the tensor cores but the link from L2, which two neighbouring SMs share, and which carries a multicast
 * once. */
static const double products_per_us = 4096 * 1700.0; /* of one SM */
static const double link_in_bytes_per_us = 112e3;
static const double link_out_bytes_per_us = 60e3;
static const double l2_bytes_per_us = 6e6;
static const double memory_bytes_per_us_per_sm = 25e3;
static const double shortest_step_us = 0.1;
static const double tile_change_us = 0.3;
static const double cluster_us = 0.1;
static const double split_us = 0.8;
static const double partial_sum_bytes_per_us = 60e3;
static const double largest_kept_d_bytes = 32e6; /* a larger D would push the operands out of L2 */

enum {
    LARGEST_CLUSTER = 8,
    SUM_BYTES = 4,
    LONGEST_STORE_INTERVAL = 4,
    STREAM_STAGES =
        10, /* when an operand streams from memory, a deeper ring only serves the blocks less evenly */
    SLOTS_BYTES = 4096, /* of one warp */
    BAND_ROWS = 1024    /* few enough to stay in L2 while the other operand streams past */
};

/* Clusters cannot span the chip's groups of SMs, so most sizes leave some idle: the usable ones of 132. */
static const int32_t usable_of_132[LARGEST_CLUSTER + 1] = {0, 132, 132, 117, 120, 110, 102, 105, 120};

typedef struct cluster_shape {
    int32_t rows, columns;
} cluster_shape;

static const cluster_shape cluster_shapes[] = {{1, 1}, {2, 1}, {1, 2}, {1, 4}};

/* A product as one kernel sees it. */
typedef struct job {
    const pf_gemm_machine *machine;
    const pf_gemm_args *args;
    const pf_gemm_kernel *kernel;
    int32_t rows, columns;
    int32_t tile_rows, tile_columns;
    int32_t tiles_down, tiles_across, k_steps;
    int32_t element_bytes;
} job;

static int32_t smaller(int64_t a, int64_t b) {
    return (int32_t)(a < b ? a : b);
}

static int32_t larger(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static double longer(double a, double b) {
    return a > b ? a : b;
}

static job describe(const pf_gemm_machine *machine, const pf_gemm_args *args, const pf_gemm_kernel *kernel) {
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

static int32_t resident_clusters(const job *work, int32_t size) {
    return work->machine->compute_units * usable_of_132[size] / (132 * size);
}

static int32_t patch_count(const job *work, const pf_hopper_choice *choice) {
    return (int32_t)(pf_gemm_cover(work->tiles_down, choice->cluster_rows) *
                     pf_gemm_cover(work->tiles_across, choice->cluster_columns));
}

static double estimate_us(const job *work, const pf_hopper_choice *choice) {
    const int32_t peers = choice->cluster_rows * choice->cluster_columns;
    const int32_t size = peers * choice->k_splits;
    const int32_t patches = patch_count(work, choice);
    const int32_t clusters = smaller(patches, larger(1, resident_clusters(work, size)));
    const double sms_per_link = size > 1 || 2 * clusters > work->machine->compute_units ? 2 : 1;

    const double rows = smaller(work->tile_rows, work->rows);
    const double columns = smaller(work->tile_columns, work->columns);
    /* A block fetches its share of a multicast, and its link carries what both of its SMs receive. */
    const double fetched =
        PF_HOPPER_K_STEP * (rows / choice->cluster_columns + columns / choice->cluster_rows);
    const double received =
        PF_HOPPER_K_STEP * (rows / smaller(2, choice->cluster_columns) + columns / choice->cluster_rows);
    const double multiply_us = PF_HOPPER_K_STEP * work->tile_rows * work->tile_columns / products_per_us;
    const double step_us =
        longer(longer(multiply_us, sms_per_link * received / link_in_bytes_per_us), shortest_step_us);
    const double store_us =
        sms_per_link * rows * columns * work->element_bytes / link_out_bytes_per_us / choice->k_splits;
    const double sum_us = step_us * (double)pf_gemm_cover(work->k_steps, choice->k_splits);

    /* Held chunks leave under cover of the next tile; so do those in the slots. */
    const double hidden =
        smaller(work->tile_columns, (work->kernel->held_chunks + 2) * PF_HOPPER_CHUNK_COLUMNS);
    const double tile_us =
        longer(sum_us + tile_change_us + store_us * (1 - hidden / work->tile_columns), store_us);
    const double loading_us = tile_us * (double)(pf_gemm_cover(patches, clusters) - 1) + sum_us;
    const double multiplying_us = loading_us * multiply_us / step_us;
    const double fetched_bytes = fetched * patches * peers * work->k_steps;
    const double memory_bytes = ((double)work->rows + work->columns) * work->args->k +
                                (double)work->rows * work->columns * work->element_bytes;
    const double memory_us = memory_bytes / (memory_bytes_per_us_per_sm * work->machine->compute_units);
    /* What does not bind still costs a little: it leaves less time to ride out hiccups, and draws power. */
    const double slack_us = 0.05 * (loading_us + multiplying_us) + 0.1 * fetched_bytes / l2_bytes_per_us;
    const double total = longer(loading_us + store_us, memory_us) + slack_us + (size > 1) * cluster_us;
    if (choice->k_splits == 1)
        return total;
    return total + split_us + work->tile_rows * work->tile_columns * SUM_BYTES / partial_sum_bytes_per_us;
}

/* Multicast pays only for an operand of some height, and among four blocks only for the shorter tile. */
static bool can_share(const job *work, const pf_hopper_choice *choice) {
    if (work->kernel->swapped)
        return choice->cluster_rows * choice->cluster_columns == 1;
    return choice->cluster_rows <= work->tiles_down && choice->cluster_columns <= work->tiles_across &&
           work->tile_rows * choice->cluster_columns <= 256;
}

/* Splitting K fills SMs that would stand idle, so every cluster must be resident at once. */
static bool can_split(const job *work, const pf_hopper_choice *choice) {
    const int32_t size = choice->cluster_rows * choice->cluster_columns * choice->k_splits;
    return size <= LARGEST_CLUSTER && work->tile_columns <= PF_HOPPER_WIDEST_SPLIT &&
           choice->k_splits <= work->k_steps && patch_count(work, choice) <= resident_clusters(work, size);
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
    const int32_t wave = larger(1, resident_clusters(&work, choice->cluster_rows * choice->cluster_columns));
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

static void order_tiles(const job *work, const pf_hopper_choice *choice, pf_hopper_schedule *schedule) {
    schedule->cluster_rows = choice->cluster_rows;
    schedule->cluster_columns = choice->cluster_columns;
    schedule->k_splits = choice->k_splits;
    schedule->k_steps = work->k_steps;
    schedule->patch_rows = (int32_t)pf_gemm_cover(work->tiles_down, choice->cluster_rows);
    schedule->patch_columns = (int32_t)pf_gemm_cover(work->tiles_across, choice->cluster_columns);
    schedule->clusters = smaller(patch_count(work, choice),
                                 larger(1, resident_clusters(work, pf_hopper_cluster_size(schedule))));
    schedule->band = smaller(schedule->patch_rows, BAND_ROWS / (work->tile_rows * choice->cluster_rows));
}

/* For each block. */
static bool has_one_tile(const pf_hopper_schedule *schedule) {
    return schedule->clusters == schedule->patch_rows * schedule->patch_columns;
}

/* With a single tile one way, the other way's operand is read once, and the time goes into waiting for
 * memory. */
static bool streams(const job *work) {
    return work->tiles_down == 1 || work->tiles_across == 1;
}

static void plan_loads(const job *work, pf_hopper_schedule *schedule) {
    const pf_gemm_args *args = work->args;
    const int32_t taller = work->rows > work->columns ? PF_HOPPER_ROWS : PF_HOPPER_COLUMNS;
    const uint64_t row_starts =
        args->m > args->n ? args->a | (uint64_t)args->lda : args->b | (uint64_t)args->ldb;
    schedule->prefetched = taller;
    /* Where K steps straddle the lines of L2, each line is needed twice. */
    if (streams(work) && row_starts % PF_HOPPER_K_STEP == 0)
        schedule->streamed = taller;
    if ((double)work->rows * work->columns * work->element_bytes > largest_kept_d_bytes)
        schedule->streamed |= PF_HOPPER_D;
}

/* Room for the other splits' parts of the chunks that a block owns. */
static int32_t inbox_bytes(const job *work, int32_t k_splits) {
    const int32_t chunk_sums = PF_HOPPER_CHUNK_ROWS * smaller(work->tile_columns, PF_HOPPER_CHUNK_COLUMNS);
    const int32_t owned = (int32_t)pf_gemm_cover(work->tile_rows * work->tile_columns / chunk_sums, k_splits);
    return owned * (k_splits - 1) * chunk_sums * SUM_BYTES;
}

static int32_t terms_bytes(const job *work) {
    const int32_t m = work->kernel->tile_m;
    const int32_t n = work->kernel->tile_n;
    return 4 * m + 8 * n + (work->args->zero_a ? 4 * (m + n) : 0);
}

/* Returns the bytes of shared memory. */
static int32_t lay_out_memory(const job *work, pf_hopper_schedule *schedule) {
    const pf_gemm_args *args = work->args;
    schedule->has_terms =
        args->d_type != PF_GEMM_INT32 || args->scale_a || args->scale_b || args->bias || args->zero_a;
    const int32_t tail = PF_HOPPER_BARRIER_BYTES + (schedule->has_terms ? terms_bytes(work) : 0);
    const int32_t stage_bytes = (work->tile_rows + work->tile_columns) * PF_HOPPER_K_STEP;
    const int32_t warps = work->kernel->swapped ? 0 : work->tile_rows / PF_HOPPER_CHUNK_ROWS;

    /* A zero point's terms would cost the widest tile a whole stage, so they take the room of slots. */
    const int32_t slots_bytes = args->zero_a ? SLOTS_BYTES / 2 : SLOTS_BYTES;
    schedule->slot_bytes = PF_HOPPER_CHUNK_ROWS * PF_HOPPER_CHUNK_COLUMNS * work->element_bytes;
    schedule->slots = smaller(slots_bytes / schedule->slot_bytes, PF_HOPPER_MAX_SLOTS);
    /* Warpgroups that take turns store while the ring is in use. */
    const bool slots_in_ring =
        has_one_tile(schedule) && (schedule->k_splits > 1 || !work->kernel->held_chunks);
    const int32_t after_ring = slots_in_ring ? inbox_bytes(work, schedule->k_splits)
                                             : warps * schedule->slots * schedule->slot_bytes;
    const int32_t fitting =
        smaller((work->machine->shared_bytes - tail - after_ring) / stage_bytes, PF_HOPPER_MAX_STAGES);
    schedule->stages = streams(work) ? smaller(fitting, STREAM_STAGES) : fitting;
    schedule->first_slot = slots_in_ring ? 0 : schedule->stages * stage_bytes;
    schedule->barriers = schedule->stages * stage_bytes + after_ring;
    /* More than half of an SM's, so that no two blocks crowd onto one. */
    return larger(schedule->barriers + tail, work->machine->shared_bytes / 2 + 1024);
}

static void plan_stores(const job *work, pf_hopper_schedule *schedule) {
    const pf_gemm_args *args = work->args;
    const bool aligned = (args->d | (uint64_t)(args->ldd * work->element_bytes)) % 16 == 0;
    const bool whole_units = (int64_t)args->n * work->element_bytes % 16 == 0;
    if (aligned && !work->kernel->swapped)
        schedule->tma_columns = whole_units ? args->n : args->n - args->n % PF_HOPPER_CHUNK_COLUMNS;
    schedule->has_couriers =
        !schedule->tma_columns && work->kernel->held_chunks && !has_one_tile(schedule) && work->k_steps >= 16;
    schedule->is_common = (schedule->tma_columns == args->n || schedule->has_couriers) && !args->zero_a &&
                          (!schedule->has_terms || work->element_bytes == 2);
}

static void pace_stores(const job *work, pf_hopper_schedule *schedule) {
    const int32_t held_chunks = work->kernel->held_chunks;
    if (!held_chunks || schedule->k_splits > 1)
        return;
    /* The next tile's terms can arrive only when the last held chunk has left. */
    const int32_t steps = work->k_steps - 1 - schedule->has_terms;
    schedule->store_interval = larger(1, smaller(steps / held_chunks, LONGEST_STORE_INTERVAL));
    /* With a shorter K, one warpgroup could get a whole tile ahead of the other. A lead borrows stages from
     * the loads, which need more of them while wide elements of D compete. */
    if (work->k_steps > schedule->stages)
        schedule->lead_steps = work->element_bytes == 4 && !has_one_tile(schedule) ? 2 : 3;
}

pf_hopper_launch pf_hopper_plan(const pf_gemm_machine *machine, const pf_gemm_args *args,
                                const pf_gemm_kernel *kernel, const pf_hopper_choice *choice) {
    const job work = describe(machine, args, kernel);
    pf_hopper_launch launch = {0};
    order_tiles(&work, choice, &launch.schedule);
    launch.shared_bytes = (uint32_t)lay_out_memory(&work, &launch.schedule);
    plan_loads(&work, &launch.schedule);
    plan_stores(&work, &launch.schedule);
    pace_stores(&work, &launch.schedule);
    return launch;
}
