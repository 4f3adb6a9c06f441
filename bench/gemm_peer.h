/* The GEMM's peer: cuBLASLt, with each algorithm that its heuristic offers. */
#ifndef POLYFAT_BENCH_GEMM_PEER_H
#define POLYFAT_BENCH_GEMM_PEER_H

#include <polyfat/gemm.h>

enum {
    PF_PEER_MAX_ALGORITHMS = 8
};

typedef struct pf_gemm_peer pf_gemm_peer;

/* Gives NULL, and success, on a device that is not NVIDIA's or in a build without cuBLASLt. */
pfat_status pf_gemm_peer_open(pfat_device *device, pf_gemm_peer **out_peer);
void pf_gemm_peer_close(pf_gemm_peer *peer);

/* Such as "cuBLASLt 13.1.0". */
const char *pf_gemm_peer_name(const pf_gemm_peer *peer);

/* Sets the peer up for bare sums of this shape. No algorithms means that it refuses the shape. */
pfat_status pf_gemm_peer_plan(pf_gemm_peer *peer, const pfat_gemm_desc *desc, int *out_algorithms);

pfat_status pf_gemm_peer_enqueue(pf_gemm_peer *peer, int algorithm, pfat_stream *stream,
                                 const pfat_gemm_desc *desc);

#endif
