/* Clusters, early launch and tensor maps. */
#include "tests/conformance/suite.h"

static pfat_status launch_step(uint32_t cluster, uint64_t flags) {
    pfat_kernel *step = suite_kernel("affine");
    pfat_launch_config config = pfat_cover(2, 1);
    config.cluster[0] = cluster;
    config.flags = flags;
    const pfat_status status = PFAT_LAUNCH(step, test_stream(), config, (pfat_ptr)0, 0U, 0U);
    pfat_kernel_release(step);
    return status;
}

static pfat_kernel *hopper_kernel(const char *name) {
#ifndef HAVE_HOPPER_KERNELS
    skip_because("%s needs nvcc to build", name);
#endif
    return suite_kernel(name);
}

static void assert_cluster_ranks(pfat_ptr out, uint32_t blocks, uint32_t size) {
    for (uint32_t first = 0; first < blocks; first += size)
        assert_words(out + first * sizeof(uint32_t), size, 1, size * 100);
}

static void blocks_run_in_clusters(void **state) {
    (void)state;
    enum {
        BLOCKS = 16
    };
    require_capability(PFAT_CAN_CLUSTERS, launch_step(2, 0));
    pfat_kernel *any = hopper_kernel("any_cluster");
    pfat_kernel *two = hopper_kernel("cluster_of_two");
    const pfat_ptr out = counting_words(BLOCKS);
    pfat_launch_config config = pfat_cover(BLOCKS, 1);
    assert_ok(PFAT_LAUNCH(two, test_stream(), config, out));
    assert_cluster_ranks(out, BLOCKS, 2);

    config.cluster[0] = 4;
    assert_error(PFAT_LAUNCH(two, test_stream(), config, out), PFAT_ERROR_LAUNCH,
                 "requires clusters of 2x1x1");
    assert_ok(PFAT_LAUNCH(any, test_stream(), config, out));
    assert_cluster_ranks(out, BLOCKS, 4);
    uint32_t resident = 0;
    assert_ok(pfat_kernel_occupancy(any, &config, &resident));
    assert_true(resident > 0 && resident % 4 == 0);

    config.cluster[0] = BLOCKS;
    assert_status(PFAT_LAUNCH(any, test_stream(), config, out), PFAT_ERROR_LAUNCH);
    assert_ok(pfat_kernel_set_attribute(any, PFAT_KERNEL_LARGE_CLUSTERS, 1));
    assert_ok(pfat_kernel_set_attribute(any, PFAT_KERNEL_SHARED_CARVEOUT, 50));
    assert_ok(PFAT_LAUNCH(any, test_stream(), config, out));
    assert_cluster_ranks(out, BLOCKS, BLOCKS);
    pfat_kernel_release(any);
    pfat_kernel_release(two);
    assert_ok(pfat_free(test_device(), out));
}

static void early_launches_see_earlier_results(void **state) {
    (void)state;
    enum {
        WORDS = 32,
        LAUNCHES = 100
    };
    require_capability(PFAT_CAN_EARLY_LAUNCH, launch_step(0, PFAT_LAUNCH_EARLY));
    pfat_kernel *increment = hopper_kernel("early_increment");
    const pfat_ptr words = counting_words(WORDS);
    pfat_launch_config config = pfat_cover(WORDS, WORDS);
    config.flags = PFAT_LAUNCH_EARLY;
    for (int i = 0; i < LAUNCHES; i++)
        assert_ok(PFAT_LAUNCH(increment, test_stream(), config, words));
    assert_words(words, WORDS, 1, LAUNCHES);
    pfat_kernel_release(increment);
    assert_ok(pfat_free(test_device(), words));
}

static void a_tensor_map_fetches_a_tile_over_the_edge(void **state) {
    (void)state;
    enum {
        ROWS = 20,
        PITCH = 64,
        COLUMNS = 60,
        LEFT = 32,
        TOP = 16
    };
    pfat_tensor_map_desc desc = {.struct_size = sizeof desc,
                                 .extent = {COLUMNS, ROWS},
                                 .stride = {0, PITCH},
                                 .box = {TILE_BYTES, TILE_ROWS},
                                 .rank = 2,
                                 .element_bytes = 1};
    pfat_tensor_map map;
    require_capability(PFAT_CAN_TENSOR_MAPS, pfat_tensor_map_encode(test_device(), &desc, &map));
    pfat_kernel *fetch = hopper_kernel("fetch_tile");
    uint8_t matrix[ROWS][PITCH];
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < PITCH; column++)
            matrix[row][column] = (uint8_t)(1 + (7 * row + column) % 255);
    desc.address = device_copy_of(matrix, sizeof matrix);
    uint8_t tile[TILE_ROWS][TILE_BYTES];
    const pfat_ptr out = counting_words(sizeof tile / sizeof(uint32_t));
    assert_ok(pfat_tensor_map_encode(test_device(), &desc, &map));
    assert_ok(PFAT_LAUNCH(fetch, test_stream(), pfat_cover(1, 1), map, LEFT, TOP, out));
    read_back(tile, out, sizeof tile);
    for (int row = TOP; row < TOP + TILE_ROWS; row++)
        for (int column = LEFT; column < LEFT + TILE_BYTES; column++)
            assert_int_equal(tile[row - TOP][column - LEFT],
                             row < ROWS && column < COLUMNS ? matrix[row][column] : 0);
    pfat_kernel_release(fetch);
    assert_ok(pfat_free(test_device(), out));
    assert_ok(pfat_free(test_device(), desc.address));
}

int run_hopper_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_run_in_clusters),
        cmocka_unit_test(early_launches_see_earlier_results),
        cmocka_unit_test(a_tensor_map_fetches_a_tile_over_the_edge),
    };
    return run_on_every_device("clusters and tensor maps", tests);
}
