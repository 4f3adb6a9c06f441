/* Integer intrinsics, exact floating point, the math library and doubles. */
#include "layouts.h"

extern "C" __global__ void integers(const uint32_t *in, uint32_t *out) {
    const uint32_t a = in[threadIdx.x];
    const uint32_t b = in[threadIdx.x + BLOCK];
    const long long wide = (long long)((uint64_t)a << 24);
    uint32_t *results = out + threadIdx.x * INTEGER_RESULTS;
    results[0] = __popc(a);
    results[1] = __popcll(wide);
    results[2] = __clz((int)a);
    results[3] = __clzll(wide);
    results[4] = __ffs((int)a);
    results[5] = __ffsll(wide);
    results[6] = __mulhi((int)a, (int)b);
    results[7] = __umulhi(a, b);
    results[8] = __dp4a((int)a, (int)b, 5);
    results[9] = __dp4a(a, b, 5U);
    results[10] = min((int)a, (int)b) ^ max(a, b);
    results[11] = abs((int)a / 2);
    results[12] = a / (b % 1000 + 1);
    results[13] = (uint32_t)(wide % ((long long)b + 1));
}

/* Everything here has one right answer. */
extern "C" __global__ void exact_floats(const float *in, float *out) {
    const float x = in[threadIdx.x];
    const float y = in[threadIdx.x + BLOCK];
    float *results = out + threadIdx.x * EXACT_RESULTS;
    results[0] = fabsf(x);
    results[1] = floorf(x);
    results[2] = ceilf(x);
    results[3] = truncf(x);
    results[4] = rintf(x);
    results[5] = roundf(x);
    results[6] = sqrtf(fabsf(x));
    results[7] = fminf(x, y);
    results[8] = fmaxf(x, y);
    results[9] = copysignf(y, x);
    results[10] = fmaf(x, y, -1.0F);
    results[11] = __fadd_rn(__fmul_rn(x, y), -1.0F);
    results[12] = __fsub_rn(__fmaf_rn(x, x, y), y);
    results[13] = x / y;
    results[14] = ldexpf(x, (int)threadIdx.x - 20);
    results[15] = __int2float_rn(__float2int_rn(x));
    results[16] = __saturatef(x);
    results[17] = (float)(isnan(x) + 2 * isinf(x) + 4 * isfinite(x));
    results[18] = signbit(y) ? 1.0F : 0.0F;
    results[19] = pfat_f16_to_float(pfat_float_to_f16(y));
    results[20] = pfat_bf16_to_float(pfat_float_to_bf16(y));
    results[21] = __int_as_float(__float_as_int(y) ^ 1);
    results[22] = __uint_as_float(__float_as_uint(y) ^ 2);
    results[23] = (float)(int)y;
}

extern "C" __global__ void math_library(const float *in, float *out) {
    const float x = in[threadIdx.x];
    const float y = in[threadIdx.x + BLOCK];
    float *result = out + threadIdx.x;
#define STORE(name, arguments)                                                                               \
    *result = name##f arguments;                                                                             \
    result += BLOCK;
    MATH_FUNCTIONS(STORE)
    float sine;
    float cosine;
    sincosf(x, &sine, &cosine);
    *result = sine + cosine + rsqrtf(y) + __expf(x) + __logf(y) + __sinf(x) + __cosf(x) + __powf(y, x) +
              __fdividef(x, y);
}

extern "C" __global__ void doubles(const double *in, double2 *out) {
    const double x = in[threadIdx.x];
    const double root = sqrt(fabs(x)) / 3.0;
    const double rounded = floor(x) + rint(x / 4.0) + fmin(x, 0.0);
    out[threadIdx.x] = make_double2(__dadd_rn(__dmul_rn(root, x), rounded),
                                    fma(x, root, __longlong_as_double(__double_as_longlong(x) ^ 1)));
}
