/* References for kernels/opencl.cl. */
#include "common/util.h"
#include "tests/spirv/references.h"

#include <math.h>

void check_local_arguments(harness *test) {
    static const uint32_t bias[4] = {1000, 2000, 3000, 4000};
    uint32_t data[2 * BLOCK];
    uint32_t expected[2 * BLOCK];
    random_words(test, data, PF_COUNT(data));
    for (unsigned i = 0; i < 2 * BLOCK; i++)
        expected[i] = data[i ^ (BLOCK - 1U)] + (3 * ((i + 5) % BLOCK)) + bias[i % 4] + (2 * BLOCK);
    use_kernel(test, "local_arguments");
    const pfat_ptr buffer = device_buffer(test, data, sizeof data);
    const pfat_ptr constants = device_buffer(test, bias, sizeof bias);
    /* The odd size would leave the second local argument misaligned, were it not padded. */
    const pfat_arg args[] = {{NULL, BLOCK + 1},
                             {&buffer, sizeof buffer},
                             {NULL, BLOCK * sizeof(uint32_t)},
                             {&constants, sizeof constants}};
    const pfat_launch_config config = pfat_cover(2 * BLOCK, BLOCK);
    assert_ok(pfat_launch(test->kernel, test->stream, &config, args, PF_COUNT(args)));
    assert_buffer(test, buffer, expected);
}

void check_rotate_vectors(harness *test) {
    enum {
        COUNT = 4 * BLOCK
    };
    uint32_t data[COUNT];
    uint32_t expected[COUNT];
    random_words(test, data, COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        expected[i] = data[(i + (i % 4 ? 4 : 8)) % COUNT];
    use_kernel(test, "rotate_vectors");
    const pfat_ptr buffer = device_buffer(test, data, sizeof data);
    RUN(test, one_block(), buffer);
    assert_buffer(test, buffer, expected);
}

static int64_t clamp(int64_t x, int64_t low, int64_t high) {
    if (x < low)
        return low;
    return x > high ? high : x;
}

static void assert_near(double got, double expected, double tolerance) {
    if (!(fabs(got - expected) <= tolerance))
        fail_test("%.17g is not within %g of %.17g", got, tolerance, expected);
}

/* `integers` has a stride of four between the results for one element. */
static float expect_element(float x, int32_t *integers) {
    const int64_t n = clamp(llrint(x * 1024.0), INT32_MIN, INT32_MAX);
    const uint32_t bits = (uint32_t)n;
    int exponent = 0;
    const float fraction = frexpf(x, &exponent);
    integers[0] = (int32_t)n;
    integers[4] = (int32_t)clamp(n, 0, UINT8_MAX);
    integers[8] = n < 0 ? (int32_t)(bits << 7U | bits >> 25U) : (int32_t)clamp(n, -5000, 5000);
    integers[12] = exponent + (int32_t)((uint64_t)(n * 0x7654321) >> 32U) +
                   (int32_t)(clamp(n + INT32_MAX, INT32_MIN, INT32_MAX) / 2);
    return fraction;
}

void check_vector_builtins(harness *test) {
    float in[4 * BLOCK] = {3e7F, 2.5F / 1024, -3e7F, 3.5F / 1024};
    for (size_t i = 4; i < PF_COUNT(in); i++)
        in[i] = (float)random_between(test, i % 2 ? -8 : -0.25, i % 2 ? 8 : 0.25);
    int32_t expected[16 * BLOCK];
    float got[BLOCK][8];
    use_kernel(test, "vector_builtins");
    const pfat_ptr integers = device_buffer(test, NULL, sizeof expected);
    const pfat_ptr floats = device_buffer(test, NULL, sizeof got);
    RUN(test, one_block(), device_buffer(test, in, sizeof in), integers, floats);
    fetch(test, got, floats, sizeof got);
    for (size_t i = 0; i < BLOCK; i++) {
        const float *v = in + (4 * i);
        double squares = 0;
        for (size_t k = 0; k < 4; k++) {
            assert_near(got[i][k], expect_element(v[k], expected + (16 * i) + k), 0);
            squares += (double)v[k] * v[k];
        }
        assert_near(got[i][4], squares, 1e-6 * squares);
        assert_near(got[i][5], sqrt(squares), 1e-6 * sqrt(squares));
        assert_near(got[i][6], ((double)v[1] * v[1]) - ((double)v[2] * v[2]), 1e-6 * squares);
        assert_near(got[i][7], exp(v[1] / 64.0), 1e-6);
    }
    assert_buffer(test, integers, expected);
}

void check_double_library(harness *test) {
    double in[BLOCK];
    double got[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        in[i] = random_between(test, 0.1, 3);
    use_kernel(test, "double_library");
    const pfat_ptr buffer = device_buffer(test, in, sizeof in);
    RUN(test, one_block(), buffer);
    fetch(test, got, buffer, sizeof got);
    for (int i = 0; i < BLOCK; i++)
        assert_near(got[i], exp(in[i]) + log(in[i]) + sin(1000 * in[i]) + pow(in[i], 1.5) + erf(in[i]),
                    1e-13);
}
