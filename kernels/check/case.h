/* What case.c, which sets a product up, shares with check.c, which verifies it. */
#ifndef PF_GEMM_CASE_H
#define PF_GEMM_CASE_H

#include "kernels/check/reference.h"

enum {
    PF_GEMM_POISON = 0xa5,
    PF_GEMM_MAX_ALLOCATIONS = 16
};

struct pf_gemm_case {
    pfat_device *device;
    pfat_stream *stream;
    pfat_gemm *gemm;
    pf_gemm_operands host;
    pfat_gemm_desc desc;
    pfat_gemm_plan plan;
    size_t copies;
    size_t a_step, b_step, d_step, residual_step; /* bytes from one copy to the next */
    size_t d_offset;                              /* of D within its step */
    uint8_t *expected;                            /* a step of D; NULL until it is known to be right */
    pfat_ptr expected_on_device;
    pfat_ptr allocations[PF_GEMM_MAX_ALLOCATIONS];
    size_t allocation_count;
};

/* Device memory that lasts as long as the case. */
pfat_status pf_gemm_case_allocate(pf_gemm_case *test, size_t size, pfat_ptr *out_address);

/* Fills a step of D as it is before the product. */
void pf_gemm_case_blank(const pf_gemm_case *test, uint8_t *out_step);

#endif
