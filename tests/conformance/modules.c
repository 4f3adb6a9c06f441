#include "tests/conformance/suite.h"

#include <string.h>

enum {
    WORDS = 64
};

static void step_once(pfat_module *module) {
    pfat_kernel *step = NULL;
    assert_ok(pfat_module_kernel(module, "affine", &step));
    const pfat_ptr words = counting_words(WORDS);
    assert_ok(PFAT_LAUNCH(step, test_stream(), pfat_cover(WORDS, WORDS), words, 3U, 7U));
    assert_words(words, WORDS, 3, 7);
    assert_ok(pfat_free(test_device(), words));
    pfat_kernel_release(step);
}

static void the_device_describes_itself(void **state) {
    (void)state;
    const pfat_device_info *info = test_device_info();
    char target[PFAT_TARGET_SIZE];
    assert_ok(pfat_target_normalize(info->target, target));
    assert_string_equal(target, info->target);
    assert_true(info->name[0] && info->driver[0]);
    assert_true(info->compute_units > 0 && info->memory_bytes >= 1U << 28);
    assert_true(info->max_block_threads >= 256 && info->max_shared_bytes >= 32768);
    assert_ok(pfat_device_check(test_device()));

    pfat_device *again = NULL;
    assert_ok(pfat_device_open(pfat_device_runtime(test_device()), info->uuid[0] ? info->uuid : info->id,
                               NULL, &again));
    assert_ptr_equal(again, test_device());
    pfat_device_release(again);
}

/* First in this group, while the cache is empty. */
static void the_jit_result_is_cached(void **state) {
    (void)state;
    const bool cuda = strcmp(test_device_info()->backend, "cuda") == 0;
    const pfat_module_options options = {.struct_size = sizeof options,
                                         .force_kind = cuda ? PFAT_IMAGE_PTX : PFAT_IMAGE_SPIRV};
    for (int round = 0; round < 2; round++) {
        pfat_module *module = load_suite_module(&options);
        step_once(module);
        const pfat_unit_report report = report_of(module, 0);
        assert_int_equal(report.kind, options.force_kind);
        assert_int_not_equal(report.compilers, 0);
        assert_int_equal(report.cache_hit, round == 1);
        assert_int_equal(report.compile_ms > 0, round == 0);
        pfat_module_release(module);
    }
}

static void units_load_on_first_use(void **state) {
    (void)state;
    pfat_module *module = load_suite_module(NULL);
    assert_int_equal(report_of(module, 0).state, PFAT_UNIT_PENDING);
    step_once(module);
    const pfat_unit_report report = report_of(module, 0);
    assert_string_equal(report.unit, "basic");
    assert_int_equal(report.state, PFAT_UNIT_LOADED);
    assert_contains(report.reasons, report.target);
    assert_int_equal(report_of(module, 1).state, PFAT_UNIT_PENDING);
    pfat_module_release(module);
}

static void a_name_in_two_units_needs_the_unit(void **state) {
    (void)state;
    pfat_module *module = load_suite_module(NULL);
    pfat_kernel *kernel = NULL;
    assert_error(pfat_module_kernel(module, "whoami", &kernel), PFAT_ERROR_AMBIGUOUS, "\"basic\", \"other\"");
    const pfat_ptr word = counting_words(1);
    const char *const units[] = {"basic", "other"};
    for (uint32_t i = 0; i < 2; i++) {
        assert_ok(pfat_module_unit_kernel(module, units[i], "whoami", &kernel));
        assert_ok(PFAT_LAUNCH(kernel, test_stream(), pfat_cover(1, 1), word));
        assert_words(word, 1, 0, i + 1);
        pfat_kernel_release(kernel);
    }
    assert_ok(pfat_free(test_device(), word));
    pfat_module_release(module);
}

static pfat_status find_counters(pfat_ptr *out_address) {
    pfat_module *module = load_suite_module(NULL);
    const pfat_status status = pfat_module_global(module, NULL, "counters", out_address, NULL);
    pfat_module_release(module);
    return status;
}

static void globals_are_found_by_name(void **state) {
    (void)state;
    pfat_ptr address = 0;
    require_capability(PFAT_CAN_GLOBALS, find_counters(&address));
    pfat_module *module = load_suite_module(NULL);
    size_t size = 0;
    assert_ok(pfat_module_global(module, NULL, "counters", &address, &size));
    assert_int_equal(size, 4 * sizeof(int));
    assert_words(address, 4, 10, 10);

    pfat_kernel *count_up = NULL;
    assert_ok(pfat_module_kernel(module, "count_up", &count_up));
    assert_ok(pfat_memset32(test_stream(), address, 5, 4));
    assert_ok(PFAT_LAUNCH(count_up, test_stream(), pfat_cover(4, 4)));
    assert_words(address, 4, 0, 6);
    assert_error(pfat_module_global(module, "basic", "counters", NULL, NULL), PFAT_ERROR_NOT_FOUND,
                 "counters");
    pfat_kernel_release(count_up);
    pfat_module_release(module);
}

static void queued_launches_outlive_their_module(void **state) {
    (void)state;
    enum {
        LAUNCHES = 20
    };
    const pfat_ptr words = counting_words(WORDS);
    pfat_kernel *step = suite_kernel("affine");
    for (int i = 0; i < LAUNCHES; i++)
        assert_ok(PFAT_LAUNCH(step, test_stream(), pfat_cover(WORDS, WORDS), words, 1U, 1U));
    pfat_kernel_release(step);
    assert_ok(pfat_device_collect(test_device()));
    assert_words(words, WORDS, 1, LAUNCHES);
    assert_ok(pfat_free(test_device(), words));
}

static void many_load_cycles_leak_no_device_memory(void **state) {
    (void)state;
    uint64_t before = 0;
    uint64_t after = 0;
    require_capability(PFAT_CAN_FREE_MEMORY, pfat_device_memory(test_device(), &before, NULL));
    /* A GPU does a cycle in a fraction of a millisecond, and an emulator in far more. */
    const int cycles = strcmp(test_device_info()->backend, "cuda") == 0 ? 10000 : 20;
    assert_ok(pfat_device_collect(test_device()));
    assert_ok(pfat_device_memory(test_device(), &before, NULL));
    const int descriptors = open_descriptor_count();
    for (int i = 0; i < cycles; i++) {
        pfat_kernel_release(suite_kernel("affine"));
        assert_ok(pfat_device_collect(test_device()));
    }
    assert_ok(pfat_device_memory(test_device(), &after, NULL));
    /* The driver takes memory in blocks of this size, and may keep one. */
    const uint64_t driver_pool = 2U << 20;
    assert_true(after + driver_pool >= before);
    assert_int_equal(open_descriptor_count(), descriptors);
}

int run_module_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_describes_itself),
        cmocka_unit_test(the_jit_result_is_cached),
        cmocka_unit_test(units_load_on_first_use),
        cmocka_unit_test(a_name_in_two_units_needs_the_unit),
        cmocka_unit_test(globals_are_found_by_name),
        cmocka_unit_test(queued_launches_outlive_their_module),
        cmocka_unit_test(many_load_cycles_leak_no_device_memory),
    };
    return run_on_every_device("modules", tests);
}
