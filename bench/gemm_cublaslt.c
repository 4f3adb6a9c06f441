#include "bench/gemm_peer.h"

#include "common/error.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Twice what NVIDIA recommends for Hopper, so that no algorithm is left out for want of it. */
static const size_t workspace_bytes = (size_t)64 << 20;

struct pf_gemm_peer {
    pfat_device *device;
    pfat_ptr workspace;
    char name[32];
    cublasLtHandle_t handle;
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a, b, d;
    cublasLtMatmulHeuristicResult_t algorithms[PF_PEER_MAX_ALGORITHMS];
};

#define CUBLAS(call) PF_TRY(from_cublas(call, #call))

static pfat_status from_cublas(cublasStatus_t status, const char *call) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_DRIVER, "%.*s: %s", (int)strcspn(call, "("), call,
                   cublasLtGetStatusString(status));
}

static void *as_pointer(pfat_ptr address) {
    void *pointer = NULL;
    memcpy((void *)&pointer, &address, sizeof pointer);
    return pointer;
}

static pfat_status start(pf_gemm_peer *peer, const char *id) {
    const cudaError_t error = cudaSetDevice((int)strtol(id + strlen("cuda:"), NULL, 10));
    if (error != cudaSuccess)
        return pf_fail(PFAT_ERROR_DRIVER, "cudaSetDevice: %s", cudaGetErrorString(error));
    const size_t version = cublasLtGetVersion();
    (void)snprintf(peer->name, sizeof peer->name, "cuBLASLt %u.%u.%u", (unsigned)(version / 10000 % 1000),
                   (unsigned)(version / 100 % 100), (unsigned)(version % 100));
    CUBLAS(cublasLtCreate(&peer->handle));
    return pfat_alloc(peer->device, workspace_bytes, &peer->workspace);
}

pfat_status pf_gemm_peer_open(pfat_device *device, pf_gemm_peer **out_peer) {
    *out_peer = NULL;
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    PF_TRY(pfat_device_get_info(device, &info));
    if (strcmp(info.backend, "cuda") != 0)
        return PFAT_OK;
    pf_gemm_peer *peer = calloc(1, sizeof *peer);
    if (!peer)
        return pf_out_of_memory();
    peer->device = device;
    const pfat_status status = start(peer, info.id);
    if (status == PFAT_OK)
        *out_peer = peer;
    else
        pf_gemm_peer_close(peer);
    return status;
}

void pf_gemm_peer_close(pf_gemm_peer *peer) {
    if (!peer)
        return;
    if (peer->handle)
        (void)cublasLtDestroy(peer->handle);
    (void)pfat_free(peer->device, peer->workspace);
    free(peer);
}

const char *pf_gemm_peer_name(const pf_gemm_peer *peer) {
    return peer ? peer->name : "none";
}

/* cuBLASLt is column-major, so it computes D^T = B * A^T. That is its "TN" layout, the fast one for INT8. */
pfat_status pf_gemm_peer_plan(pf_gemm_peer *peer, const pfat_gemm_desc *desc, int *out_algorithms) {
    const cublasOperation_t transposed = CUBLAS_OP_T;
    CUBLAS(cublasLtMatmulDescInit(&peer->operation, CUBLAS_COMPUTE_32I, CUDA_R_32I));
    CUBLAS(cublasLtMatmulDescSetAttribute(&peer->operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                          sizeof transposed));
    CUBLAS(cublasLtMatrixLayoutInit(&peer->a, CUDA_R_8I, (uint64_t)desc->k, (uint64_t)desc->m, desc->lda));
    CUBLAS(cublasLtMatrixLayoutInit(&peer->b, CUDA_R_8I, (uint64_t)desc->k, (uint64_t)desc->n, desc->ldb));
    CUBLAS(cublasLtMatrixLayoutInit(&peer->d, CUDA_R_32I, (uint64_t)desc->n, (uint64_t)desc->m, desc->ldd));

    cublasLtMatmulPreferenceOpaque_t preference;
    CUBLAS(cublasLtMatmulPreferenceInit(&preference));
    CUBLAS(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                &workspace_bytes, sizeof workspace_bytes));
    *out_algorithms = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(peer->handle, &peer->operation, &peer->b, &peer->a, &peer->d, &peer->d,
                                       &preference, PF_PEER_MAX_ALGORITHMS, peer->algorithms, out_algorithms);
    return status == CUBLAS_STATUS_NOT_SUPPORTED ? PFAT_OK
                                                 : from_cublas(status, "cublasLtMatmulAlgoGetHeuristic");
}

pfat_status pf_gemm_peer_enqueue(pf_gemm_peer *peer, int algorithm, pfat_stream *stream,
                                 const pfat_gemm_desc *desc) {
    const int32_t one = 1;
    const int32_t zero = 0;
    CUBLAS(cublasLtMatmul(peer->handle, &peer->operation, &one, as_pointer(desc->b), &peer->b,
                          as_pointer(desc->a), &peer->a, &zero, as_pointer(desc->d), &peer->d,
                          as_pointer(desc->d), &peer->d, &peer->algorithms[algorithm].algo,
                          as_pointer(peer->workspace), workspace_bytes, pfat_stream_native(stream)));
    return PFAT_OK;
}
