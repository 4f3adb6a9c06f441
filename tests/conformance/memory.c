#include "tests/conformance/suite.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORDS = 64,
    BYTES = WORDS * sizeof(uint32_t)
};

static void step_words(pfat_ptr words, uint32_t times, uint32_t plus) {
    pfat_kernel *step = suite_kernel("affine");
    assert_ok(PFAT_LAUNCH(step, test_stream(), pfat_cover(WORDS, WORDS), words, times, plus));
    assert_ok(pfat_sync(test_stream()));
    pfat_kernel_release(step);
}

/* The host writes, a kernel changes, and the host reads, with no copy. */
static void assert_shared_with_kernels(uint32_t *host, pfat_ptr address) {
    for (uint32_t i = 0; i < WORDS; i++)
        host[i] = i;
    step_words(address, 5, 1);
    for (uint32_t i = 0; i < WORDS; i++)
        assert_int_equal(host[i], 5 * i + 1);
}

static void copies_and_fills_touch_only_their_range(void **state) {
    (void)state;
    const pfat_ptr from = counting_words(WORDS);
    const pfat_ptr to = counting_words(WORDS);
    assert_ok(pfat_memset32(test_stream(), to, 0x01020304, WORDS));
    assert_ok(pfat_memset(test_stream(), to + 5, 0xEE, 6));
    assert_ok(pfat_copy(test_stream(), to + 16, from + 40, 8));
    assert_ok(pfat_copy(test_stream(), 0, 0, 0));
    uint32_t got[7];
    read_back(got, to, sizeof got);
    const uint32_t expected[] = {0x01020304, 0xEEEEEE04, 0x01EEEEEE, 0x01020304, 10, 11, 0x01020304};
    assert_memory_equal(got, expected, sizeof got);
    assert_ok(pfat_free(test_device(), from));
    assert_ok(pfat_free(test_device(), to));
}

static void rectangles_keep_their_pitches(void **state) {
    (void)state;
    enum {
        ROWS = 5,
        ROW = 7
    };
    uint8_t source[ROWS][9];
    uint8_t result[ROWS][12] = {0};
    uint8_t expected[ROWS][12] = {0};
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < 9; column++)
            source[row][column] = (uint8_t)(16 * row + column + 1);
        memcpy(expected[row], source[row], ROW);
    }
    const pfat_ptr wide = counting_words(WORDS);
    const pfat_ptr dense = counting_words(WORDS);
    const pfat_copy_2d_desc copies[] = {
        {sizeof copies[0], .to = wide, .to_pitch = 32, .from_host = source, .from_pitch = 9, .row_bytes = ROW,
         .rows = ROWS},
        {sizeof copies[0], .to = dense, .from = wide, .from_pitch = 32, .row_bytes = ROW, .rows = ROWS},
        {sizeof copies[0], .to_host = result, .to_pitch = 12, .from = dense, .row_bytes = ROW, .rows = ROWS},
    };
    for (size_t i = 0; i < 3; i++)
        assert_ok(pfat_copy_2d(test_stream(), &copies[i]));
    assert_ok(pfat_sync(test_stream()));
    assert_memory_equal(result, expected, sizeof result);
    assert_ok(pfat_free(test_device(), wide));
    assert_ok(pfat_free(test_device(), dense));
}

static void pinned_memory_of_each_kind_copies(void **state) {
    (void)state;
    const uint32_t kinds[] = {0, PFAT_HOST_PORTABLE, PFAT_HOST_WRITE_COMBINED};
    const pfat_ptr words = counting_words(WORDS);
    for (uint32_t kind = 0; kind < 3; kind++) {
        void *memory = NULL;
        assert_ok(pfat_host_alloc(test_device(), BYTES, kinds[kind], &memory));
        for (uint32_t i = 0; i < WORDS; i++)
            ((uint32_t *)memory)[i] = 9 * i + kind;
        assert_ok(pfat_upload(test_stream(), words, memory, BYTES));
        assert_words(words, WORDS, 9, kind);
        assert_ok(pfat_host_free(test_device(), memory));
    }
    assert_ok(pfat_free(test_device(), words));
}

static void kernels_reach_mapped_memory(void **state) {
    (void)state;
    void *memory = NULL;
    pfat_ptr address = 0;
    require_capability(PFAT_CAN_MAPPED_MEMORY,
                       pfat_host_alloc(test_device(), BYTES, PFAT_HOST_MAPPED, &memory));
    assert_ok(pfat_host_alloc(test_device(), BYTES, PFAT_HOST_MAPPED, &memory));
    assert_ok(pfat_host_address(test_device(), memory, &address));
    assert_shared_with_kernels(memory, address);
    assert_ok(pfat_host_free(test_device(), memory));
}

static void kernels_reach_registered_memory(void **state) {
    (void)state;
    static _Alignas(4096) uint32_t page[1024];
    pfat_ptr address = 0;
    require_capability(PFAT_CAN_REGISTER_MEMORY, pfat_host_register(test_device(), page, sizeof page, 0));
    assert_ok(pfat_host_register(test_device(), page, sizeof page, PFAT_HOST_MAPPED));
    assert_ok(pfat_host_address(test_device(), page, &address));
    assert_shared_with_kernels(page, address);
    assert_ok(pfat_host_unregister(test_device(), page));
}

static void the_host_reaches_managed_memory(void **state) {
    (void)state;
    pfat_ptr address = 0;
    require_capability(PFAT_CAN_MANAGED_MEMORY, pfat_alloc_managed(test_device(), BYTES, &address));
    assert_ok(pfat_alloc_managed(test_device(), BYTES, &address));
    assert_shared_with_kernels((uint32_t *)(uintptr_t)address, address);
    assert_ok(pfat_free(test_device(), address));
}

static void memory_is_allocated_in_stream_order(void **state) {
    (void)state;
    pfat_ptr words = 0;
    require_capability(PFAT_CAN_STREAM_ALLOC, pfat_stream_alloc(test_stream(), BYTES, &words));
    const pfat_ptr result = counting_words(WORDS);
    assert_ok(pfat_stream_alloc(test_stream(), BYTES, &words));
    assert_ok(pfat_memset32(test_stream(), words, 21, WORDS));
    assert_ok(pfat_copy(test_stream(), result, words, BYTES));
    assert_ok(pfat_stream_free(test_stream(), words));
    assert_words(result, WORDS, 0, 21);
    assert_ok(pfat_free(test_device(), result));
}

static void free_memory_follows_allocations(void **state) {
    (void)state;
    uint64_t before = 0;
    uint64_t after = 0;
    uint64_t total = 0;
    require_capability(PFAT_CAN_FREE_MEMORY, pfat_device_memory(test_device(), &before, &total));
    assert_ok(pfat_device_memory(test_device(), &before, &total));
    assert_in_range(before, 1, total);
    pfat_ptr block = 0;
    assert_ok(pfat_alloc(test_device(), 64U << 20, &block));
    assert_ok(pfat_device_memory(test_device(), &after, NULL));
    assert_true(after < before);
    assert_ok(pfat_free(test_device(), block));
}

static void too_large_an_allocation_leaves_the_device_usable(void **state) {
    (void)state;
    pfat_ptr address = 1;
    assert_error(pfat_alloc(test_device(), 1ULL << 45, &address), PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                 "35184372088832 bytes");
    assert_int_equal(address, 0);
    address = counting_words(WORDS);
    step_words(address, 2, 0);
    assert_words(address, WORDS, 2, 0);
    assert_ok(pfat_free(test_device(), address));
}

static void copy_there_and_back(pfat_device *other) {
    const pfat_ptr here = counting_words(WORDS);
    pfat_ptr there = 0;
    pfat_stream *stream = NULL;
    assert_ok(pfat_alloc(other, BYTES, &there));
    assert_ok(pfat_stream_create(other, &stream));
    assert_ok(pfat_copy_between(stream, there, test_stream(), here, BYTES));
    assert_ok(pfat_memset(test_stream(), here, 0xFF, BYTES));
    assert_ok(pfat_copy_between(test_stream(), here, stream, there, BYTES));
    assert_words(here, WORDS, 1, 0);
    pfat_stream_release(stream);
    assert_ok(pfat_free(other, there));
    assert_ok(pfat_free(test_device(), here));
}

/* Copies between runtimes are staged through the host, so a second runtime tests that with only one device.
 */
static void copies_reach_every_device(void **state) {
    (void)state;
    pfat_runtime *runtime = pfat_device_runtime(test_device());
    size_t count = 0;
    assert_ok(pfat_runtime_device_count(runtime, &count));
    for (size_t i = 0; i <= count; i++) {
        pfat_device_info info = *test_device_info();
        if (i < count)
            assert_ok(pfat_runtime_device_info(runtime, i, &info));
        pfat_device *other = NULL;
        assert_ok(pfat_device_open(i < count ? runtime : NULL, info.id, NULL, &other));
        copy_there_and_back(other);
        pfat_device_release(other);
    }
}

static void prefetched_memory_keeps_its_contents(void **state) {
    (void)state;
    require_capability(PFAT_CAN_PREFETCH, pfat_prefetch(test_stream(), 0, 0, false));
    pfat_ptr address = 0;
    assert_ok(pfat_alloc_managed(test_device(), BYTES, &address));
    uint32_t *host = (uint32_t *)(uintptr_t)address;
    host[WORDS - 1] = 7;
    assert_ok(pfat_prefetch(test_stream(), address, BYTES, false));
    step_words(address, 5, 1);
    assert_ok(pfat_prefetch(test_stream(), address, BYTES, true));
    assert_ok(pfat_sync(test_stream()));
    assert_int_equal(host[WORDS - 1], 36);
    assert_ok(pfat_free(test_device(), address));
}

static void a_limit_is_at_least_what_was_asked(void **state) {
    (void)state;
    for (pfat_limit limit = PFAT_LIMIT_STACK; limit <= PFAT_LIMIT_HEAP; limit++) {
        const size_t asked = limit == PFAT_LIMIT_STACK ? 2048 : 32 << 20;
        size_t bytes = 0;
        assert_ok(pfat_device_set_limit(test_device(), limit, asked));
        assert_ok(pfat_device_get_limit(test_device(), limit, &bytes));
        assert_true(bytes >= asked);
    }
    assert_error(pfat_device_set_limit(test_device(), (pfat_limit)3, 1), PFAT_ERROR_UNSUPPORTED, "unknown");
}

int run_memory_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_and_fills_touch_only_their_range),
        cmocka_unit_test(rectangles_keep_their_pitches),
        cmocka_unit_test(pinned_memory_of_each_kind_copies),
        cmocka_unit_test(kernels_reach_mapped_memory),
        cmocka_unit_test(kernels_reach_registered_memory),
        cmocka_unit_test(the_host_reaches_managed_memory),
        cmocka_unit_test(prefetched_memory_keeps_its_contents),
        cmocka_unit_test(a_limit_is_at_least_what_was_asked),
        cmocka_unit_test(memory_is_allocated_in_stream_order),
        cmocka_unit_test(free_memory_follows_allocations),
        cmocka_unit_test(too_large_an_allocation_leaves_the_device_usable),
        cmocka_unit_test(copies_reach_every_device),
    };
    return run_on_every_device("memory", tests);
}
