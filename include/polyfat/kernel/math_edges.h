/* Math functions made right at the edges of their ranges. There libclc's are wrong, and OpenCL lets a
 * driver's flush subnormal floats to zero. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_MATH_EDGES_H
#define POLYFAT_KERNEL_MATH_EDGES_H

namespace pfat_detail::special {

/* Below `least` the result is subnormal, and is found as a square. */
#define PFAT_EXPONENTIAL(name, least)                                                                        \
    PFAT_DEVICE_INLINE float name(float x) {                                                                 \
        const float result = linked::name(x < least ? x / 2 : x);                                            \
        return x < least ? result * result : result;                                                         \
    }                                                                                                        \
    PFAT_DEVICE_INLINE double name(double x) {                                                               \
        return linked::name(x);                                                                              \
    }
PFAT_EXPONENTIAL(exp, -87.3365F)
PFAT_EXPONENTIAL(exp2, -126)
PFAT_EXPONENTIAL(exp10, -37.9297F)
#undef PFAT_EXPONENTIAL

PFAT_DEVICE_INLINE double erfc(double x) {
    return linked::erfc(x);
}

PFAT_DEVICE_INLINE float erfc(float x) {
    return x > 9 ? (float)erfc((double)x) : linked::erfc(x);
}

template <typename Real> PFAT_DEVICE_INLINE Real lgamma(Real x) {
    const Real size = __builtin_elementwise_abs(x);
    return size < (Real)0x1p-60            ? -linked::log(size)
           : size == (Real)__builtin_inf() ? size
                                           : linked::lgamma(x);
}

PFAT_DEVICE_INLINE float pow(float x, float y) {
    return linked::pow(x, y);
}

/* From 2^64 on, an exponent is even, and any base but 1 overflows or underflows. */
PFAT_DEVICE_INLINE double pow(double x, double y) {
    return linked::pow(x, __builtin_fabs(y) > 0x1p64 ? __builtin_copysign(0x1p64, y) : y);
}

PFAT_DEVICE_INLINE double ldexp(double x, int exponent) {
    return x != x ? x : linked::ldexp(x, exponent);
}

PFAT_DEVICE_INLINE float ldexp(float x, int exponent) {
    return (float)(x * __builtin_bit_cast(double, (long long)(1023 + min(max(exponent, -300), 300)) << 52));
}

/* A huge x is scaled down: together with y, or else to reduce it by an even multiple of y first. */
#define PFAT_REMAINDER(name)                                                                                 \
    PFAT_DEVICE_INLINE double name(double x, double y) {                                                     \
        const bool huge = __builtin_fabs(x) > 0x1p1000;                                                      \
        if (huge && __builtin_fabs(y) < 1)                                                                   \
            x = linked::fmod(x * 0x1p-64, y * 0x1p600) * 0x1p64;                                             \
        const double scale = huge && __builtin_fabs(y) >= 1 ? 0x1p-64 : 1;                                   \
        return linked::name(x * scale, y * scale) / scale;                                                   \
    }                                                                                                        \
    PFAT_DEVICE_INLINE float name(float x, float y) {                                                        \
        const bool tiny = __builtin_fminf(__builtin_fabsf(x), __builtin_fabsf(y)) < 0x1p-100F;               \
        return tiny ? (float)linked::name((double)x, (double)y) : linked::name(x, y);                        \
    }
PFAT_REMAINDER(fmod)
PFAT_REMAINDER(remainder)
#undef PFAT_REMAINDER

} // namespace pfat_detail::special

#endif
