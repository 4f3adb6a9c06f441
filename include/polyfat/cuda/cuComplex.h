/* CUDA's complex numbers. */
#ifndef POLYFAT_CUDA_CUCOMPLEX_H
#define POLYFAT_CUDA_CUCOMPLEX_H

#include "vector_types.h"

#include <math.h>

#ifndef CU_COMPLEX_H_ /* The toolkit's libraries include their own copy, which serves as well. */
#define CU_COMPLEX_H_

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define PFAT_COMPLEX(type, Real, f)                                                                          \
    PFAT_HOST_DEVICE_INLINE type make_##type(Real real, Real imaginary) {                                    \
        return {real, imaginary};                                                                            \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE Real cuCreal##f(type a) {                                                        \
        return a.x;                                                                                          \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE Real cuCimag##f(type a) {                                                        \
        return a.y;                                                                                          \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE type cuConj##f(type a) {                                                         \
        return {a.x, -a.y};                                                                                  \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE type cuCadd##f(type a, type b) {                                                 \
        return {a.x + b.x, a.y + b.y};                                                                       \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE type cuCsub##f(type a, type b) {                                                 \
        return {a.x - b.x, a.y - b.y};                                                                       \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE type cuCmul##f(type a, type b) {                                                 \
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                               \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE type cuCfma##f(type a, type b, type c) {                                         \
        return {(a.x * b.x + c.x) - a.y * b.y, (a.x * b.y + c.y) + a.y * b.x};                               \
    }                                                                                                        \
    /* Both are scaled first, so that the divisor's square stays in range. */                                \
    PFAT_HOST_DEVICE_INLINE type cuCdiv##f(type a, type b) {                                                 \
        const Real scale = 1 / (__builtin_fabs##f(b.x) + __builtin_fabs##f(b.y));                            \
        const type divisor = {b.x * scale, b.y * scale};                                                     \
        const type product = cuCmul##f({a.x * scale, a.y * scale}, cuConj##f(divisor));                      \
        const Real square = divisor.x * divisor.x + divisor.y * divisor.y;                                   \
        return {product.x / square, product.y / square};                                                     \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE Real cuCabs##f(type a) {                                                         \
        return hypot##f(a.x, a.y);                                                                           \
    }
PFAT_COMPLEX(cuFloatComplex, float, f)
PFAT_COMPLEX(cuDoubleComplex, double, )
#undef PFAT_COMPLEX

PFAT_HOST_DEVICE_INLINE cuComplex make_cuComplex(float real, float imaginary) {
    return {real, imaginary};
}

PFAT_HOST_DEVICE_INLINE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) {
    return {a.x, a.y};
}

PFAT_HOST_DEVICE_INLINE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
    return {(float)a.x, (float)a.y};
}

#endif
#endif
