#include "tests/conformance/suite.h"

static pfat_kernel_info info_of(const pfat_kernel *kernel) {
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    assert_ok(pfat_kernel_get_info(kernel, &info));
    return info;
}

static void a_ragged_grid_is_covered(void **state) {
    (void)state;
    enum {
        COUNT = 300,
        SCALED = 257
    };
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    const pfat_ptr data = device_copy_of(values, sizeof values);
    pfat_kernel *scale = suite_kernel("scale");
    assert_ok(PFAT_LAUNCH(scale, test_stream(), pfat_cover(SCALED, 128), data, 2.0F, SCALED));
    assert_ok(PFAT_LAUNCH(scale, test_stream(), pfat_cover(0, 128), data, 100.0F, COUNT));
    read_back(values, data, sizeof values);
    for (int i = 0; i < COUNT; i++)
        assert_true(values[i] == (float)(i < SCALED ? 2 * i : i));
    pfat_kernel_release(scale);
    assert_ok(pfat_free(test_device(), data));
}

static void grids_and_blocks_have_three_dimensions(void **state) {
    (void)state;
    const pfat_launch_config config = {.struct_size = sizeof config, .grid = {2, 3, 2}, .block = {4, 2, 3}};
    uint32_t seen[6][6][8];
    const pfat_ptr out = counting_words(sizeof seen / sizeof(uint32_t));
    pfat_kernel *positions = suite_kernel("positions");
    assert_ok(PFAT_LAUNCH(positions, test_stream(), config, out));
    read_back(seen, out, sizeof seen);
    for (uint32_t z = 0; z < 6; z++)
        for (uint32_t y = 0; y < 6; y++)
            for (uint32_t x = 0; x < 8; x++)
                assert_int_equal(seen[z][y][x], x | y << 8 | z << 16);
    pfat_kernel_release(positions);
    assert_ok(pfat_free(test_device(), out));
}

static void arguments_of_every_size_arrive(void **state) {
    (void)state;
    pfat_kernel *mixed = suite_kernel("mixed");
    const pfat_signature *signature = info_of(mixed).signature;
    const uint32_t sizes[] = {8, 1, 4, sizeof(mixed_record), 2, 8};
    assert_int_equal(signature->param_count, 6);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(signature->params[i].size, sizes[i]);

    const mixed_record record = {1.5, {0, 0, 0, 0, 44}, -5};
    const double expected[] = {-3, 70000, 1.5, 44, -5, -300, 0.125};
    double got[7] = {0};
    const pfat_ptr out = device_copy_of(got, sizeof got);
    assert_ok(PFAT_LAUNCH(mixed, test_stream(), pfat_cover(1, 1), out, (int8_t)-3, 70000, record,
                          (int16_t)-300, 0.125));
    read_back(got, out, sizeof got);
    assert_memory_equal(got, expected, sizeof got);
    pfat_kernel_release(mixed);
    assert_ok(pfat_free(test_device(), out));

    pfat_kernel *bare = suite_kernel("no_arguments");
    assert_ok(PFAT_LAUNCH(bare, test_stream(), pfat_cover(1, 1)));
    assert_ok(pfat_sync(test_stream()));
    pfat_kernel_release(bare);
}

static void wrong_arguments_are_refused(void **state) {
    (void)state;
    pfat_kernel *scale = suite_kernel("scale");
    const pfat_ptr none = 0;
    assert_error(PFAT_LAUNCH(scale, test_stream(), pfat_cover(1, 1), none, 2.0F), PFAT_ERROR_LAUNCH,
                 "kernel \"scale\": it takes 3 arguments, but 2 were given");
    assert_error(PFAT_LAUNCH(scale, test_stream(), pfat_cover(1, 1), none, 2.0, 0), PFAT_ERROR_LAUNCH,
                 "argument 2 of 3 must have 4 bytes, but has 8");
    const uint32_t too_many = info_of(scale).max_block_threads + 1;
    assert_error(PFAT_LAUNCH(scale, test_stream(), pfat_cover(1, too_many), none, 2.0F, 0), PFAT_ERROR_LAUNCH,
                 "too large");
    pfat_kernel_release(scale);
}

static void dynamic_shared_memory_goes_past_48_kib(void **state) {
    (void)state;
    pfat_kernel *reverse = suite_kernel("reverse");
    const uint32_t most = info_of(reverse).max_dynamic_shared_bytes;
    assert_true(most + 1024 >= test_device_info()->max_shared_bytes);
    const uint32_t sizes[] = {400, most < 1U << 18 ? most : 1U << 18};
    pfat_launch_config config = pfat_cover(256, 256);
    for (size_t i = 0; i < 2; i++) {
        const int count = (int)(sizes[i] / sizeof(uint32_t));
        const pfat_ptr words = counting_words((size_t)count);
        config.shared_bytes = sizes[i];
        assert_ok(PFAT_LAUNCH(reverse, test_stream(), config, words, count));
        assert_words(words, (size_t)count, (uint32_t)-1, (uint32_t)count - 1);
        assert_ok(pfat_free(test_device(), words));
    }
    config.shared_bytes = most + 1;
    assert_error(PFAT_LAUNCH(reverse, test_stream(), config, (pfat_ptr)0, 0), PFAT_ERROR_LAUNCH,
                 "shared memory");
    pfat_kernel_release(reverse);
}

static void the_kernel_sees_the_warp_size_that_is_reported(void **state) {
    (void)state;
    pfat_kernel *kernel = suite_kernel("warp_size");
    const pfat_ptr word = counting_words(1);
    assert_ok(PFAT_LAUNCH(kernel, test_stream(), pfat_cover(BOUNDED_THREADS, BOUNDED_THREADS), word));
    assert_words(word, 1, 0, info_of(kernel).warp_size);
    pfat_module *module = load_suite_module(NULL);
    const bool is_spirv = report_of(module, 0).kind == PFAT_IMAGE_SPIRV;
    pfat_module_release(module);
    if (!is_spirv) /* which cannot state launch bounds */
        assert_int_equal(info_of(kernel).max_block_threads, BOUNDED_THREADS);
    assert_ok(pfat_free(test_device(), word));
    pfat_kernel_release(kernel);
}

static pfat_status occupancy_of(const char *name, uint32_t threads, uint32_t shared_bytes,
                                uint32_t *out_blocks) {
    pfat_kernel *kernel = suite_kernel(name);
    pfat_launch_config config = pfat_cover(0, threads);
    config.shared_bytes = shared_bytes;
    const pfat_status status = pfat_kernel_occupancy(kernel, &config, out_blocks);
    pfat_kernel_release(kernel);
    return status;
}

static void shared_memory_lowers_occupancy(void **state) {
    (void)state;
    uint32_t light = 0;
    uint32_t heavy = 0;
    require_capability(PFAT_CAN_OCCUPANCY, occupancy_of("reverse", 64, 0, &light));
    assert_ok(occupancy_of("reverse", 64, 0, &light));
    assert_ok(occupancy_of("reverse", 64, 48000, &heavy));
    assert_in_range(heavy, test_device_info()->compute_units, light - 1);
}

static pfat_status launch_meeting(uint32_t blocks, pfat_ptr arrived, pfat_ptr seen) {
    pfat_kernel *meet = suite_kernel("meet");
    pfat_launch_config config = pfat_cover(blocks, 1);
    config.flags = PFAT_LAUNCH_COOPERATIVE;
    const pfat_status status = PFAT_LAUNCH(meet, test_stream(), config, arrived, seen);
    pfat_kernel_release(meet);
    return status;
}

static void cooperative_blocks_are_resident_together(void **state) {
    (void)state;
    enum {
        BLOCKS = 4
    };
    require_capability(PFAT_CAN_COOPERATIVE_LAUNCH, launch_meeting(BLOCKS, 0, 0));
    const pfat_ptr arrived = counting_words(1);
    const pfat_ptr seen = counting_words(BLOCKS);
    assert_ok(launch_meeting(BLOCKS, arrived, seen));
    assert_words(seen, BLOCKS, 0, BLOCKS);
    assert_status(launch_meeting(1U << 24, arrived, seen), PFAT_ERROR_LAUNCH);
    assert_ok(pfat_free(test_device(), arrived));
    assert_ok(pfat_free(test_device(), seen));
}

enum {
    THREADS = 4,
    STEPS = 8,
    WORDS_EACH = 32
};

typedef struct shared_work {
    pfat_kernel *step;
    pfat_ptr words;
} shared_work;

static const char *step_on_own_stream(void *context, int index) {
    const shared_work *work = context;
    const pfat_ptr mine = work->words + (size_t)index * WORDS_EACH * sizeof(uint32_t);
    pfat_stream *stream = NULL;
    pfat_status status = pfat_stream_create(test_device(), &stream);
    for (uint32_t i = 0; i < STEPS && status == PFAT_OK; i++)
        status = PFAT_LAUNCH(work->step, stream, pfat_cover(WORDS_EACH, WORDS_EACH), mine, 1U, 2U);
    pfat_stream_release(stream);
    return status == PFAT_OK ? NULL : pfat_last_error();
}

static void threads_share_one_kernel(void **state) {
    (void)state;
    shared_work work = {suite_kernel("affine"), counting_words((size_t)THREADS * WORDS_EACH)};
    run_threads(THREADS, step_on_own_stream, &work);
    assert_words(work.words, (size_t)THREADS * WORDS_EACH, 1, 2 * STEPS);
    assert_ok(pfat_free(test_device(), work.words));
    pfat_kernel_release(work.step);
}

int run_launch_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ragged_grid_is_covered),
        cmocka_unit_test(grids_and_blocks_have_three_dimensions),
        cmocka_unit_test(arguments_of_every_size_arrive),
        cmocka_unit_test(wrong_arguments_are_refused),
        cmocka_unit_test(dynamic_shared_memory_goes_past_48_kib),
        cmocka_unit_test(the_kernel_sees_the_warp_size_that_is_reported),
        cmocka_unit_test(shared_memory_lowers_occupancy),
        cmocka_unit_test(cooperative_blocks_are_resident_together),
        cmocka_unit_test(threads_share_one_kernel),
    };
    return run_on_every_device("launches", tests);
}
