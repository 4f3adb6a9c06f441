/* What the sweep and the fit share: the routes that the library could take for a case. They reach into its
 * private headers, since the constants that they tune are private too. */
#ifndef POLYFAT_BENCH_GEMM_ROUTES_H
#define POLYFAT_BENCH_GEMM_ROUTES_H

#include "bench/gemm_case.h"
#include "kernels/check/operands.h"
#include "kernels/host/route.h"

/* A case's arguments, with made-up addresses. */
pfat_status pf_gemm_case_args(const pf_gemm_case_spec *spec, pf_gemm_args *out_args);

#endif
