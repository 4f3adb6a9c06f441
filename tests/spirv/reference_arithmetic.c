/* References for kernels/arithmetic.cu. */
#include "common/util.h"
#include "tests/spirv/references.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void expect_integers(uint32_t a, uint32_t b, uint32_t *results) {
    const uint64_t wide = (uint64_t)a << 24U;
    results[0] = results[1] = (uint32_t)__builtin_popcount(a);
    results[2] = a ? (uint32_t)__builtin_clz(a) : 32;
    results[3] = a ? results[2] + 8 : 64;
    results[4] = (uint32_t)__builtin_ffs((int)a);
    results[5] = a ? results[4] + 24 : 0;
    results[6] = (uint32_t)((uint64_t)((int64_t)(int)a * (int)b) >> 32U);
    results[7] = (uint32_t)((uint64_t)a * b >> 32U);
    results[8] = results[9] = 5;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        results[8] += (uint32_t)((int8_t)(a >> shift) * (int8_t)(b >> shift));
        results[9] += (a >> shift & 0xffU) * (b >> shift & 0xffU);
    }
    results[10] = ((int)a < (int)b ? a : b) ^ (a > b ? a : b);
    results[11] = (uint32_t)abs((int)a / 2);
    results[12] = a / ((b % 1000) + 1);
    results[13] = (uint32_t)(wide % (b + 1ULL));
}

void check_integers(harness *test) {
    uint32_t in[2 * BLOCK] = {0, 1, UINT32_MAX, 0x80000000};
    uint32_t expected[BLOCK * INTEGER_RESULTS];
    random_words(test, in + 4, PF_COUNT(in) - 4);
    for (size_t i = 0; i < BLOCK; i++)
        expect_integers(in[i], in[BLOCK + i], expected + (i * INTEGER_RESULTS));
    use_kernel(test, "integers");
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    RUN(test, one_block(), device_buffer(test, in, sizeof in), out);
    assert_buffer(test, out, expected);
}

static float with_bits_flipped(float x, uint32_t mask) {
    uint32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    bits ^= mask;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static float rounded_to_digits(float x, int digits) {
    int exponent = 0;
    const float fraction = frexpf(x, &exponent);
    return ldexpf(rintf(ldexpf(fraction, digits)), exponent - digits);
}

static void expect_exact_floats(float x, float y, int thread, float *results) {
    const volatile float product = x * y;
    const double saturated = isnan(x) ? 0 : fmin(fmax(rint((double)x), INT32_MIN), INT32_MAX);
    const float values[EXACT_RESULTS] = {
        fabsf(x),
        floorf(x),
        ceilf(x),
        truncf(x),
        rintf(x),
        roundf(x),
        sqrtf(fabsf(x)),
        fminf(x, y),
        fmaxf(x, y),
        copysignf(y, x),
        fmaf(x, y, -1.0F),
        product - 1.0F,
        fmaf(x, x, y) - y,
        x / y,
        ldexpf(x, thread - 20),
        (float)(int32_t)saturated,
        x > 0 ? fminf(x, 1) : 0,
        (float)(!!isnan(x) + (2 * !!isinf(x)) + (4 * !!isfinite(x))),
        y < 0 ? 1.0F : 0.0F,
        rounded_to_digits(y, 11),
        rounded_to_digits(y, 8),
        with_bits_flipped(y, 1),
        with_bits_flipped(y, 2),
        truncf(y),
    };
    memcpy(results, values, sizeof values);
}

void check_exact_floats(harness *test) {
    float in[2 * BLOCK] = {2.5F, -2.5F, 3.5F, 0.49999997F, 3e9F, -3e9F, INFINITY, NAN, 0.75F};
    for (int i = 9; i < BLOCK; i++)
        in[i] = (float)random_between(test, -100, 100);
    for (int i = 0; i < BLOCK; i++)
        in[BLOCK + i] = (float)random_between(test, 1, 1000) * (i % 2 ? -1.0F : 1.0F);
    float got[BLOCK][EXACT_RESULTS];
    use_kernel(test, "exact_floats");
    const pfat_ptr out = device_buffer(test, NULL, sizeof got);
    RUN(test, one_block(), device_buffer(test, in, sizeof in), out);
    fetch(test, got, out, sizeof got);
    for (int i = 0; i < BLOCK; i++) {
        float expected[EXACT_RESULTS];
        expect_exact_floats(in[i], in[BLOCK + i], i, expected);
        for (int k = 0; k < EXACT_RESULTS; k++)
            if (got[i][k] != expected[k] && !(isnan(got[i][k]) && isnan(expected[k])))
                fail_test("result %d for %a and %a is %a, not %a", k, in[i], in[BLOCK + i], got[i][k],
                          expected[k]);
    }
}

/* OpenCL allows its least accurate functions 16 units in the last place. */
static void assert_accurate(const char *name, float got, double expected, double x, double y) {
    if (!(fabs(got - expected) <= 16 * FLT_EPSILON * fabs(expected)))
        fail_test("%s for x = %a, y = %a is %a, not %a", name, x, y, got, expected);
}

void check_math_library(harness *test) {
#define NAME(name, arguments) #name,
    static const char *const names[] = {MATH_FUNCTIONS(NAME) "the sum of the approximations"};
    float in[2 * BLOCK];
    float got[PF_COUNT(names)][BLOCK];
    for (int i = 0; i < 2 * BLOCK; i++)
        in[i] = (float)(i < BLOCK ? random_between(test, 0.01, 0.99) : random_between(test, 1.01, 5));
    use_kernel(test, "math_library");
    const pfat_ptr out = device_buffer(test, NULL, sizeof got);
    RUN(test, one_block(), device_buffer(test, in, sizeof in), out);
    fetch(test, got, out, sizeof got);
    for (int i = 0; i < BLOCK; i++) {
        const double x = in[i];
        const double y = in[BLOCK + i];
#define VALUE(name, arguments) name arguments,
        const double expected[] = {MATH_FUNCTIONS(VALUE)(2 * (sin(x) + cos(x))) + (1 / sqrt(y)) + exp(x) +
                                   log(y) + pow(y, x) + (x / y)};
        for (size_t k = 0; k < PF_COUNT(names); k++)
            assert_accurate(names[k], got[k][i], expected[k], x, y);
    }
}

void check_doubles(harness *test) {
    double in[BLOCK];
    double expected[2 * BLOCK];
    for (size_t i = 0; i < BLOCK; i++) {
        const double x = in[i] = random_between(test, -1e6, 1e6);
        const double root = sqrt(fabs(x)) / 3;
        const volatile double product = root * x;
        uint64_t bits = 0;
        double neighbour = 0;
        memcpy(&bits, &x, sizeof bits);
        bits ^= 1U;
        memcpy(&neighbour, &bits, sizeof bits);
        expected[2 * i] = product + (floor(x) + rint(x / 4) + fmin(x, 0));
        expected[(2 * i) + 1] = fma(x, root, neighbour);
    }
    use_kernel(test, "doubles");
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    RUN(test, one_block(), device_buffer(test, in, sizeof in), out);
    assert_buffer(test, out, expected);
}
