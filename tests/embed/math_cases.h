/* CASE(what the device computes from the floats x and y, what the host expects, the error allowed in ulps).
 * The host has x and y as long doubles, and both sides have their bits as i and j. The errors allowed are
 * OpenCL's, which are the widest of the three vendors'. */
#ifndef POLYFAT_TESTS_MATH_CASES_H
#define POLYFAT_TESTS_MATH_CASES_H

/* clang-format off */
#define FLOAT_CASES(CASE) \
    CASE(expf(x), expl(x), 3) \
    CASE(exp2f(x), exp2l(x), 3) \
    CASE(expm1f(x), expm1l(x), 3) \
    CASE(logf(x), logl(x), 3) \
    CASE(log2f(x), log2l(x), 3) \
    CASE(log10f(x), log10l(x), 3) \
    CASE(log1pf(x), log1pl(x), 4) \
    CASE(powf(x, y), powl(x, y), 16) \
    CASE(cbrtf(x), cbrtl(x), 2) \
    CASE(sqrtf(x), sqrtl(x), 3) \
    CASE(rsqrtf(x), 1 / sqrtl(x), 3) \
    CASE(hypotf(x, y), hypotl(x, y), 4) \
    CASE(sinf(x), sinl(x), 4) \
    CASE(cosf(x), cosl(x), 4) \
    CASE(tanf(x), tanl(x), 5) \
    CASE(asinf(x), asinl(x), 4) \
    CASE(acosf(x), acosl(x), 4) \
    CASE(atanf(x), atanl(x), 5) \
    CASE(atan2f(x, y), atan2l(x, y), 6) \
    CASE(sinhf(x), sinhl(x), 4) \
    CASE(coshf(x), coshl(x), 4) \
    CASE(tanhf(x), tanhl(x), 5) \
    CASE(erff(x), erfl(x), 16) \
    CASE(fmodf(x, y), fmodl(x, y), 0) \
    CASE(ldexpf(x, j % 200), ldexpl(x, j % 200), 0) \
    CASE(floorf(x), floorl(x), 0) \
    CASE(ceilf(x), ceill(x), 0) \
    CASE(truncf(x), truncl(x), 0) \
    CASE(rintf(x), rintl(x), 0) \
    CASE(roundf(x), roundl(x), 0) \
    CASE(fabsf(x), fabsl(x), 0) \
    CASE(fminf(x, y), fminl(x, y), 0) \
    CASE(fmaxf(x, y), fmaxl(x, y), 0) \
    CASE(copysignf(2, y), copysignl(2, y), 0) \
    CASE(fmaf(x, y, -x), fmaf((float)x, (float)y, (float)-x), 0) \
    CASE(__fadd_rn(__fmul_rn(x, y), -x), (float)(x * y) - x, 0) \
    CASE(__saturatef(x), fminl(fmaxl(x, 0), 1), 0) \
    CASE(isnan(x) + 2 * isinf(x) + 4 * isfinite(x), isnan(x) ? 1 : isinf(x) ? 2 : 4, 0) \
    CASE(signbit(x), i < 0, 0) \
    CASE(pfat_f16_to_float((uint16_t)i), decode_f16(i), 0) \
    CASE(pfat_f16_to_float(pfat_float_to_f16(x)), narrow(x, 11, -14, 65504), 0) \
    CASE(pfat_bf16_to_float(pfat_float_to_bf16(x)), narrow(x, 8, -126, 0x1.fep127L), 0)

#define DOUBLE_CASES(CASE) \
    CASE(exp((double)x), expl(x), 3) \
    CASE(log((double)x), logl(x), 3) \
    CASE(sqrt((double)x), sqrt((double)x), 0) \
    CASE(__float2int_rn(x), isnan(x) ? 0 : fminl(fmaxl(rintl(x), INT32_MIN), INT32_MAX), 0) \
    CASE(__popc(i), __builtin_popcount(i), 0) \
    CASE(__clz(i), i ? __builtin_clz(i) : 32, 0) \
    CASE(__ffs(i), __builtin_ffs(i), 0) \
    CASE(__mulhi(i, j), floorl(ldexpl((long double)i * j, -32)), 0) \
    CASE(__umulhi(i, j), floorl(ldexpl((long double)(uint32_t)i * (uint32_t)j, -32)), 0) \
    CASE(min(i, j), fminl(i, j), 0) \
    CASE(max((unsigned)i, (unsigned)j), fmaxl((uint32_t)i, (uint32_t)j), 0) \
    CASE(__dp4a(i, j, 7), 7 + byte_dot(i, j), 0)
/* clang-format on */

#define MATH_CASES(CASE) FLOAT_CASES(CASE) DOUBLE_CASES(CASE)

#endif
