/* The functions of CUDA that a math library lacks. They favour accuracy and brevity over speed, and a float
 * is computed as a double. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_MATH_SPECIAL_H
#define POLYFAT_KERNEL_MATH_SPECIAL_H

#include "double_double.h"
#include "math_edges.h"

namespace pfat_detail::special {

#define PFAT_LARGE static inline __device__ __attribute__((noinline))

constexpr double pi = 0x1.921fb54442d18p+1;
constexpr double root_pi = 0x1.c5bf891b4ef6bp+0;
constexpr double root_half = 0x1.6a09e667f3bcdp-1;
constexpr double infinity = __builtin_inf();
constexpr double not_a_number = __builtin_nan("");

/* x = m 2^e with m near 1, and log m = 2 atanh((m - 1) / (m + 1)). */
PFAT_LARGE double_double precise_log(double x) {
    int exponent = linked::ilogb(x);
    exponent += linked::ldexp(x, -exponent) > 2 * root_half;
    const double m = linked::ldexp(x, -exponent);
    const double_double ratio = double_double(m - 1) / double_double(m, 1);
    const double_double square = ratio * ratio;
    double_double sum;
#pragma unroll 1
    for (int odd = 41; odd > 0; odd -= 2)
        sum = sum * square + double_double(2) / odd;
    return sum * ratio + double_double{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56} * exponent;
}

/* ---- The error function's kin ---- */

PFAT_LARGE double erfcx(double x) {
    PFAT_UNFUSED
    if (x < -27)
        return infinity;
    if (x < 4) {
        const double_double scaled = double_double(1, __builtin_fma(x, x, -(x * x))) * linked::erfc(x);
        const double growth = linked::exp(x * x);
        return growth == infinity ? growth : __builtin_fma(scaled.high, growth, scaled.low * growth);
    }
    double fraction = x; /* Laplace's continued fraction */
#pragma unroll 1
    for (int k = 40; k > 0; k--)
        fraction = x + 0.5 * k / fraction;
    return 1 / root_pi / fraction;
}

/* Newton's method on erf, for |y| <= 1/2. */
PFAT_DEVICE_INLINE double central_erfinv(double y) {
    double x = y * (root_pi / 2) * (1 + pi / 12 * y * y);
#pragma unroll 1
    for (int step = 0; step < 4 && __builtin_fabs(y) > 0x1p-20; step++)
        x -= (linked::erf(x) - y) * (root_pi / 2) * linked::exp(x * x);
    return x;
}

/* Newton's method on the logarithm of erfc, for y <= 1/2. */
PFAT_DEVICE_INLINE double tail_erfcinv(double y) {
    if (!(y > 0))
        return y == 0 ? infinity : not_a_number;
    const double target = linked::log(y);
    double x = __builtin_sqrt(-target);
#pragma unroll 1
    for (int step = 0; step < 6; step++) {
        const double scaled = erfcx(x);
        x += (linked::log(scaled) - __builtin_fma(x, x, target)) * (root_pi / 2) * scaled;
    }
    return x;
}

PFAT_LARGE double erfinv(double y) {
    return __builtin_fabs(y) <= 0.5 ? central_erfinv(y)
                                    : __builtin_copysign(tail_erfcinv(1 - __builtin_fabs(y)), y);
}

PFAT_LARGE double erfcinv(double y) {
    return y < 0.5 ? tail_erfcinv(y) : erfinv(1 - y);
}

PFAT_DEVICE_INLINE double normcdfinv(double p) {
    return 0 - erfcinv(2 * p) * (2 * root_half);
}

/* In the tail, erfc magnifies the rounding of its argument, by about z + sqrt(z^2 + 4 / pi). */
template <typename Real> PFAT_DEVICE_INLINE Real normcdf(Real x) {
    PFAT_UNFUSED
    constexpr Real high = (Real)root_half;
    constexpr Real low = (Real)((root_half - high) + -0x1.bdd3413b26456p-55);
    const Real z = -x * high;
    const Real result = erfc(z) / 2;
    if (!(z > 0 && z < 30))
        return result;
    const Real lost = __builtin_elementwise_fma(-x, high, -z) - x * low;
    /* The result is multiplied last: it may be subnormal, and its product with `lost` alone would be 0. */
    return result - result * (lost * (z + __builtin_elementwise_sqrt(z * z + (Real)(4 / pi))));
}

/* ---- Bessel functions of the orders 0 and 1 ---- */

enum bessel_kind {
    first_kind,
    second_kind,
    modified
};

PFAT_DEVICE_INLINE double bessel_series(bessel_kind kind, int order, double x) {
    const double_double step = double_double(kind == modified ? x / 4 : -x / 4) * x;
    double_double term = order ? x / 2 : 1;
    double_double harmonic = order; /* H(k) + H(k + order) */
    double_double sum = term;
    double_double weighted = term * harmonic;
#pragma unroll 1
    for (int k = 1; k < 16 + 2 * x; k++) {
        term = term * step / (k * (k + order));
        sum = sum + term;
        if (kind == second_kind) {
            harmonic = harmonic + double_double(2 * k + order) / (k * (k + order));
            weighted = weighted + term * harmonic;
        }
    }
    if (kind != second_kind)
        return sum.high;
    const double_double euler_minus_log2{-0x1.dadb014541eb2p-4, -0x1.be095d05c0a81p-62};
    const double_double two_over_pi{0x1.45f306dc9c883p-1, -0x1.6b01ec5417056p-55};
    if (order && x < 0x1p-60)
        return -two_over_pi.high / x;
    const double_double pole = order ? double_double(1) / x : 0;
    return (((precise_log(x) + euler_minus_log2) * sum - weighted * 0.5 - pole) * two_over_pi).high;
}

/* Hankel's expansions. */
PFAT_DEVICE_INLINE double bessel_asymptote(bessel_kind kind, int order, double x) {
    if (kind == modified ? x > 720 : x == infinity)
        return kind == modified ? infinity : 0;
    double even = 0, odd = 0, term = 1;
#pragma unroll 1
    for (int k = 1; k < 24; k += 2) {
        term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
        odd += term;
        term *= (4 * order - (2 * k + 1) * (2 * k + 1)) / (8 * (k + 1) * x) * (kind == modified ? 1 : -1);
        even += term;
    }
    if (kind == modified) {
        const double half_growth = linked::exp(x / 2);
        return half_growth * ((1 + (even - odd)) / __builtin_sqrt(2 * pi * x)) * half_growth;
    }
    const double sine = linked::sin(x), cosine = linked::cos(x);
    const double in_phase = order ? sine - cosine : sine + cosine;
    const double quadrature = order ? -sine - cosine : sine - cosine;
    const double wave = kind == first_kind ? (1 + even) * in_phase - odd * quadrature
                                           : (1 + even) * quadrature + odd * in_phase;
    return wave / (root_pi * __builtin_sqrt(x));
}

PFAT_LARGE double bessel(bessel_kind kind, int order, double x) {
    if (x != x || (kind == second_kind && x <= 0))
        return x == 0 ? -infinity : not_a_number;
    const double size = __builtin_fabs(x);
    const double result = size < 25 ? bessel_series(kind, order, size) : bessel_asymptote(kind, order, size);
    return order ? result * __builtin_copysign(1, x) : result;
}

#define PFAT_BESSEL(name, kind, order)                                                                       \
    PFAT_DEVICE_INLINE double name(double x) {                                                               \
        return bessel(kind, order, x);                                                                       \
    }
PFAT_BESSEL(j0, first_kind, 0)
PFAT_BESSEL(j1, first_kind, 1)
PFAT_BESSEL(y0, second_kind, 0)
PFAT_BESSEL(y1, second_kind, 1)
PFAT_BESSEL(cyl_bessel_i0, modified, 0)
PFAT_BESSEL(cyl_bessel_i1, modified, 1)
#undef PFAT_BESSEL

/* The order n, from the orders 0 and 1. Where J decays with the order, its ratios are found from above
 * instead. */
PFAT_LARGE double bessel_order(bessel_kind kind, int n, double x, double zeroth, double first) {
    if (n < 2)
        return n < 0 ? not_a_number : n ? first : zeroth;
    if (kind == second_kind || !(__builtin_fabs(x) <= n)) {
#pragma unroll 1
        for (int k = 1; k < n && first != -infinity; k++) {
            const double next = 2.0 * k / x * first - zeroth;
            zeroth = first;
            first = next;
        }
        return first;
    }
    double ratio = 0, product = 1; /* J(k) / J(k - 1), and J(n) / J(k - 1) */
#pragma unroll 1
    for (long long k = n + 20 + (long long)__builtin_sqrt(60.0 * n); k > 1; k--) {
        ratio = x / (2.0 * (double)k - x * ratio);
        product *= k <= n ? ratio : 1;
    }
    return product * (__builtin_fabs(first) > __builtin_fabs(zeroth) ? first : zeroth * x / (2 - x * ratio));
}

/* ---- Others ---- */

/* Stirling's series, for an argument that has been raised to 16 or more. */
PFAT_LARGE double tgamma(double x) {
    const double size = __builtin_fabs(x);
    const bool whole = x == __builtin_floor(x);
    if (x != x || (x < 0 && whole))
        return not_a_number;
    if (size < 0x1p-60)
        return 1 / x;
    if (x > 172)
        return infinity;
    if (x < -200)
        return 0 * linked::sinpi(x);
    double_double product = 1;
    if (whole && x < 172) { /* Factorials are exact where a double holds them. */
        for (double factor = 2; factor < x; factor++)
            product = product * factor;
        return product.high;
    }
    double_double z = size;
    for (; z.high < 16; z = z + 1)
        product = product * z;
    const double r = 1 / z.high, s = r * r;
    const double correction =
        r * (1. / 12 -
             s * (1. / 360 - s * (1. / 1260 - s * (1. / 1680 - s * (1. / 1188 - s * (691. / 360360))))));
    const double_double half_log_two_pi{0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55};
    const double_double logarithm =
        (z - 0.5) * (precise_log(z.high) + z.low * r) - z + half_log_two_pi + correction;
    /* In two halves, since the result may be in range where the exponential is not. */
    const double half = linked::exp(logarithm.high / 2);
    const double_double rest = double_double(1, logarithm.low) * half / product;
    return x > 0 ? rest.high * half : (double_double(pi) / (rest * size * linked::sinpi(x))).high / half;
}

PFAT_DEVICE_INLINE double rcbrt(double x) {
    const double guess = 1 / linked::cbrt(x);
    if (x == 0 || !(__builtin_fabs(x) < infinity))
        return guess;
    return guess + guess * (1 - double_double(x) * guess * guess * guess).high / 3;
}

/* The length of a vector, or its reciprocal. An infinite part outweighs a NaN. */
template <bool reciprocal> PFAT_DEVICE_INLINE float length(int count, const float *parts) {
    double sum = 0;
    bool infinite = false;
    for (int i = 0; i < count; i++) {
        sum += (double)parts[i] * parts[i];
        infinite |= __builtin_fabsf(parts[i]) == (float)infinity;
    }
    const double root = infinite ? infinity : __builtin_sqrt(sum);
    return (float)(reciprocal ? 1 / root : root);
}

template <bool reciprocal> PFAT_DEVICE_INLINE double length(int count, const double *parts) {
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = __builtin_fmax(largest, __builtin_fabs(parts[i]));
    if (largest == infinity)
        return reciprocal ? 0 : infinity;
    const double scale = largest > 0x1p400 ? 0x1p-700 : largest < 0x1p-400 ? 0x1p700 : 1;
    double_double sum;
    for (int i = 0; i < count; i++)
        sum = sum + double_double(parts[i] * scale) * (parts[i] * scale);
    if (sum.high == 0)
        return reciprocal ? infinity : 0;
    const double guess = __builtin_sqrt(sum.high);
    const double_double root(guess, (sum - double_double(guess) * guess).high / (2 * guess));
    return reciprocal ? (1 / root).high * scale : root.high / scale;
}

#undef PFAT_LARGE

} // namespace pfat_detail::special

#endif
