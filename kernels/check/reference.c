#include "kernels/check/reference.h"

#include "common/parallel.h"
#include "kernels/common/activation.h"

#include <math.h>
#include <stdlib.h>

void pf_gemm_reference_sums(const pf_gemm_operands *operands, int32_t *out_sums) {
    const pf_gemm_view a = pf_gemm_view_a(operands);
    const pf_gemm_view b = pf_gemm_view_b(operands);
    for (int64_t m = 0; m < a.rows; m++) {
        for (int64_t n = 0; n < b.rows; n++) {
            uint32_t sum = 0;
            for (int64_t k = 0; k < operands->desc.k; k++)
                sum += (uint32_t)(*pf_gemm_at(&a, m, k) * *pf_gemm_at(&b, n, k));
            *out_sums++ = (int32_t)sum;
        }
    }
}

enum {
    TASK_DEPTH = 1024
};

/* Compares sums * w with A * (B^T * w) for random odd weights, modulo 2^64. A row with one wrong sum never
 * passes, and any other wrong row does so with a chance of at most 2^-32. */
typedef struct freivalds {
    const pf_gemm_operands *operands;
    const int32_t *sums;
    uint64_t *weights, *weighted, *differences; /* N, K and M of them */
} freivalds;

/* weighted[k] = the sum over n of weights[n] * B[n,k], for a run of K. */
static pfat_status weigh_b(void *context, size_t task, size_t thread) {
    (void)thread;
    const freivalds *test = context;
    const pf_gemm_view b = pf_gemm_view_b(test->operands);
    const int64_t first = (int64_t)task * TASK_DEPTH;
    const int64_t end =
        first + TASK_DEPTH < test->operands->desc.k ? first + TASK_DEPTH : test->operands->desc.k;
    for (int64_t n = 0; n < b.rows; n++)
        for (int64_t k = first; k < end; k++)
            test->weighted[k] += test->weights[n] * (uint64_t)*pf_gemm_at(&b, n, k);
    return PFAT_OK;
}

static pfat_status weigh_row(void *context, size_t m, size_t thread) {
    (void)thread;
    const freivalds *test = context;
    const pfat_gemm_desc *desc = &test->operands->desc;
    const pf_gemm_view a = pf_gemm_view_a(test->operands);
    uint64_t difference = 0;
    for (int64_t k = 0; k < desc->k; k++)
        difference += test->weighted[k] * (uint64_t)*pf_gemm_at(&a, (int64_t)m, k);
    for (int64_t n = 0; n < desc->n; n++)
        difference -= test->weights[n] * (uint64_t)test->sums[(int64_t)m * desc->n + n];
    test->differences[m] = difference;
    return PFAT_OK;
}

pfat_status pf_gemm_freivalds(const pf_gemm_operands *operands, const int32_t *sums, int64_t *out_wrong_row) {
    const pfat_gemm_desc *desc = &operands->desc;
    uint64_t *weights = calloc((size_t)(desc->n + desc->k + desc->m) + 1, sizeof *weights);
    if (!weights)
        return pf_out_of_memory();
    freivalds test = {operands, sums, weights, weights + desc->n, weights + desc->n + desc->k};
    for (int64_t n = 0; n < desc->n; n++)
        weights[n] = pf_gemm_scramble(UINT32_MAX, (uint64_t)n) | 1;
    const size_t threads = (desc->m + desc->n) * desc->k < TASK_DEPTH * TASK_DEPTH;
    (void)pf_parallel_for((size_t)desc->k / TASK_DEPTH + 1, threads, weigh_b, &test);
    (void)pf_parallel_for((size_t)desc->m, threads, weigh_row, &test);

    /* Sums that may have wrapped are right only modulo 2^32. */
    const uint64_t significant = desc->k <= PFAT_GEMM_MAX_EXACT_K ? UINT64_MAX : UINT32_MAX;
    *out_wrong_row = -1;
    for (int64_t m = 0; m < desc->m && *out_wrong_row < 0; m++)
        if (test.differences[m] & significant)
            *out_wrong_row = m;
    free(weights);
    return PFAT_OK;
}

/* By arithmetic, so that it shares no trick with the kernels. A carry out of the fraction raises the
 * exponent, as it should. */
static uint32_t to_fp16(float value) {
    const uint32_t sign = signbit(value) ? 0x8000 : 0;
    const float magnitude = fabsf(value);
    if (magnitude >= 65520)
        return sign | 0x7c00;
    const int exponent = magnitude < 0x1p-14F ? -14 : ilogbf(magnitude);
    return sign |
           (((uint32_t)(exponent + 14) << 10) + (uint32_t)nearbyintf(ldexpf(magnitude, 10 - exponent)));
}

static uint32_t to_integer(float value, double lowest, double highest) {
    return (uint32_t)(int32_t)fmin(fmax(nearbyintf(value), lowest), highest);
}

uint32_t pf_gemm_reference_convert(float value, pfat_gemm_type type) {
    const uint32_t bits = PF_GEMM_BITS(value);
    switch (type) {
    case PFAT_GEMM_FP32:
        return bits;
    case PFAT_GEMM_FP16:
        return to_fp16(value);
    case PFAT_GEMM_BF16:
        return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    case PFAT_GEMM_INT8:
        return to_integer(value, INT8_MIN, INT8_MAX) & 0xff;
    default:
        return to_integer(value, INT32_MIN, INT32_MAX);
    }
}

static float from_fp16(uint32_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const float fraction = (float)(bits & 1023);
    float magnitude = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    if (exponent == 31)
        magnitude = fraction > 0 ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

float pf_gemm_reference_value(uint32_t bits, pfat_gemm_type type) {
    switch (type) {
    case PFAT_GEMM_FP32:
        return PF_GEMM_FLOAT(bits);
    case PFAT_GEMM_FP16:
        return from_fp16(bits);
    case PFAT_GEMM_BF16:
        return PF_GEMM_FLOAT(bits << 16);
    case PFAT_GEMM_INT8:
        return (int8_t)bits;
    default:
        return (float)(int32_t)bits;
    }
}

uint32_t pf_gemm_reference_read(const void *array, int64_t index, pfat_gemm_type type) {
    if (type == PFAT_GEMM_INT8)
        return ((const uint8_t *)array)[index];
    return type == PFAT_GEMM_FP16 || type == PFAT_GEMM_BF16 ? ((const uint16_t *)array)[index]
                                                            : ((const uint32_t *)array)[index];
}

void pf_gemm_reference_write(void *array, int64_t index, pfat_gemm_type type, uint32_t bits) {
    if (type == PFAT_GEMM_INT8)
        ((uint8_t *)array)[index] = (uint8_t)bits;
    else if (type == PFAT_GEMM_FP16 || type == PFAT_GEMM_BF16)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else
        ((uint32_t *)array)[index] = bits;
}

float pf_gemm_reference_quantize(const void *row, pfat_gemm_type type, int64_t count, int8_t *out_bytes) {
    float largest = 0x1p-96F;
    bool is_finite = true;
    for (int64_t i = 0; i < count; i++) {
        const float value = pf_gemm_reference_value(pf_gemm_reference_read(row, i, type), type);
        is_finite = is_finite && isfinite(value);
        largest = fmaxf(largest, fabsf(value));
    }
    const float factor = 127 / largest;
    /* A double holds the product of two floats exactly. */
    for (int64_t i = 0; i < count; i++)
        out_bytes[i] =
            (int8_t)(is_finite ? nearbyint((double)factor * pf_gemm_reference_value(
                                                                pf_gemm_reference_read(row, i, type), type))
                               : 0);
    return is_finite ? largest / 127 : NAN;
}

/* The activations are defined by their polynomials, so these are the kernels' own. A test holds them to libm.
 */
void pf_gemm_reference_row(const pf_gemm_operands *operands, int64_t m, const int32_t *sums, void *out_row) {
    const pfat_gemm_desc *desc = &operands->desc;
    const pfat_gemm_type type = desc->d_type;
    const bool integer = type == PFAT_GEMM_INT32 && !(operands->epilogue & (PF_GEMM_SCALES | PF_GEMM_BIAS)) &&
                         !(desc->a_type && desc->k) && desc->activation <= PFAT_GEMM_RELU;
    for (int64_t n = 0; n < desc->n; n++) {
        const int32_t centred =
            (int32_t)((uint32_t)sums[n] - (uint32_t)operands->zero_a[m] * (uint32_t)operands->colsum[n]);
        const uint32_t residual =
            operands->residual ? pf_gemm_reference_read(operands->residual, m * desc->ldr + n, type) : 0;
        if (integer) {
            pf_gemm_reference_write(out_row, n, type,
                                    (uint32_t)(desc->activation && centred < 0 ? 0 : centred) + residual);
            continue;
        }
        const float scaled = (float)centred * operands->scale_b[n];
        float value = pf_gemm_activate(fmaf(scaled, operands->scale_a[m], operands->bias[n]),
                                       (int32_t)desc->activation);
        if (operands->residual)
            value = PF_GEMM_ADD(value, pf_gemm_reference_value(residual, type));
        pf_gemm_reference_write(out_row, n, type, pf_gemm_reference_convert(value, type));
    }
}
