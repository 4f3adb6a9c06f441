/* The product on the host: made-up operands, and what the device must make of them. */
#ifndef PF_GEMM_REFERENCE_H
#define PF_GEMM_REFERENCE_H

#include "kernels/check/check.h"

/* A and B are laid out as on the device, with random bytes between their rows. Absent terms are 1 or 0. */
typedef struct pf_gemm_operands {
    pfat_gemm_desc desc; /* with its strides filled in */
    unsigned terms;
    int8_t *a, *b;
    size_t a_bytes, b_bytes;
    float *scale_a, *scale_b, *bias; /* M, N and N values, even where the device gets only the first */
    int32_t *zero_a, *colsum;
} pf_gemm_operands;

/* On failure too, `operands` is left fit for pf_gemm_operands_free. */
pfat_status pf_gemm_operands_make(pf_gemm_operands *operands, const pf_gemm_case_spec *spec);
void pf_gemm_operands_free(pf_gemm_operands *operands);

/* Elements from the first of a matrix to its last. */
size_t pf_gemm_span(int64_t rows, int64_t columns, int64_t stride);

/* All M x N sums, the slow way. */
void pf_gemm_reference_sums(const pf_gemm_operands *operands, int32_t *out_sums);

/* Freivalds' test of M x N claimed sums: the first row that is wrong, or -1. */
pfat_status pf_gemm_freivalds(const pf_gemm_operands *operands, const int32_t *sums, int64_t *out_wrong_row);

/* Row m of D, in its type, from that row's sums. */
void pf_gemm_reference_row(const pf_gemm_operands *operands, int64_t m, const int32_t *sums, void *out_row);

/* The bits of `value` in `type`, in the low end. */
uint32_t pf_gemm_reference_convert(float value, pfat_gemm_type type);

#endif
