/* CUDA's floating-point functions. Include polyfat/kernel.h, not this file.
 *
 * They are declared before <cmath> can be, so that its using-declarations bring them into std, and its own
 * constexpr overloads stay on the host. Those would call LLVM's sine and cosine, which are the hardware's
 * approximations. */
#ifndef POLYFAT_KERNEL_MATH_H
#define POLYFAT_KERNEL_MATH_H

#include "integer.h"
#include "math_library.h"

#ifndef INFINITY
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#endif

/* ---- The hardware's approximations ---- */

PFAT_INTRINSIC float __expf(float x) {
    return pfat_detail::fast_exp2(x * 0x1.715476p+0F);
}

PFAT_INTRINSIC float __exp10f(float x) {
    return pfat_detail::fast_exp2(x * 0x1.a934f0p+1F);
}

PFAT_INTRINSIC float __log2f(float x) {
    return pfat_detail::fast_log2(x);
}

PFAT_INTRINSIC float __logf(float x) {
    return __log2f(x) * 0x1.62e430p-1F;
}

PFAT_INTRINSIC float __log10f(float x) {
    return __log2f(x) * 0x1.344136p-2F;
}

PFAT_INTRINSIC float __powf(float x, float y) {
    return pfat_detail::fast_exp2(y * __log2f(x));
}

PFAT_INTRINSIC float __sinf(float x) {
    return pfat_detail::fast_sin(x);
}

PFAT_INTRINSIC float __cosf(float x) {
    return pfat_detail::fast_cos(x);
}

PFAT_INTRINSIC void __sincosf(float x, float *sine, float *cosine) {
    *sine = __sinf(x);
    *cosine = __cosf(x);
}

PFAT_INTRINSIC float __fdividef(float x, float y) {
    return pfat_detail::fast_divide(x, y);
}

PFAT_INTRINSIC float __tanf(float x) {
    return __fdividef(__sinf(x), __cosf(x));
}

PFAT_INTRINSIC float __tanhf(float x) {
    return pfat_detail::library::tanh(x);
}

PFAT_INTRINSIC float __saturatef(float x) {
    return x > 0 ? __builtin_fminf(x, 1) : 0;
}

PFAT_INTRINSIC float fdividef(float x, float y) {
    return x / y;
}

/* ---- The C library's functions, and CUDA's additions ---- */

namespace pfat_detail {

template <typename... Number>
constexpr bool are_numbers = (... && (__is_arithmetic(Number) || __is_enum(Number)));

/* The result of an overload for arguments that are neither all floats nor all doubles, as in pow(x, 2). */
template <typename Result, typename... Number>
using if_mixed = only_if<are_numbers<Number...> && !(... && __is_same(Number, float)) &&
                             !(... && __is_same(Number, double)),
                         Result>;

} // namespace pfat_detail

/* Each defines namef(float), name(float), name(double), and name() for other numbers, which become doubles.
 */
#define PFAT_UNARY(name, of_float, of_double)                                                                \
    PFAT_INTRINSIC float name##f(float x) {                                                                  \
        return of_float(x);                                                                                  \
    }                                                                                                        \
    PFAT_INTRINSIC double name(double x) {                                                                   \
        return of_double(x);                                                                                 \
    }                                                                                                        \
    PFAT_DEVICE_INLINE float name(float x) {                                                                 \
        return name##f(x);                                                                                   \
    }                                                                                                        \
    template <typename Number> PFAT_DEVICE_INLINE pfat_detail::if_mixed<double, Number> name(Number x) {     \
        return name((double)x);                                                                              \
    }
#define PFAT_BINARY(name, of_floats, of_doubles)                                                             \
    PFAT_INTRINSIC float name##f(float x, float y) {                                                         \
        return of_floats(x, y);                                                                              \
    }                                                                                                        \
    PFAT_INTRINSIC double name(double x, double y) {                                                         \
        return of_doubles(x, y);                                                                             \
    }                                                                                                        \
    PFAT_DEVICE_INLINE float name(float x, float y) {                                                        \
        return name##f(x, y);                                                                                \
    }                                                                                                        \
    template <typename First, typename Second>                                                               \
    PFAT_DEVICE_INLINE pfat_detail::if_mixed<double, First, Second> name(First x, Second y) {                \
        return name((double)x, (double)y);                                                                   \
    }

/* LLVM expands these by itself on every target. */
PFAT_UNARY(ceil, __builtin_ceilf, __builtin_ceil)
PFAT_UNARY(fabs, __builtin_fabsf, __builtin_fabs)
PFAT_UNARY(floor, __builtin_floorf, __builtin_floor)
PFAT_UNARY(nearbyint, __builtin_rintf, __builtin_rint)
PFAT_UNARY(rint, __builtin_rintf, __builtin_rint)
PFAT_UNARY(round, __builtin_roundf, __builtin_round)
PFAT_UNARY(sqrt, __builtin_sqrtf, __builtin_sqrt)
PFAT_UNARY(trunc, __builtin_truncf, __builtin_trunc)
PFAT_BINARY(copysign, __builtin_copysignf, __builtin_copysign)
PFAT_BINARY(fmax, __builtin_fmaxf, __builtin_fmax)
PFAT_BINARY(fmin, __builtin_fminf, __builtin_fmin)

/* The float functions: the library's, but for those that this namespace hides. */
namespace pfat_detail::for_float {

using namespace library;

PFAT_DEVICE_INLINE float rsqrt(float x) {
    return fast_rsqrt(x);
}

#ifdef PFAT_MATH_OCML
/* ROCm's gives 0 from -31 down, where the result is still a normal float, and elsewhere is up to 14 ulp off.
 */
PFAT_DEVICE_INLINE float tgamma(float x) {
    return (float)special::tgamma(x);
}
#endif

#ifdef PFAT_FAST_MATH
#define PFAT_APPROXIMATED(name)                                                                              \
    template <typename... Float> PFAT_DEVICE_INLINE float name(Float... x) {                                 \
        return __##name##f(x...);                                                                            \
    }
PFAT_APPROXIMATED(cos)
PFAT_APPROXIMATED(exp)
PFAT_APPROXIMATED(exp10)
PFAT_APPROXIMATED(log)
PFAT_APPROXIMATED(log10)
PFAT_APPROXIMATED(log2)
PFAT_APPROXIMATED(pow)
PFAT_APPROXIMATED(sin)
PFAT_APPROXIMATED(tan)
#undef PFAT_APPROXIMATED
#endif

} // namespace pfat_detail::for_float

/* The same for doubles. */
namespace pfat_detail::for_double {

using namespace library;

/* ROCm's gives NaN from -8 down. */
PFAT_DEVICE_INLINE double cyl_bessel_i1(double x) {
    return __builtin_copysign(library::cyl_bessel_i1(__builtin_fabs(x)), x);
}

} // namespace pfat_detail::for_double

#define PFAT_UNARY_FROM_LIBRARY(name, unused)                                                                \
    PFAT_UNARY(name, pfat_detail::for_float::name, pfat_detail::for_double::name)
#define PFAT_BINARY_FROM_LIBRARY(name, unused)                                                               \
    PFAT_BINARY(name, pfat_detail::for_float::name, pfat_detail::for_double::name)
PFAT_LIBRARY_UNARY(PFAT_UNARY_FROM_LIBRARY)
PFAT_LIBRARY_SPECIAL(PFAT_UNARY_FROM_LIBRARY)
PFAT_LIBRARY_BINARY(PFAT_BINARY_FROM_LIBRARY)
#undef PFAT_UNARY_FROM_LIBRARY
#undef PFAT_BINARY_FROM_LIBRARY
#undef PFAT_UNARY
#undef PFAT_BINARY

#define PFAT_CLASSIFY(type, bits_type)                                                                       \
    PFAT_DEVICE_INLINE bool isnan(type x) {                                                                  \
        return x != x;                                                                                       \
    }                                                                                                        \
    PFAT_DEVICE_INLINE bool isinf(type x) {                                                                  \
        return fabs(x) == (type)INFINITY;                                                                    \
    }                                                                                                        \
    PFAT_DEVICE_INLINE bool isfinite(type x) {                                                               \
        return fabs(x) < (type)INFINITY;                                                                     \
    }                                                                                                        \
    PFAT_DEVICE_INLINE bool signbit(type x) {                                                                \
        return __builtin_bit_cast(bits_type, x) < 0;                                                         \
    }
PFAT_CLASSIFY(float, int32_t)
PFAT_CLASSIFY(double, int64_t)
#undef PFAT_CLASSIFY

/* The functions of other shapes. `suffix` is f or nothing. */
#define PFAT_OTHER_SHAPES(start, suffix, Real)                                                               \
    start Real fma##suffix(Real x, Real y, Real z) {                                                         \
        return __builtin_elementwise_fma(x, y, z);                                                           \
    }                                                                                                        \
    start Real ldexp##suffix(Real x, int exponent) {                                                         \
        return pfat_detail::library::ldexp(x, min(max(exponent, -5000), 5000));                              \
    }                                                                                                        \
    start Real scalbn##suffix(Real x, int exponent) {                                                        \
        return ldexp##suffix(x, exponent);                                                                   \
    }                                                                                                        \
    start Real scalbln##suffix(Real x, long exponent) {                                                      \
        return ldexp##suffix(x, (int)min(max(exponent, -5000L), 5000L));                                     \
    }                                                                                                        \
    start int ilogb##suffix(Real x) {                                                                        \
        return x == 0 || x != x ? INT32_MIN : isinf(x) ? INT32_MAX : pfat_detail::library::ilogb(x);         \
    }                                                                                                        \
    start Real frexp##suffix(Real x, int *exponent) {                                                        \
        *exponent = x != 0 && isfinite(x) ? pfat_detail::library::ilogb(x) + 1 : 0;                          \
        return pfat_detail::library::ldexp(x, -*exponent);                                                   \
    }                                                                                                        \
    start Real modf##suffix(Real x, Real *whole) {                                                           \
        *whole = trunc(x);                                                                                   \
        return copysign(isinf(x) ? 0 : x - *whole, x);                                                       \
    }                                                                                                        \
    start Real remquo##suffix(Real x, Real y, int *quotient) {                                               \
        const Real rest = remainder(x, y), size = fabs(y);                                                   \
        const int low_bits =                                                                                 \
            isnan(rest)                                                                                      \
                ? 0                                                                                          \
                : (int)rint(fmod(fabs(x), 8 * size) / size - (signbit(x) ? -rest : rest) / size) & 7;        \
        *quotient = signbit(x) != signbit(y) ? -low_bits : low_bits;                                         \
        return rest;                                                                                         \
    }                                                                                                        \
    start void sincos##suffix(Real x, Real *sine, Real *cosine) {                                            \
        *sine = sin(x);                                                                                      \
        *cosine = cos(x);                                                                                    \
    }                                                                                                        \
    start void sincospi##suffix(Real x, Real *sine, Real *cosine) {                                          \
        *sine = sinpi(x);                                                                                    \
        *cosine = cospi(x);                                                                                  \
    }                                                                                                        \
    start Real jn##suffix(int order, Real x) {                                                               \
        return (Real)pfat_detail::special::bessel_order(pfat_detail::special::first_kind, order, x,          \
                                                        j0((double)x), j1((double)x));                       \
    }                                                                                                        \
    start Real yn##suffix(int order, Real x) {                                                               \
        return (Real)pfat_detail::special::bessel_order(pfat_detail::special::second_kind, order, x,         \
                                                        y0((double)x), y1((double)x));                       \
    }
PFAT_OTHER_SHAPES(PFAT_INTRINSIC, f, float)
PFAT_OTHER_SHAPES(PFAT_INTRINSIC, , double)
PFAT_OTHER_SHAPES(PFAT_DEVICE_INLINE, , float)
#undef PFAT_OTHER_SHAPES

template <typename First, typename Second, typename Third>
PFAT_DEVICE_INLINE pfat_detail::if_mixed<double, First, Second, Third> fma(First x, Second y, Third z) {
    return fma((double)x, (double)y, (double)z);
}

#define PFAT_INTEGER_FIRST(result, name)                                                                     \
    template <typename Integer, typename... Rest>                                                            \
    PFAT_DEVICE_INLINE pfat_detail::only_if<__is_integral(Integer), result> name(Integer x, Rest... rest) {  \
        return name((double)x, rest...);                                                                     \
    }
PFAT_INTEGER_FIRST(double, ldexp)
PFAT_INTEGER_FIRST(double, scalbn)
PFAT_INTEGER_FIRST(double, frexp)
PFAT_INTEGER_FIRST(int, ilogb)
#undef PFAT_INTEGER_FIRST

#define PFAT_LENGTHS(prefix, reciprocal, suffix, Real)                                                       \
    PFAT_INTRINSIC Real prefix##norm##suffix(int count, const Real *parts) {                                 \
        return pfat_detail::special::length<reciprocal>(count, parts);                                       \
    }                                                                                                        \
    PFAT_INTRINSIC Real prefix##norm3d##suffix(Real x, Real y, Real z) {                                     \
        const Real parts[] = {x, y, z};                                                                      \
        return prefix##norm##suffix(3, parts);                                                               \
    }                                                                                                        \
    PFAT_INTRINSIC Real prefix##norm4d##suffix(Real x, Real y, Real z, Real w) {                             \
        const Real parts[] = {x, y, z, w};                                                                   \
        return prefix##norm##suffix(4, parts);                                                               \
    }
#define PFAT_BY_NAME_ONLY(suffix, Real)                                                                      \
    PFAT_LENGTHS(, false, suffix, Real)                                                                      \
    PFAT_LENGTHS(r, true, suffix, Real)                                                                      \
    PFAT_INTRINSIC Real rhypot##suffix(Real x, Real y) {                                                     \
        const Real parts[] = {x, y};                                                                         \
        return rnorm##suffix(2, parts);                                                                      \
    }                                                                                                        \
    PFAT_INTRINSIC Real nan##suffix(const char *) {                                                          \
        return (Real)NAN;                                                                                    \
    }
PFAT_BY_NAME_ONLY(f, float)
PFAT_BY_NAME_ONLY(, double)
#undef PFAT_BY_NAME_ONLY
#undef PFAT_LENGTHS

#endif
