/* What the corpus's kernels and their host references share. */
#ifndef POLYFAT_TESTS_SPIRV_LAYOUTS_H
#define POLYFAT_TESTS_SPIRV_LAYOUTS_H

#include <stdint.h>

enum {
    BLOCK = 64, /* threads in a block, unless a kernel says otherwise */
    WARP_RESULTS = 12,
    INTEGER_RESULTS = 14,
    EXACT_RESULTS = 24,
    BINS = 8
};

/* Padding, nesting, an array and pointers. */
typedef struct record {
    int8_t small;
    double wide;
    struct {
        int16_t values[3];
    } inner;
    const int32_t *in;
    double *out;
} record;

typedef struct counters {
    unsigned long long wide_sum, wide_bits;
    long long wide_min;
    double double_sum;
    float float_sum, float_swapped;
    int sum, difference, min, max, swapped, swapped_out, winners, claimed;
    unsigned unsigned_max, all, any, parity, up, down;
    unsigned bins[BINS];
} counters;

/* X(name, expression of x in (0, 1) and y in (1, 5)) */
/* clang-format off */
#define MATH_FUNCTIONS(X) \
    X(exp, (y)) X(exp2, (-y)) X(expm1, (x)) X(log, (y)) X(log2, (x)) X(log10, (y)) X(log1p, (x)) \
    X(cbrt, (-y)) X(sin, (64 * y)) X(cos, (64 * y)) X(tan, (y)) X(asin, (x)) X(acos, (-x)) X(atan, (y)) \
    X(sinh, (y)) X(cosh, (y)) X(tanh, (x)) X(erf, (x)) X(pow, (y, x)) X(atan2, (x, -y)) X(hypot, (x, y)) \
    X(fmod, (1024 * y, x))
/* clang-format on */

#endif
