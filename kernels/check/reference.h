/* The product on the host: what the device must make of its operands. Each function takes one product. */
#ifndef PF_GEMM_REFERENCE_H
#define PF_GEMM_REFERENCE_H

#include "kernels/check/operands.h"

/* All M x N sums, the slow way. */
void pf_gemm_reference_sums(const pf_gemm_operands *operands, int32_t *out_sums);

/* Freivalds' test of M x N claimed sums: the first row that is wrong, or -1. */
pfat_status pf_gemm_freivalds(const pf_gemm_operands *operands, const int32_t *sums, int64_t *out_wrong_row);

/* Row m of D, in its type, from that row's sums. */
void pf_gemm_reference_row(const pf_gemm_operands *operands, int64_t m, const int32_t *sums, void *out_row);

/* Quantises a row of floats, and gives its scale. */
float pf_gemm_reference_quantize(const void *row, pfat_gemm_type type, int64_t count, int8_t *out_bytes);

/* The bits of `value` in `type`, in the low end; and the other way. */
uint32_t pf_gemm_reference_convert(float value, pfat_gemm_type type);
float pf_gemm_reference_value(uint32_t bits, pfat_gemm_type type);

/* The bits of an array's element. */
uint32_t pf_gemm_reference_read(const void *array, int64_t index, pfat_gemm_type type);
void pf_gemm_reference_write(void *array, int64_t index, pfat_gemm_type type, uint32_t bits);

#endif
