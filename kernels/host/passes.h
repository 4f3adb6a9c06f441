/* The launches of the kernels in kernels/passes. No matrix is empty, unless only by having no columns. */
#ifndef PF_GEMM_PASSES_H
#define PF_GEMM_PASSES_H

#include "kernels/host/stages.h"

pfat_status pf_gemm_launch_column_sums(pf_gemm_launcher launcher, const pf_gemm_args *args);
pfat_status pf_gemm_launch_pack(pf_gemm_launcher launcher, pf_gemm_passes passes, const pf_gemm_args *from,
                                const pf_gemm_args *to);
pfat_status pf_gemm_launch_pack_int4(pf_gemm_launcher launcher, const pf_gemm_int4_args *args);
pfat_status pf_gemm_launch_quantize(pf_gemm_launcher launcher, const pf_gemm_quantize_args *args,
                                    int32_t matrices);
pfat_status pf_gemm_launch_reduce(pf_gemm_launcher launcher, const pf_gemm_machine *machine,
                                  const pf_gemm_stages *stages);
pfat_status pf_gemm_launch_unpack_int4(pf_gemm_launcher launcher, const pf_gemm_int4_args *args,
                                       int32_t matrices);

#endif
