/* Made-up operands, on the host. */
#ifndef PF_GEMM_OPERANDS_H
#define PF_GEMM_OPERANDS_H

#include "kernels/check/check.h"

/* Matrices are laid out as on the device, with random bytes between their rows. Absent vectors hold 1 or 0.
 */
typedef struct pf_gemm_operands {
    pfat_gemm_desc desc; /* with its strides filled in; weights of 4 bits are described as bytes, N x K */
    unsigned epilogue;
    int8_t *a, *b; /* what is multiplied: after quantising, or before packing */
    void *floats;  /* A as the device gets it, if not as bytes */
    void *residual;
    size_t a_count, b_count, residual_count; /* in elements */
    /* For every row and column of the batch, even where the device gets only the first. */
    float *scale_a, *scale_b, *bias;
    int32_t *zero_a, *colsum;
    int32_t *group_rows; /* as the device gets them; NULL if there are no groups */
} pf_gemm_operands;

/* The descriptor with the strides that a spec leaves open. */
pfat_gemm_desc pf_gemm_spec_desc(const pf_gemm_case_spec *spec);

/* On failure too, `operands` is left fit for pf_gemm_operands_free. */
pfat_status pf_gemm_operands_make(pf_gemm_operands *operands, const pf_gemm_case_spec *spec);
void pf_gemm_operands_free(pf_gemm_operands *operands);

/* One product of the batch, which borrows the batch's arrays. */
typedef struct pf_gemm_member {
    pf_gemm_operands operands;
    int64_t first_row; /* among all the batch's rows */
    int64_t d_offset;  /* in elements */
} pf_gemm_member;

pf_gemm_member pf_gemm_member_of(const pf_gemm_operands *batch, int64_t index);

/* How many values a vector of A has, and one of B. */
int64_t pf_gemm_a_rows(const pfat_gemm_desc *desc);
int64_t pf_gemm_b_rows(const pfat_gemm_desc *desc);

/* Elements from the first of a batch's matrices to the end of its last. */
size_t pf_gemm_span(const pfat_gemm_desc *desc, int64_t rows, int64_t columns, int64_t stride,
                    int64_t matrix_stride);

/* SplitMix64's output function: the same numbers on every machine. */
static inline uint64_t pf_gemm_scramble(uint64_t seed, uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U + seed * 0xd1342543de82ef95U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* An operand by its row (of M or N) and its place along K, in either layout. */
typedef struct pf_gemm_view {
    int8_t *bytes;
    int64_t rows, row_stride, k_stride;
} pf_gemm_view;

static inline pf_gemm_view pf_gemm_view_a(const pf_gemm_operands *operands) {
    return (pf_gemm_view){operands->a, operands->desc.m, operands->desc.lda, 1};
}

static inline pf_gemm_view pf_gemm_view_b(const pf_gemm_operands *operands) {
    const pfat_gemm_desc *desc = &operands->desc;
    return desc->b_layout == PFAT_GEMM_B_KN ? (pf_gemm_view){operands->b, desc->n, 1, desc->ldb}
                                            : (pf_gemm_view){operands->b, desc->n, desc->ldb, 1};
}

static inline int8_t *pf_gemm_at(const pf_gemm_view *matrix, int64_t row, int64_t k) {
    return &matrix->bytes[row * matrix->row_stride + k * matrix->k_stride];
}

#endif
