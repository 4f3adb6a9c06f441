/* The launches of a product whose route is chosen and whose kernels are loaded. */
#ifndef PF_GEMM_ENQUEUE_H
#define PF_GEMM_ENQUEUE_H

#include "kernels/host/handle.h"

/* `overlap` lets a kernel that waits for its predecessor itself start early. */
pfat_status pf_gemm_enqueue(const pfat_gemm *gemm, pfat_stream *stream, const pf_gemm_machine *machine,
                            const pf_gemm_route *route, const pf_gemm_args *args, pfat_ptr workspace,
                            bool overlap);

#endif
