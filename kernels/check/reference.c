#include "kernels/check/reference.h"

#include "common/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* SplitMix64's output function: the same numbers on every machine. */
static uint64_t scramble(uint64_t seed, uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U + seed * 0xd1342543de82ef95U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* From 1 up to 2, with every bit of the fraction in use. */
static float random_fraction(uint64_t seed, uint64_t index) {
    return 1.0F + (float)(scramble(seed, index) >> 41) * 0x1p-23F;
}

size_t pf_gemm_span(int64_t rows, int64_t columns, int64_t stride) {
    return rows && columns ? (size_t)((rows - 1) * stride + columns) : 0;
}

/* An operand by its row (of M or N) and its place along K, in either layout. */
typedef struct view {
    int8_t *bytes;
    int64_t rows, row_stride, k_stride;
} view;

static view view_a(const pf_gemm_operands *operands) {
    return (view){operands->a, operands->desc.m, operands->desc.lda, 1};
}

static view view_b(const pf_gemm_operands *operands) {
    const pfat_gemm_desc *desc = &operands->desc;
    return desc->b_layout == PFAT_GEMM_B_KN ? (view){operands->b, desc->n, 1, desc->ldb}
                                            : (view){operands->b, desc->n, desc->ldb, 1};
}

static int8_t *element(const view *matrix, int64_t row, int64_t k) {
    return &matrix->bytes[row * matrix->row_stride + k * matrix->k_stride];
}

static int8_t *random_bytes(size_t size, uint64_t seed) {
    const size_t count = size / sizeof(uint64_t) + 1;
    uint64_t *words = calloc(count, sizeof *words);
    for (size_t i = 0; words && i < count; i++)
        words[i] = scramble(seed, i);
    return (int8_t *)words;
}

static int8_t pattern_value(pf_gemm_pattern pattern, bool is_a, int64_t row, int64_t k) {
    if (pattern == PF_GEMM_IDENTITY)
        return (int8_t)(row == k);
    if (pattern == PF_GEMM_EXTREME)
        return row % 3 == 1 ? INT8_MAX : INT8_MIN;
    return (int8_t)((is_a ? 3 * row + k : 7 * row + 5 * k) % 251 - 125);
}

static void draw_pattern(view matrix, int64_t k, pf_gemm_pattern pattern, bool is_a) {
    if (pattern == PF_GEMM_RANDOM || (pattern == PF_GEMM_IDENTITY && !is_a))
        return;
    for (int64_t row = 0; row < matrix.rows; row++)
        for (int64_t i = 0; i < k; i++)
            *element(&matrix, row, i) = pattern_value(pattern, is_a, row, i);
}

static void draw_row_terms(pf_gemm_operands *operands, uint64_t seed) {
    const pfat_gemm_desc *desc = &operands->desc;
    for (int64_t m = 0; m < desc->m; m++) {
        const uint64_t scale_index = desc->flags & PFAT_GEMM_SCALE_A_PER_ROW ? (uint64_t)m : 0;
        const uint64_t zero_index = desc->flags & PFAT_GEMM_ZERO_A_PER_ROW ? (uint64_t)m : 0;
        operands->scale_a[m] =
            operands->terms & PF_GEMM_SCALE_A ? random_fraction(seed, scale_index) / 64 : 1;
        if (operands->terms & PF_GEMM_ZERO_POINT)
            operands->zero_a[m] = (int32_t)(scramble(seed + 1, zero_index) % 256) - 128;
    }
}

static void draw_column_terms(pf_gemm_operands *operands, uint64_t seed) {
    const pfat_gemm_desc *desc = &operands->desc;
    const view b = view_b(operands);
    /* With both scales, most random results fit an int8 and some saturate it. */
    const float magnitude = 0.3F / sqrtf((float)desc->k + 1);
    for (int64_t n = 0; n < desc->n; n++) {
        const uint64_t index = desc->flags & PFAT_GEMM_SCALE_B_PER_COLUMN ? (uint64_t)n : 0;
        operands->scale_b[n] =
            operands->terms & PF_GEMM_SCALE_B ? random_fraction(seed, index) * magnitude : 1;
        if (operands->terms & PF_GEMM_BIAS)
            operands->bias[n] = (random_fraction(seed + 1, (uint64_t)n) - 1.5F) * 40;
        uint32_t sum = 0;
        for (int64_t k = 0; operands->terms & PF_GEMM_ZERO_POINT && k < desc->k; k++)
            sum += (uint32_t)*element(&b, n, k);
        operands->colsum[n] = (int32_t)sum;
    }
}

pfat_status pf_gemm_operands_make(pf_gemm_operands *operands, const pf_gemm_case_spec *spec) {
    *operands = (pf_gemm_operands){.desc = spec->desc, .terms = spec->terms};
    pfat_gemm_desc *desc = &operands->desc;
    const bool kn = desc->b_layout == PFAT_GEMM_B_KN;
    const int64_t b_rows = kn ? desc->k : desc->n;
    const int64_t b_columns = kn ? desc->n : desc->k;
    desc->struct_size = sizeof *desc;
    desc->lda = desc->lda ? desc->lda : desc->k;
    desc->ldb = desc->ldb ? desc->ldb : b_columns;
    desc->ldd = desc->ldd ? desc->ldd : desc->n;
    operands->a_bytes = pf_gemm_span(desc->m, desc->k, desc->lda);
    operands->b_bytes = pf_gemm_span(b_rows, b_columns, desc->ldb);

    const uint64_t seed = 8 * spec->seed;
    operands->a = random_bytes(operands->a_bytes, seed);
    operands->b = random_bytes(operands->b_bytes, seed + 1);
    operands->scale_a = calloc((size_t)desc->m + 1, sizeof(float));
    operands->zero_a = calloc((size_t)desc->m + 1, sizeof(int32_t));
    operands->scale_b = calloc((size_t)desc->n + 1, sizeof(float));
    operands->bias = calloc((size_t)desc->n + 1, sizeof(float));
    operands->colsum = calloc((size_t)desc->n + 1, sizeof(int32_t));
    if (!operands->a || !operands->b || !operands->scale_a || !operands->zero_a || !operands->scale_b ||
        !operands->bias || !operands->colsum)
        return pf_out_of_memory();
    draw_pattern(view_a(operands), desc->k, spec->pattern, true);
    draw_pattern(view_b(operands), desc->k, spec->pattern, false);
    draw_row_terms(operands, seed + 2);
    draw_column_terms(operands, seed + 4);
    return PFAT_OK;
}

void pf_gemm_operands_free(pf_gemm_operands *operands) {
    free(operands->a);
    free(operands->b);
    free(operands->scale_a);
    free(operands->zero_a);
    free(operands->scale_b);
    free(operands->bias);
    free(operands->colsum);
}

void pf_gemm_reference_sums(const pf_gemm_operands *operands, int32_t *out_sums) {
    const view a = view_a(operands);
    const view b = view_b(operands);
    for (int64_t m = 0; m < a.rows; m++) {
        for (int64_t n = 0; n < b.rows; n++) {
            uint32_t sum = 0;
            for (int64_t k = 0; k < operands->desc.k; k++)
                sum += (uint32_t)(*element(&a, m, k) * *element(&b, n, k));
            *out_sums++ = (int32_t)sum;
        }
    }
}

/* weighted[k] = the sum over n of weights[n] * B[n,k], reading B in the order that it is stored. */
static void weigh_b(const pf_gemm_operands *operands, const uint64_t *weights, uint64_t *weighted) {
    const view b = view_b(operands);
    if (operands->desc.b_layout == PFAT_GEMM_B_KN) {
        for (int64_t k = 0; k < operands->desc.k; k++)
            for (int64_t n = 0; n < b.rows; n++)
                weighted[k] += weights[n] * (uint64_t)*element(&b, n, k);
    } else {
        for (int64_t n = 0; n < b.rows; n++)
            for (int64_t k = 0; k < operands->desc.k; k++)
                weighted[k] += weights[n] * (uint64_t)*element(&b, n, k);
    }
}

/* Compares sums * w with A * (B^T * w) for random odd weights, modulo 2^64. A row with one wrong sum never
 * passes, and any other wrong row does so with a chance of at most 2^-32. */
pfat_status pf_gemm_freivalds(const pf_gemm_operands *operands, const int32_t *sums, int64_t *out_wrong_row) {
    const pfat_gemm_desc *desc = &operands->desc;
    uint64_t *weights = calloc((size_t)(desc->n + desc->k) + 1, sizeof *weights);
    if (!weights)
        return pf_out_of_memory();
    uint64_t *weighted = weights + desc->n;
    for (int64_t n = 0; n < desc->n; n++)
        weights[n] = scramble(UINT32_MAX, (uint64_t)n) | 1;
    weigh_b(operands, weights, weighted);

    /* Sums that may have wrapped are right only modulo 2^32. */
    const uint64_t significant = desc->k <= PFAT_GEMM_MAX_EXACT_K ? UINT64_MAX : UINT32_MAX;
    const view a = view_a(operands);
    *out_wrong_row = -1;
    for (int64_t m = 0; m < desc->m && *out_wrong_row < 0; m++) {
        uint64_t difference = 0;
        for (int64_t k = 0; k < desc->k; k++)
            difference += weighted[k] * (uint64_t)*element(&a, m, k);
        for (int64_t n = 0; n < desc->n; n++)
            difference -= weights[n] * (uint64_t)sums[m * desc->n + n];
        if (difference & significant)
            *out_wrong_row = m;
    }
    free(weights);
    return PFAT_OK;
}

static uint32_t float_bits(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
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
    const uint32_t bits = float_bits(value);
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

void pf_gemm_reference_row(const pf_gemm_operands *operands, int64_t m, const int32_t *sums, void *out_row) {
    const pfat_gemm_type type = operands->desc.d_type;
    const size_t size = pfat_gemm_type_size(type);
    const bool integer = type == PFAT_GEMM_INT32 && !(operands->terms & (PF_GEMM_SCALES | PF_GEMM_BIAS));
    for (int64_t n = 0; n < operands->desc.n; n++) {
        uint32_t bits = (uint32_t)sums[n] - (uint32_t)operands->zero_a[m] * (uint32_t)operands->colsum[n];
        if (!integer) {
            const float scaled = (float)(int32_t)bits * operands->scale_b[n];
            bits = pf_gemm_reference_convert(fmaf(scaled, operands->scale_a[m], operands->bias[n]), type);
        }
        if (size == sizeof(uint32_t))
            ((uint32_t *)out_row)[n] = bits;
        else if (size == sizeof(uint16_t))
            ((uint16_t *)out_row)[n] = (uint16_t)bits;
        else
            ((uint8_t *)out_row)[n] = (uint8_t)bits;
    }
}
