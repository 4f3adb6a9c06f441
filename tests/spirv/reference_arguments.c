/* References for kernels/arguments.cu. */
#include "tests/spirv/references.h"

static uint32_t packed_position(uint32_t index, const uint32_t size[3]) {
    return (index % size[0]) | (index / size[0] % size[1]) << 8U | (index / size[0] / size[1]) << 16U;
}

void check_grid_3d(harness *test) {
    enum {
        THREADS = 5 * 3 * 2,
        BLOCKS = 2 * 3 * 4
    };
    const pfat_launch_config config = {.struct_size = sizeof config, .grid = {2, 3, 4}, .block = {5, 3, 2}};
    static uint32_t expected[4 * THREADS * BLOCKS];
    for (size_t i = 0; i < (size_t)THREADS * BLOCKS; i++) {
        expected[4 * i] = packed_position(i % THREADS, config.block);
        expected[(4 * i) + 1] = packed_position(i / THREADS, config.grid);
        expected[(4 * i) + 2] = 0x020305;
        expected[(4 * i) + 3] = 0x040302;
    }
    use_kernel(test, "grid_3d");
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    RUN(test, config, out);
    assert_buffer(test, out, expected);
}

void check_by_value(harness *test) {
    const struct {
        _Alignas(16) float x;
        float y, z, w;
    } vector = {0.5F, 1, 2, 0.125F};
    const int64_t last = (int64_t)1 << 40;
    int32_t in[BLOCK];
    double expected[BLOCK];
    for (int i = 0; i < BLOCK; i++) {
        in[i] = (i * i) - 99;
        expected[i] = (0.25 * in[i]) - 5 + 100 - (2 * 200) + (3 * 300) + (((i % 3) + 1) * i) - 7 - 3000 +
                      0.75 + (double)last;
    }
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    const record value = {
        -5, 0.25, {{100, -200, 300}}, (const int32_t *)device_buffer(test, in, sizeof in), (double *)out};
    use_kernel(test, "by_value");
    RUN(test, one_block(), (int8_t)-7, value, (int16_t)-3000, vector, last);
    assert_buffer(test, out, expected);
}

void check_private_array(harness *test) {
    uint32_t in[BLOCK];
    uint32_t expected[BLOCK];
    random_words(test, in, BLOCK);
    for (unsigned thread = 0; thread < BLOCK; thread++) {
        uint32_t counts[16] = {0};
        for (int i = 0; i < 40; i++)
            counts[(in[i] >> thread % 28) & 15U] += in[i];
        expected[thread] = counts[thread % 16] ^ counts[in[thread] & 15U];
    }
    use_kernel(test, "private_array");
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    RUN(test, one_block(), device_buffer(test, in, sizeof in), out, 40);
    assert_buffer(test, out, expected);
}

void check_generic_calls(harness *test) {
    static const int steps[3] = {1, 10, 100};
    int data[2 * BLOCK];
    int advanced[2 * BLOCK];
    int expected[BLOCK];
    for (int i = 0; i < 2 * BLOCK; i++) {
        data[i] = 1000 * i;
        advanced[i] = data[i] + 1;
    }
    for (int i = 0; i < BLOCK; i++) {
        const int sums = (4000 * i) + 1000 + 2 + ((5 * i) + 7 + 20) + (i - (3 * i) + 200);
        expected[i] = sums + (100 - (3 * i)) + ((5 * i) + 10) + steps[i % 3] + 1;
    }
    use_kernel(test, "generic_calls");
    const pfat_ptr global = device_buffer(test, data, sizeof data);
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    RUN(test, one_block(), global, out, 2);
    assert_buffer(test, out, expected);
    assert_buffer(test, global, advanced);
}

/* Where the host can reach a module's variables, what it writes there must not have been optimised away. */
static void replace_primes(harness *test, int primes[8]) {
    if (!pfat_device_can(test->device, PFAT_CAN_GLOBALS))
        return;
    pfat_ptr address = 0;
    size_t size = 0;
    assert_ok(pfat_module_global(test->module, "arguments", "primes", &address, &size));
    assert_int_equal(size, 8 * sizeof(int));
    primes[3] = 101;
    assert_ok(pfat_upload(test->stream, address, primes, size));
}

void check_tables(harness *test) {
    int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
    uint32_t in[BLOCK];
    float expected[BLOCK + 1];
    random_words(test, in, BLOCK);
    use_kernel(test, "tables");
    const pfat_ptr input = device_buffer(test, in, sizeof in);
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    for (int launch = 0; launch < 2; launch++) {
        for (int i = 0; i < BLOCK; i++) {
            const char *word = in[i] & 32U ? "fat" : "bin";
            const uint32_t half = in[i] / 8 % 4;
            expected[i] = (float)(primes[in[i] % 8] + word[in[i] % 3]) * ((float)half + 0.5F);
        }
        expected[BLOCK] = (float)(40 + launch);
        RUN(test, one_block(), input, out);
        assert_buffer(test, out, expected);
        replace_primes(test, primes);
    }
    assert_ok(pfat_sync(test->stream));
}
