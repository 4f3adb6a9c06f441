/* The functions of the math library that the build links: libdevice, ROCm's OCML, or one with OpenCL's names,
 * which is libclc or an OpenCL driver's. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_MATH_LIBRARY_H
#define POLYFAT_KERNEL_MATH_LIBRARY_H

/* FUNCTION(CUDA's name, its length for mangling) */
/* clang-format off */
#define PFAT_LIBRARY_UNARY(FUNCTION) \
    FUNCTION(acos, 4) FUNCTION(acosh, 5) FUNCTION(asin, 4) FUNCTION(asinh, 5) FUNCTION(atan, 4) \
    FUNCTION(atanh, 5) FUNCTION(cbrt, 4) FUNCTION(cos, 3) FUNCTION(cosh, 4) FUNCTION(cospi, 5) \
    FUNCTION(erf, 3) FUNCTION(erfc, 4) FUNCTION(exp, 3) FUNCTION(exp10, 5) FUNCTION(exp2, 4) \
    FUNCTION(expm1, 5) FUNCTION(lgamma, 6) FUNCTION(log, 3) FUNCTION(log10, 5) FUNCTION(log1p, 5) \
    FUNCTION(log2, 4) FUNCTION(logb, 4) FUNCTION(rsqrt, 5) FUNCTION(sin, 3) FUNCTION(sinh, 4) \
    FUNCTION(sinpi, 5) FUNCTION(tan, 3) FUNCTION(tanh, 4)
#define PFAT_LIBRARY_BINARY(FUNCTION) \
    FUNCTION(atan2, 5) FUNCTION(fdim, 4) FUNCTION(fmod, 4) FUNCTION(hypot, 5) FUNCTION(nextafter, 9) \
    FUNCTION(pow, 3) FUNCTION(remainder, 9)

/* Those that only the vendors' libraries have, or have accurately. FUNCTION(CUDA's name, OCML's) */
#define PFAT_LIBRARY_SPECIAL(FUNCTION) \
    FUNCTION(cyl_bessel_i0, i0) FUNCTION(cyl_bessel_i1, i1) FUNCTION(erfcinv, erfcinv) FUNCTION(erfcx, erfcx) \
    FUNCTION(erfinv, erfinv) FUNCTION(j0, j0) FUNCTION(j1, j1) FUNCTION(normcdf, ncdf) \
    FUNCTION(normcdfinv, ncdfinv) FUNCTION(rcbrt, rcbrt) FUNCTION(tgamma, tgamma) FUNCTION(y0, y0) \
    FUNCTION(y1, y1)
/* clang-format on */

#if defined(PFAT_MATH_LIBDEVICE)
#define PFAT_FLOAT_SYMBOL(name, ocml, opencl) "__nv_" #name "f"
#define PFAT_DOUBLE_SYMBOL(name, ocml, opencl) "__nv_" #name
#elif defined(PFAT_MATH_OCML)
#define PFAT_FLOAT_SYMBOL(name, ocml, opencl) "__ocml_" #ocml "_f32"
#define PFAT_DOUBLE_SYMBOL(name, ocml, opencl) "__ocml_" #ocml "_f64"
#else
#define PFAT_FLOAT_SYMBOL(name, ocml, opencl) opencl
#define PFAT_DOUBLE_SYMBOL(name, ocml, opencl) opencl
#endif

namespace pfat_detail::linked {

#ifdef PFAT_MATH_MISSING
#define PFAT_PURE                                                                                            \
    __device__                                                                                               \
        __attribute__((const, error("no math library was found: run scripts/setup, or install libclc")))
#else
#define PFAT_PURE __device__ __attribute__((const))
#endif
#define PFAT_UNARY(name, length)                                                                             \
    PFAT_PURE float name(float) __asm(PFAT_FLOAT_SYMBOL(name, name, "_Z" #length #name "f"));                \
    PFAT_PURE double name(double) __asm(PFAT_DOUBLE_SYMBOL(name, name, "_Z" #length #name "d"));
#define PFAT_BINARY(name, length)                                                                            \
    PFAT_PURE float name(float, float) __asm(PFAT_FLOAT_SYMBOL(name, name, "_Z" #length #name "ff"));        \
    PFAT_PURE double name(double, double) __asm(PFAT_DOUBLE_SYMBOL(name, name, "_Z" #length #name "dd"));
PFAT_LIBRARY_UNARY(PFAT_UNARY)
PFAT_LIBRARY_BINARY(PFAT_BINARY)
PFAT_PURE float ldexp(float, int) __asm(PFAT_FLOAT_SYMBOL(ldexp, ldexp, "_Z5ldexpfi"));
PFAT_PURE double ldexp(double, int) __asm(PFAT_DOUBLE_SYMBOL(ldexp, ldexp, "_Z5ldexpdi"));
PFAT_PURE int ilogb(float) __asm(PFAT_FLOAT_SYMBOL(ilogb, ilogb, "_Z5ilogbf"));
PFAT_PURE int ilogb(double) __asm(PFAT_DOUBLE_SYMBOL(ilogb, ilogb, "_Z5ilogbd"));
#if defined(PFAT_MATH_LIBDEVICE) || defined(PFAT_MATH_OCML)
#define PFAT_SPECIAL(name, ocml)                                                                             \
    PFAT_PURE float name(float) __asm(PFAT_FLOAT_SYMBOL(name, ocml, ""));                                    \
    PFAT_PURE double name(double) __asm(PFAT_DOUBLE_SYMBOL(name, ocml, ""));
PFAT_LIBRARY_SPECIAL(PFAT_SPECIAL)
#undef PFAT_SPECIAL
#endif
#undef PFAT_UNARY
#undef PFAT_BINARY

} // namespace pfat_detail::linked

#include "math_special.h"

/* All of CUDA's functions: the linked ones, and where those are not a vendor's, ours in front of them. */
namespace pfat_detail::library {

using namespace linked;

#if !defined(PFAT_MATH_LIBDEVICE) && !defined(PFAT_MATH_OCML)
#if PFAT_TARGET_SPIRV /* so that polyfat-lower can put a vendor's in its place */
#define PFAT_OURS(Real, bits, name, parameters, ...)                                                         \
    PFAT_REPLACEABLE Real __pfat_math_##name##_f##bits parameters {                                          \
        return (Real)special::name(__VA_ARGS__);                                                             \
    }                                                                                                        \
    PFAT_DEVICE_INLINE Real name parameters {                                                                \
        return __pfat_math_##name##_f##bits(__VA_ARGS__);                                                    \
    }
#else
#define PFAT_OURS(Real, bits, name, parameters, ...)                                                         \
    PFAT_INTRINSIC Real name parameters {                                                                    \
        return (Real)special::name(__VA_ARGS__);                                                             \
    }
#endif
#define PFAT_UNARY(name, ...)                                                                                \
    PFAT_OURS(float, 32, name, (float x), x)                                                                 \
    PFAT_OURS(double, 64, name, (double x), x)
#define PFAT_BINARY(name, with_float, with_double)                                                           \
    PFAT_OURS(float, 32, name, (float x, with_float y), x, y)                                                \
    PFAT_OURS(double, 64, name, (double x, with_double y), x, y)
PFAT_LIBRARY_SPECIAL(PFAT_UNARY)
PFAT_UNARY(erfc, )
#if !PFAT_TARGET_CPU /* where polyfat-lower corrects libclc's own */
PFAT_UNARY(exp, )
PFAT_UNARY(exp10, )
PFAT_UNARY(exp2, )
#endif
PFAT_UNARY(lgamma, )
PFAT_BINARY(fmod, float, double)
PFAT_BINARY(ldexp, int, int)
PFAT_BINARY(pow, float, double)
PFAT_BINARY(remainder, float, double)
#undef PFAT_BINARY
#undef PFAT_UNARY
#undef PFAT_OURS
#endif

} // namespace pfat_detail::library

#undef PFAT_PURE
#undef PFAT_FLOAT_SYMBOL
#undef PFAT_DOUBLE_SYMBOL

#endif
