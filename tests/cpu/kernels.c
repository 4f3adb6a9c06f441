/* Kernels on the CPU. The values for cases/ are those that nvcc's build gives on an H200. */
#include "tests/cpu/suite.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define BLOCK(threads) pfat_cover(threads, threads)

static void count_up(float *values, int count) {
    for (int i = 0; i < count; i++)
        values[i] = (float)i;
}

static void barriers_under_conditions(void **state) {
    int once[2] = {0};
    int looped[2] = {0};
    int nested[6] = {0};
    int broken[8] = {0};
    assert_ok(RUN(*state, "guarded_barriers", "once", BLOCK(32), ADDRESS(once), PFAT_ARG(2)));
    assert_ok(RUN(*state, "guarded_barriers", "looped", BLOCK(8), ADDRESS(looped), PFAT_ARG(2), PFAT_ARG(3)));
    assert_ok(RUN(*state, NULL, "nested", BLOCK(2), ADDRESS(nested), PFAT_ARG(2), PFAT_ARG(6)));
    assert_ok(RUN(*state, "loop_break_between_barriers", "k", BLOCK(8), ADDRESS(broken), PFAT_ARG(3)));
    assert_values(once, 1, 1);
    assert_values(looped, 2, 2);
    assert_values(nested, 18, 8, 5, 0, 8, 4);
    assert_values(broken, 0, 3, 3, 3, 3, 3, 3, 3);
}

static void threads_that_return_are_not_waited_for(void **state) {
    float x[96];
    float sums[8] = {0};
    count_up(x, 96);
    assert_ok(RUN(*state, "early_return_barrier", "k", BLOCK(64), ADDRESS(x), ADDRESS(sums), PFAT_ARG(6)));
    assert_values(sums, 0, 1, 3, 5, 7, 9, 0, 0);
    assert_ok(RUN(*state, "warp_per_row", "k", BLOCK(128), ADDRESS(x), ADDRESS(sums), PFAT_ARG(3)));
    assert_values(sums, 496, 1520, 2544, 5);
}

static void volatile_accesses_keep_a_warp_together(void **state) {
    float x[64];
    float sum[1] = {0};
    count_up(x, 64);
    assert_ok(RUN(*state, "volatile_warp_reduce", "k", BLOCK(64), ADDRESS(x), ADDRESS(sum), PFAT_ARG(0)));
    assert_values(sum, 2016);
    int first_step[1] = {32};
    assert_ok(RUN(*state, NULL, "volatile_loop", BLOCK(64), ADDRESS(first_step)));
    assert_values(first_step, 944); /* the numbers below 64 in which the bit of 4 is clear */
}

static void a_lane_sees_what_its_warp_has_just_stored(void **state) {
    int sum[1] = {0};
    assert_ok(RUN(*state, NULL, "unmarked_exchange", BLOCK(64), ADDRESS(sum)));
    assert_values(sum, 2 + 128);
}

static void strided_accesses_keep_their_order(void **state) {
    int values[2048];
    for (int i = 0; i < 2048; i++)
        values[i] = i;
    assert_ok(RUN(*state, NULL, "strided_pairs", BLOCK(1024), ADDRESS(values)));
    for (int i = 0; i < 2048; i++)
        assert_int_equal(values[i], i * (i - 1) / 2);
}

static void votes_have_only_the_lanes_that_are_there(void **state) {
    int values[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    assert_ok(RUN(*state, NULL, "count", BLOCK(8), ADDRESS(values)));
    assert_values(values, 5, 5, 5, 5, 5, 5, 5, 5);
    uint32_t masks[40][2];
    assert_ok(RUN(*state, NULL, "active_lanes", BLOCK(40), ADDRESS(masks)));
    for (int i = 0; i < 40; i++) {
        const uint32_t present = i < 32 ? UINT32_MAX : 0xff;
        assert_int_equal(masks[i][0], i % 4 == 1 ? present & 0x22222222 : 0);
        assert_int_equal(masks[i][1], present);
    }
}

static void variables_are_set_and_point_at_each_other(void **state) {
    const rig *on = *state;
    int third[1] = {0};
    assert_ok(RUN(on, "global_pointer", "k", BLOCK(1), ADDRESS(third)));
    assert_values(third, 7);

    const float coefficients[4] = {2, 3, 4, 5};
    float x[6] = {1, 1, 1, 1, 10, 10};
    pfat_ptr address = 0;
    size_t size = 0;
    assert_ok(pfat_module_global(on->module, "constant_table", "coeff", &address, &size));
    assert_int_equal(size, sizeof coefficients);
    assert_ok(pfat_upload(on->stream, address, coefficients, size));
    assert_ok(RUN(on, "constant_table", "k", BLOCK(6), ADDRESS(x)));
    assert_values(x, 2, 3, 4, 5, 20, 30);
}

static void large_private_arrays_cross_a_barrier(void **state) {
    int values[1024];
    for (int t = 0; t < 1024; t++)
        values[t] = 7 * t;
    assert_ok(RUN(*state, "private_array", "k", BLOCK(1024), ADDRESS(values), PFAT_ARG(4096)));
    for (int t = 0; t < 1024; t++)
        assert_int_equal(values[t], 7 * t % 4096 + t);
}

static void recursive_and_virtual_calls_may_wait(void **state) {
    int values[65] = {[64] = 3};
    assert_ok(RUN(*state, NULL, "virtual_recursion", BLOCK(64), ADDRESS(values)));
    for (int t = 0; t < 64; t++)
        assert_int_equal(values[t], 1234);
}

static void a_thread_may_poll_for_a_later_one(void **state) {
    int order[71] = {0};
    assert_ok(RUN(*state, NULL, "relay", BLOCK(70), ADDRESS(order)));
    for (int t = 0; t < 70; t++)
        assert_int_equal(order[t], 69 - t);
    int passed[12] = {0};
    assert_ok(RUN(*state, NULL, "block_relay", pfat_cover(12, 1), ADDRESS(passed)));
    assert_values(passed, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);
}

static void a_grid_barrier_waits_for_every_block(void **state) {
    int values[9 * 40];
    pfat_launch_config config = pfat_cover(9 * 40, 40);
    config.flags = PFAT_LAUNCH_COOPERATIVE;
    assert_ok(RUN(*state, NULL, "rotate", config, ADDRESS(values)));
    for (int i = 0; i < 9 * 40; i++)
        assert_int_equal(values[i], (i + 3 * 40) % (9 * 40));
    config.flags = 0;
    assert_error(RUN(*state, NULL, "rotate", config, ADDRESS(values)), PFAT_ERROR_DEVICE_LOST,
                 "needs a cooperative launch");
}

static void a_shuffle_against_a_barrier_is_a_deadlock(void **state) {
    int values[32] = {0};
    assert_error(RUN(*state, NULL, "shuffle_against_barrier", pfat_cover(4 * 32, 32), ADDRESS(values)),
                 PFAT_ERROR_DEVICE_LOST,
                 "kernel \"shuffle_against_barrier\", block (2, 0, 0): deadlock: thread (0, 0, 0) waits at a "
                 "shuffle for "
                 "the lanes 0xffffffff, while thread (16, 0, 0) waits at __syncthreads");
}

static void polling_against_a_barrier_is_a_deadlock(void **state) {
    int values[1] = {1};
    assert_error(RUN(*state, NULL, "poll_against_barrier", BLOCK(64), ADDRESS(values)),
                 PFAT_ERROR_DEVICE_LOST, "thread (5, 0, 0) polls shared memory");
}

static void masks_that_cross_are_a_deadlock(void **state) {
    int values[32] = {0};
    assert_error(
        RUN(*state, NULL, "masks_that_cross", BLOCK(32), ADDRESS(values)), PFAT_ERROR_DEVICE_LOST,
        "for the lanes 0x0001ffff, while thread (16, 0, 0) waits at __syncwarp for the lanes 0xffff8000");
}

static void a_trap_loses_the_device_and_not_the_host(void **state) {
    const rig *on = *state;
    int values[1];
    assert_error(RUN(on, NULL, "trap", pfat_cover(2 * 8, 8), ADDRESS(values)), PFAT_ERROR_DEVICE_LOST,
                 "kernel \"trap\", block (1, 0, 0): a thread trapped");
    pfat_ptr address = 0;
    assert_status(pfat_alloc(on->device, 16, &address), PFAT_ERROR_DEVICE_LOST);
}

static void what_cpp_leaves_undefined_is_as_on_nvidia(void **state) {
    int values[6] = {0, 32, INT_MIN, -1};
    assert_ok(RUN(*state, NULL, "undefined_in_cpp", BLOCK(1), ADDRESS(values)));
    assert_values(values, -1, -1, INT_MAX, 0, 0);
}

static float half_value(int bits) {
    const int exponent = bits >> 10 & 31;
    const float magnitude =
        ldexpf((float)((bits & 1023) + (exponent ? 1024 : 0)), (exponent ? exponent : 1) - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

/* Each input lies half-way between two halves. */
static void halves_convert_and_round_to_even(void **state) {
    static uint32_t words[2][65536];
    for (int i = 0; i < 65536; i++)
        memcpy(&words[0][i], &(float){(half_value(i) + half_value(i + 1)) / 2}, sizeof(float));
    assert_ok(RUN(*state, NULL, "halves", pfat_cover(65536, 256), ADDRESS(words)));
    for (int i = 0; i < 65536; i++) {
        if ((i & 0x7fff) >= 0x7c00)
            continue;
        assert_int_equal(words[0][i], i + i % 2);
        assert_memory_equal(&words[1][i], &(float){half_value(i)}, sizeof(float));
    }
    assert_int_equal(words[1][0xfc00], 0xff800000);
}

int run_kernel_tests(const char *title) {
    const struct CMUnitTest tests[] = {
        rig_test(barriers_under_conditions),
        rig_test(threads_that_return_are_not_waited_for),
        rig_test(volatile_accesses_keep_a_warp_together),
        rig_test(a_lane_sees_what_its_warp_has_just_stored),
        rig_test(strided_accesses_keep_their_order),
        rig_test(votes_have_only_the_lanes_that_are_there),
        rig_test(variables_are_set_and_point_at_each_other),
        rig_test(large_private_arrays_cross_a_barrier),
        rig_test(recursive_and_virtual_calls_may_wait),
        rig_test(a_thread_may_poll_for_a_later_one),
        rig_test(a_grid_barrier_waits_for_every_block),
        rig_test(a_shuffle_against_a_barrier_is_a_deadlock),
        rig_test(polling_against_a_barrier_is_a_deadlock),
        rig_test(masks_that_cross_are_a_deadlock),
        rig_test(a_trap_loses_the_device_and_not_the_host),
        rig_test(what_cpp_leaves_undefined_is_as_on_nvidia),
        rig_test(halves_convert_and_round_to_even),
    };
    printf("kernels: %s\n", title);
    return cmocka_run_group_tests_name(title, tests, NULL, NULL);
}
