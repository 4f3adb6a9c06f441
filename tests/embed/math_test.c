/* The arithmetic of polyfat/kernel.h against the C library's, from each compiler, on every device present. */
#include "tests/embed/math_cases.h"
#include "tests/support/devices.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    INPUTS = 2048
};

typedef struct operands {
    float x, y;
} operands;

typedef struct math_case {
    const char *text;
    double ulps;
    int digits, least_exponent;
} math_case;

#define FLOAT_CASE(expression, expected, ulps) {#expression, ulps, FLT_MANT_DIG, FLT_MIN_EXP - 1},
#define DOUBLE_CASE(expression, expected, ulps) {#expression, ulps, DBL_MANT_DIG, DBL_MIN_EXP - 1},
static const math_case cases[] = {FLOAT_CASES(FLOAT_CASE) DOUBLE_CASES(DOUBLE_CASE)};
#define CASE_COUNT (sizeof cases / sizeof *cases)

/* The distance between neighbours near x, in a binary format with subnormals. */
static long double spacing(long double x, int digits, int least_exponent) {
    const int exponent = x == 0 ? least_exponent : ilogbl(x);
    return ldexpl(1, (exponent > least_exponent ? exponent : least_exponent) - digits + 1);
}

static long double narrow(long double x, int digits, int least_exponent, long double largest) {
    if (!isfinite(x))
        return x;
    const long double step = spacing(x, digits, least_exponent);
    const long double rounded = rintl(x / step) * step;
    return fabsl(rounded) > largest ? copysignl(INFINITY, x) : rounded;
}

static long double decode_f16(int32_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const long double sign = bits & 0x8000 ? -1 : 1;
    if (exponent == 31)
        return fraction ? NAN : sign * INFINITY;
    return sign * (exponent ? ldexpl(1024 + fraction, exponent - 25) : ldexpl(fraction, -24));
}

static int byte_dot(int32_t a, int32_t b) {
    int sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += (int8_t)(a >> shift) * (int8_t)(b >> shift);
    return sum;
}

static void expect(operands input, long double expected[CASE_COUNT]) {
    const long double x = input.x;
    const long double y = input.y;
    int32_t i;
    int32_t j;
    memcpy(&i, &input.x, sizeof i);
    memcpy(&j, &input.y, sizeof j);
#define EXPECT(expression, value, ulps) (long double)(value),
    const long double values[] = {MATH_CASES(EXPECT)};
    memcpy(expected, values, sizeof values);
}

/* Any bits at all, or a number of everyday size, or a multiple of a half. */
static float random_float(uint64_t *state, int kind) {
    const uint64_t bits = next_random(state);
    float any;
    memcpy(&any, &bits, sizeof any);
    if (kind == 0)
        return isnan(any) ? NAN : any; /* signalling NaNs are not portable */
    if (kind == 1)
        return (float)((int)(bits % 41) - 20) / 2;
    return ldexpf((float)(int32_t)bits, (int)((bits >> 32) % 6) - 31);
}

static void make_inputs(operands inputs[INPUTS]) {
    static const float edges[] = {
        0,     1,        0.5F, 3,       INFINITY,      NAN, FLT_MAX, FLT_MIN, FLT_TRUE_MIN,
        65520, 0x1p-25F, 89,   0x1p31F, 0x1.921fb6p+1F};
    const size_t signed_edges = 2 * sizeof edges / sizeof *edges;
    uint64_t state = 1;
    for (size_t n = 0; n < INPUTS; n++) {
        const size_t a = n % signed_edges;
        const size_t b = n / signed_edges;
        if (b < signed_edges)
            inputs[n] =
                (operands){a % 2 ? -edges[a / 2] : edges[a / 2], b % 2 ? -edges[b / 2] : edges[b / 2]};
        else {
            inputs[n].x = random_float(&state, (int)(n % 4));
            inputs[n].y = random_float(&state, (int)(n / 4 % 4));
        }
    }
}

static double error_in_ulps(const math_case *of, double got, long double expected) {
    const double rounded = of->digits == FLT_MANT_DIG ? (float)expected : (double)expected;
    if (got == rounded || (isnan(got) && isnan(rounded)))
        return 0;
    if (!isfinite(got) || !isfinite(rounded))
        return INFINITY;
    return (double)(fabsl(got - expected) / spacing(expected, of->digits, of->least_exponent));
}

/* Names every case that is off, with its worst input. */
static void check_results(const operands *inputs, const double *results) {
    double worst[CASE_COUNT] = {0};
    size_t where[CASE_COUNT] = {0};
    for (size_t n = 0; n < INPUTS; n++) {
        long double expected[CASE_COUNT];
        expect(inputs[n], expected);
        for (size_t c = 0; c < CASE_COUNT; c++) {
            const double error = error_in_ulps(&cases[c], results[c * INPUTS + n], expected[c]);
            if (error > worst[c]) {
                worst[c] = error;
                where[c] = n;
            }
        }
    }
    const char *faults = "";
    for (size_t c = 0; c < CASE_COUNT; c++)
        if (worst[c] > cases[c].ulps)
            faults =
                text_of("%s\n  %s is %a for x = %a, y = %a: off by %.3g ulps", faults, cases[c].text,
                        results[c * INPUTS + where[c]], inputs[where[c]].x, inputs[where[c]].y, worst[c]);
    if (*faults)
        fail_test("%s", faults);
}

static void test_fatbin(void **state) {
    const char *path = build_path(text_of("tests/embed/math-%s.pfat", (const char *)*state));
    if (access(path, F_OK) != 0)
        skip_because("no compiler for %s was found", path);
    pfat_module *module;
    const pfat_status loaded = pfat_module_load_file(test_device(), path, NULL, &module);
    if (loaded == PFAT_ERROR_NO_IMAGE)
        skip_because("it has no image for %s", test_device_info()->target);
    assert_ok(loaded);
    pfat_kernel *kernel;
    assert_ok(pfat_module_kernel(module, "evaluate", &kernel));

    static operands inputs[INPUTS];
    static double results[CASE_COUNT * INPUTS];
    make_inputs(inputs);
    memset(results, 0x55, sizeof results);
    const pfat_ptr in = device_copy_of(inputs, sizeof inputs);
    const pfat_ptr out = device_copy_of(results, sizeof results);
    assert_ok(PFAT_LAUNCH(kernel, test_stream(), pfat_cover(INPUTS, 64), in, out, (int)INPUTS));
    read_back(results, out, sizeof results);
    assert_ok(pfat_free(test_device(), in));
    assert_ok(pfat_free(test_device(), out));
    pfat_kernel_release(kernel);
    pfat_module_release(module);
    check_results(inputs, results);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        {.name = "native", .test_func = test_fatbin, .initial_state = "native"},
        {.name = "clang-ptx", .test_func = test_fatbin, .initial_state = "clang-ptx"},
        {.name = "spirv", .test_func = test_fatbin, .initial_state = "spirv"},
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return run_on_every_device("kernel math", tests);
}
