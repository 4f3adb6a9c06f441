/* The activations, in C, so that device code and host code can both include them. They use only additions,
 * multiplications and fused multiply-adds, each rounded once, so every device gives the same bits. */
#ifndef PF_GEMM_ACTIVATION_H
#define PF_GEMM_ACTIVATION_H

#include "args.h"

#ifdef __cplusplus
#define PF_GEMM_FUNCTION __device__ __forceinline__
#define PF_GEMM_ADD __fadd_rn
#define PF_GEMM_MUL __fmul_rn
#define PF_GEMM_FMA __fmaf_rn
#define PF_GEMM_BITS __float_as_uint
#define PF_GEMM_FLOAT __uint_as_float
#else
#include <math.h>
typedef union pf_gemm_word {
    float value;
    uint32_t bits;
} pf_gemm_word;
#define PF_GEMM_FUNCTION static inline
#define PF_GEMM_ADD(x, y) fmaf(x, 1.0F, y)
#define PF_GEMM_MUL(x, y) fmaf(x, y, -0.0F)
#define PF_GEMM_FMA fmaf
#define PF_GEMM_BITS(x) (pf_gemm_word){.value = (x)}.bits
#define PF_GEMM_FLOAT(x) (pf_gemm_word){.bits = (x)}.value
#endif

/* Adding this rounds a small float to an integer, which is left in the low bits of the sum. */
#define PF_GEMM_ROUNDER 12582912.0F

/* 2^x for x up to 0. Where that nears the subnormal floats, which some devices flush, it gives 0. */
PF_GEMM_FUNCTION float pf_gemm_exp2(float x) {
    const float rounded = PF_GEMM_ADD(x, PF_GEMM_ROUNDER);
    const float f = PF_GEMM_ADD(x, -PF_GEMM_ADD(rounded, -PF_GEMM_ROUNDER));
    float p = PF_GEMM_FMA(0.000154614478F, f, 0.00133908668F);
    p = PF_GEMM_FMA(p, f, 0.00961805694F);
    p = PF_GEMM_FMA(p, f, 0.0555035695F);
    p = PF_GEMM_FMA(p, f, 0.240226507F);
    p = PF_GEMM_FMA(p, f, 0.693147182F);
    p = PF_GEMM_FMA(p, f, 1.0F);
    return x > -120.0F ? PF_GEMM_FLOAT(PF_GEMM_BITS(p) + (PF_GEMM_BITS(rounded) << 23)) : 0.0F;
}

/* The normal distribution's weight above a, for a from 0. The polynomial is a fit to its logarithm. */
PF_GEMM_FUNCTION float pf_gemm_normal_tail(float a) {
    float p = PF_GEMM_FMA(1.55774572e-07F, a, -3.88489207e-06F);
    p = PF_GEMM_FMA(p, a, 3.82061116e-05F);
    p = PF_GEMM_FMA(p, a, -0.000159177114F);
    p = PF_GEMM_FMA(p, a, -0.000226083546F);
    p = PF_GEMM_FMA(p, a, 0.00719471695F);
    p = PF_GEMM_FMA(p, a, -0.0525901727F);
    p = PF_GEMM_FMA(p, a, -0.45917815F);
    p = PF_GEMM_FMA(p, a, -1.15110838F);
    const float tail = pf_gemm_exp2(PF_GEMM_FMA(p, a, -1.0F));
    return a < 6.0F ? tail : 0.0F;
}

/* e / (1 + e) with e = 2^x, for x up to 0. Newton's method stands in for the division. */
PF_GEMM_FUNCTION float pf_gemm_logistic_tail(float x) {
    const float e = pf_gemm_exp2(x);
    const float d = PF_GEMM_ADD(e, 1.0F);
    float r = PF_GEMM_MUL(PF_GEMM_ADD(2.0F, -e), 0.470588235F);
    r = PF_GEMM_FMA(r, PF_GEMM_FMA(-d, r, 1.0F), r);
    r = PF_GEMM_FMA(r, PF_GEMM_FMA(-d, r, 1.0F), r);
    r = PF_GEMM_FMA(r, PF_GEMM_FMA(-d, r, 1.0F), r);
    return PF_GEMM_MUL(e, r);
}

/* x times a distribution function, given that function's weight above |x|. */
PF_GEMM_FUNCTION float pf_gemm_gate(float x, float tail) {
    return PF_GEMM_MUL(x, x < 0.0F ? tail : PF_GEMM_ADD(1.0F, -tail));
}

PF_GEMM_FUNCTION float pf_gemm_relu(float x) {
    return x < 0.0F ? 0.0F : x;
}

PF_GEMM_FUNCTION float pf_gemm_gelu(float x) {
    return pf_gemm_gate(x, pf_gemm_normal_tail(fabsf(x)));
}

/* SiLU, or GELU in its tanh form: a logistic function of x, or of a cubic in x. */
PF_GEMM_FUNCTION float pf_gemm_logistic_gate(float x, int32_t activation) {
    const float slope = activation == PF_GEMM_SILU
                            ? -1.44269504F
                            : PF_GEMM_FMA(PF_GEMM_MUL(x, x), -0.102943240F, -2.30220819F);
    return pf_gemm_gate(x, pf_gemm_logistic_tail(PF_GEMM_MUL(fabsf(x), slope)));
}

PF_GEMM_FUNCTION float pf_gemm_activate(float x, int32_t activation) {
    if (activation == PF_GEMM_LINEAR)
        return x;
    if (activation == PF_GEMM_RELU)
        return pf_gemm_relu(x);
    return activation == PF_GEMM_GELU ? pf_gemm_gelu(x) : pf_gemm_logistic_gate(x, activation);
}

#endif
