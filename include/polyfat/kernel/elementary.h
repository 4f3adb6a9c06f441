/* Elementary functions for targets on which no vendor math library is linked: AMD GPUs, and PTX from clang.
 * LLVM's own sine and cosine are the hardware's approximations, too coarse to stand in for sinf and cosf.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_ELEMENTARY_H
#define POLYFAT_KERNEL_ELEMENTARY_H

namespace pfat_detail {

constexpr double pi = 0x1.921fb54442d18p+1;
constexpr double ln2 = 0x1.62e42fefa39efp-1;
constexpr double ln2_tail = 0x1.abc9e3b39803fp-56;
constexpr double ln10 = 0x1.26bb1bbb55516p+1;

/* c0 + c1 x + c2 x^2 + ... */
template <typename Value, typename... Rest>
PFAT_DEVICE_INLINE Value polynomial(Value x, Value c0, Rest... rest) {
    if constexpr (sizeof...(rest) == 0)
        return c0;
    else
        return fma(polynomial(x, rest...), x, c0);
}

PFAT_DEVICE_INLINE double power_of_two(int exponent) {
    return __longlong_as_double((long long)(exponent + 1023) << 52);
}

PFAT_DEVICE_INLINE int exponent_of(double normal) {
    return (int)(__double_as_longlong(normal) >> 52 & 0x7ff) - 1023;
}

} // namespace pfat_detail

/* Exponentials and logarithms */

PFAT_DEVICE_INLINE double exp(double x) {
    using namespace pfat_detail;
    if (!(fabs(x) < 750.0))
        return x < 0 ? 0.0 : x * 0x1p1023;
    const double k = rint(x * (1 / ln2));
    const double r = fma(-k, ln2_tail, fma(-k, ln2, x));
    const double series =
        polynomial(r, 1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
                   1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800);
    const int half = (int)k / 2; /* 2^k itself may be out of range */
    return series * power_of_two(half) * power_of_two((int)k - half);
}

PFAT_DEVICE_INLINE double log(double x) {
    using namespace pfat_detail;
    if (!(x > 0) || isinf(x))
        return x == 0 ? -(double)INFINITY : x < 0 ? (double)NAN : x;
    /* x = m 2^k with m within a factor of sqrt(2) of 1; then log m = 2 atanh s. */
    const int shift = x < 1 ? 64 : -64;
    const double normal = x * power_of_two(shift);
    const int exponent = exponent_of(normal * 0x1.6a09e667f3bcdp+0);
    const double f = normal * power_of_two(-exponent) - 1;
    const double s = f / (2 + f);
    const double z = s * s;
    const double tail = z * polynomial(z, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15,
                                       2.0 / 17, 2.0 / 19, 2.0 / 21);
    const double k = exponent - shift;
    return fma(k, ln2, fma(k, ln2_tail, fma(s, tail - f, f)));
}

/* LLVM expands these accurately for AMD only. */
#if PFAT_TARGET_AMD
#define PFAT_EXPANDED_OR(name, in_double)                                                                    \
    PFAT_DEVICE_INLINE float name(float x) {                                                                 \
        return __builtin_##name(x);                                                                          \
    }
#else
#define PFAT_EXPANDED_OR(name, in_double)                                                                    \
    PFAT_DEVICE_INLINE float name(float x) {                                                                 \
        return (float)(in_double);                                                                           \
    }
#endif
PFAT_EXPANDED_OR(expf, exp((double)x))
PFAT_EXPANDED_OR(exp2f, exp((double)x *pfat_detail::ln2))
PFAT_EXPANDED_OR(logf, log((double)x))
PFAT_EXPANDED_OR(log2f, log((double)x) / pfat_detail::ln2)
PFAT_EXPANDED_OR(log10f, log((double)x) / pfat_detail::ln10)
#undef PFAT_EXPANDED_OR

PFAT_DEVICE_INLINE float ldexpf(float x, int exponent) {
    return (float)((double)x * pfat_detail::power_of_two(min(max(exponent, -300), 300)));
}

PFAT_DEVICE_INLINE float expm1f(float x) {
    if (!(fabsf(x) < 0.75F))
        return expf(x) - 1;
    return x * pfat_detail::polynomial(x, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720,
                                       1.0F / 5040, 1.0F / 40320, 1.0F / 362880, 1.0F / 3628800);
}

PFAT_DEVICE_INLINE float log1pf(float x) {
    const float sum = 1 + x;
    if (sum == 1 || x == INFINITY)
        return x;
    /* The quotient makes up for what rounding the sum lost. */
    return logf(sum) * (x / (sum - 1));
}

/* Powers */

PFAT_DEVICE_INLINE float powf(float x, float y) {
    if (y == 0 || x == 1 || (x == -1 && isinf(y)))
        return 1;
    const bool whole = truncf(y) == y;
    if (x < 0 && isfinite(x) && !whole)
        return NAN;
    const float magnitude = (float)exp((double)y * log((double)fabsf(x)));
    const bool odd = whole && truncf(y / 2) != y / 2;
    return odd ? copysignf(magnitude, x) : magnitude;
}

PFAT_DEVICE_INLINE float cbrtf(float x) {
    return copysignf((float)exp(log((double)fabsf(x)) / 3), x);
}

PFAT_DEVICE_INLINE float hypotf(float x, float y) {
    if (isinf(x) || isinf(y))
        return INFINITY;
    return (float)sqrt((double)x * (double)x + (double)y * (double)y);
}

/* Long division, in which every subtraction is exact. */
PFAT_DEVICE_INLINE float fmodf(float x, float y) {
    using namespace pfat_detail;
    if (!isfinite(x) || isnan(y) || y == 0)
        return NAN;
    double rest = (double)fabsf(x);
    const double divisor = (double)fabsf(y);
    while (rest >= divisor) {
        const double multiple = divisor * power_of_two(exponent_of(rest) - exponent_of(divisor));
        rest -= multiple <= rest ? multiple : multiple / 2;
    }
    return copysignf((float)rest, x);
}

/* Trigonometry */

namespace pfat_detail {

struct reduced_angle {
    float rest; /* within pi / 4 of zero */
    int quadrant;
};

/* Payne and Hanek's reduction, for a finite x of 2^25 or more. Bits of 2 / pi before the window add whole
 * turns, and those after it are too small to matter. */
PFAT_DEVICE_INLINE reduced_angle reduce_large_angle(float x) {
    constexpr uint64_t two_over_pi[4] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
                                         0xfe5163abdebbc561};
    const uint32_t bits = __float_as_uint(x);
    const uint64_t mantissa = (bits & 0x7fffff) | 0x800000;
    const int skipped = (int)(bits >> 23 & 0xff) - 152;
    const int shift = skipped & 63;
    const uint64_t first = skipped < 64 ? two_over_pi[0] : two_over_pi[1];
    const uint64_t second = skipped < 64 ? two_over_pi[1] : two_over_pi[2];
    const uint64_t third = skipped < 64 ? two_over_pi[2] : two_over_pi[3];
    const uint64_t high = first << shift | second >> 1 >> (63 - shift);
    const uint64_t low = second << shift | third >> 1 >> (63 - shift);
    /* Quarter turns, with two bits before the point. */
    const uint64_t turns = mantissa * high + (mantissa * (low >> 32) >> 32);
    const int quadrant = (int)((turns + (1ULL << 61)) >> 62);
    const float rest = (float)((double)(int64_t)(turns << 2) * (pi * 0x1p-65));
    return x < 0 ? reduced_angle{-rest, -quadrant} : reduced_angle{rest, quadrant};
}

PFAT_DEVICE_INLINE reduced_angle reduce_angle(float x) {
    if (fabsf(x) <= (float)(pi / 4))
        return {x, 0};
    if (!isfinite(x))
        return {NAN, 0};
    if (fabsf(x) >= 0x1p25F)
        return reduce_large_angle(x);
    constexpr double half_pi_tail = 0x1.1a62633145c07p-54;
    const double k = rint((double)x * (2 / pi));
    return {(float)fma(-k, half_pi_tail, fma(-k, pi / 2, (double)x)), (int)k};
}

PFAT_DEVICE_INLINE float sine_in_quadrant(float rest, int quadrant) {
    const float z = rest * rest;
    const float value =
        quadrant & 1
            ? polynomial(z, 1.0F, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800)
            : copysignf(
                  fmaf(rest * z, polynomial(z, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880), rest),
                  rest);
    return quadrant & 2 ? -value : value;
}

} // namespace pfat_detail

PFAT_DEVICE_INLINE float sinf(float x) {
    const pfat_detail::reduced_angle angle = pfat_detail::reduce_angle(x);
    return pfat_detail::sine_in_quadrant(angle.rest, angle.quadrant);
}

PFAT_DEVICE_INLINE float cosf(float x) {
    const pfat_detail::reduced_angle angle = pfat_detail::reduce_angle(x);
    return pfat_detail::sine_in_quadrant(angle.rest, angle.quadrant + 1);
}

PFAT_DEVICE_INLINE float tanf(float x) {
    using namespace pfat_detail;
    const reduced_angle angle = reduce_angle(x);
    return sine_in_quadrant(angle.rest, angle.quadrant) / sine_in_quadrant(angle.rest, angle.quadrant + 1);
}

PFAT_DEVICE_INLINE float atan2f(float y, float x) {
    using namespace pfat_detail;
    if (isnan(x) || isnan(y))
        return NAN;
    /* Fold into the first octant, then to within 0.5 of zero, where the series converges fast. */
    const float small = fminf(fabsf(x), fabsf(y));
    const float large = fmaxf(fabsf(x), fabsf(y));
    const float ratio = large == 0 ? 0 : small == large ? 1 : small / large;
    const bool shifted = ratio > 0.5F;
    const float t = shifted ? (ratio - 1) / (ratio + 1) : ratio;
    const float z = t * t;
    float angle = fmaf(t * z,
                       polynomial(z, -1.0F / 3, 1.0F / 5, -1.0F / 7, 1.0F / 9, -1.0F / 11, 1.0F / 13,
                                  -1.0F / 15, 1.0F / 17, -1.0F / 19, 1.0F / 21),
                       t);
    if (shifted)
        angle += (float)(pi / 4);
    if (fabsf(y) > fabsf(x))
        angle = (float)(pi / 2) - angle;
    return copysignf(signbit(x) ? (float)pi - angle : angle, y);
}

PFAT_DEVICE_INLINE float atanf(float x) {
    return atan2f(x, 1);
}

PFAT_DEVICE_INLINE float asinf(float x) {
    return atan2f(x, sqrtf(fmaf(-x, x, 1)));
}

PFAT_DEVICE_INLINE float acosf(float x) {
    return atan2f(sqrtf(fmaf(-x, x, 1)), x);
}

/* Hyperbolic functions and erf */

PFAT_DEVICE_INLINE float coshf(float x) {
    if (fabsf(x) > 88) /* where expf overflows, a little before the result does */
        return (float)(exp((double)fabsf(x)) / 2);
    const float grown = expf(fabsf(x));
    return 0.5F * grown + 0.5F / grown;
}

PFAT_DEVICE_INLINE float sinhf(float x) {
    if (fabsf(x) > 10)
        return copysignf(coshf(x), x);
    const float grown = expm1f(fabsf(x));
    return copysignf(0.5F * (grown + grown / (grown + 1)), x);
}

PFAT_DEVICE_INLINE float tanhf(float x) {
    const float shrunk = expm1f(-2 * fabsf(x));
    return copysignf(shrunk / (shrunk + 2), x);
}

PFAT_DEVICE_INLINE float erff(float x) {
    using pfat_detail::polynomial;
    const float size = fabsf(x);
    if (size > 4)
        return copysignf(1, x);
    if (size > 1) {
        /* A least-squares fit of log(erfc x) + x^2 on [1, 4], weighted by erfc x. */
        const float fit = polynomial(size - 1, -0.849605563F, -0.638962856F, 0.156832718F, -0.0413019948F,
                                     0.00956111619F, -0.00159753123F, 0.000131950088F);
        return copysignf(1 - expf(fmaf(-size, size, fit)), x);
    }
    constexpr float two_over_root_pi = 1.12837917F;
    return x * (two_over_root_pi * polynomial(x * x, 1.0F, -1.0F / 3, 1.0F / 10, -1.0F / 42, 1.0F / 216,
                                              -1.0F / 1320, 1.0F / 9360, -1.0F / 75600, 1.0F / 685440,
                                              -1.0F / 6894720, 1.0F / 76204800));
}

#endif
