/* From the caller's descriptor to the kernels' arguments, refusing whatever a kernel could not run safely. */
#ifndef PF_GEMM_VALIDATE_H
#define PF_GEMM_VALIDATE_H

#include "kernels/common/args.h"

#include <polyfat/gemm.h>

/* Checks all but the presence of the addresses, and fills in the defaults. */
pfat_status pf_gemm_make_args(const pfat_gemm_desc *desc, pf_gemm_args *out_args);

/* Checks that a product that is not empty has every address that it needs. */
pfat_status pf_gemm_require_addresses(const pf_gemm_args *args);

#endif
