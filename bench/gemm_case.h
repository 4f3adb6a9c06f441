/* The products that the GEMM's suites take on their command lines: "MxNxK", then any of these after commas.
 *
 *     bf16         D is bf16, with a scale for each row and each column, and a bias
 *     floats       the same, from an A of bf16
 *     int4         the weights have 4 bits
 *     silu         that activation
 *     residual     a residual
 *     batch=N      N products
 *     groups=N     N groups of M rows each, with their counts in device memory
 *     kernel=NAME  this kernel or instruction, whatever the shape; it must come last */
#ifndef POLYFAT_BENCH_GEMM_CASE_H
#define POLYFAT_BENCH_GEMM_CASE_H

#include "kernels/check/check.h"

enum {
    PF_GEMM_MOST_GROUPS = 1024
};

/* The spec points into this, and into the text. */
typedef struct pf_gemm_named_case {
    pf_gemm_case_spec spec;
    int32_t group_rows[PF_GEMM_MOST_GROUPS];
} pf_gemm_named_case;

pfat_status pf_gemm_parse_case(const char *text, pf_gemm_named_case *out_case);

/* What "bf16" does. */
void pf_gemm_scale_to_bf16(pf_gemm_case_spec *spec);

/* Whether cuBLASLt can do the same: one product of bytes, to bare sums. */
bool pf_gemm_is_bare(const pf_gemm_case_spec *spec);

#endif
