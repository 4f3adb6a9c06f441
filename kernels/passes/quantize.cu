/* Quantises rows of floats, a block to a row. Each thread keeps its first 64 bytes in registers between the
 * two passes over the row. Any others are read again, from a cache. */
#include "../common/quantize.h"

#if !PFAT_TARGET_NVIDIA && !PFAT_TARGET_AMD
/* This may be compiled at run time, so it is short instead: it reads the row twice, an element at a time. */
extern "C" __global__ void __launch_bounds__(PF_GEMM_QUANTIZE_THREADS) quantize(pf_gemm_quantize_args args) {
    __shared__ uint32_t magnitudes[PF_GEMM_QUANTIZE_THREADS];
    const int32_t size = pf_gemm_element_size(args.type);
    const uint32_t matrix = blockIdx.x / uint32_t(args.rows), row = blockIdx.x % uint32_t(args.rows);
    const uint64_t from = args.from + (matrix * args.from_matrix_stride + row * args.from_stride) * size;
    const auto value = [&](int64_t column) {
        return pf_gemm_to_float(pf_gemm_read_element(from + column * size, size), args.type);
    };
    uint32_t magnitude = 0;
    for (int64_t column = threadIdx.x; column < args.columns; column += blockDim.x)
        magnitude = max(magnitude, __float_as_uint(value(column)) & 0x7fffffff);
    magnitudes[threadIdx.x] = magnitude;
    __syncthreads();
    for (uint32_t i = 0; i < blockDim.x; i++)
        magnitude = max(magnitude, magnitudes[i]);

    const pf_gemm_quantizer quantizer(magnitude);
    for (int64_t column = threadIdx.x; column < args.columns; column += blockDim.x) {
        const uint32_t rounded = __float_as_uint(__fmaf_rn(value(column), quantizer.factor, PF_GEMM_ROUNDER));
        pf_gemm_write(args.to + blockIdx.x * args.to_stride + column,
                      uint8_t(quantizer.is_finite ? rounded : 0));
    }
    if (threadIdx.x == 0)
        pf_gemm_write(args.scales + 4ULL * blockIdx.x, quantizer.scale());
}
#else
constexpr int held_words = 16;
constexpr uint32_t few_rows = 256; /* with more, prefetching only delays the loads themselves */

extern "C" __global__ void __launch_bounds__(PF_GEMM_QUANTIZE_THREADS) quantize(pf_gemm_quantize_args args) {
    __shared__ uint32_t row_magnitude;
    const int32_t size = pf_gemm_element_size(args.type);
    const uint32_t matrix = blockIdx.x / uint32_t(args.rows), row = blockIdx.x % uint32_t(args.rows);
    const uint64_t from = args.from + (matrix * args.from_matrix_stride + row * args.from_stride) * size;
    const uint64_t to = args.to + blockIdx.x * args.to_stride;
    const int32_t first = int32_t(threadIdx.x) * PF_GEMM_CHUNK_BYTES,
                  span = int32_t(blockDim.x) * PF_GEMM_CHUNK_BYTES;
    if (gridDim.x <= few_rows && int64_t(threadIdx.x) * PF_GEMM_LINE_BYTES < int64_t(args.columns) * size)
        pf_gemm_prefetch(from + threadIdx.x * PF_GEMM_LINE_BYTES);
    if (threadIdx.x == 0)
        row_magnitude = 0;
    pf_gemm_launch_dependents();
    __syncthreads();
    pf_gemm_await_previous_kernel();

    uint32_t held[held_words];
    uint32_t magnitude = 0;
    pf_gemm_with_floats(args.type, [&](auto floats) {
        constexpr int runs = held_words / decltype(floats)::word_count;
        decltype(floats) loaded[runs];
#pragma unroll
        for (int run = 0; run < runs; run++)
            loaded[run].template load<true>(from + (first + run * span) * size,
                                            args.columns - first - run * span);
#pragma unroll 1
        for (int64_t column = first + runs * span; column < args.columns; column += span) {
            floats.template load<false>(from + column * size, int32_t(args.columns - column));
            magnitude = max(magnitude, floats.magnitude());
        }
#pragma unroll
        for (int run = 0; run < runs; run++)
            magnitude = max(magnitude, loaded[run].magnitude());
#pragma unroll
        for (int i = 0; i < held_words; i++)
            held[i] = loaded[i / floats.word_count].words[i % floats.word_count];
    });
    atomicMax(&row_magnitude, magnitude);
    __syncthreads();

    const pf_gemm_quantizer quantizer(row_magnitude);
    pf_gemm_with_floats(args.type, [&](auto floats) {
        constexpr int runs = held_words / decltype(floats)::word_count;
#pragma unroll
        for (int run = 0; run < runs; run++) {
#pragma unroll
            for (int i = 0; i < floats.word_count; i++)
                floats.words[i] = held[run * floats.word_count + i];
            if (first + run * span < args.columns)
                pf_gemm_store_bytes(to + first + run * span, floats.quantized(quantizer),
                                    args.columns - first - run * span);
        }
#pragma unroll 1
        for (int64_t column = first + runs * span; column < args.columns; column += span) {
            floats.template load<true>(from + column * size, int32_t(args.columns - column));
            pf_gemm_store_bytes(to + column, floats.quantized(quantizer), int32_t(args.columns - column));
        }
    });
    if (threadIdx.x == 0)
        pf_gemm_write(args.scales + 4ULL * blockIdx.x, quantizer.scale());
}
#endif
