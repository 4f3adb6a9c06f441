/* Arithmetic and conversions with a named rounding. Each computes the nearest result, finds on which side of
 * it the exact one lies, and steps if need be, so no target needs rounding modes. Include polyfat/kernel.h,
 * not this file. */
#ifndef POLYFAT_KERNEL_ROUNDING_H
#define POLYFAT_KERNEL_ROUNDING_H

#include "math.h"

namespace pfat_detail {

/* To nearest, toward zero, up and down. Rounding to odd first makes a second, coarser rounding come out
 * right. */
enum rounding {
    rn,
    rz,
    ru,
    rd,
    to_odd
};

template <typename Number> PFAT_HOST_DEVICE_INLINE int compare(Number a, Number b) {
    return (a > b) - (a < b);
}

/* `bits` is the nearest number in any binary format, and `error` the sign of the exact result minus that. */
template <rounding mode, typename Bits> PFAT_HOST_DEVICE_INLINE Bits adjust_bits(Bits bits, int error) {
    if (mode == rn || error == 0)
        return bits;
    const bool negative = bits >> (8 * sizeof bits - 1);
    const Bits truncated = (Bits)(bits - ((error < 0) != negative));
    return (Bits)(mode == to_odd ? truncated | 1 : truncated + (mode == (negative ? rd : ru)));
}

template <rounding mode> PFAT_HOST_DEVICE_INLINE float adjust(float nearest, int error) {
    return __builtin_bit_cast(float, adjust_bits<mode>(__builtin_bit_cast(uint32_t, nearest), error));
}

template <rounding mode> PFAT_HOST_DEVICE_INLINE double adjust(double nearest, int error) {
    return __builtin_bit_cast(double, adjust_bits<mode>(__builtin_bit_cast(uint64_t, nearest), error));
}

template <rounding mode> PFAT_HOST_DEVICE_INLINE float narrow(double x) {
    return adjust<mode>((float)x, compare(x, (double)(float)x));
}

template <typename Integer> constexpr bool is_signed = (Integer)-1 < 0;
/* The first power of two that the type does not hold. */
template <typename Integer>
constexpr double range_end = (is_signed<Integer> ? 1.0 : 2.0) * (double)(1ULL << (8 * sizeof(Integer) - 1));

template <rounding mode, typename Real, typename Integer> PFAT_HOST_DEVICE_INLINE Real to_real(Integer x) {
    const Real nearest = (Real)x;
    return adjust<mode>(nearest, nearest >= (Real)range_end<Integer> ? -1 : compare(x, (Integer)nearest));
}

/* As NVIDIA's instruction, it saturates. A NaN gives 0, or the top bit alone if either type has 64 bits. */
template <rounding mode, typename Integer, typename Real> PFAT_HOST_DEVICE_INLINE Integer to_integer(Real x) {
    constexpr Integer top_bit = (Integer)(1ULL << (8 * sizeof(Integer) - 1));
    constexpr Integer lowest = is_signed<Integer> ? top_bit : 0;
    const Real whole = mode == rn   ? __builtin_elementwise_rint(x)
                       : mode == ru ? __builtin_elementwise_ceil(x)
                       : mode == rd ? __builtin_elementwise_floor(x)
                                    : x;
    if (x != x)
        return sizeof(Real) == 8 || sizeof(Integer) == 8 ? top_bit : 0;
    return whole >= (Real)range_end<Integer> ? (Integer)~lowest
           : whole <= (Real)lowest           ? lowest
                                             : (Integer)whole;
}

template <rounding mode, typename Real> PFAT_DEVICE_INLINE Real add(Real x, Real y) {
    PFAT_UNFUSED
    const Real sum = mode == rd ? -(-x - y) : x + y; /* rounding down makes an exact zero negative */
    if (mode == rn || !isfinite(x) || !isfinite(y))
        return sum;
    const bool swap = fabs(x) < fabs(y);
    return adjust<mode>(sum, compare(swap ? x : y, sum - (swap ? y : x)));
}

/* A double holds a product of floats exactly, and is exact for their quotient or root only if a float is. */
template <rounding mode> PFAT_DEVICE_INLINE float multiply(float x, float y) {
    PFAT_UNFUSED
    return mode == rn ? x * y : narrow<mode>((double)x * y);
}

template <rounding mode> PFAT_DEVICE_INLINE float divide(float x, float y) {
#if PFAT_TARGET_NVIDIA /* where --fast-math makes every plain division approximate */
    if (mode == rn)
        return __nvvm_div_rn_f(x, y);
#endif
    return narrow<mode>((double)x / y);
}

template <rounding mode> PFAT_DEVICE_INLINE float root(float x) {
#if PFAT_TARGET_NVIDIA
    if (mode == rn)
        return __nvvm_sqrt_rn_f(x);
#endif
    return narrow<mode>(__builtin_sqrt(x));
}

template <rounding mode> PFAT_DEVICE_INLINE float multiply_add(float x, float y, float z) {
    if (mode == rn)
        return fmaf(x, y, z);
    const double product = (double)x * y;
    return narrow<mode>(mode == rd ? -add<to_odd>(-product, -(double)z) : add<to_odd>(product, (double)z));
}

PFAT_DEVICE_INLINE bool is_ordinary(double x) {
    return x != 0 && isfinite(x);
}

/* For doubles, the error is found from operands scaled to about 1, where it cannot underflow. */
template <rounding mode> PFAT_DEVICE_INLINE double multiply(double x, double y) {
    PFAT_UNFUSED
    const double product = x * y;
    if (mode == rn || !is_ordinary(x) || !is_ordinary(y))
        return product;
    int i, j;
    const double a = frexp(x, &i), b = frexp(y, &j);
    return adjust<mode>(product, compare(fma(a, b, -ldexp(product, -i - j)), 0.0));
}

template <rounding mode> PFAT_DEVICE_INLINE double divide(double x, double y) {
    const double quotient = x / y;
    if (mode == rn || !is_ordinary(x) || !is_ordinary(y))
        return quotient;
    int i, j;
    const double a = frexp(x, &i), b = frexp(y, &j);
    return adjust<mode>(quotient, compare(fma(-ldexp(quotient, j - i), b, a) * b, 0.0));
}

template <rounding mode> PFAT_DEVICE_INLINE double root(double x) {
    const double nearest = __builtin_sqrt(x);
    const double scale = x < 1 ? 0x1p200 : 1;
    return adjust<mode>(nearest, compare(fma(-nearest * scale, nearest * scale, x * scale * scale), 0.0));
}

template <rounding mode> PFAT_DEVICE_INLINE double multiply_add(double x, double y, double z) {
    PFAT_UNFUSED
    const double nearest = mode == rd ? -fma(-x, y, -z) : fma(x, y, z);
    if (mode == rn || !is_ordinary(x) || !is_ordinary(y) || !isfinite(z))
        return nearest;
    if (isinf(nearest))
        return adjust<mode>(nearest, nearest > 0 ? -1 : 1);
    int i, j, k;
    const double a = frexp(x, &i), b = frexp(y, &j), c = frexp(z, &k);
    if (z != 0 && k - i - j > 200) /* The nearest result is z. */
        return adjust<mode>(nearest, compare(a * b, 0.0));
    /* The exact error, as four doubles that do not overlap, the least first. Of a tiny z only the sign
     * matters. */
    double parts[4] = {fma(a, b, -(a * b)), a * b, ldexp(c, max(k - i - j, -200)), -ldexp(nearest, -i - j)};
#pragma unroll
    for (int last = 2; last < 4; last++)
#pragma unroll
        for (int part = 0; part < last; part++)
            parts[part] = accumulate(parts[last], parts[part]);
    return adjust<mode>(nearest, compare(parts[3] != 0   ? parts[3]
                                         : parts[2] != 0 ? parts[2]
                                         : parts[1] != 0 ? parts[1]
                                                         : parts[0],
                                         0.0));
}

} // namespace pfat_detail

#define PFAT_ARITHMETIC(mode, letter, type, fused)                                                           \
    PFAT_INTRINSIC type __##letter##add_##mode(type x, type y) {                                             \
        return pfat_detail::add<pfat_detail::mode>(x, y);                                                    \
    }                                                                                                        \
    PFAT_INTRINSIC type __##letter##sub_##mode(type x, type y) {                                             \
        return pfat_detail::add<pfat_detail::mode>(x, -y);                                                   \
    }                                                                                                        \
    PFAT_INTRINSIC type __##letter##mul_##mode(type x, type y) {                                             \
        return pfat_detail::multiply<pfat_detail::mode>(x, y);                                               \
    }                                                                                                        \
    PFAT_INTRINSIC type __##letter##div_##mode(type x, type y) {                                             \
        return pfat_detail::divide<pfat_detail::mode>(x, y);                                                 \
    }                                                                                                        \
    PFAT_INTRINSIC type __##letter##rcp_##mode(type x) {                                                     \
        return pfat_detail::divide<pfat_detail::mode>((type)1, x);                                           \
    }                                                                                                        \
    PFAT_INTRINSIC type __##letter##sqrt_##mode(type x) {                                                    \
        return pfat_detail::root<pfat_detail::mode>(x);                                                      \
    }                                                                                                        \
    PFAT_INTRINSIC type fused##_##mode(type x, type y, type z) {                                             \
        return pfat_detail::multiply_add<pfat_detail::mode>(x, y, z);                                        \
    }
#define PFAT_CONVERSIONS(mode, name, type)                                                                   \
    PFAT_INTRINSIC type __float2##name##_##mode(float x) {                                                   \
        return pfat_detail::to_integer<pfat_detail::mode, type>(x);                                          \
    }                                                                                                        \
    PFAT_INTRINSIC type __double2##name##_##mode(double x) {                                                 \
        return pfat_detail::to_integer<pfat_detail::mode, type>(x);                                          \
    }                                                                                                        \
    PFAT_INTRINSIC float __##name##2float_##mode(type x) {                                                   \
        return pfat_detail::to_real<pfat_detail::mode, float>(x);                                            \
    }                                                                                                        \
    PFAT_INTRINSIC double __##name##2double_##mode(type x) {                                                 \
        return pfat_detail::to_real<pfat_detail::mode, double>(x);                                           \
    }
#define PFAT_ROUNDING(mode)                                                                                  \
    PFAT_ARITHMETIC(mode, f, float, __fmaf)                                                                  \
    PFAT_ARITHMETIC(mode, d, double, __fma)                                                                  \
    PFAT_CONVERSIONS(mode, int, int)                                                                         \
    PFAT_CONVERSIONS(mode, uint, unsigned)                                                                   \
    PFAT_CONVERSIONS(mode, ll, long long)                                                                    \
    PFAT_CONVERSIONS(mode, ull, unsigned long long)                                                          \
    PFAT_INTRINSIC float __fmaf_ieee_##mode(float x, float y, float z) {                                     \
        return __fmaf_##mode(x, y, z);                                                                       \
    }                                                                                                        \
    PFAT_INTRINSIC float __double2float_##mode(double x) {                                                   \
        return pfat_detail::narrow<pfat_detail::mode>(x);                                                    \
    }
PFAT_ROUNDING(rn)
PFAT_ROUNDING(rz)
PFAT_ROUNDING(ru)
PFAT_ROUNDING(rd)
#undef PFAT_ROUNDING
#undef PFAT_CONVERSIONS
#undef PFAT_ARITHMETIC

PFAT_INTRINSIC float __frsqrt_rn(float x) {
    return (float)(1 / __builtin_sqrt(x));
}

#define PFAT_TO_LONG(name, type, rounded)                                                                    \
    PFAT_INTRINSIC type name(double x) {                                                                     \
        return pfat_detail::to_integer<pfat_detail::rz, type>(rounded(x));                                   \
    }                                                                                                        \
    PFAT_INTRINSIC type name##f(float x) {                                                                   \
        return pfat_detail::to_integer<pfat_detail::rz, type>(rounded(x));                                   \
    }                                                                                                        \
    PFAT_DEVICE_INLINE type name(float x) {                                                                  \
        return name##f(x);                                                                                   \
    }                                                                                                        \
    template <typename Integer>                                                                              \
    PFAT_DEVICE_INLINE pfat_detail::only_if<__is_integral(Integer), type> name(Integer x) {                  \
        return name((double)x);                                                                              \
    }
PFAT_TO_LONG(lrint, long, rint)
PFAT_TO_LONG(llrint, long long, rint)
PFAT_TO_LONG(lround, long, round)
PFAT_TO_LONG(llround, long long, round)
#undef PFAT_TO_LONG

#endif
