/* From a choice to its schedule: the order of the tiles, the layout of shared memory, and the loads and
 * stores. */
#include "kernels/host/hopper_job.h"

enum {
    STREAM_STAGES = 10,    /* a deeper ring only serves the blocks of a streamed operand less evenly */
    SLOTS_BYTES = 4096,    /* of one warp */
    BAND_ROWS = 1024,      /* few enough to stay in L2 while the other operand streams past */
    KEPT_BYTES = 32000000, /* L2 can keep a matrix of this size beside the others */
    LONGEST_STORE_INTERVAL = 4,
    SHORTEST_CARRIED_K = 16 /* steps; a courier falls behind shorter tiles */
};

static void order_tiles(const job *work, const pf_hopper_choice *choice, pf_hopper_schedule *schedule) {
    schedule->cluster_rows = choice->cluster_rows;
    schedule->cluster_columns = choice->cluster_columns;
    schedule->k_splits = choice->k_splits;
    schedule->k_steps = work->k_steps;
    schedule->patch_rows = (int32_t)pf_gemm_cover(work->tiles_down, choice->cluster_rows);
    schedule->patch_columns = (int32_t)pf_gemm_cover(work->tiles_across, choice->cluster_columns);
    schedule->clusters =
        smaller(patch_count(work, choice), resident_clusters(work, pf_hopper_cluster_size(schedule)));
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
    schedule->prefetch_steps = 2;
    /* Where K steps straddle the lines of L2, each line is needed twice. */
    if (streams(work) && row_starts % PF_HOPPER_K_STEP == 0) {
        schedule->streamed = taller;
        schedule->prefetch_steps = (int64_t)larger(args->m, args->n) * args->k > KEPT_BYTES ? 8 : 4;
    }
    if ((double)work->rows * work->columns * work->element_bytes > KEPT_BYTES)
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
    schedule->has_couriers = !schedule->tma_columns && work->kernel->held_chunks && !has_one_tile(schedule) &&
                             work->k_steps >= SHORTEST_CARRIED_K;
    schedule->is_common = (schedule->tma_columns == args->n || schedule->has_couriers) && !args->zero_a &&
                          (!schedule->has_terms || work->element_bytes == 2);
}

static void pace_stores(const job *work, pf_hopper_schedule *schedule) {
    const int32_t held_chunks = work->kernel->held_chunks;
    schedule->store_interval = 1;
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
