#include "kernels/check/operands.h"

#include "common/parallel.h"
#include "kernels/check/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each array has a seed of its own. */
enum {
    SEED_A,
    SEED_B,
    SEED_SCALE_A,
    SEED_ZERO_A,
    SEED_SCALE_B,
    SEED_BIAS,
    SEED_LEVELS,
    SEED_RESIDUAL,
    SEEDS
};

enum {
    TASK_WORDS = 1 << 16
};

/* From 1 up to 2, with every bit of the fraction in use. */
static float random_fraction(uint64_t seed, uint64_t index) {
    return 1.0F + (float)(pf_gemm_scramble(seed, index) >> 41) * 0x1p-23F;
}

size_t pf_gemm_span(const pfat_gemm_desc *desc, int64_t rows, int64_t columns, int64_t stride,
                    int64_t matrix_stride) {
    return rows && columns ? (size_t)((desc->batch - 1) * matrix_stride + (rows - 1) * stride + columns) : 0;
}

int64_t pf_gemm_a_rows(const pfat_gemm_desc *desc) {
    return desc->m * (desc->stride_a ? desc->batch : 1);
}

int64_t pf_gemm_b_rows(const pfat_gemm_desc *desc) {
    return desc->n * (desc->stride_b ? desc->batch : 1);
}

static int64_t given_or(int64_t given, int64_t usual) {
    return given ? given : usual;
}

pfat_gemm_desc pf_gemm_spec_desc(const pf_gemm_case_spec *spec) {
    pfat_gemm_desc desc = spec->desc;
    const bool kn = desc.b_layout == PFAT_GEMM_B_KN;
    desc.struct_size = sizeof desc;
    desc.batch = given_or(desc.batch, 1);
    desc.lda = given_or(desc.lda, desc.k);
    desc.ldb = desc.b_layout == PFAT_GEMM_B_INT4 ? 0 : given_or(desc.ldb, kn ? desc.n : desc.k);
    desc.ldd = given_or(desc.ldd, desc.n);
    desc.ldr = spec->residual_is_d ? desc.ldd : given_or(desc.ldr, desc.n);
    if (desc.batch == 1)
        return desc;
    const int64_t b_size = desc.b_layout == PFAT_GEMM_B_INT4 ? (int64_t)pfat_gemm_int4_size(desc.n, desc.k)
                                                             : (kn ? desc.k : desc.n) * desc.ldb;
    desc.stride_b = spec->shares_b ? 0 : given_or(desc.stride_b, given_or(b_size, 16));
    if (spec->group_rows)
        return desc;
    desc.stride_a = spec->shares_a ? 0 : given_or(desc.stride_a, desc.m * desc.lda);
    desc.stride_d = given_or(desc.stride_d, desc.m * desc.ldd);
    desc.stride_r = spec->residual_is_d ? desc.stride_d : given_or(desc.stride_r, desc.m * desc.ldr);
    return desc;
}

static int64_t clamp(int64_t value, int64_t most) {
    return value < 0 ? 0 : value < most ? value : most;
}

pf_gemm_member pf_gemm_member_of(const pf_gemm_operands *batch, int64_t index) {
    const pfat_gemm_desc *desc = &batch->desc;
    pf_gemm_member member = {.operands = *batch};
    pf_gemm_operands *one = &member.operands;
    int64_t group_row = 0;
    for (int64_t i = 0; batch->group_rows && i <= index; i++) {
        group_row += i ? one->desc.m : 0;
        one->desc.m = clamp(batch->group_rows[i], desc->m - group_row);
    }
    const int64_t row = group_row + (desc->stride_a ? index * desc->m : 0);
    const int64_t column = desc->stride_b ? index * desc->n : 0;
    one->desc.batch = 1;
    one->a += index * desc->stride_a + group_row * desc->lda;
    one->b += index * desc->stride_b;
    one->scale_a += row;
    one->zero_a += row;
    one->scale_b += column;
    one->bias += column;
    one->colsum += column;
    if (batch->residual)
        one->residual = (char *)batch->residual + (size_t)(index * desc->stride_r + group_row * desc->ldr) *
                                                      pfat_gemm_type_size(desc->d_type);
    member.first_row = batch->group_rows ? group_row : index * desc->m;
    member.d_offset = index * desc->stride_d + group_row * desc->ldd;
    return member;
}

typedef struct random_words {
    uint64_t *words;
    size_t count;
    uint64_t seed;
} random_words;

static pfat_status fill_words(void *context, size_t task, size_t thread) {
    (void)thread;
    const random_words *to = context;
    for (size_t i = task * TASK_WORDS; i < to->count && i < (task + 1) * TASK_WORDS; i++)
        to->words[i] = pf_gemm_scramble(to->seed, i);
    return PFAT_OK;
}

static void *random_bytes(size_t size, uint64_t seed) {
    const size_t count = size / sizeof(uint64_t) + 1;
    random_words to = {calloc(count, sizeof(uint64_t)), count, seed};
    if (to.words)
        (void)pf_parallel_for(count / TASK_WORDS + 1, 0, fill_words, &to);
    return to.words;
}

static int8_t pattern_value(pf_gemm_pattern pattern, bool is_a, int64_t row, int64_t k) {
    if (pattern == PF_GEMM_IDENTITY)
        return (int8_t)(row == k);
    if (pattern == PF_GEMM_EXTREME)
        return row % 3 == 1 ? INT8_MAX : INT8_MIN;
    return (int8_t)((is_a ? 3 * row + k : 7 * row + 5 * k) % 251 - 125);
}

typedef struct drawing {
    pf_gemm_operands *operands;
    const pf_gemm_case_spec *spec;
    uint64_t seed;
} drawing;

/* Rows differ in magnitude, by up to 16 times. */
static void draw_floats(const drawing *job, size_t row, int64_t offset) {
    pf_gemm_operands *operands = job->operands;
    const pfat_gemm_type type = (pfat_gemm_type)operands->desc.a_type;
    const uint64_t seed = pf_gemm_scramble(job->seed + SEED_A, row);
    const float magnitude = (float)(1 + seed % 16);
    void *floats = (char *)operands->floats + (size_t)offset * pfat_gemm_type_size(type);
    for (int64_t k = 0; k < operands->desc.k; k++)
        pf_gemm_reference_write(
            floats, k, type,
            pf_gemm_reference_convert((random_fraction(seed, (uint64_t)k) - 1.5F) * magnitude, type));
    operands->scale_a[row] = pf_gemm_reference_quantize(floats, type, operands->desc.k, operands->a + offset);
}

static pfat_status draw_a_row(void *context, size_t row, size_t thread) {
    (void)thread;
    const drawing *job = context;
    pf_gemm_operands *operands = job->operands;
    const pfat_gemm_desc *desc = &operands->desc;
    const int64_t m = (int64_t)row % desc->m;
    const int64_t offset = (int64_t)row / desc->m * desc->stride_a + m * desc->lda;
    if (desc->a_type && desc->k) {
        draw_floats(job, row, offset);
        return PFAT_OK;
    }
    for (int64_t k = 0; job->spec->pattern != PF_GEMM_RANDOM && k < desc->k; k++)
        operands->a[offset + k] = pattern_value(job->spec->pattern, true, m, k);
    const uint64_t scale_index = desc->flags & PFAT_GEMM_SCALE_A_PER_ROW ? row : 0;
    const uint64_t zero_index = desc->flags & PFAT_GEMM_ZERO_A_PER_ROW ? row : 0;
    operands->scale_a[row] = operands->epilogue & PF_GEMM_SCALE_A
                                 ? random_fraction(job->seed + SEED_SCALE_A, scale_index) / 64
                                 : 1;
    if (operands->epilogue & PF_GEMM_ZERO_POINT)
        operands->zero_a[row] = (int32_t)(pf_gemm_scramble(job->seed + SEED_ZERO_A, zero_index) % 256) - 128;
    return PFAT_OK;
}

/* Moves random bytes onto 16 levels for each group, which packing must then keep. */
static void draw_levels(int8_t *row, int64_t k, uint64_t seed) {
    for (int64_t first = 0; first < k; first += PFAT_GEMM_INT4_GROUP) {
        const uint64_t bits = pf_gemm_scramble(seed, (uint64_t)first);
        const int step = 1 + (int)(bits % 17);
        const int low = (int)((bits >> 8) % (uint64_t)(256 - 15 * step)) - 128;
        for (int64_t i = first; i < k && i < first + PFAT_GEMM_INT4_GROUP; i++)
            row[i] = (int8_t)(low + step * (row[i] & 15));
    }
}

static pfat_status draw_b_row(void *context, size_t row, size_t thread) {
    (void)thread;
    const drawing *job = context;
    pf_gemm_operands *operands = job->operands;
    const pfat_gemm_desc *desc = &operands->desc;
    const pf_gemm_pattern pattern = job->spec->pattern;
    const int64_t n = (int64_t)row % desc->n;
    pf_gemm_view b = pf_gemm_view_b(operands);
    b.bytes += (int64_t)row / desc->n * desc->stride_b;
    if (job->spec->desc.b_layout == PFAT_GEMM_B_INT4)
        draw_levels(pf_gemm_at(&b, n, 0), desc->k, pf_gemm_scramble(job->seed + SEED_LEVELS, row));
    else
        for (int64_t k = 0; pattern != PF_GEMM_RANDOM && pattern != PF_GEMM_IDENTITY && k < desc->k; k++)
            *pf_gemm_at(&b, n, k) = pattern_value(pattern, false, n, k);

    /* With both scales, most random results fit an int8 and some saturate it. An activation bends only near
     * 0. */
    const float spread = desc->activation ? 0.05F : 1;
    const float magnitude = spread * 0.3F / sqrtf((float)desc->k + 1);
    const uint64_t index = desc->flags & PFAT_GEMM_SCALE_B_PER_COLUMN ? row : 0;
    operands->scale_b[row] = operands->epilogue & PF_GEMM_SCALE_B
                                 ? random_fraction(job->seed + SEED_SCALE_B, index) * magnitude
                                 : 1;
    const pfat_gemm_type bias_type = desc->flags & PFAT_GEMM_BIAS_AS_D ? desc->d_type : PFAT_GEMM_FP32;
    const float bias = (random_fraction(job->seed + SEED_BIAS, row) - 1.5F) * 40 * spread;
    if (operands->epilogue & PF_GEMM_BIAS)
        operands->bias[row] = pf_gemm_reference_value(pf_gemm_reference_convert(bias, bias_type), bias_type);
    uint32_t sum = 0;
    for (int64_t k = 0; operands->epilogue & PF_GEMM_ZERO_POINT && k < desc->k; k++)
        sum += (uint32_t)*pf_gemm_at(&b, n, k);
    operands->colsum[row] = (int32_t)sum;
    return PFAT_OK;
}

static pfat_status draw_residual(void *context, size_t task, size_t thread) {
    (void)thread;
    const drawing *job = context;
    const pfat_gemm_type type = job->operands->desc.d_type;
    for (size_t i = task * TASK_WORDS; i < job->operands->residual_count && i < (task + 1) * TASK_WORDS; i++)
        pf_gemm_reference_write(
            job->operands->residual, (int64_t)i, type,
            pf_gemm_reference_convert((random_fraction(job->seed + SEED_RESIDUAL, i) - 1.5F) * 30, type));
    return PFAT_OK;
}

static pfat_status allocate(pf_gemm_operands *operands, const pf_gemm_case_spec *spec, uint64_t seed) {
    const pfat_gemm_desc *desc = &operands->desc;
    const size_t rows = (size_t)pf_gemm_a_rows(desc) + 1;
    const size_t columns = (size_t)pf_gemm_b_rows(desc) + 1;
    operands->a = random_bytes(operands->a_count, seed + SEED_A);
    operands->b = random_bytes(operands->b_count, seed + SEED_B);
    operands->scale_a = calloc(rows, sizeof(float));
    operands->zero_a = calloc(rows, sizeof(int32_t));
    operands->scale_b = calloc(columns, sizeof(float));
    operands->bias = calloc(columns, sizeof(float));
    operands->colsum = calloc(columns, sizeof(int32_t));
    if (desc->a_type)
        operands->floats = random_bytes(operands->a_count * pfat_gemm_type_size((pfat_gemm_type)desc->a_type),
                                        seed + SEED_A);
    if (operands->epilogue & PF_GEMM_RESIDUAL)
        operands->residual = calloc(operands->residual_count + 1, pfat_gemm_type_size(desc->d_type));
    if (spec->group_rows)
        operands->group_rows = calloc((size_t)desc->batch, sizeof(int32_t));
    if (!operands->a || !operands->b || !operands->scale_a || !operands->zero_a || !operands->scale_b ||
        !operands->bias || !operands->colsum || (desc->a_type && !operands->floats) ||
        (spec->group_rows && !operands->group_rows) ||
        ((operands->epilogue & PF_GEMM_RESIDUAL) && !operands->residual))
        return pf_out_of_memory();
    if (spec->group_rows)
        memcpy(operands->group_rows, spec->group_rows, (size_t)desc->batch * sizeof(int32_t));
    return PFAT_OK;
}

pfat_status pf_gemm_operands_make(pf_gemm_operands *operands, const pf_gemm_case_spec *spec) {
    pf_gemm_case_spec in_bytes = *spec;
    if (spec->desc.b_layout == PFAT_GEMM_B_INT4) {
        in_bytes.desc.b_layout = PFAT_GEMM_B_NK;
        in_bytes.desc.stride_b = 0;
    }
    *operands = (pf_gemm_operands){.desc = pf_gemm_spec_desc(&in_bytes), .epilogue = spec->epilogue};
    const pfat_gemm_desc *desc = &operands->desc;
    const bool kn = desc->b_layout == PFAT_GEMM_B_KN;
    if (desc->a_type)
        operands->epilogue &= ~(unsigned)(PF_GEMM_SCALE_A | PF_GEMM_ZERO_POINT);
    operands->a_count = pf_gemm_span(desc, desc->m, desc->k, desc->lda, desc->stride_a);
    operands->b_count =
        pf_gemm_span(desc, kn ? desc->k : desc->n, kn ? desc->n : desc->k, desc->ldb, desc->stride_b);
    if (operands->epilogue & PF_GEMM_RESIDUAL)
        operands->residual_count = pf_gemm_span(desc, desc->m, desc->n, desc->ldr, desc->stride_r);

    drawing job = {operands, spec, SEEDS * spec->seed};
    PF_TRY(allocate(operands, spec, job.seed));
    const size_t threads = operands->a_count + operands->b_count < TASK_WORDS;
    PF_TRY(pf_parallel_for((size_t)pf_gemm_a_rows(desc), threads, draw_a_row, &job));
    PF_TRY(pf_parallel_for((size_t)pf_gemm_b_rows(desc), threads, draw_b_row, &job));
    return pf_parallel_for(operands->residual_count / TASK_WORDS + 1, 0, draw_residual, &job);
}

void pf_gemm_operands_free(pf_gemm_operands *operands) {
    free(operands->a);
    free(operands->b);
    free(operands->floats);
    free(operands->residual);
    free(operands->scale_a);
    free(operands->zero_a);
    free(operands->scale_b);
    free(operands->bias);
    free(operands->colsum);
    free(operands->group_rows);
}
