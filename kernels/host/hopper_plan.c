/* From a choice to its schedule: the order of the tiles, the layout of shared memory, and the loads and
 * stores. */
#include "kernels/host/hopper_tiling.h"

enum {
    WARMED_LINES = 768,    /* of a streamed operand, for each block. More would delay the loads themselves */
    SLOTS_BYTES = 4096,    /* of one warp */
    BAND_ROWS = 1024,      /* few enough to stay in L2 while the other operand streams past */
    KEPT_BYTES = 32000000, /* L2 can keep a matrix of this size beside the others */
    LONG_K = 48,           /* steps */
    LONGEST_STORE_INTERVAL = 4,
    SHORTEST_DELEGATED_K = 16 /* steps; with fewer, tiles end faster than a store warp can copy them out */
};

static pf_hopper_divisor divisor_of(int64_t value) {
    const uint32_t held = (uint32_t)smaller(value, INT32_MAX); /* no patch's number reaches that */
    return (pf_hopper_divisor){held, UINT32_MAX / held};
}

static int32_t log2_of(int32_t number) {
    return 31 - __builtin_clz((uint32_t)number);
}

static void shape_cluster(const tiling *work, const pf_gemm_choice *choice, pf_hopper_schedule *schedule) {
    schedule->cluster_rows = choice->cluster_rows;
    schedule->cluster_columns = choice->cluster_columns;
    schedule->k_splits = choice->k_splits;
    schedule->row_shift = log2_of(choice->cluster_rows);
    schedule->column_shift = log2_of(choice->cluster_columns);
    for (int32_t i = 0; choice->cluster_columns > 1 && i < choice->cluster_columns; i++)
        schedule->row_ranks |= 1U << i * choice->cluster_rows;
    schedule->column_ranks = choice->cluster_rows > 1 ? (1U << choice->cluster_rows) - 1 : 0;
    schedule->k_steps = work->k_steps;
    schedule->split_steps = work->k_steps / choice->k_splits;
    schedule->longer_splits = work->k_steps % choice->k_splits;
    schedule->split_inverse = (int32_t)pf_gemm_cover(1 << 16, choice->k_splits);
    schedule->stagger = schedule->split_steps / 8;
}

static void order_tiles(const tiling *work, const pf_gemm_choice *choice, pf_hopper_schedule *schedule) {
    schedule->patch_rows = (int32_t)pf_gemm_cover(work->tiles_down, choice->cluster_rows);
    schedule->patch_columns = (int32_t)pf_gemm_cover(work->tiles_across, choice->cluster_columns);
    schedule->tile_height = work->tile_height;
    const int32_t patch_height = work->tile_height * choice->cluster_rows;
    schedule->patches = patch_count(work, choice);
    int32_t band = BAND_ROWS / patch_height;
    if (work->args->group_rows)
        schedule->patches =
            (int32_t)pf_gemm_most_tile_rows(work->args, patch_height) * schedule->patch_columns;
    else
        band = smaller(schedule->patch_rows, band);
    schedule->band = divisor_of(band);
    schedule->last_band = divisor_of(larger(1, schedule->patch_rows % band));
    schedule->band_patches = divisor_of((int64_t)band * schedule->patch_columns);
    schedule->clusters =
        smaller(schedule->patches, larger(1, resident_clusters(work, pf_hopper_cluster_size(schedule))));
}

static int32_t block_count(const pf_hopper_schedule *schedule) {
    return schedule->clusters * pf_hopper_cluster_size(schedule);
}

/* For each block. */
static bool has_one_tile(const pf_hopper_schedule *schedule) {
    return schedule->clusters == schedule->patches;
}

/* An operand is also read once where a cluster spans all the tiles that need it. */
static bool cluster_streams(const tiling *work, const pf_hopper_schedule *schedule) {
    return streams(work) ||
           (work->rows > work->columns ? schedule->patch_columns : schedule->patch_rows) == 1;
}

/* Whether the larger operand's K steps straddle the lines of L2, so that each line is needed twice. */
static bool straddles_lines(const tiling *work) {
    const pf_gemm_args *args = work->args;
    if (pf_gemm_typical_m(args) > args->n)
        return (args->a | (uint64_t)args->lda) % PF_HOPPER_K_STEP;
    return !args->b_is_int4 && (args->b | (uint64_t)args->ldb) % PF_HOPPER_K_STEP;
}

static void plan_loads(const tiling *work, pf_hopper_schedule *schedule) {
    const pf_gemm_args *args = work->args;
    const int32_t taller = work->rows > work->columns ? PF_HOPPER_ROWS : PF_HOPPER_COLUMNS;
    const bool a_is_taller = pf_gemm_typical_m(args) > args->n;
    const bool is_read_once =
        cluster_streams(work, schedule) || (args->batch > 1 && !a_is_taller && schedule->patch_rows == 1);
    if (is_read_once && (args->batch == 1 || (a_is_taller ? args->stride_a : args->stride_b)) &&
        !straddles_lines(work)) {
        schedule->streamed = taller;
    }
    if ((double)args->batch * work->rows * work->columns * work->element_bytes > KEPT_BYTES)
        schedule->streamed |= PF_HOPPER_D;
}

/* The first wave covers a band's height, and as many columns as that leaves room for. */
static void plan_warming(const tiling *work, pf_hopper_schedule *schedule) {
    const int32_t down = smaller(schedule->band.value, schedule->clusters);
    const int32_t across = smaller(schedule->patch_columns, pf_gemm_cover(schedule->clusters, down));
    schedule->column_sharers =
        1 << log2_of(smaller(work->tiles_down, (int64_t)down * schedule->cluster_rows));
    schedule->row_sharers =
        1 << log2_of(smaller(work->tiles_across, (int64_t)across * schedule->cluster_columns));
    schedule->first_warm_steps = work->kernel->swapped || work->tile_columns > 128 ? 1 : 2;
    const int32_t sharers = work->rows > work->columns ? schedule->row_sharers : schedule->column_sharers;
    /* A block that finds an idle SM starts long before the previous kernel ends, and would slow it down. */
    const bool may_start_long_before =
        3 * block_count(schedule) < 2 * work->machine->compute_units && schedule->split_steps >= LONG_K;
    if (!cluster_streams(work, schedule))
        schedule->warm_steps = 2 * schedule->first_warm_steps;
    else if (straddles_lines(work) || may_start_long_before)
        schedule->warm_steps = 2;
    else
        schedule->warm_steps = WARMED_LINES * sharers / streamed_side(work);
}

static int32_t params_bytes(const tiling *work) {
    const int32_t m = work->kernel->tile_m;
    const int32_t n = work->kernel->tile_n;
    return 4 * m + 8 * n + (work->args->zero_a ? 4 * (m + n) : 0);
}

static bool is_bare(const pf_gemm_args *args) {
    return args->d_type == PF_GEMM_INT32 && args->a_type == PF_GEMM_INT8 &&
           !(args->scale_a || args->scale_b || args->bias || args->zero_a);
}

static bool has_aligned_rows(const tiling *work, uint64_t address, int64_t row_stride,
                             int64_t matrix_stride) {
    return (address | (uint64_t)((row_stride | matrix_stride) * work->element_bytes)) % 16 == 0;
}

/* The residual then takes all of a warp's slots, in the order of its chunks, and TMA empties each. */
static bool can_stage_residual(const tiling *work, const pf_hopper_schedule *schedule) {
    const pf_gemm_args *args = work->args;
    return work->kernel->general && args->residual && work->element_bytes == 2 && schedule->k_splits == 1 &&
           schedule->slots == PF_HOPPER_MAX_SLOTS && args->n % 8 == 0 &&
           has_aligned_rows(work, args->d | args->residual, args->ldd | args->ldr,
                            args->stride_d | args->stride_r);
}

/* Returns the bytes of shared memory. */
static int32_t lay_out_memory(const tiling *work, pf_hopper_schedule *schedule) {
    const pf_gemm_args *args = work->args;
    schedule->has_params = !is_bare(args) || args->activation || args->residual || work->kernel->general;
    const int32_t tail = PF_HOPPER_BARRIER_BYTES + (schedule->has_params ? params_bytes(work) : 0);
    const int32_t stage_bytes = pf_hopper_stage_bytes(work->kernel);
    const int32_t warps = work->kernel->swapped ? 0 : work->tile_rows / PF_HOPPER_CHUNK_ROWS;

    /* A zero point's parameters would cost the widest tile a whole stage, so they take the room of slots. */
    const int32_t slots_bytes = args->zero_a ? SLOTS_BYTES / 2 : SLOTS_BYTES;
    schedule->slot_bytes = PF_HOPPER_CHUNK_ROWS * PF_HOPPER_CHUNK_COLUMNS * work->element_bytes;
    schedule->slots = smaller(slots_bytes / schedule->slot_bytes, PF_HOPPER_MAX_SLOTS);
    /* A narrow tile stores all of a warp's chunks at once. */
    if (!work->kernel->held_chunks && !args->zero_a &&
        work->tile_columns > schedule->slots * PF_HOPPER_CHUNK_COLUMNS)
        schedule->slots = PF_HOPPER_MAX_SLOTS;
    schedule->stages_residual = can_stage_residual(work, schedule);
    /* Warpgroups that take turns, and a staged residual, need the slots while the ring is in use. */
    const bool slots_in_ring = has_one_tile(schedule) && !schedule->stages_residual &&
                               (schedule->k_splits > 1 || !work->kernel->held_chunks || schedule->is_direct);
    const int32_t for_sums = slots_in_ring ? partial_sum_bytes(work, schedule->k_splits)
                                           : warps * schedule->slots * schedule->slot_bytes;
    const int32_t after_ring =
        for_sums + (int32_t)pf_hopper_quantized_bytes(&(pf_gemm_job){work->machine, work->kernel, args});
    schedule->stages =
        smaller((work->machine->shared_bytes - tail - after_ring) / stage_bytes,
                most_stages(work, schedule->clusters, pf_hopper_cluster_size(schedule), schedule->patches));
    schedule->first_slot = slots_in_ring ? 0 : schedule->stages * stage_bytes;
    schedule->quantized = schedule->stages * stage_bytes + for_sums;
    schedule->barriers = schedule->stages * stage_bytes + after_ring;
    /* More than half of an SM's, so that no two blocks crowd onto one. */
    return larger(schedule->barriers + tail, work->machine->shared_bytes / 2 + 1024);
}

static void plan_stores(const tiling *work, pf_hopper_schedule *schedule) {
    const pf_gemm_args *args = work->args;
    const bool aligned = has_aligned_rows(work, args->d, args->ldd, args->stride_d);
    const bool whole_units = (int64_t)args->n * work->element_bytes % 16 == 0;
    const bool is_plain =
        !args->zero_a && !args->activation && !args->residual && (is_bare(args) || work->element_bytes == 2);
    schedule->is_direct = is_plain && aligned && whole_units;
    if (work->kernel->swapped || (schedule->is_direct && has_one_tile(schedule)))
        return;
    if (aligned)
        schedule->tma_columns = whole_units ? args->n : args->n - args->n % PF_HOPPER_CHUNK_COLUMNS;
    schedule->has_store_warps = !schedule->tma_columns && work->kernel->held_chunks &&
                                !work->kernel->general && !has_one_tile(schedule) &&
                                work->k_steps >= SHORTEST_DELEGATED_K;
    schedule->is_common = schedule->is_direct || (is_plain && schedule->has_store_warps);
}

static void pace_stores(const tiling *work, pf_hopper_schedule *schedule) {
    const int32_t held_chunks = work->kernel->held_chunks;
    schedule->store_interval = 1;
    if (!held_chunks || schedule->k_splits > 1)
        return;
    /* The next tile's parameters can arrive only when the last held chunk has left. */
    const int32_t steps = work->k_steps - 1 - schedule->has_params;
    schedule->store_interval = larger(1, smaller(steps / held_chunks, LONGEST_STORE_INTERVAL));
    /* With a shorter K, one warpgroup could get a whole tile ahead of the other. A lead borrows stages from
     * the loads, which need more of them while wide elements of D compete. */
    if (work->k_steps > schedule->stages)
        schedule->lead_steps = work->element_bytes == 4 && !has_one_tile(schedule) ? 2 : 3;
}

pf_hopper_launch pf_hopper_plan(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    const tiling work = shortened(tiling_of(job), choice);
    pf_hopper_launch launch = {0};
    shape_cluster(&work, choice, &launch.schedule);
    order_tiles(&work, choice, &launch.schedule);
    plan_stores(&work, &launch.schedule);
    launch.shared_bytes = (uint32_t)lay_out_memory(&work, &launch.schedule);
    plan_loads(&work, &launch.schedule);
    plan_warming(&work, &launch.schedule);
    pace_stores(&work, &launch.schedule);
    return launch;
}
