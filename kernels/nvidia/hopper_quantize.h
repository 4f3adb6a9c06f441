/* A swapped kernel whose A is floats. The consumers quantise all of it while the ring fills with weights, and
 * it stays in shared memory, step by step, under the swizzle that TMA would give it. With at most 8 rows a
 * step takes half the room: wgmma then reads the next step as its other 8 columns, whose sums are never
 * stored. */
#ifndef PF_GEMM_HOPPER_QUANTIZE_H
#define PF_GEMM_HOPPER_QUANTIZE_H

#include "../common/quantize_rows.h"
#include "hopper_params.h"

__device__ __forceinline__ uint32_t quantized_step(const Problem &problem, int step) {
    return problem.schedule.quantized + step * PF_HOPPER_QUANTIZED_STEP_BYTES(problem.args.m);
}

/* It waits for the previous kernel, and leaves the rows' scales among the epilogue's parameters. */
__device__ __forceinline__ void quantize_a(const Problem &problem) {
    constexpr int step_chunks = PF_HOPPER_K_STEP / PF_GEMM_CHUNK_BYTES;
    float *scales = shared_params(problem.schedule).scale_of_m;
    uint32_t *magnitudes = reinterpret_cast<uint32_t *>(scales);
    const auto sync = [] {
        tma_store_fence();
        warps_sync<QUANTIZE_BARRIER, consumer_threads>();
    };
    if (threadIdx.x < tile_m)
        magnitudes[threadIdx.x] = 0;
    sync();
    pf_gemm_await_previous_kernel();
    pf_gemm_quantize_rows<32>(problem.args, 0, problem.args.m, consumer_warps, magnitudes, sync,
                              [&](int row, int chunk, pf_gemm_chunk bytes) {
                                  const uint32_t offset = quantized_step(problem, chunk / step_chunks) +
                                                          row * PF_HOPPER_K_STEP +
                                                          (chunk ^ row) % step_chunks * PF_GEMM_CHUNK_BYTES;
                                  if (chunk / step_chunks < problem.schedule.k_steps)
                                      *reinterpret_cast<pf_gemm_chunk *>(shared_bytes + offset) = bytes;
                              });
    if (threadIdx.x < tile_m)
        magnitudes[threadIdx.x] = __float_as_uint(pf_gemm_quantizer(magnitudes[threadIdx.x]).scale());
    sync();
}

#endif
