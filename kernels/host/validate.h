/* From the caller's descriptor to the kernels' arguments, refusing whatever a kernel could not run safely. */
#ifndef PF_GEMM_VALIDATE_H
#define PF_GEMM_VALIDATE_H

#include "kernels/common/args.h"
#include "kernels/host/overlap.h"

#include <polyfat/gemm.h>

/* Checks all but the presence of the addresses, and fills in the defaults. */
pfat_status pf_gemm_make_args(const pfat_gemm_desc *desc, pf_gemm_args *out_args);

/* Checks that a product that is not empty has every address that it needs. */
pfat_status pf_gemm_require_addresses(const pf_gemm_args *args);

/* Checks that D and the used part of the workspace overlap nothing. */
pfat_status pf_gemm_check_overlaps(const pf_gemm_args *args, pfat_ptr workspace, uint64_t workspace_size);

/* The parts of those checks, for the calls that convert. Each names the caller's field in its message. */
pfat_status pf_gemm_check_size(const char *name, int64_t size);
pfat_status pf_gemm_resolve_stride(const char *name, int64_t given, int64_t rows, int64_t columns,
                                   int64_t *out_stride);
pfat_status pf_gemm_check_alignment(const char *name, pfat_ptr address, size_t size);
pfat_status pf_gemm_require_address(const char *name, pfat_ptr address);
pf_gemm_region pf_gemm_region_of_b(const pf_gemm_args *args);

#endif
