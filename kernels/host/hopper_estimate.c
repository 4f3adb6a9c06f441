/* The estimated time of a Hopper kernel. Of the rates in rates.def, these are fractions by which things get
 * slower:
 *
 *     straddling         requests for rows whose K steps straddle the lines of L2...
 *     straddling_sectors ...and its sectors too
 *     straddling_memory  memory, for the same rows
 *     reread_sectors     rereading, for the same rows
 *     crowded_requests   an SM's requests, when its neighbour is loading too
 *     crowded_link       the bytes that it receives then
 *     multicast          rows that arrive by multicast
 *     lockstep           a block that must wait for its cluster
 *     uneven_chip        memory, for each part of the chip that has no tile
 *     stragglers         memory, for each 64 rows that a tile takes of the larger operand
 *     uneven_gpcs        L2, for what the fullest GPC has over the mean
 *     contention         a block's own limit and the chip's, when they are equally near
 *     l2_contention      memory's limit and L2's, likewise
 *     swapped_stores     a swapped kernel's last stores */
#include "kernels/host/hopper_tiling.h"

#define RATE(name) (work->machine->rates->hopper_##name)

static double longer(double a_us, double b_us) {
    return a_us > b_us ? a_us : b_us;
}

static int64_t tile_count(const tiling *work) {
    return (int64_t)work->args->batch * work->tiles_down * work->tiles_across;
}

/* How a choice spreads over the chip. */
typedef struct occupancy {
    int32_t cluster_size, patches, resident, waves;
    int32_t clusters;     /* of the launch */
    int32_t busy_blocks;  /* those of its blocks that have a tile */
    double rows, columns; /* of the mean tile */
    double tile_bytes;    /* of D */
} occupancy;

static occupancy occupancy_of(const tiling *work, const pf_gemm_choice *choice) {
    occupancy on = {.cluster_size = patch_tiles(choice) * choice->k_splits,
                    .patches = patch_count(work, choice),
                    .rows = (double)work->rows / work->tiles_down,
                    .columns = (double)work->columns / work->tiles_across};
    on.resident = larger(1, resident_clusters(work, on.cluster_size));
    on.waves = (int32_t)pf_gemm_cover(on.patches, on.resident);
    on.clusters = smaller(on.patches, on.resident);
    on.busy_blocks = smaller(tile_count(work) * choice->k_splits, (int64_t)on.clusters * on.cluster_size);
    on.tile_bytes = on.rows * on.columns * work->element_bytes;
    return on;
}

/* The share of an operand's rows whose K steps straddle the lines of L2. */
static double straddling_share(int64_t stride) {
    const int64_t offset = stride % PF_HOPPER_K_STEP;
    return offset ? 1 - (double)(offset & -offset) / PF_HOPPER_K_STEP : 0;
}

/* What a request for a row of the tile, or for a column, costs beside one for a whole line. */
static double request_cost(const tiling *work, bool of_rows) {
    if (of_rows && work->kernel->int4)
        return row_bytes(work);
    const int64_t stride = of_rows != work->kernel->swapped ? work->args->lda : work->args->ldb;
    return 1 + RATE(straddling) * straddling_share(stride) + RATE(straddling_sectors) * (stride % 32 != 0);
}

/* From 0 to 1: how surely some blocks are neighbours. With over half of the SMs in use, they must be. */
static double crowding_of(const tiling *work, const occupancy *on) {
    const double below_half = 0.5 - (double)on->busy_blocks / work->machine->compute_units;
    if (below_half < 0)
        return 1;
    return (on->cluster_size > 1 ? RATE(neighbours_in_cluster) : RATE(neighbours)) /
           (1 + below_half / RATE(neighbours_reach));
}

/* The longest of: multiplying, asking for a stage, receiving it, and waiting for memory. */
static double step_us(const tiling *work, const pf_gemm_choice *choice, const occupancy *on) {
    const double multiplying_us =
        work->kernel->int4 * (RATE(int4_step_us) + work->tile_rows * RATE(int4_row_us)) +
        PF_HOPPER_K_STEP * work->tile_rows * work->tile_columns / RATE(products_per_us);
    const double requested = request_cost(work, true) * on->rows / choice->cluster_columns +
                             request_cost(work, false) * on->columns / choice->cluster_rows;
    const double received =
        row_bytes(work) * on->rows * (1 + RATE(multicast) * (choice->cluster_columns > 1)) +
        on->columns * (1 + RATE(multicast) * (choice->cluster_rows > 1));
    const double crowding = crowding_of(work, on);
    const double loading_us =
        longer(requested / RATE(requested_rows_per_us) * (1 + RATE(crowded_requests) * crowding),
               received / RATE(received_rows_per_us) * (1 + RATE(crowded_link) * crowding));
    const int32_t room = work->machine->shared_bytes - partial_sum_bytes(work, choice->k_splits);
    const int32_t stages = smaller(larger(1, room / pf_hopper_stage_bytes(work->kernel)),
                                   most_stages(work, on->clusters, on->cluster_size, on->patches));
    const double waiting_us = longer(RATE(least_step_us), RATE(latency_us) / stages);
    return longer(multiplying_us, longer(loading_us, waiting_us)) *
           (1 + RATE(lockstep) * (patch_tiles(choice) > 1));
}

static double block_us(const tiling *work, const pf_gemm_choice *choice, const occupancy *on) {
    const double steps = (double)pf_gemm_cover(work->k_steps, choice->k_splits) * on->waves;
    const double change_us = RATE(tile_change_us) + work->kernel->general * RATE(general_tile_us) +
                             on->tile_bytes / RATE(staged_bytes_per_us);
    return steps * step_us(work, choice, on) + (on->waves - 1) * change_us;
}

/* How many times L2 is asked for each row of D's tiles, and for each column. */
typedef struct readers {
    double of_rows, of_columns;
} readers;

/* Outside a cluster, two neighbouring SMs work on the same columns at the same time, and ask only once. */
static readers readers_of(const tiling *work, const pf_gemm_choice *choice, const occupancy *on) {
    return (readers){
        (double)pf_gemm_cover(work->tiles_across, choice->cluster_columns),
        (double)pf_gemm_cover(work->tiles_down, on->cluster_size == 1 ? 2 : choice->cluster_rows)};
}

static double l2_us(const tiling *work, const occupancy *on, readers count) {
    /* A GPC holds two of the largest clusters. Small ones spread evenly. */
    const int32_t gpcs = larger(1, (resident_clusters(work, PF_GEMM_LARGEST_CLUSTER) + 1) / 2);
    const double fullest = (double)pf_gemm_cover(on->clusters, gpcs) * gpcs / on->clusters;
    const double requested = work->rows * count.of_rows * request_cost(work, true) +
                             work->columns * count.of_columns * request_cost(work, false);
    return requested * work->k * work->args->batch *
           (1 + RATE(uneven_gpcs) * (on->cluster_size > 2) * (fullest - 1)) /
           (RATE(l2_bytes_per_us) * work->machine->compute_units);
}

/* The operands, and D: partly as it leaves L2 later, and more of what is stored before the last wave. */
static double memory_us(const tiling *work, const pf_gemm_choice *choice, const occupancy *on) {
    const pf_gemm_args *args = work->args;
    const double units = work->machine->compute_units;
    const double idle = 1 - (double)tile_count(work) * choice->k_splits / (on->waves * units);
    const double lag = 1 + RATE(uneven_chip) * idle + RATE(stragglers) * streamed_side(work) / 64;
    const double a_bytes =
        pf_gemm_typical_m(args) * (1 + RATE(straddling_memory) * straddling_share(args->lda));
    const double b_bytes =
        args->n *
        (work->kernel->int4 ? row_bytes(work) : 1 + RATE(straddling_memory) * straddling_share(args->ldb));
    const double d_share = RATE(written_share) + RATE(early_written_share) * (on->waves - 1) / on->waves;
    return ((a_bytes + b_bytes) * work->k * args->batch * lag +
            d_share * on->tile_bytes * (double)tile_count(work)) /
           (RATE(memory_bytes_per_us) * units);
}

/* Requests for a line that is still on its way from memory hold up others. Later readers find it there. */
static double rereading_us(const tiling *work, readers count) {
    const double rows =
        row_bytes(work) * work->rows * (count.of_rows - 1) / (1 + (count.of_rows - 1) / RATE(early_readers));
    const double columns =
        work->columns * (count.of_columns - 1) / (1 + (count.of_columns - 1) / RATE(early_readers));
    const double sectors = 1 + RATE(reread_sectors) * (request_cost(work, false) - 1);
    return (rows + columns) * sectors * work->k * work->args->batch /
           (RATE(reread_bytes_per_us) * work->machine->compute_units);
}

static double start_and_end_us(const tiling *work, const pf_gemm_choice *choice, const occupancy *on) {
    const pf_gemm_kernel *kernel = work->kernel;
    const double sums = work->tile_rows * work->tile_columns;
    const double start_us =
        RATE(launch_us) + RATE(whole_chip_us) * on->busy_blocks / work->machine->compute_units +
        (kernel->held_chunks > 0) * RATE(wide_kernel_us) + kernel->general * RATE(general_kernel_us) +
        (on->cluster_size > 1) * RATE(cluster_us);
    const double split_us =
        RATE(split_us) + choice->k_splits * RATE(each_split_us) +
        sums * SUM_BYTES * (choice->k_splits - 1) / choice->k_splits / RATE(partial_sum_bytes_per_us);
    const double store_us =
        sums / RATE(last_sums_per_us) +
        (work->element_bytes < SUM_BYTES) * work->tile_columns / RATE(converted_columns_per_us) +
        on->tile_bytes / choice->k_splits * (1 + kernel->swapped * RATE(swapped_stores)) /
            RATE(last_store_bytes_per_us);
    return start_us + (choice->k_splits > 1) * split_us + store_us;
}

static double estimate_us(const tiling *work, const pf_gemm_choice *choice) {
    const occupancy on = occupancy_of(work, choice);
    const readers count = readers_of(work, choice, &on);
    const double chip_us =
        pf_gemm_overlapped(RATE(l2_contention), memory_us(work, choice, &on), l2_us(work, &on, count));
    return pf_gemm_overlapped(RATE(contention), block_us(work, choice, &on), chip_us) +
           rereading_us(work, count) + start_and_end_us(work, choice, &on);
}

double pf_hopper_estimate_us(const pf_gemm_job *job, const pf_gemm_choice *choice) {
    const tiling work = shortened(tiling_of(job), choice);
    const pf_gemm_rates *rates = job->machine->rates;
    const double quantizing_us = rates->hopper_quantizer_us + (double)work.columns * work.k / work.tile_rows /
                                                                  rates->hopper_quantized_per_us;
    return estimate_us(&work, choice) + job->kernel->quantizes * quantizing_us;
}
