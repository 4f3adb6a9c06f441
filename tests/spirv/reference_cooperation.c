/* References for kernels/cooperation.cu. */
#include "tests/spirv/references.h"

#include <string.h>

void check_scan(harness *test) {
    uint32_t data[2 * BLOCK];
    uint32_t expected[2 * BLOCK];
    random_words(test, data, 2 * BLOCK);
    for (int first = 0; first < 2 * BLOCK; first += BLOCK) {
        uint32_t sum = 0;
        for (int i = 0; i < BLOCK; i++)
            expected[first + BLOCK - 1 - i] = sum += data[first + i];
    }
    use_kernel(test, "scan");
    const pfat_ptr buffer = device_buffer(test, data, sizeof data);
    RUN(test, pfat_cover(2 * BLOCK, BLOCK), buffer);
    assert_buffer(test, buffer, expected);
}

void check_dynamic_shared(harness *test) {
    enum {
        COUNT = 700
    };
    uint32_t data[COUNT];
    uint32_t expected[COUNT];
    random_words(test, data, COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        expected[i] = data[COUNT - 1 - i] + ((i + 1) % BLOCK);
    use_kernel(test, "dynamic_shared");
    const pfat_ptr buffer = device_buffer(test, data, sizeof data);
    pfat_launch_config config = one_block();
    config.shared_bytes = sizeof data;
    RUN(test, config, buffer, (int)COUNT);
    assert_buffer(test, buffer, expected);
}

static void count_word(counters *c, uint32_t x) {
    const int value = (int)x;
    c->bins[x % BINS]++;
    c->wide_sum += (unsigned long long)x << 8U;
    c->wide_bits ^= (unsigned long long)x << 20U;
    c->wide_min = value * 1000LL < c->wide_min ? value * 1000LL : c->wide_min;
    c->double_sum += x;
    c->float_sum += (float)(x % 64);
    c->sum += (int)(x % 1000);
    c->difference -= (int)(x % 1000);
    c->min = value < c->min ? value : c->min;
    c->max = value > c->max ? value : c->max;
    c->unsigned_max = x > c->unsigned_max ? x : c->unsigned_max;
    c->all &= x | 0x00f0f000U;
    c->any |= x & 0x0ff000f0U;
    c->parity ^= x;
    c->up = (c->up + 1) % 10;
    c->down = (c->down + 9) % 10;
}

void check_atomics(harness *test) {
    enum {
        COUNT = 2 * BLOCK
    };
    uint32_t in[COUNT];
    random_words(test, in, COUNT);
    counters expected;
    memset(&expected, 0, sizeof expected);
    expected.all = UINT32_MAX;
    const pfat_ptr out = device_buffer(test, &expected, sizeof expected);
    use_kernel(test, "atomics");
    RUN(test, pfat_cover(COUNT, BLOCK), device_buffer(test, in, sizeof in), out);

    for (int i = 0; i < COUNT; i++)
        count_word(&expected, in[i]);
    expected.float_swapped = 2.5F;
    expected.winners = 1;
    expected.claimed = 7;
    /* Any thread may swap last, and every other one's value is handed on exactly once. */
    fetch(test, &expected.swapped, out + offsetof(counters, swapped), sizeof expected.swapped);
    assert_in_range(expected.swapped, 1, COUNT);
    expected.swapped_out = (COUNT * (COUNT + 1) / 2) - expected.swapped;
    compare_buffer(test, out, &expected, sizeof expected / sizeof(uint32_t), sizeof(uint32_t));
}

static void expect_warp_results(const uint32_t *in, unsigned thread, unsigned width, uint64_t *results) {
    const unsigned lane = thread % width;
    const unsigned first = thread - lane;
    const float single = (float)in[thread ^ 9U];
    const double wide = in[thread ^ 1U] / 3.0;
    memset(results, 0, WARP_RESULTS * sizeof *results);
    results[0] = width;
    results[1] = lane;
    results[2] = in[first + (in[thread] % 32)];
    results[3] = in[lane >= 3 ? thread - 3 : thread];
    results[4] = in[(lane % 16) + 5 < 16 ? thread + 5 : thread];
    memcpy(&results[5], &single, sizeof single);
    memcpy(&results[6], &wide, sizeof wide);
    for (unsigned other = 0; other < width; other++)
        results[7] |= (uint64_t)(in[first + other] & 1U) << other;
    results[8] = thread / width == 40 / width;
    results[9] = thread / width != 7 / width;
    results[10] = in[(thread / 8 * 8) + 2];
    results[11] = in[thread ^ 31U];
}

void check_warps(harness *test) {
    uint32_t in[BLOCK];
    uint64_t expected[BLOCK * WARP_RESULTS];
    random_words(test, in, BLOCK);
    use_kernel(test, "warps");
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    assert_ok(pfat_kernel_get_info(test->kernel, &info));
    require(info.warp_size == 32 || info.warp_size == 64);
    for (unsigned thread = 0; thread < BLOCK; thread++)
        expect_warp_results(in, thread, info.warp_size, expected + (thread * WARP_RESULTS));
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    RUN(test, one_block(), device_buffer(test, in, sizeof in), out);
    assert_buffer(test, out, expected);
}
