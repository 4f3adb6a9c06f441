/* The launches of a product whose route is chosen and whose kernels are loaded. */
#ifndef PF_GEMM_ENQUEUE_H
#define PF_GEMM_ENQUEUE_H

#include "kernels/host/route.h"

typedef struct pf_gemm_loaded {
    pfat_kernel *product;
    pfat_kernel *pack, *tail; /* NULL if the route has none */
} pf_gemm_loaded;

/* `overlap` lets a kernel that waits for its predecessor itself start early. */
pfat_status pf_gemm_enqueue(pfat_stream *stream, const pf_gemm_machine *machine, const pf_gemm_route *route,
                            const pf_gemm_loaded *kernels, const pf_gemm_args *args, pfat_ptr workspace,
                            bool overlap);

pfat_status pf_gemm_enqueue_column_sums(pfat_stream *stream, pfat_kernel *kernel, const pf_gemm_args *args);

#endif
