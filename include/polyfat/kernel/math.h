/* CUDA's floating-point functions. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_MATH_H
#define POLYFAT_KERNEL_MATH_H

#ifndef INFINITY
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#endif

/* Functions that LLVM expands by itself on every target, as name(float), name(double) and namef(float). */
#define PFAT_EXPANDED(name, parameters, ...)                                                                 \
    PFAT_DEVICE_INLINE float name##f parameters(float) {                                                     \
        return __builtin_##name##f(__VA_ARGS__);                                                             \
    }                                                                                                        \
    PFAT_DEVICE_INLINE float name parameters(float) {                                                        \
        return __builtin_##name##f(__VA_ARGS__);                                                             \
    }                                                                                                        \
    PFAT_DEVICE_INLINE double name parameters(double) {                                                      \
        return __builtin_##name(__VA_ARGS__);                                                                \
    }
#define PFAT_X(type) (type x)
#define PFAT_XY(type) (type x, type y)
#define PFAT_XYZ(type) (type x, type y, type z)
PFAT_EXPANDED(fabs, PFAT_X, x)
PFAT_EXPANDED(floor, PFAT_X, x)
PFAT_EXPANDED(ceil, PFAT_X, x)
PFAT_EXPANDED(trunc, PFAT_X, x)
PFAT_EXPANDED(rint, PFAT_X, x)
PFAT_EXPANDED(round, PFAT_X, x)
PFAT_EXPANDED(sqrt, PFAT_X, x)
PFAT_EXPANDED(fmin, PFAT_XY, x, y)
PFAT_EXPANDED(fmax, PFAT_XY, x, y)
PFAT_EXPANDED(copysign, PFAT_XY, x, y)
PFAT_EXPANDED(fma, PFAT_XYZ, x, y, z)
#undef PFAT_EXPANDED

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

/* Each rounds once and is never fused with its neighbours. */
#define PFAT_UNFUSED(name, type, operator)                                                                   \
    PFAT_DEVICE_INLINE type name(type x, type y) {                                                           \
        _Pragma("clang fp contract(off)") return x operator y;                                               \
    }
PFAT_UNFUSED(__fadd_rn, float, +)
PFAT_UNFUSED(__fsub_rn, float, -)
PFAT_UNFUSED(__fmul_rn, float, *)
PFAT_UNFUSED(__dadd_rn, double, +)
PFAT_UNFUSED(__dmul_rn, double, *)
#undef PFAT_UNFUSED

/* Everything else comes from OpenCL's library in SPIR-V, and from our own where no vendor library is linked.
 * PFAT_TEST_OWN_MATH lets the tests run ours on a CPU. */
#if PFAT_TARGET_SPIRV && !defined(PFAT_TEST_OWN_MATH)
#define PFAT_OPENCL_MATH(name, length, parameters, floats, doubles)                                          \
    __device__ __attribute__((const)) float name##f parameters(float) __asm("_Z" #length #name floats);      \
    __device__ __attribute__((const)) double name parameters(double) __asm("_Z" #length #name doubles);
#define PFAT_UNARY(name, length) PFAT_OPENCL_MATH(name, length, PFAT_X, "f", "d")
#define PFAT_BINARY(name, length) PFAT_OPENCL_MATH(name, length, PFAT_XY, "ff", "dd")
__device__ __attribute__((const)) float ldexpf(float x, int exponent) __asm("_Z5ldexpfi");
#else
#include "elementary.h"
#define PFAT_UNARY(name, length)
#define PFAT_BINARY(name, length)
#endif

/* The float overload of each name. Where there is no double one, a template catches other arguments, so that
 * a double is an error rather than silently narrowed. `length` is the name's, for mangling. */
#define PFAT_FUNCTION1(name, length)                                                                         \
    PFAT_UNARY(name, length)                                                                                 \
    template <typename Value> __device__ double name(Value) = delete;                                        \
    PFAT_DEVICE_INLINE float name(float x) {                                                                 \
        return name##f(x);                                                                                   \
    }
#define PFAT_FUNCTION2(name, length)                                                                         \
    PFAT_BINARY(name, length)                                                                                \
    template <typename Value, typename Other> __device__ double name(Value, Other) = delete;                 \
    PFAT_DEVICE_INLINE float name(float x, float y) {                                                        \
        return name##f(x, y);                                                                                \
    }
PFAT_FUNCTION1(exp, 3)
PFAT_FUNCTION1(exp2, 4)
PFAT_FUNCTION1(expm1, 5)
PFAT_FUNCTION1(log, 3)
PFAT_FUNCTION1(log2, 4)
PFAT_FUNCTION1(log10, 5)
PFAT_FUNCTION1(log1p, 5)
PFAT_FUNCTION1(cbrt, 4)
PFAT_FUNCTION1(sin, 3)
PFAT_FUNCTION1(cos, 3)
PFAT_FUNCTION1(tan, 3)
PFAT_FUNCTION1(asin, 4)
PFAT_FUNCTION1(acos, 4)
PFAT_FUNCTION1(atan, 4)
PFAT_FUNCTION1(sinh, 4)
PFAT_FUNCTION1(cosh, 4)
PFAT_FUNCTION1(tanh, 4)
PFAT_FUNCTION1(erf, 3)
PFAT_FUNCTION2(pow, 3)
PFAT_FUNCTION2(atan2, 5)
PFAT_FUNCTION2(hypot, 5)
PFAT_FUNCTION2(fmod, 4)
#undef PFAT_FUNCTION1
#undef PFAT_FUNCTION2
#undef PFAT_UNARY
#undef PFAT_BINARY
#undef PFAT_OPENCL_MATH
#undef PFAT_X
#undef PFAT_XY
#undef PFAT_XYZ

PFAT_DEVICE_INLINE float rsqrtf(float x) {
    return 1.0F / sqrtf(x);
}

PFAT_DEVICE_INLINE float rsqrt(float x) {
    return rsqrtf(x);
}

PFAT_DEVICE_INLINE double rsqrt(double x) {
    return 1.0 / sqrt(x);
}

PFAT_DEVICE_INLINE void sincosf(float x, float *sine, float *cosine) {
    *sine = sinf(x);
    *cosine = cosf(x);
}

PFAT_DEVICE_INLINE float __fmaf_rn(float x, float y, float z) {
    return fmaf(x, y, z);
}

PFAT_DEVICE_INLINE float __int2float_rn(int x) {
    return (float)x;
}

/* As in CUDA, it saturates, and a NaN gives 0. */
PFAT_DEVICE_INLINE int __float2int_rn(float x) {
    if (fabsf(x) < 0x1p31F)
        return (int)rintf(x);
    return isnan(x) ? 0 : x > 0 ? INT32_MAX : INT32_MIN;
}

PFAT_DEVICE_INLINE float __saturatef(float x) {
    return fminf(fmaxf(x, 0.0F), 1.0F);
}

/* CUDA's approximations may be as good as the real thing. The C library reserves some of these names, hence
 * macros. */
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __powf(x, y) powf(x, y)

PFAT_DEVICE_INLINE float __fdividef(float x, float y) {
    return x / y;
}

#endif
