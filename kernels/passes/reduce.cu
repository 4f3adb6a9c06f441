/* Ends a product whose K was split across the chip: adds up the parts' sums, and applies the epilogue.
 * Integer sums are exact in any order, so the result does not depend on the split. */
#include "../common/quad_store.h"

__device__ __forceinline__ pf_gemm_chunk add(pf_gemm_chunk a, pf_gemm_chunk b) {
    const auto wrapped = [](int x, int y) { return int(uint32_t(x) + uint32_t(y)); };
    return pf_gemm_chunk{wrapped(a.x, b.x), wrapped(a.y, b.y), wrapped(a.z, b.z), wrapped(a.w, b.w)};
}

extern "C" __global__ void __launch_bounds__(PF_GEMM_PASS_THREADS)
    reduce(pf_gemm_args args, pf_gemm_reduce_args from) {
    __shared__ pf_gemm_chunk totals[PF_GEMM_PASS_THREADS];
    const uint32_t block_quads = PF_GEMM_PASS_THREADS / uint32_t(from.lanes);
    const uint32_t row_quads = uint32_t(from.stride / PF_GEMM_QUAD);
    const uint32_t quad = blockIdx.x * block_quads + threadIdx.x % block_quads;
    const int32_t lane = int32_t(threadIdx.x / block_quads);
    const int32_t m = int32_t(quad / row_quads);
    pf_gemm_launch_dependents();
    pf_gemm_await_previous_kernel();

    const pf_gemm_quad_store output(args, int32_t(quad % row_quads * PF_GEMM_QUAD));
    const float row_scale = output.row_scale(min(m, args.m - 1));
    pf_gemm_chunk total = {0, 0, 0, 0};
#pragma unroll pf_gemm_unrolled < 4>
    for (int32_t part = lane; part < (m < args.m ? from.parts : 0); part += from.lanes)
        total = add(total,
                    pf_gemm_read<pf_gemm_chunk>(from.sums + 4 * (from.stride * args.m * part + 4LL * quad)));
    totals[threadIdx.x] = total;
    __syncthreads();
    if (lane > 0 || m >= args.m)
        return;
#pragma unroll pf_gemm_unrolled < 4>
    for (int32_t other = 1; other < from.lanes; other++)
        total = add(total, totals[threadIdx.x + other * block_quads]);
    output.store(m, total, row_scale);
}
