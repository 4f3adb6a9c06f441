/* Takes the place of gemm_cublaslt.c in a build without cuBLASLt. */
#include "bench/gemm_peer.h"

#include "common/error.h"

static pfat_status absent(void) {
    return pf_fail(PFAT_ERROR_UNSUPPORTED, "this build has no cuBLASLt; install it and configure again");
}

pfat_status pf_gemm_peer_open(pfat_device *device, pf_gemm_peer **out_peer) {
    (void)device;
    *out_peer = NULL;
    return PFAT_OK;
}

void pf_gemm_peer_close(pf_gemm_peer *peer) {
    (void)peer;
}

const char *pf_gemm_peer_name(const pf_gemm_peer *peer) {
    (void)peer;
    return "none";
}

pfat_status pf_gemm_peer_plan(pf_gemm_peer *peer, const pfat_gemm_desc *desc, int *out_algorithms) {
    (void)peer, (void)desc;
    *out_algorithms = 0;
    return absent();
}

pfat_status pf_gemm_peer_enqueue(pf_gemm_peer *peer, int algorithm, pfat_stream *stream,
                                 const pfat_gemm_desc *desc) {
    (void)peer, (void)algorithm, (void)stream, (void)desc;
    return absent();
}
