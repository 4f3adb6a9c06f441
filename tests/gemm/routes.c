/* The choice of kernel and schedule, for described devices: no GPU is needed. */
#include "common/util.h"
#include "kernels/host/hopper.h"
#include "kernels/host/route_memo.h"
#include "kernels/host/validate.h"
#include "tests/support/support.h"

#include <string.h>

enum {
    HOPPER_SHARED_BYTES = 227 * 1024,
    BASE = 1 << 20
};

/* A device with every kernel whose name starts with one of the prefixes. */
static pf_gemm_machine machine_with(int32_t compute_units, const char *first, const char *second) {
    pf_gemm_machine machine = {
        .rates = &pf_gemm_fitted_rates, .compute_units = compute_units, .shared_bytes = HOPPER_SHARED_BYTES};
    const char *prefixes[] = {first, second, "dp4a"};
    for (size_t i = 0; i < pf_gemm_kernels_count; i++)
        for (size_t j = 0; j < PF_COUNT(prefixes); j++)
            if (strncmp(pf_gemm_kernels[i].name, prefixes[j], strlen(prefixes[j])) == 0)
                machine.kernels |= (uint64_t)1 << i;
    return machine;
}

static pf_gemm_machine h100(void) {
    pf_gemm_machine machine = machine_with(132, "wgmma", "mma_");
    machine.resident_clusters = 0x0f0f11161e274284;
    return machine;
}

static bool is_hopper(const pf_gemm_route *route) {
    return route->kernel->family == &pf_gemm_wgmma;
}

static pf_gemm_args args_of(pfat_gemm_desc desc) {
    pf_gemm_args args;
    assert_ok(pf_gemm_make_args(&desc, &args));
    return args;
}

static pf_gemm_route route_of(pf_gemm_machine machine, pfat_gemm_desc desc, bool has_workspace) {
    const pf_gemm_args args = args_of(desc);
    pf_gemm_route route;
    assert_ok(pf_gemm_find_route(&machine, &args, desc.kernel,
                                 has_workspace ? PF_GEMM_ANY_SCRATCH : PF_GEMM_NO_SCRATCH, &route));
    return route;
}

static pf_hopper_launch plan_of(const pf_gemm_machine *machine, const pf_gemm_args *args,
                                const pf_gemm_route *route) {
    const pf_gemm_stages stages = pf_gemm_lay_out(args, route->passes, route->choice.k_parts, BASE);
    return pf_hopper_plan(&(pf_gemm_job){machine, route->kernel, &stages.kernel}, &route->choice);
}

static pfat_gemm_desc shape(int64_t m, int64_t n, int64_t k) {
    return (pfat_gemm_desc){.m = m, .n = n, .k = k};
}

static void large_products_take_the_widest_tile(void **state) {
    (void)state;
    const pfat_gemm_desc shapes[] = {shape(4096, 4096, 4096), shape(16384, 16384, 16384),
                                     shape(2048, 4096, 14336), shape(4096, 28672, 8192)};
    for (size_t i = 0; i < PF_COUNT(shapes); i++) {
        const pf_gemm_route route = route_of(h100(), shapes[i], true);
        assert_string_equal(route.kernel->name, "wgmma_128x256");
        assert_int_equal(route.choice.k_splits, 1);
        assert_int_equal(route.workspace_size, 0);
    }
}

static void a_ragged_last_wave_gets_a_narrower_tile(void **state) {
    (void)state;
    /* 224 tiles of the widest kind would fill 1.7 waves; 256 of these fill 1.94. */
    assert_string_equal(route_of(h100(), shape(512, 14336, 4096), true).kernel->name, "wgmma_128x224");
}

static void a_nearly_empty_last_wave_goes_to_a_second_kernel(void **state) {
    (void)state;
    /* 27 waves of 66 clusters, and 10 more. */
    const pf_gemm_route route = route_of(h100(), shape(4096, 28672, 8192), true);
    require(route.tail_kernel && route.tail_kernel->tile_m * route.tail_kernel->tile_n < 128 * 256);
    assert_int_equal(route.tail_n, 28672 - 256);
    assert_null(route_of(h100(), shape(4096, 4096, 4096), true).tail_kernel);
}

/* Only a GPU can run these paths, and a change to the estimates must not lead its tests past them. */
static void the_shapes_of_products_c_take_the_paths_that_they_are_for(void **state) {
    (void)state;
    const pf_gemm_machine machine = h100();
    pfat_gemm_desc desc = {.m = 1024, .n = 11000, .k = 16001, .d_type = PFAT_GEMM_FP16};
    assert_non_null(route_of(machine, desc, true).tail_kernel);

    desc = shape(2300, 2301, 2064);
    for (desc.d_type = PFAT_GEMM_INT32; desc.d_type <= PFAT_GEMM_INT8; desc.d_type++) {
        const pf_gemm_args args = args_of(desc);
        const pf_gemm_route route = route_of(machine, desc, true);
        const pf_hopper_launch launch = plan_of(&machine, &args, &route);
        assert_true(launch.schedule.has_store_warps && launch.schedule.lead_steps);
    }
}

static void few_rows_take_a_short_tile(void **state) {
    (void)state;
    for (int64_t m = 1; m <= 16; m++) {
        assert_true(route_of(h100(), shape(m, 8192, 8192), true).kernel->tile_m <= 64);
        assert_contains(route_of(machine_with(108, "mma_", "mma_"), shape(m, 8192, 8192), true).kernel->name,
                        "mma_rows");
    }
}

static void few_tiles_with_a_long_k_split_it(void **state) {
    (void)state;
    assert_true(route_of(h100(), shape(128, 1536, 7168), false).choice.k_splits > 1);
    assert_int_equal(route_of(h100(), shape(128, 1536, 128), true).choice.k_parts, 1);
    const pfat_gemm_desc deep[] = {shape(64, 64, 262144), shape(1024, 1024, 65536)};
    for (size_t i = 0; i < PF_COUNT(deep); i++) {
        assert_true(route_of(h100(), deep[i], true).choice.k_parts > 1);
        assert_int_equal(route_of(h100(), deep[i], false).choice.k_parts, 1);
    }
}

static void clusters_are_as_many_as_the_device_says(void **state) {
    (void)state;
    pf_gemm_machine machine = h100();
    const pfat_gemm_desc desc = {.m = 4096, .n = 4096, .k = 4096, .kernel = "wgmma_128x256:2x1x1x1"};
    const pf_gemm_args args = args_of(desc);
    machine.resident_clusters = 0x0f0f11161e273e84;
    const pf_gemm_route route = route_of(machine, desc, true);
    assert_int_equal(plan_of(&machine, &args, &route).schedule.clusters, 0x3e);
}

static void each_device_gets_its_best_family(void **state) {
    (void)state;
    const pfat_gemm_desc large = shape(4096, 4096, 4096);
    assert_contains(route_of(machine_with(108, "mma_", "mma_"), large, true).kernel->name, "mma_async_128x");
    assert_string_equal(route_of(machine_with(40, "mma_turing", "mma_rows"), large, true).kernel->name,
                        "mma_turing_128x128");
    assert_contains(route_of(machine_with(304, "mfma", "dp4a"), large, true).kernel->name, "mfma_256x");
    assert_string_equal(route_of(machine_with(48, "wmma", "dp4a"), shape(8, 4096, 4096), true).kernel->name,
                        "wmma_rows_16x32");
}

static void an_instruction_can_be_forced(void **state) {
    (void)state;
    const pfat_gemm_desc desc = {.m = 4096, .n = 4096, .k = 4096, .kernel = "mma.sync"};
    assert_contains(route_of(h100(), desc, true).kernel->name, "mma_async");
}

static void few_rows_of_floats_or_4_bits_need_no_pass(void **state) {
    (void)state;
    pfat_gemm_desc desc = {.m = 4, .n = 14336, .k = 4096, .b_layout = PFAT_GEMM_B_INT4};
    assert_int_equal(route_of(h100(), desc, true).workspace_size, 0);
    desc.a_type = PFAT_GEMM_A_BF16;
    assert_true(route_of(h100(), desc, false).kernel->quantizes);
    desc.m = 4096;
    assert_true(route_of(h100(), desc, true).passes.quantizes_a &&
                route_of(h100(), desc, true).passes.unpacks_b);
}

/* The smallest of them from Ampere on gives a block 99 KiB, Turing 64, and AMD's 64. */
static void every_ring_fits_its_gpus(void **state) {
    (void)state;
    for (const pf_gemm_kernel *kernel = pf_gemm_kernels; kernel < pf_gemm_kernels + pf_gemm_kernels_count;
         kernel++)
        require(pf_gemm_ring_bytes(kernel) <= (kernel->family == &pf_gemm_mma_async ? 99 : 64) * 1024);
}

static void only_awkward_operands_are_packed(void **state) {
    (void)state;
    const pfat_gemm_desc odd_a = {.m = 100, .n = 300, .k = 129, .a = BASE + 1, .lda = 144, .ldb = 144};
    const pf_gemm_route route = route_of(h100(), odd_a, true);
    assert_true(route.passes.packs_a && !route.passes.packs_b);

    const pfat_gemm_desc kn = {.m = 100, .n = 320, .k = 128, .b_layout = PFAT_GEMM_B_KN};
    assert_true(route_of(h100(), kn, true).passes.packs_b && !route_of(h100(), kn, true).passes.packs_a);
    assert_false(
        route_of(h100(), (pfat_gemm_desc){.m = 1, .n = 64, .k = 129, .ldb = 144}, true).passes.packs_a);
    assert_int_equal(route_of(machine_with(8, "dp4a", "dp4a"), kn, true).workspace_size, 0);
}

static void packed_operands_fit_a_workspace_at_any_address(void **state) {
    (void)state;
    const pfat_gemm_desc desc = shape(33, 77, 129);
    const pf_gemm_args args = args_of(desc);
    const pf_gemm_route route = route_of(h100(), desc, true);
    for (pfat_ptr workspace = BASE; workspace < BASE + 256; workspace++) {
        const pf_gemm_args packed = pf_gemm_lay_out(&args, route.passes, 1, workspace).converted;
        assert_int_equal((packed.a | packed.b | (uint64_t)packed.lda | (uint64_t)packed.ldb) % 16, 0);
        assert_true(packed.a >= workspace && packed.a + (uint64_t)(33 * packed.lda) <= packed.b);
        assert_true(packed.b + (uint64_t)(77 * packed.ldb) <= workspace + route.workspace_size);
    }
}

static void without_a_workspace_the_kernel_reads_in_place(void **state) {
    (void)state;
    const pfat_gemm_desc kn = {.m = 100, .n = 320, .k = 128, .b_layout = PFAT_GEMM_B_KN};
    assert_contains(route_of(h100(), shape(999, 999, 999), false).kernel->name, "mma_async");
    assert_contains(route_of(h100(), kn, false).kernel->name, "dp4a");
    assert_contains(route_of(machine_with(304, "mfma", "dp4a"), shape(99, 99, 99), false).kernel->name,
                    "dp4a");
    assert_ptr_not_equal(route_of(h100(), shape(64, 64, 0), false).kernel->family, &pf_gemm_wgmma);
}

/* From 1 to 2^17, as often small as large. */
static int64_t random_size(uint64_t *seed) {
    const uint64_t limit = (uint64_t)2 << next_random(seed) % 17;
    return 1 + (int64_t)(next_random(seed) % limit);
}

static void check_stores(const pf_gemm_kernel *kernel, const pf_hopper_schedule *schedule) {
    const bool has_one_tile = schedule->clusters == schedule->patches;
    const int32_t ring_bytes = schedule->stages * pf_hopper_stage_bytes(kernel);
    const int32_t warps = kernel->swapped ? 0 : kernel->tile_m / PF_HOPPER_CHUNK_ROWS;
    const int32_t slots_end = schedule->first_slot + warps * schedule->slots * schedule->slot_bytes;

    if (schedule->is_direct && has_one_tile)
        require(!schedule->tma_columns);
    else if (schedule->first_slot == 0)
        require(has_one_tile && !schedule->lead_steps && slots_end <= ring_bytes);
    else
        require(schedule->first_slot >= ring_bytes && slots_end <= schedule->barriers);
    if (schedule->has_store_warps)
        require(kernel->held_chunks && !schedule->tma_columns && schedule->first_slot);
    if (schedule->stages_residual)
        require(schedule->first_slot && schedule->slots == PF_HOPPER_MAX_SLOTS && schedule->tma_columns);
    /* Outside these limits the warpgroups would wait for each other for ever. */
    if (schedule->lead_steps)
        require(schedule->k_splits == 1 && schedule->lead_steps <= schedule->stages &&
                schedule->stages < schedule->k_steps);
}

static void check_schedule(const pf_gemm_machine *machine, const pf_gemm_args *args,
                           const pf_gemm_route *route) {
    const pf_hopper_launch launch = plan_of(machine, args, route);
    const pf_hopper_schedule *schedule = &launch.schedule;
    const int64_t rows = pf_hopper_tile_rows(route->kernel);
    const int64_t columns = pf_hopper_tile_columns(route->kernel);
    const int64_t patches = schedule->patches;

    require(schedule->tile_height >= 1 && schedule->tile_height <= rows);
    require(schedule->tile_height == rows || schedule->cluster_columns == 1);
    require(route->kernel->swapped || schedule->tile_height % PF_HOPPER_CHUNK_ROWS == 0);
    require(args->group_rows ||
            (int64_t)schedule->tile_height * schedule->cluster_rows * schedule->patch_rows >=
                (route->kernel->swapped ? args->n : args->m));
    require(columns * schedule->cluster_columns * schedule->patch_columns >=
            (route->kernel->swapped ? args->m : args->n));
    require(rows % (8L * schedule->cluster_columns) == 0 && columns % (8L * schedule->cluster_rows) == 0);
    require(pf_hopper_cluster_size(schedule) <= 8);
    require(schedule->clusters >= 1 && schedule->clusters <= patches);
    require(schedule->band.value >= 1 && schedule->store_interval >= 1);
    require(schedule->row_sharers >= 1 && schedule->column_sharers >= 1);
    require(schedule->stages >= 3 && schedule->stages <= PF_HOPPER_MAX_STAGES);
    require(schedule->slots >= 1 && schedule->slots <= PF_HOPPER_MAX_SLOTS);
    require(launch.shared_bytes <= HOPPER_SHARED_BYTES);
    if (schedule->is_common && route->kernel->held_chunks)
        require(schedule->slots == (args->d_type == PF_GEMM_INT32 || route->choice.k_parts > 1 ? 2 : 4));
    else if (schedule->is_common)
        require(schedule->slots >= columns / PF_HOPPER_CHUNK_COLUMNS);
    if (schedule->is_direct && route->choice.k_parts == 1)
        require(args->n * (int64_t)pfat_gemm_type_size((pfat_gemm_type)args->d_type) % 16 == 0);
    require(schedule->quantized % 1024 == 0 || !route->kernel->quantizes);
    check_stores(route->kernel, schedule);
    require(schedule->k_splits <= schedule->k_steps);
    if (schedule->k_splits > 1)
        require(schedule->clusters == patches && columns <= PF_HOPPER_WIDEST_SPLIT &&
                schedule->barriers - schedule->stages * pf_hopper_stage_bytes(route->kernel) >=
                    4 * rows * columns * (schedule->k_splits - 1) / schedule->k_splits);
}

static void every_schedule_is_one_that_the_kernel_can_run(void **state) {
    (void)state;
    const int32_t compute_units[] = {132, 114, 78, 16, 1};
    uint64_t seed = 1;
    for (size_t i = 0; i < 20000; i++) {
        const pf_gemm_machine machine =
            machine_with(compute_units[i % PF_COUNT(compute_units)], "wgmma", "dp4a");
        const pf_gemm_kernel *forced = &pf_gemm_kernels[next_random(&seed) % pf_gemm_kernels_count];
        pfat_gemm_desc desc = {.kernel = forced->family == &pf_gemm_wgmma ? forced->name : NULL};
        desc.m = random_size(&seed);
        desc.n = random_size(&seed);
        desc.k = random_size(&seed);
        desc.d_type = (pfat_gemm_type)(next_random(&seed) % 5);
        desc.zero_a = next_random(&seed) % 2 * BASE;
        desc.b_layout = forced->int4 ? PFAT_GEMM_B_INT4 : PFAT_GEMM_B_NK;
        if (forced->quantizes) {
            desc.a_type = PFAT_GEMM_A_BF16;
            desc.zero_a = 0;
            desc.m = 1 + desc.m % 16;
            desc.k = 16 + desc.k % 9000 / 16 * 16;
        }
        desc.residual = forced->general && i % 3 ? BASE : 0;
        desc.n = desc.residual && i % 3 == 1 ? (desc.n + 7) / 8 * 8 : desc.n;
        if (forced->general && i % 2) {
            desc.batch = 2 + (int64_t)i % 11;
            desc.stride_b = desc.n * desc.k;
            desc.group_rows = i % 4 == 1 ? BASE : 0;
            desc.stride_d = desc.stride_r = desc.group_rows ? 0 : desc.m * desc.n;
        }
        const pf_gemm_args args = args_of(desc);
        const pf_gemm_route route = route_of(machine, desc, true);
        check_schedule(&machine, &args, &route);
    }
}

/* Each product differs from the one before in one thing, which a careless memo would overlook. */
static void a_remembered_route_is_the_one_that_would_be_found(void **state) {
    (void)state;
    uint64_t seed = 1;
    uint64_t traits = 0;
    for (size_t i = 0; i < 20000; i++) {
        traits ^= (uint64_t)1 << next_random(&seed) % 15;
        const pf_gemm_machine machine =
            machine_with(traits & 1 ? 132 : 78, traits & 2 ? "wgmma" : "mma_", "mma_");
        const pf_gemm_args args = args_of(
            (pfat_gemm_desc){.m = traits & 4 ? 4096 : 96,
                             .n = traits & 8 ? 28672 : 1536,
                             .k = traits & 16 ? 8192 : 512,
                             .lda = traits & 32 ? 32768 : 32776,
                             .ldb = traits & 64 ? 32768 : 32776,
                             .a = traits & 128 ? BASE : BASE + 8,
                             .b = traits & 256 ? BASE : BASE + 1,
                             .b_layout = traits & 512 ? PFAT_GEMM_B_NK : PFAT_GEMM_B_KN,
                             .d_type = traits & 1024 ? PFAT_GEMM_INT32 : PFAT_GEMM_INT8,
                             .a_type = traits & 4096 ? PFAT_GEMM_A_FP16 : PFAT_GEMM_A_INT8,
                             .residual = traits & 8192 ? BASE : 0,
                             .activation = traits & 16384 ? PFAT_GEMM_SILU : PFAT_GEMM_NO_ACTIVATION});
        const pf_gemm_scratch scratch = traits & 2048   ? PF_GEMM_ANY_SCRATCH
                                        : traits & 4096 ? PF_GEMM_OPERAND_SCRATCH
                                                        : PF_GEMM_NO_SCRATCH;
        pf_gemm_route found;
        pf_gemm_route recalled;
        assert_ok(pf_gemm_find_route(&machine, &args, NULL, scratch, &found));
        assert_ok(pf_gemm_recall_route(&machine, &args, NULL, scratch, &recalled));
        require(recalled.kernel == found.kernel &&
                memcmp(&recalled.choice, &found.choice, sizeof found.choice) == 0);
        require(memcmp(&recalled.passes, &found.passes, sizeof found.passes) == 0);
        require(recalled.workspace_size == found.workspace_size);
        require(recalled.tail_kernel == found.tail_kernel && recalled.tail_n == found.tail_n);
    }
}

static void the_largest_sizes_overflow_nothing(void **state) {
    (void)state;
    const int64_t largest = INT32_MAX - 1024;
    const pfat_gemm_desc shapes[] = {shape(largest, 1, 16), shape(1, largest, 16), shape(2, 2, largest),
                                     shape(500000, 500000, 16)};
    const pf_gemm_machine machine = h100();
    for (size_t i = 0; i < PF_COUNT(shapes); i++) {
        const pf_gemm_args args = args_of(shapes[i]);
        const pf_gemm_route route = route_of(machine, shapes[i], true);
        if (is_hopper(&route))
            check_schedule(&machine, &args, &route);
        require(route.us > 0 && route.workspace_size < 1ULL << 40);
    }
}

enum {
    ARENA_BYTES = 4096
};

static pf_gemm_region random_region(uint64_t *seed, bool out_bytes[ARENA_BYTES]) {
    pf_gemm_region region = {.address = 1 + next_random(seed) % 200,
                             .row_bytes = (int64_t)(next_random(seed) % 9)};
    region.rows = (int64_t)(next_random(seed) % 6);
    region.row_stride = next_random(seed) % 2 ? 24 : region.row_bytes + (int64_t)(next_random(seed) % 40);
    region.matrices = 1 + (int64_t)(next_random(seed) % 3);
    region.matrix_stride = 8 * (int64_t)(next_random(seed) % 30);
    memset(out_bytes, 0, ARENA_BYTES);
    for (int64_t i = 0; i < region.matrices * region.rows; i++)
        memset(out_bytes + region.address + i / region.rows * region.matrix_stride +
                   i % region.rows * region.row_stride,
               1, (size_t)region.row_bytes);
    return region;
}

static void regions_overlap_exactly_when_they_share_a_byte(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        bool bytes[2][ARENA_BYTES];
        const pf_gemm_region first = random_region(&seed, bytes[0]);
        const pf_gemm_region second = random_region(&seed, bytes[1]);
        bool shared = false;
        for (size_t i = 0; i < ARENA_BYTES / 4; i++)
            shared |= bytes[0][i] && bytes[1][i];
        assert_int_equal(pf_gemm_overlap(&first, &second), shared);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_products_take_the_widest_tile),
        cmocka_unit_test(a_ragged_last_wave_gets_a_narrower_tile),
        cmocka_unit_test(a_nearly_empty_last_wave_goes_to_a_second_kernel),
        cmocka_unit_test(the_shapes_of_products_c_take_the_paths_that_they_are_for),
        cmocka_unit_test(few_rows_take_a_short_tile),
        cmocka_unit_test(clusters_are_as_many_as_the_device_says),
        cmocka_unit_test(an_instruction_can_be_forced),
        cmocka_unit_test(few_rows_of_floats_or_4_bits_need_no_pass),
        cmocka_unit_test(every_ring_fits_its_gpus),
        cmocka_unit_test(regions_overlap_exactly_when_they_share_a_byte),
        cmocka_unit_test(few_tiles_with_a_long_k_split_it),
        cmocka_unit_test(each_device_gets_its_best_family),
        cmocka_unit_test(only_awkward_operands_are_packed),
        cmocka_unit_test(packed_operands_fit_a_workspace_at_any_address),
        cmocka_unit_test(without_a_workspace_the_kernel_reads_in_place),
        cmocka_unit_test(every_schedule_is_one_that_the_kernel_can_run),
        cmocka_unit_test(a_remembered_route_is_the_one_that_would_be_found),
        cmocka_unit_test(the_largest_sizes_overflow_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
