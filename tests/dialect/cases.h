/* The expressions that are compared with nvcc's, in lists of one kernel each. The includer defines:
 *
 *     EXACT(expression)                       the same bits, but for a NaN's
 *     NEAR(format, ulps, margin, expression)  CUDA's documented error in ulps, or else an absolute one
 *
 * The operands are the floats x, y, z; the doubles a, b, c; the unsigned u, v, w and as ints i, j, k; the
 * 64-bit U, V and signed I, J; 16-bit floats p, q, r and pairs P, Q, R. functions.cu has the helpers. */
#ifndef POLYFAT_TESTS_DIALECT_CASES_H
#define POLYFAT_TESTS_DIALECT_CASES_H

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are single names */
/* clang-format off */
#define KERNELS(KERNEL) \
    KERNEL(integers, INTEGER_CASES) KERNEL(simd, SIMD_CASES) KERNEL(rounding, ROUNDING_CASES) \
    KERNEL(floats, FLOAT_CASES) KERNEL(doubles, DOUBLE_CASES) KERNEL(halves, HALF_CASES) \
    KERNEL(bfloats, BFLOAT_CASES) KERNEL(bytes, FP8_CASES) KERNEL(memory, MEMORY_CASES) \
    KERNEL(warps, WARP_CASES) KERNEL(groups, GROUP_CASES)

#define EACH_ROUNDING(CASES, ...) CASES(rn, __VA_ARGS__) CASES(rz, __VA_ARGS__) CASES(ru, __VA_ARGS__) CASES(rd, __VA_ARGS__)

#define INTEGER_CASES \
    EXACT(abs(i | 1)) EXACT(labs((long)I | 1)) EXACT(llabs(I | 1)) EXACT(min(i, j)) EXACT(max(i, j)) EXACT(min(u, j)) \
    EXACT(max(i, v)) EXACT(min(I, J)) EXACT(max(U, J)) EXACT(min((long)I, (unsigned long)V)) EXACT(min(x, y) + 0.0F) \
    EXACT(max(x, b) + 0.0) EXACT(umin(i, j)) EXACT(umax(i, j)) EXACT(llmin(U, V)) EXACT(llmax(U, V)) \
    EXACT(ullmin(I, J)) EXACT(ullmax(I, J)) EXACT(__popc(u)) EXACT(__popcll(U)) EXACT(__clz(i)) EXACT(__clzll(I)) \
    EXACT(__ffs(i)) EXACT(__ffsll(I)) EXACT(__brev(u)) EXACT(__brevll(U)) EXACT(__byte_perm(u, v, w)) \
    EXACT(__byte_perm(u, v, 0x5140)) EXACT(__mulhi(i, j)) EXACT(__umulhi(u, v)) EXACT(__mul64hi(I, J)) \
    EXACT(__umul64hi(U, V)) EXACT(__mul24(i, j)) EXACT(__umul24(u, v)) EXACT(__funnelshift_l(u, v, w)) \
    EXACT(__funnelshift_lc(u, v, w)) EXACT(__funnelshift_r(u, v, w)) EXACT(__funnelshift_rc(u, v, w)) \
    EXACT(__fns(u, v % 32, (int)(w % 25) - 12)) EXACT(__hadd(i, j)) EXACT(__rhadd(i, j)) EXACT(__uhadd(u, v)) \
    EXACT(__urhadd(u, v)) EXACT(__sad(i, j, w)) EXACT(__usad(u, v, w)) EXACT(__nv_bswap16((unsigned short)u)) \
    EXACT(__nv_bswap32(u)) EXACT(__nv_bswap64(U)) EXACT(__dp4a(i, j, k)) EXACT(__dp4a(u, v, w)) \
    EXACT(__dp4a(as<char4>(u), as<char4>(v), k)) EXACT(__dp4a(as<uchar4>(u), as<uchar4>(v), w)) \
    EXACT(__dp2a_lo(i, j, k)) EXACT(__dp2a_hi(i, j, k)) EXACT(__dp2a_lo(u, v, w)) EXACT(__dp2a_hi(u, v, w)) \
    EXACT(__dp2a_lo(as<short2>(u), as<char4>(v), k)) EXACT(__dp2a_hi(as<ushort2>(u), as<uchar4>(v), w)) \
    EXACT(__float_as_int(x)) EXACT(__float_as_uint(x)) EXACT(__int_as_float(i)) EXACT(__uint_as_float(u)) \
    EXACT(__double_as_longlong(a)) EXACT(__longlong_as_double(I)) EXACT(__double2hiint(a)) EXACT(__double2loint(a)) \
    EXACT(__hiloint2double(i, j))

#define SIMD_OF(name, ...) EXACT(__v##name##2(__VA_ARGS__)) EXACT(__v##name##4(__VA_ARGS__))
#define SIMD_COMPARISON(name) SIMD_OF(cmp##name, u, v) SIMD_OF(set##name, u, v)
#define SIMD_SIGN(sign) \
    SIMD_OF(absdiff##sign, u, v) SIMD_OF(add##sign##s, u, v) SIMD_OF(sub##sign##s, u, v) SIMD_OF(avg##sign, u, v) \
    SIMD_OF(max##sign, u, v) SIMD_OF(min##sign, u, v) SIMD_OF(sad##sign, u, v) SIMD_COMPARISON(ge##sign) \
    SIMD_COMPARISON(gt##sign) SIMD_COMPARISON(le##sign) SIMD_COMPARISON(lt##sign)
#define DPX_OF(pick, type) EXACT(__vi##pick##3_##type(u, v, w)) EXACT(__viadd##pick##_##type(u, v, w))
#define DPX(pick) \
    DPX_OF(pick, s32) DPX_OF(pick, u32) DPX_OF(pick, s32_relu) DPX_OF(pick, s16x2) DPX_OF(pick, u16x2) \
    DPX_OF(pick, s16x2_relu) EXACT(__vi##pick##_s32_relu(i, j)) EXACT(__vi##pick##_s16x2_relu(u, v)) \
    EXACT(AND(__vib##pick##_s32(i, j, &flag), flag)) EXACT(AND(__vib##pick##_u32(u, v, &flag), flag)) \
    EXACT(AND(__vib##pick##_s16x2(u, v, &flag, &other), 2 * flag + other)) \
    EXACT(AND(__vib##pick##_u16x2(u, v, &flag, &other), 2 * flag + other))
#define SIMD_CASES \
    SIMD_OF(abs, u) SIMD_OF(absss, u) SIMD_OF(neg, u) SIMD_OF(negss, u) SIMD_OF(add, u, v) SIMD_OF(sub, u, v) \
    SIMD_OF(haddu, u, v) SIMD_COMPARISON(eq) SIMD_COMPARISON(ne) SIMD_SIGN(s) SIMD_SIGN(u) DPX(max) DPX(min)

#define ROUNDED_ARITHMETIC(mode, letter, first, second) \
    EXACT(__##letter##add_##mode(first, second)) EXACT(__##letter##sub_##mode(first, second)) \
    EXACT(__##letter##mul_##mode(first, second)) EXACT(__##letter##div_##mode(first, second)) \
    EXACT(__##letter##rcp_##mode(first)) EXACT(__##letter##sqrt_##mode(first))
#define ROUNDED_CONVERSIONS(mode, name, integer) \
    EXACT(__float2##name##_##mode(x)) EXACT(__double2##name##_##mode(a)) EXACT(__##name##2float_##mode(integer))
#define ROUNDED(mode, unused) \
    ROUNDED_ARITHMETIC(mode, f, x, y) ROUNDED_ARITHMETIC(mode, d, a, b) EXACT(__fmaf_##mode(x, y, z)) \
    EXACT(__fmaf_ieee_##mode(x, y, z)) EXACT(__fmaf_##mode(x, y, -__fmul_rn(x, y))) EXACT(__fma_##mode(a, b, c)) \
    EXACT(__fma_##mode(a, b, -__dmul_rn(a, b))) EXACT(__double2float_##mode(a)) ROUNDED_CONVERSIONS(mode, int, i) \
    ROUNDED_CONVERSIONS(mode, uint, u) ROUNDED_CONVERSIONS(mode, ll, I) ROUNDED_CONVERSIONS(mode, ull, U) \
    EXACT(__ll2double_##mode(I)) EXACT(__ull2double_##mode(U))
#define ROUNDING_CASES \
    EACH_ROUNDING(ROUNDED, ) EXACT(__int2double_rn(i)) EXACT(__uint2double_rn(u)) EXACT(__frsqrt_rn(x)) \
    EXACT(__fadd_rn(__fmul_rn(x, y), z)) EXACT(__dadd_rn(__dmul_rn(a, b), c)) EXACT(__saturatef(x)) \
    EXACT((int)x) EXACT((unsigned)x) EXACT((int)(a == a ? a : 0))

/* What is exact for both precisions. A zero is added where CUDA leaves a zero's sign open. */
#define EXACT_MATH(f, x, y, z, part) \
    EXACT(x / y) EXACT(sqrt##f(x)) EXACT(fabs##f(x)) EXACT(ceil##f(x)) EXACT(floor##f(x)) EXACT(trunc##f(x)) \
    EXACT(rint##f(x)) EXACT(nearbyint##f(x)) EXACT(round##f(x)) EXACT(lrint##f(x)) EXACT(llrint##f(x)) \
    EXACT(lround##f(x)) EXACT(llround##f(x)) EXACT(copysign##f(x, y)) EXACT(fmin##f(x, y) + 0) \
    EXACT(fmax##f(x, y) + 0) EXACT(fdim##f(x, y)) EXACT(fma##f(x, y, z)) EXACT(fmod##f(x, y)) \
    EXACT(remainder##f(x, y)) EXACT(remquo##f(x, y, &whole)) \
    EXACT(isnan(remquo##f(x, y, &whole)) ? 0 : whole % 8) EXACT(nextafter##f(x, y)) EXACT(logb##f(x)) \
    EXACT(ilogb##f(x)) EXACT(ldexp##f(x, j % 300)) EXACT(scalbn##f(x, j)) EXACT(scalbln##f(x, J)) \
    EXACT(frexp##f(x, &whole)) EXACT((frexp##f(x, &whole), isfinite(x) ? whole : 0)) EXACT(modf##f(x, &part)) \
    EXACT((modf##f(x, &part), part)) EXACT(nan##f("")) EXACT(isnan(x) + 2 * isinf(x) + 4 * isfinite(x)) \
    EXACT(signbit(x) != 0) EXACT(abs(x)) EXACT(std::floor(x)) EXACT(sizeof(pow(x, 2)) + 16 * sizeof(std::sin(x)))

/* CUDA allows expm1f 1 ulp from the correctly rounded result. NVIDIA's and ROCm's can use it on opposite sides. */
#define F(ulps, ...) NEAR(BINARY32, ulps, 0, __VA_ARGS__)
#define FLOAT_CASES EXACT_MATH(f, x, y, z, single) \
    F(2, rsqrtf(x)) F(1, cbrtf(x)) F(1, rcbrtf(x)) F(3, hypotf(x, y)) F(2, rhypotf(x, y)) F(3, norm3df(x, y, z)) \
    F(2, rnorm3df(x, y, z)) F(3, norm4df(x, y, z, 1)) F(2, rnorm4df(x, y, z, 1)) F(3, normf(3, in.floats)) \
    F(2, rnormf(3, in.floats)) F(2, expf(x)) F(2, exp2f(x)) F(2, exp10f(x)) F(2, expm1f(x)) F(1, logf(x)) \
    F(1, log2f(x)) F(2, log10f(x)) F(1, log1pf(x)) F(2, sinf(x)) F(2, cosf(x)) F(4, tanf(x)) F(1, sinpif(x)) \
    F(1, cospif(x)) F(2, (sincosf(x, &single, &single2), single)) F(2, (sincosf(x, &single, &single2), single2)) \
    F(1, (sincospif(x, &single, &single2), single)) F(1, (sincospif(x, &single, &single2), single2)) F(2, asinf(x)) \
    F(2, acosf(x)) F(2, atanf(x)) F(3, atan2f(x, y)) F(3, sinhf(x)) F(2, coshf(x)) F(2, tanhf(x)) F(3, asinhf(x)) \
    F(4, acoshf(x)) F(3, atanhf(x)) F(4, powf(x, y)) F(2, erff(x)) F(4, erfcf(x)) F(2, erfinvf(x)) F(4, erfcinvf(x)) \
    F(4, erfcxf(x)) F(5, normcdff(x)) F(5, normcdfinvf(x)) F(6, lgammaf(x > -10.001F && x < -2.264F ? -x : x)) \
    F(5, tgammaf(x)) F(6, cyl_bessel_i0f(x)) F(6, cyl_bessel_i1f(x)) F(0, fdividef(x, y)) F(2, std::sin(x)) \
    F(2, std::exp(x)) F(4, std::pow(x, y)) \
    NEAR(BINARY32, 9, 2.2e-6, j0f(x)) NEAR(BINARY32, 9, 2.2e-6, j1f(x)) NEAR(BINARY32, 9, 2.2e-6, y0f(x)) \
    NEAR(BINARY32, 9, 2.2e-6, y1f(x)) NEAR(BINARY32, 9, 2.2e-6, jnf(v % 8, sizeable(x))) NEAR(BINARY32, 20, 2.2e-6, ynf(v % 8, x)) \
    /* The approximations, where their errors are documented. */ \
    F(13, __expf(within(x, 10))) F(16, __exp10f(within(x, 5))) NEAR(BINARY32, 3, 3.6e-7, __logf(x)) \
    NEAR(BINARY32, 2, 2.4e-7, __log2f(x)) NEAR(BINARY32, 3, 6e-8, __log10f(x)) \
    NEAR(BINARY32, 0, 3.6e-7, __sinf(within(x, 3.14F))) NEAR(BINARY32, 0, 4.2e-7, __cosf(within(x, 3.14F))) \
    NEAR(BINARY32, 0, 3.6e-7, (__sincosf(within(x, 3.14F), &single, &single2), single)) \
    NEAR(BINARY32, 0, 2e-6, __tanf(within(x, 1))) F(16, __powf(2 + within(x, 1), within(y, 2))) \
    F(2, __fdividef(x, fabsf(y) >= 0x1p-126F && fabsf(y) <= 0x1p126F ? y : 3)) F(8192, __tanhf(x)) \
    NEAR(BINARY32, 0, 1e-6, cuCrealf(cuCmulf(small(x, y), cuConjf(small(y, z))))) \
    NEAR(BINARY32, 0, 1e-6, cuCimagf(cuCdivf(small(x, y), cuCaddf(small(y, z), make_cuComplex(3, 0))))) \
    NEAR(BINARY32, 0, 1e-6, cuCabsf(cuCfmaf(small(x, y), small(y, z), cuCsubf(small(z, x), small(y, y)))))

#define D(ulps, ...) NEAR(BINARY64, ulps, 0, __VA_ARGS__)
#define DOUBLE_CASES EXACT_MATH(, a, b, c, twice) \
    D(1, rsqrt(a)) D(1, cbrt(a)) D(1, rcbrt(a)) D(2, hypot(a, b)) D(1, rhypot(a, b)) D(2, norm3d(a, b, c)) \
    D(1, rnorm3d(a, b, c)) D(2, norm4d(a, b, c, 1)) D(1, rnorm4d(a, b, c, 1)) D(2, norm(3, in.doubles)) \
    D(1, rnorm(3, in.doubles)) D(1, exp(a)) D(1, exp2(a)) D(1, exp10(a)) D(1, expm1(a)) D(1, log(a)) D(1, log2(a)) \
    D(1, log10(a)) D(1, log1p(a)) D(2, sin(a)) D(2, cos(a)) D(2, tan(a)) D(2, sinpi(a)) D(2, cospi(a)) \
    D(2, (sincos(a, &twice, &twice2), twice)) D(2, (sincospi(a, &twice, &twice2), twice2)) D(2, asin(a)) D(2, acos(a)) \
    D(2, atan(a)) D(2, atan2(a, b)) D(2, sinh(a)) D(1, cosh(a)) D(1, tanh(a)) D(3, asinh(a)) D(3, acosh(a)) \
    D(2, atanh(a)) D(2, pow(a, b)) D(2, pow(x, j % 9)) D(2, std::sin(i)) D(2, erf(a)) D(5, erfc(a)) D(5, erfinv(a)) \
    D(6, erfcinv(a)) D(4, erfcx(a)) D(5, normcdf(a)) D(8, normcdfinv(a)) D(4, lgamma(a > -23.0001 && a < -2.2637 ? -a : a)) \
    D(10, tgamma(a)) D(6, cyl_bessel_i0(a)) D(6, cyl_bessel_i1(a)) \
    NEAR(BINARY64, 7, 5e-12, j0(a)) NEAR(BINARY64, 7, 5e-12, j1(a)) NEAR(BINARY64, 7, 5e-12, y0(a)) \
    NEAR(BINARY64, 7, 5e-12, y1(a)) NEAR(BINARY64, 7, 5e-12, jn(v % 8, sizeable(a))) NEAR(BINARY64, 20, 5e-12, yn(v % 8, a + 0)) \
    NEAR(BINARY64, 0, 1e-15, cuCreal(cuCdiv(cuCmul(wide(x, y), cuConj(wide(y, z))), cuCadd(wide(z, x), make_cuDoubleComplex(3, 0))))) \
    NEAR(BINARY64, 0, 1e-15, cuCabs(cuCfma(wide(x, y), wide(y, z), cuCsub(wide(z, x), wide(y, y))))) \
    EXACT(cuCimag(wide(x, y)) + cuComplexDoubleToFloat(make_cuDoubleComplex(a, b)).x) EXACT(CUDART_PI) EXACT(CUDART_L2E_F) \
    EXACT(CUDART_SQRT_HALF_F) EXACT(CUDART_LN2) EXACT(CUDART_INF_F) EXACT(CUDART_MAX_NORMAL_F)

#define ROUNDED_16_TO(mode, name, integer, value) EXACT(__##name##2##integer##_##mode(p)) EXACT(__##integer##2##name##_##mode(value))
#define ROUNDED_16(mode, name) \
    EXACT(__float2##name##_##mode(x)) ROUNDED_16_TO(mode, name, short, (short)i) \
    ROUNDED_16_TO(mode, name, ushort, (unsigned short)u) ROUNDED_16_TO(mode, name, int, i) \
    ROUNDED_16_TO(mode, name, uint, u) ROUNDED_16_TO(mode, name, ll, I) ROUNDED_16_TO(mode, name, ull, U)
#define BOTH_16(name, suffix) EXACT(name##suffix(p, q)) EXACT(name##2##suffix(P, Q))
#define ARITHMETIC_16(name) BOTH_16(name, ) BOTH_16(name, _rn) BOTH_16(name, _sat)
#define COMPARISON_16(name) EXACT(__h##name(p, q) + 2 * __hb##name##2(P, Q)) EXACT(__h##name##2(P, Q)) EXACT(__h##name##2_mask(P, Q))
#define COMPARISONS_16(name) COMPARISON_16(name) COMPARISON_16(name##u)
#define EXACT_16(name) EXACT(h##name(p)) EXACT(h2##name(P))
#define NEAR_16(format, ulps, name) NEAR(format, ulps, 0, h##name(p)) NEAR(format, ulps, 0, h2##name(P).y)
#define OPERATORS_16(p, q) \
    EXACT(p + q) EXACT(p - q) EXACT(p * q) EXACT(-p) EXACT(+p) EXACT(assigned(p, q)) EXACT(stepped(p)) \
    EXACT((p == q) + 2 * (p != q) + 4 * (p < q) + 8 * (p <= q) + 16 * (p > q) + 32 * (p >= q))
#define FLOAT16_CASES(format, name, type) \
    EACH_ROUNDING(ROUNDED_16, name) EXACT(__float2##name(x)) EXACT(__double2##name(a)) EXACT(__##name##2float(p)) \
    EXACT(__##name##2char_rz(p)) EXACT(__##name##2uchar_rz(p)) EXACT(__##name##_as_short(p)) \
    EXACT(__##name##_as_ushort(p)) EXACT(__short_as_##name((short)i)) EXACT(__ushort_as_##name((unsigned short)u)) \
    EXACT(type(x)) EXACT(type(a)) EXACT(type(i)) EXACT(type(U)) EXACT((float)p) EXACT((int)p) EXACT((bool)p) \
    EXACT((unsigned char)p) EXACT((short)p) EXACT((unsigned long long)p) EXACT(__##name##2##name##2(p)) \
    EXACT(make_##name##2(p, q)) EXACT(__halves2##name##2(p, q)) EXACT(__floats2##name##2_rn(x, y)) \
    EXACT(__float22##name##2_rn(make_float2(x, y))) EXACT(__float2##name##2_rn(x)) EXACT(__low2##name##2(P)) \
    EXACT(__high2##name##2(P)) EXACT(__lows2##name##2(P, Q)) EXACT(__highs2##name##2(P, Q)) \
    EXACT(__lowhigh2highlow(P)) EXACT(__low2##name(P)) EXACT(__high2##name(P)) EXACT(__##name##22float2(P).y) \
    EXACT(__low2float(P)) EXACT(__high2float(P)) ARITHMETIC_16(__hadd) ARITHMETIC_16(__hsub) ARITHMETIC_16(__hmul) \
    BOTH_16(__hmax, ) BOTH_16(__hmin, ) BOTH_16(__hmax, _nan) BOTH_16(__hmin, _nan) EXACT(__hneg(p)) EXACT(__hneg2(P)) \
    EXACT(__habs(p)) EXACT(__habs2(P)) EXACT(__hisnan(p)) EXACT(__hisnan2(P)) EXACT(__hisinf(p)) \
    EXACT(__hfma(p, q, r)) EXACT(__hfma2(P, Q, R)) EXACT(__hfma_sat(p, q, r)) EXACT(__hfma2_sat(P, Q, R)) \
    EXACT(__hfma_relu(p, q, r)) EXACT(__hfma2_relu(P, Q, R)) EXACT(__hcmadd(P, Q, R)) COMPARISONS_16(eq) \
    COMPARISONS_16(ne) COMPARISONS_16(lt) COMPARISONS_16(le) COMPARISONS_16(gt) COMPARISONS_16(ge) \
    OPERATORS_16(p, q) OPERATORS_16(P, Q) EXACT_16(ceil) EXACT_16(floor) EXACT_16(rint) EXACT_16(trunc) \
    EXACT(__hdiv(p, q)) EXACT(__h2div(P, Q)) EXACT(p / q) NEAR_16(format, 1, sqrt) NEAR_16(format, 1, rsqrt) \
    NEAR_16(format, 1, rcp) NEAR_16(format, 1, exp) NEAR_16(format, 1, exp2) NEAR_16(format, 1, exp10) \
    NEAR_16(format, 1, log) NEAR_16(format, 1, log2) NEAR_16(format, 1, log10) NEAR_16(format, 1, sin) \
    NEAR_16(format, 1, cos) NEAR_16(format, 1, tanh) NEAR(format, 2, 0, htanh_approx(__habs(p))) NEAR(format, 2, 0, h2tanh_approx(__habs2(P)).y) \
    EXACT(ATOMIC(atomicAdd, p, q)) EXACT(ATOMIC(atomicAdd, P, Q)) EXACT(__shfl_xor_sync(ALL, p, 1)) \
    EXACT(__shfl_down_sync(ALL, P, 3)) EXACT(__ldcg(&(((type##2 *)own)[0] = P)))
#define HALF_CASES FLOAT16_CASES(BINARY16, half, __half)
#define BFLOAT_CASES FLOAT16_CASES(BFLOAT16, bfloat16, __nv_bfloat16) EXACT(__half(p)) EXACT(__nv_bfloat16(as<__half2>(u).x))

/* Each result is widened again, since an 8-bit NaN has several spellings. */
#define FP8_NARROWED(format, ...) \
    EXACT(widened(__nv_cvt_float_to_fp8(x, __VA_ARGS__), format)) EXACT(widened(__nv_cvt_double_to_fp8(a, __VA_ARGS__), format)) \
    EXACT(widened(__nv_cvt_halfraw_to_fp8(P.x, __VA_ARGS__), format)) \
    EXACT(widened(__nv_cvt_bfloat16raw_to_fp8(B.x, __VA_ARGS__), format)) \
    EXACT(widened(__nv_cvt_float2_to_fp8x2(make_float2(x, y), __VA_ARGS__), format)) \
    EXACT(widened(__nv_cvt_double2_to_fp8x2(make_double2(a, b), __VA_ARGS__), format)) \
    EXACT(widened(__nv_cvt_halfraw2_to_fp8x2(P, __VA_ARGS__), format)) \
    EXACT(widened(__nv_cvt_bfloat16raw2_to_fp8x2(B, __VA_ARGS__), format))
#define FP8(format, one, two, four) \
    FP8_NARROWED(format, __NV_NOSAT, format) FP8_NARROWED(format, __NV_SATFINITE, format) \
    EXACT(__half(__nv_cvt_fp8_to_halfraw((unsigned char)threadIdx.x + 128 * blockIdx.x, format))) EXACT((float)one(x)) \
    EXACT((double)one(a)) EXACT((__half)one(P.x)) EXACT((__nv_bfloat16)one(B.x)) EXACT((int)one(i)) \
    EXACT((unsigned char)one(x)) EXACT((signed char)one(x)) EXACT((long long)one(x)) EXACT((short)one(U)) \
    EXACT((bool)one(x)) EXACT((__half2)two(P)) EXACT(((float2)two(make_float2(x, y))).y) EXACT((__half2)two(B)) \
    EXACT(((float4)four(make_float4(0, x, y, z))).w) EXACT(((float4)four(P, Q)).z) EXACT(sizeof(four) + 8 * alignof(four))
#define FP8_CASES \
    FP8(__NV_E4M3, __nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3) FP8(__NV_E5M2, __nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2)

#define ATOMICS(scope) \
    EXACT(ATOMIC(atomicAdd##scope, i, j)) EXACT(ATOMIC(atomicAdd##scope, U, V)) EXACT(ATOMIC(atomicAdd##scope, a, b)) \
    EXACT(ATOMIC(atomicAdd##scope, rintf(x), rintf(y))) EXACT(ATOMIC(atomicExch##scope, x, y)) \
    EXACT(ATOMIC(atomicExch##scope, U, V)) EXACT(ATOMIC(atomicMin##scope, i, j)) EXACT(ATOMIC(atomicMin##scope, U, V)) \
    EXACT(ATOMIC(atomicMax##scope, u, v)) EXACT(ATOMIC(atomicMax##scope, I, J)) EXACT(ATOMIC(atomicAnd##scope, u, v)) \
    EXACT(ATOMIC(atomicOr##scope, U, V)) EXACT(ATOMIC(atomicXor##scope, i, j)) EXACT(ATOMIC(atomicInc##scope, u, v)) \
    EXACT(ATOMIC(atomicDec##scope, u, v)) EXACT(ATOMIC(atomicCAS##scope, u, v, w)) EXACT(ATOMIC(atomicCAS##scope, U, V, ~U)) \
    EXACT(ATOMIC(atomicSub##scope, u, v))
#define HINTED(store, load) \
    EXACT((store((short *)own, (short)i), load((short *)own))) EXACT((store((double *)own, a), load((double *)own))) \
    EXACT((store((float4 *)own, make_float4(0, x, y, z)), load((float4 *)own).z))
#define LAYOUT(type) EXACT(layouts<type##1, type##2, type##3, type##4>())
#define MEMORY_CASES \
    ATOMICS() ATOMICS(_block) ATOMICS(_system) EXACT(exchange_short(own, u, v, w)) EXACT(add_vectors(own, i, j)) \
    EXACT(contended(i)) HINTED(__stwb, __ldca) HINTED(__stcg, __ldcg) HINTED(__stcs, __ldcs) HINTED(__stwt, __ldcv) \
    HINTED(__stwb, __ldlu) EXACT(__ldg(&inputs[thread].floats[1])) EXACT(copied(U, v)) EXACT(piped(inputs[thread].words)) \
    LAYOUT(char) LAYOUT(uchar) LAYOUT(short) LAYOUT(ushort) LAYOUT(int) LAYOUT(uint) LAYOUT(float) \
    EXACT(layouts<long1, ulong2, longlong3, double4_32a>()) EXACT(layouts<double1, double2, double3, ulonglong4_16a>())

#define SHUFFLES(value, width) \
    EXACT(__shfl_sync(ALL, value, j, width)) EXACT(__shfl_up_sync(ALL, value, v % 40, width)) \
    EXACT(__shfl_down_sync(ALL, value, v % 40, width)) EXACT(__shfl_xor_sync(ALL, value, v % 40, width))
/* `mask` is this lane's part of the warp. Each part runs the expression in a branch of its own. */
#define UNDER_MASKS(...) EXACT(WITH_MASK(ALL, __VA_ARGS__)) EXACT(WITH_MASK(0x0f0f3351U, __VA_ARGS__))
#define WARP_CASES \
    SHUFFLES(i, 32) SHUFFLES(x, 8) SHUFFLES(a, 16) SHUFFLES(U, 2) EXACT(sizeof(__shfl_sync(ALL, (char)i, 0))) \
    EXACT(warpSize) EXACT(__activemask() != 0) UNDER_MASKS(__shfl_sync(mask, i, __ffs(mask) - 1)) \
    UNDER_MASKS(__ballot_sync(mask, i & 1) & mask) UNDER_MASKS(__any_sync(mask, u % 16 == 0)) \
    UNDER_MASKS(__all_sync(mask, u % 16)) UNDER_MASKS(__uni_sync(mask, u % 16 == 0)) \
    UNDER_MASKS(__match_any_sync(mask, u % 5)) UNDER_MASKS(__match_any_sync(mask, U >> 62 << 62)) \
    UNDER_MASKS(__match_any_sync(mask, floorf(x))) UNDER_MASKS(AND(__match_all_sync(mask, j, &whole), whole)) \
    UNDER_MASKS(AND(__match_all_sync(mask, b, &whole), whole)) UNDER_MASKS(__reduce_add_sync(mask, i)) \
    UNDER_MASKS(__reduce_add_sync(mask, u)) UNDER_MASKS(__reduce_min_sync(mask, i)) UNDER_MASKS(__reduce_min_sync(mask, u)) \
    UNDER_MASKS(__reduce_max_sync(mask, i)) UNDER_MASKS(__reduce_max_sync(mask, u)) \
    UNDER_MASKS(__reduce_and_sync(mask, v | w)) UNDER_MASKS(__reduce_or_sync(mask, v & w & u)) \
    UNDER_MASKS(__reduce_xor_sync(mask, u)) UNDER_MASKS(through_shared(mask, i)) EXACT(__syncthreads_count(i & 1)) \
    EXACT(__syncthreads_or(u % 200 == 5)) EXACT(__syncthreads_and(u % 200 != 5))

#define COLLECTIVES(IN) \
    EXACT(IN(g.size() + 1000 * g.thread_rank())) EXACT(IN(g.shfl(a, g.size() - 1))) \
    EXACT(IN(g.any(u % 8 == 0))) EXACT(IN(g.all(u % 8))) EXACT(IN(cg::reduce(g, u, cg::plus<unsigned>()))) \
    EXACT(IN(cg::reduce(g, I, cg::less<long long>()))) EXACT(IN(cg::inclusive_scan(g, u))) \
    EXACT(IN(cg::exclusive_scan(g, U))) EXACT(IN(cg::inclusive_scan(g, i, cg::greater<int>())))
#define WITHIN_WARP(IN) COLLECTIVES(IN) \
    EXACT(IN(g.shfl_up(i, 1))) EXACT(IN(g.shfl_down(as<char4>(u), 2).w)) EXACT(IN(g.ballot(i & 1))) \
    EXACT(IN(g.match_any(u % 3))) EXACT(IN(AND(g.match_all(j, whole), whole)))
#define META(IN) EXACT(IN(g.meta_group_rank() + 1000 * g.meta_group_size()))
#define GROUP_CASES \
    WITHIN_WARP(IN_WARP) WITHIN_WARP(IN_TILE) WITHIN_WARP(IN_COALESCED) WITHIN_WARP(IN_LABELED) COLLECTIVES(IN_WIDE_TILE) \
    META(IN_WARP) META(IN_TILE) META(IN_WIDE_TILE) META(IN_BINARY) META(IN_LABELED) EXACT(IN_BINARY(g.thread_rank())) \
    EXACT(IN_TILE(g.shfl_xor(i, 5))) EXACT(IN_WARP(cg::reduce(g, fmodf(x, 100), cg::plus<float>()))) \
    EXACT(IN_TILE(cg::reduce(g, u, cg::bit_xor<unsigned>()) + cg::reduce(g, v, cg::bit_or<unsigned>()))) \
    EXACT(IN_TILE(cg::reduce(g, u | v, cg::bit_and<unsigned>()))) \
    EXACT(IN_TILE(cg::invoke_one_broadcast(g, [] { return 7; }))) EXACT(sum_in(cg::this_thread_block(), u)) \
    EXACT(sum_in(cg::tiled_partition(cg::this_thread_block(), 16), u)) EXACT(IN_TILE(sum_in(g, u))) \
    EXACT(IN_COALESCED(cg::tiled_partition(g, 4).thread_rank())) EXACT(cg::this_thread().size()) \
    EXACT(cg::this_grid().thread_rank() + 10000 * cg::this_grid().size()) \
    EXACT(cg::this_grid().block_rank() + 100 * cg::this_grid().num_blocks()) \
    EXACT(cg::this_thread_block().group_index().x + 100 * cg::this_thread_block().dim_threads().x) \
    EXACT(copied_together(inputs)) EXACT(in_two_steps(u)) \
    EXACT(cg::thread_rank(WARP) + 100 * cg::group_size(WARP) + 10000 * cg::this_grid().thread_index().x) \
    EXACT(cg::this_grid().dim_threads().x + 10000 * cg::this_grid().dim_blocks().x + 1000000 * cg::this_grid().block_index().x)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
