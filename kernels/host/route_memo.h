/* Finding a route takes about as long as a launch, and a model repeats a few shapes. So each thread remembers
 * its latest routes. */
#ifndef PF_GEMM_ROUTE_MEMO_H
#define PF_GEMM_ROUTE_MEMO_H

#include "kernels/host/route.h"

/* The same as pf_gemm_find_route. */
pfat_status pf_gemm_recall_route(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                                 pf_gemm_scratch scratch, pf_gemm_route *out_route);

#endif
