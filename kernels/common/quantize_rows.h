/* For kernels that quantise a few rows of A themselves, into shared memory. K is a multiple of 16, and the
 * rows are aligned to 16 bytes. */
#ifndef PF_GEMM_QUANTIZE_ROWS_H
#define PF_GEMM_QUANTIZE_ROWS_H

#include "quantize.h"

/* Every block needs all of the rows at once, so each asks L2 for a different part of them. */
__device__ __forceinline__ void pf_gemm_prefetch_floats(const pf_gemm_args &args, int32_t first_m,
                                                        uint32_t block) {
    constexpr uint32_t block_lines = 16;
    const uint32_t size = pf_gemm_element_size(args.a_type);
    const uint32_t row_lines = (args.k * size + PF_GEMM_LINE_BYTES - 1) / PF_GEMM_LINE_BYTES;
    const uint32_t line = block * block_lines + threadIdx.x;
    const uint32_t row = line / row_lines;
    if (threadIdx.x < block_lines && row < uint32_t(args.m - first_m))
        pf_gemm_prefetch(args.a + (first_m + row) * args.lda * size + line % row_lines * PF_GEMM_LINE_BYTES);
}

/* The block's first `warps` warps call this, and `sync` is their barrier. `magnitudes` starts as zeros, and
 * ends with each row's largest. `put(row, chunk, bytes)` gets every chunk, and zeros after them up to a
 * multiple of Wave.
 *
 * A warp takes a few runs of Wave chunks at a time, so that their loads overlap. It reads each run twice; the
 * second time it is in a cache. */
template <int Wave, typename Sync, typename Put>
__device__ __forceinline__ void pf_gemm_quantize_rows(const pf_gemm_args &args, int32_t first_m, int rows,
                                                      int warps, uint32_t *magnitudes, Sync sync, Put put) {
    const int lane = int(threadIdx.x % Wave), chunks = args.k / PF_GEMM_CHUNK_BYTES;
    const int row_runs = (chunks + Wave - 1) / Wave, runs = rows * row_runs;
    pf_gemm_with_floats(args.a_type, [&](auto empty) {
        using Floats = decltype(empty);
        constexpr int batch = 8 / Floats::size;
        const auto for_each_run = [&](auto use) {
#pragma unroll 1
            for (int first = int(threadIdx.x / Wave); first < runs; first += batch * warps) {
                Floats floats[batch];
                int row[batch], chunk[batch];
#pragma unroll
                for (int i = 0; i < batch; i++) {
                    const uint32_t run = min(first + i * warps, runs - 1);
                    row[i] = int(run / uint32_t(row_runs));
                    chunk[i] = (int(run) - row[i] * row_runs) * Wave + lane;
                    const int64_t element =
                        (first_m + row[i]) * args.lda + min(chunk[i], chunks - 1) * PF_GEMM_CHUNK_BYTES;
                    floats[i].template load_aligned<false>(args.a + element * Floats::size);
                }
#pragma unroll
                for (int i = 0; i < batch; i++)
                    if (first + i * warps < runs)
                        use(floats[i], row[i], chunk[i]);
            }
            sync();
        };
        for_each_run([&](const Floats &floats, int row, int) {
            uint32_t magnitude = floats.magnitude();
#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 800
            asm volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(magnitude));
#else
#pragma unroll
            for (int distance = Wave / 2; distance; distance /= 2)
                magnitude = max(magnitude, __shfl_xor_sync(Wave == 32 ? 0xffffffffULL : ~0ULL, magnitude, distance));
#endif
            if (lane == 0)
                atomicMax(&magnitudes[row], magnitude);
        });
        for_each_run([&](const Floats &floats, int row, int chunk) {
            const pf_gemm_chunk bytes = floats.quantized(pf_gemm_quantizer(magnitudes[row]));
            put(row, chunk, chunk < chunks ? bytes : pf_gemm_chunk{0, 0, 0, 0});
        });
    });
}

#endif
