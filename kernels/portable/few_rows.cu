/* Products with few rows, on any vendor's matrix cores. Their time goes into reading B once, so B passes from
 * global memory straight to the registers that are multiplied. A block's warps take turns at the steps of K,
 * with no barrier, and add up their sums in shared memory at the end.
 *
 * With GEMM_INT4, B is unpacked in those registers. With GEMM_QUANTIZES, A is floats, and every block
 * quantises it into shared memory while its first weights are on their way to L2. */
#include "../common/int4.h"
#include "../common/locate.h"
#include "../common/quad_store.h"
#include "../common/quantize_rows.h"

#if PFAT_TARGET_NVIDIA
#include "../nvidia/matrix_core.h"
#else
#include "../amd/matrix_core.h"
#endif

extern __shared__ pf_gemm_chunk quantized[];

namespace {

using matrix_core::side;
using matrix_core::wave;

constexpr int tile_m = GEMM_TILE_M, tile_n = GEMM_TILE_N;
constexpr int depth = GEMM_DEPTH;
constexpr bool is_int4 = GEMM_INT4, quantizes = GEMM_QUANTIZES;
static_assert(depth == PF_GEMM_INT4_GROUP && tile_n % PF_GEMM_INT4_ROWS == 0);

constexpr int row_chunks = depth / PF_GEMM_CHUNK_BYTES;
constexpr int lane_chunks = row_chunks / matrix_core::chunks; /* of one row, in a step */
constexpr int a_rows = tile_m / side, b_rows = tile_n / side; /* of one lane */
constexpr int b_chunks = is_int4 ? lane_chunks / 2 : lane_chunks;
constexpr int b_step_bytes = is_int4 ? PF_GEMM_INT4_BLOCK_BYTES : depth;

typedef matrix_core::sums warp_sums[tile_m / 16][b_rows];

struct shared_memory {
    alignas(16) int totals[tile_m][tile_n + PF_GEMM_QUAD]; /* the padding spreads rows over the banks */
    uint32_t magnitudes[tile_m];
};

__device__ __forceinline__ int lane_index() {
    return int(threadIdx.x % wave);
}

/* Which chunk of a step is a lane's i-th. A chunk of 4-bit weights is two neighbouring ones of bytes. */
__device__ __forceinline__ int chunk_of(int i) {
    const int own = matrix_core::operand_chunk(lane_index());
    return is_int4 ? (i / 2 * matrix_core::chunks + own) * 2 + i % 2 : i * matrix_core::chunks + own;
}

/* Chunks from one quantised row to the next. The padding puts the lanes that read together in different
 * banks. */
__device__ __forceinline__ int quantized_stride(int32_t k) {
    return (k + depth - 1) / depth * row_chunks + (is_int4 ? 1 : 4);
}

/* A lane's operands for one step. */
struct operands {
    pf_gemm_chunk a[lane_chunks][a_rows];
    pf_gemm_chunk b[b_rows][b_chunks];
    uint32_t scales[b_rows];

    __device__ __forceinline__ void multiply(warp_sums &sums) const {
#pragma unroll
        for (int j = 0; j < b_rows; j++) {
#pragma unroll
            for (int chunk = 0; chunk < lane_chunks; chunk++) {
                const pf_gemm_chunk weights = is_int4
                                                  ? pf_gemm_unpack_int4(b[j][chunk / 2], scales[j], chunk % 2)
                                                  : b[j][chunk % b_chunks];
#pragma unroll
                for (int i = 0; i < tile_m / 16; i++)
                    matrix_core::multiply_add(sums[i][j], &a[chunk][i * 16 / side], weights);
            }
        }
    }
};

/* Where a lane's rows start. Rows past the edge repeat the last one: their sums are never stored. */
struct reader {
    uint64_t a[a_rows]; /* for quantised rows, an index in shared memory */
    uint64_t b[is_int4 ? tile_n / PF_GEMM_INT4_ROWS : b_rows];
    int32_t k;

    __device__ __forceinline__ reader(const pf_gemm_args &args, const pf_gemm_tile &tile) : k(args.k) {
        const int own = matrix_core::operand_row(lane_index());
#pragma unroll
        for (int i = 0; i < a_rows; i++) {
            const int32_t m = min(tile.m + i * side + own, args.m - 1);
            a[i] = quantizes ? (m - tile.m) * quantized_stride(k) : args.a + m * args.lda;
        }
#pragma unroll
        for (int j = 0; j < int(sizeof b / sizeof *b); j++)
            b[j] = args.b +
                   args.ldb * (is_int4 ? min(tile.n / PF_GEMM_INT4_ROWS + j, (args.n - 1) / PF_GEMM_INT4_ROWS)
                                       : min(tile.n + j * side + own, args.n - 1));
    }

    /* `Whole` says that the step ends within K. */
    template <bool Whole> __device__ __forceinline__ void read(operands &to, int32_t step) const {
#pragma unroll
        for (int j = 0; j < b_rows; j++) {
            if constexpr (is_int4)
                read_int4(to, j, step);
#pragma unroll
            for (int i = 0; i < (is_int4 ? 0 : b_chunks); i++) {
                const uint32_t column = step * depth + chunk_of(i) * PF_GEMM_CHUNK_BYTES;
                to.b[j][i] = Whole ? pf_gemm_read_once(b[j] + column)
                                   : pf_gemm_load_aligned(b[j] + column, k - int32_t(column));
            }
        }
#pragma unroll
        for (int i = 0; i < lane_chunks; i++) {
            const uint32_t chunk = step * row_chunks + chunk_of(i), column = chunk * PF_GEMM_CHUNK_BYTES;
#pragma unroll
            for (int row = 0; row < a_rows; row++) {
                if constexpr (quantizes)
                    to.a[i][row] = quantized[uint32_t(a[row]) + chunk];
                else
                    to.a[i][row] = pf_gemm_load_aligned(a[row] + column,
                                                        Whole ? PF_GEMM_CHUNK_BYTES : k - int32_t(column));
            }
        }
    }

    __device__ __forceinline__ void read_int4(operands &to, int j, int32_t step) const {
        const uint64_t block = b[j * side / PF_GEMM_INT4_ROWS] + uint64_t(uint32_t(step)) * b_step_bytes;
        const int row = j * side % PF_GEMM_INT4_ROWS + matrix_core::operand_row(lane_index());
#pragma unroll
        for (int i = 0; i < b_chunks; i++)
            to.b[j][i] = pf_gemm_read_once(block + pf_gemm_int4_offset(row, chunk_of(2 * i) / 2));
        to.scales[j] = pf_gemm_read<uint16_t>(block + PF_GEMM_INT4_SCALES + 2 * row);
    }
};

/* Asks L2 for the weights of the warp's first step, a line to a lane. Where the loads follow at once, that
 * would only delay them. */
__device__ __forceinline__ void prefetch_weights(const pf_gemm_args &args, const pf_gemm_tile &tile) {
    constexpr int strip = is_int4 ? PF_GEMM_INT4_ROWS : 1, lines = b_step_bytes / PF_GEMM_LINE_BYTES;
    const int32_t row = tile.n / strip + lane_index() / lines, step = int32_t(threadIdx.x / wave);
    if (lane_index() < tile_n / strip * lines && row * strip < args.n && step * depth < args.k)
        pf_gemm_prefetch(args.b + row * args.ldb + step * b_step_bytes +
                         lane_index() % lines * PF_GEMM_LINE_BYTES);
}

__device__ __forceinline__ void prefetch_vectors(const pf_gemm_args &args, int32_t n) {
    if (args.scale_b)
        pf_gemm_prefetch(args.scale_b + 4ULL * n * args.scale_b_step);
    if (args.bias)
        pf_gemm_prefetch(args.bias + uint64_t(n) * pf_gemm_element_size(args.bias_type));
}

__device__ __forceinline__ void quantize_a(const pf_gemm_args &args, int32_t first_m, shared_memory &shared) {
    const int stride = quantized_stride(args.k);
    pf_gemm_quantize_rows<wave>(
        args, first_m, min(args.m - first_m, tile_m), int(blockDim.x / wave), shared.magnitudes,
        [] { __syncthreads(); },
        [=](int row, int chunk, pf_gemm_chunk bytes) {
            if (chunk < stride)
                quantized[row * stride + chunk] = bytes;
        });
}

__device__ __forceinline__ void accumulate(warp_sums &sums, const reader &from) {
    const int32_t warps = int32_t(blockDim.x / wave), whole_steps = from.k / depth;
    int32_t step = int32_t(threadIdx.x / wave);
    operands loaded;
#pragma unroll 1
    for (; step < whole_steps; step += warps) {
        from.read<true>(loaded, step);
        loaded.multiply(sums);
    }
    if (step == whole_steps && from.k % depth) {
        from.read<false>(loaded, step);
        loaded.multiply(sums);
    }
}

__device__ __forceinline__ void store(const pf_gemm_args &args, const pf_gemm_tile &tile,
                                      const warp_sums &sums, shared_memory &shared) {
    constexpr int row_quads = tile_n / PF_GEMM_QUAD;
    const int rows = min(args.m - tile.m, tile_m), column = int(threadIdx.x % row_quads) * PF_GEMM_QUAD;
    const int first_row = int(threadIdx.x / row_quads);
    /* The epilogue's parameters arrive while the warps add up. */
    const pf_gemm_quad_store output(args, tile.n + column);
    const auto row_scale = [&](int row) {
        return quantizes ? pf_gemm_quantizer(shared.magnitudes[row]).scale() : output.row_scale(tile.m + row);
    };
    const float first_scale = row_scale(min(first_row, rows - 1));
    __syncthreads(); /* the totals have been cleared */
#pragma unroll
    for (int i = 0; i < tile_m / 16 * matrix_core::sums_per_lane; i++) {
        const int fragment = i / matrix_core::sums_per_lane, sum = i % matrix_core::sums_per_lane;
        const int row = 16 * fragment + matrix_core::sum_row(lane_index(), sum);
#pragma unroll
        for (int j = 0; j < b_rows; j++)
            if (row < rows)
                atomicAdd(&shared.totals[row][j * side + matrix_core::sum_column(lane_index(), sum)],
                          sums[fragment][j][sum]);
    }
    __syncthreads();
#pragma unroll 1
    for (int row = first_row; row < rows; row += int(blockDim.x / row_quads))
        output.store(tile.m + row, *reinterpret_cast<const pf_gemm_chunk *>(&shared.totals[row][column]),
                     row == first_row ? first_scale : row_scale(row));
}

} // namespace

extern "C" __global__ void __launch_bounds__(GEMM_THREADS, GEMM_RESIDENT) GEMM_KERNEL(pf_gemm_args batch) {
    __shared__ shared_memory shared;
    if (batch.group_rows)
        pf_gemm_await_previous_kernel();
    const pf_gemm_tile tile = pf_gemm_locate<tile_m, tile_n>(batch);
    if (!tile.exists())
        return;
    const pf_gemm_args args = pf_gemm_select(batch, tile.product);
    if constexpr (quantizes) {
        pf_gemm_prefetch_floats(args, tile.m, tile.n / tile_n);
        prefetch_weights(args, tile);
    }
    if (threadIdx.x < tile_n)
        prefetch_vectors(args, min(tile.n + int32_t(threadIdx.x), args.n - 1));
    for (uint32_t i = threadIdx.x; i < sizeof shared / PF_GEMM_CHUNK_BYTES; i += blockDim.x)
        reinterpret_cast<pf_gemm_chunk *>(&shared)[i] = pf_gemm_chunk{0, 0, 0, 0};
    const reader from(args, tile);
    if constexpr (quantizes)
        __syncthreads();
    pf_gemm_await_previous_kernel();

    if constexpr (quantizes)
        quantize_a(args, tile.m, shared);
    warp_sums sums = {};
    accumulate(sums, from);
    pf_gemm_launch_dependents();
    store(args, tile, sums, shared);
}
