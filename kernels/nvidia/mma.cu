/* The tiled mma.sync kernels. Two rows of warps share a tile, which passes through a ring in shared memory.
 *
 * From sm_80 on, cp.async fills the ring. Its copies, and the loads of the next fragments, are spread among
 * the products, so that a warp keeps its tensor core busy by itself. On Turing, and for rows that are not
 * aligned to 16 bytes, the next step waits in registers while this one is multiplied. */
#include "../common/bytes.h"
#include "../common/locate.h"
#include "../common/quad_store.h"
#include "mma.h"

constexpr int tile_m = GEMM_TILE_M, tile_n = GEMM_TILE_N;
constexpr int threads = GEMM_THREADS, depth = GEMM_DEPTH;
constexpr int warps_across = threads / 64;
constexpr int warp_m = tile_m / 2, warp_n = tile_n / warps_across;
constexpr int row_chunks = depth / PF_GEMM_CHUNK_BYTES;
constexpr int rows_per_pass = threads / row_chunks;
constexpr int passes = (tile_m + tile_n) / rows_per_pass;
constexpr int slices = depth / 32; /* of a step: one instruction's K */
constexpr int stage_bytes = (tile_m + tile_n) * depth;

using Sums = int[warp_m / 16][warp_n / 8][4];

extern __shared__ __align__(128) uint8_t ring[];

/* A stage holds A's rows, then B's. The swizzle puts any eight rows' chunks into different banks. */
__device__ __forceinline__ int chunk_offset(int row, int chunk) {
    return row * depth + (chunk ^ (row * row_chunks / 8 % row_chunks)) * PF_GEMM_CHUNK_BYTES;
}

/* A warp's operands for one slice. */
struct Fragments {
    int a[warp_m / 16][4], b[warp_n / 16][4];

    __device__ __forceinline__ void load(uint32_t stage, int slice) {
        const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
        const int a_offset = chunk_offset(warp / warps_across * warp_m + lane % 16, lane / 16);
        const int b_offset =
            chunk_offset(tile_m + warp % warps_across * warp_n + lane % 8 + lane / 16 * 8, lane / 8 % 2);
#pragma unroll
        for (int i = 0; i < warp_m / 16; i++)
            load_fragment(a[i], stage + (a_offset ^ 32 * slice) + 16 * i * depth);
#pragma unroll
        for (int j = 0; j < warp_n / 16; j++)
            load_fragment(b[j], stage + (b_offset ^ 32 * slice) + 16 * j * depth);
    }

    /* To and fro, so that neighbouring instructions share an operand. */
    __device__ __forceinline__ void multiply(Sums &sums) const {
#pragma unroll
        for (int j = 0; j < warp_n / 8; j++) {
#pragma unroll
            for (int step = 0; step < warp_m / 16; step++) {
                const int i = j % 2 ? warp_m / 16 - 1 - step : step;
                mma(sums[i][j], a[i], &b[j / 2][j % 2 * 2]);
            }
        }
    }
};

/* The chunks of a stage that this thread fetches: one in each pass. */
struct Fetcher {
    const pf_gemm_args &args;
    int32_t m, n;

    __device__ static bool is_a(int pass) {
        return pass * rows_per_pass < tile_m;
    }
    __device__ pf_gemm_matrix matrix(int pass) const {
        if (is_a(pass))
            return {args.a, args.lda, args.m, args.k};
        return {args.b, args.ldb, args.n, args.k};
    }
    __device__ int32_t row(int pass) const {
        const int row = pass * rows_per_pass + threadIdx.x / row_chunks;
        return is_a(pass) ? m + row : n + row - tile_m;
    }
    /* Rows past the edge are not read, and may hold anything: their sums are never stored. */
    __device__ bool has_row(int pass) const {
        return row(pass) < matrix(pass).rows;
    }
    __device__ static int32_t column() {
        return threadIdx.x % row_chunks * PF_GEMM_CHUNK_BYTES;
    }
    __device__ static int offset(int pass) {
        return chunk_offset(threadIdx.x / row_chunks, threadIdx.x % row_chunks) +
               pass * rows_per_pass * depth;
    }
};

__device__ __forceinline__ void multiply_stage(Sums &sums, int stage) {
#pragma unroll
    for (int slice = 0; slice < slices; slice++) {
        Fragments fragments;
        fragments.load(shared_address(ring) + stage * stage_bytes, slice);
        fragments.multiply(sums);
    }
}

/* Large steps go in several batches, which keeps the sums in registers. */
__device__ __forceinline__ void sum_through_registers(Sums &sums, const Fetcher &fetcher) {
    constexpr int batch = passes <= 8 ? passes : 4;
    const int steps = (fetcher.args.k + depth - 1) / depth;
#pragma unroll 1
    for (int step = 0; step <= steps; step++) {
#pragma unroll 1
        for (int first = 0; first < passes; first += batch) {
            pf_gemm_chunk next[batch];
#pragma unroll
            for (int i = 0; i < batch; i++)
                next[i] = pf_gemm_load_16(fetcher.matrix(first + i), fetcher.row(first + i),
                                          step * depth + Fetcher::column());
            if (step > 0 && first == 0)
                multiply_stage(sums, (step - 1) % 2);
#pragma unroll
            for (int i = 0; i < batch; i++)
                *reinterpret_cast<pf_gemm_chunk *>(ring + step % 2 * stage_bytes +
                                                   Fetcher::offset(first + i)) = next[i];
        }
        __syncthreads();
    }
}

#if __CUDA_ARCH__ >= 800
constexpr int stages = GEMM_STAGES;

/* Offsets within a tile take half the registers of addresses. */
constexpr int64_t longest_async_stride = (int64_t(1) << 32) / (tile_m > tile_n ? tile_m : tile_n);

struct Copier {
    static constexpr uint32_t no_row = ~0U;
    uint64_t a, b; /* the tile's corners, at the next step */
    uint32_t offsets[passes];
    uint32_t to;    /* the stage for the next step */
    int32_t k_left; /* from that step on */

    __device__ __forceinline__ explicit Copier(const Fetcher &fetcher)
        : a(fetcher.args.a + fetcher.m * fetcher.args.lda), b(fetcher.args.b + fetcher.n * fetcher.args.ldb),
          to(shared_address(ring)), k_left(fetcher.args.k) {
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            offsets[pass] = fetcher.has_row(pass)
                                ? (fetcher.row(pass) - (Fetcher::is_a(pass) ? fetcher.m : fetcher.n)) *
                                          uint32_t(fetcher.matrix(pass).stride) +
                                      Fetcher::column()
                                : no_row;
    }

    /* Starts one of the `Shares` shares of the next step. `Whole` says that all of it lies inside the
     * matrices. */
    template <bool Whole, int Shares> __device__ __forceinline__ void start(int share) const {
#pragma unroll
        for (int pass = share * passes / Shares; pass < (share + 1) * passes / Shares; pass++) {
            const uint64_t from = (Fetcher::is_a(pass) ? a : b) + offsets[pass];
            const int bytes = min(k_left - Fetcher::column(), PF_GEMM_CHUNK_BYTES);
            if constexpr (Whole)
                copy_async(to + Fetcher::offset(pass), from);
            else if (k_left > 0 && offsets[pass] != no_row)
                copy_async(to + Fetcher::offset(pass), bytes > 0 ? from : a, max(bytes, 0));
        }
    }

    __device__ __forceinline__ static uint32_t after(uint32_t stage) {
        return stage == shared_address(ring) + (stages - 1) * stage_bytes ? shared_address(ring)
                                                                          : stage + stage_bytes;
    }

    __device__ __forceinline__ void commit() {
        copy_commit();
        a += depth;
        b += depth;
        k_left -= depth;
        to = after(to);
    }
};

/* The step's one barrier comes before its last slice, whose fragments are in registers by then. It both
 * publishes the next stage and frees this one. */
template <bool Whole>
__device__ __forceinline__ void step(Sums &sums, Fragments (&fragments)[2], Copier &copier, uint32_t &stage) {
#pragma unroll
    for (int slice = 0; slice < slices; slice++) {
        if (slice == slices - 1) {
            copy_wait<stages - 2>();
            __syncthreads();
            stage = Copier::after(stage);
        }
        fragments[(slice + 1) % 2].load(stage, (slice + 1) % slices);
        copier.start<Whole, slices>((slice + 1) % slices);
        if (slice == slices - 2)
            copier.commit();
        fragments[slice % 2].multiply(sums);
    }
}

__device__ __forceinline__ void sum_asynchronously(Sums &sums, const Fetcher &fetcher) {
    Copier copier(fetcher);
#pragma unroll 1
    for (int i = 0; i < stages - 1; i++) {
        copier.start<false, 1>(0);
        copier.commit();
    }
    copier.start<false, slices>(0);
    copy_wait<stages - 2>();
    __syncthreads();
    uint32_t stage = shared_address(ring);
    Fragments fragments[2];
    fragments[0].load(stage, 0);
    const bool is_inside = fetcher.m + tile_m <= fetcher.args.m && fetcher.n + tile_n <= fetcher.args.n;
#pragma unroll 1
    for (int steps = is_inside ? copier.k_left / depth - 1 : 0; steps > 0; steps--)
        step<true>(sums, fragments, copier, stage);
    pf_gemm_launch_dependents();
#pragma unroll 1
    while (copier.k_left > -(stages - 1) * depth)
        step<false>(sums, fragments, copier, stage);
    copy_wait<0>();
    __syncthreads();
}
#endif

constexpr int slab_stride = warp_n + 8; /* the padding spreads eight rows over the banks */
static_assert(threads / 32 * 16 * slab_stride * sizeof(int) <= 2 * stage_bytes, "the slabs reuse the ring");

/* A warp passes its sums through shared memory 16 rows at a time, so that it writes whole rows of D, and one
 * copy of the epilogue's code serves all. */
__device__ __forceinline__ void store_slabs(const pf_gemm_args &args, const Sums &sums, int32_t m,
                                            int32_t n) {
    constexpr int row_quads = warp_n / PF_GEMM_QUAD;
    const int lane = threadIdx.x % 32;
    int *slab = reinterpret_cast<int *>(ring) + threadIdx.x / 32 * 16 * slab_stride;
    const pf_gemm_quad_store output(args, n + lane % row_quads * PF_GEMM_QUAD);
#pragma unroll 1
    for (int first = 0; first < warp_m && m + first < args.m; first += 16) {
        const float row_scale = output.row_scale(min(m + first + lane % 16, args.m - 1));
#pragma unroll
        for (int i = 0; i < warp_m / 16; i++) {
            if (16 * i != first)
                continue;
#pragma unroll
            for (int j = 0; j < warp_n / 4; j++)
                *reinterpret_cast<int2 *>(
                    &slab[(lane / 4 + j % 2 * 8) * slab_stride + j / 2 * 8 + lane % 4 * 2]) =
                    make_int2(sums[i][j / 2][j % 2 * 2], sums[i][j / 2][j % 2 * 2 + 1]);
        }
        __syncwarp();
#pragma unroll 1
        for (int row = lane / row_quads; row < 16; row += 32 / row_quads) {
            const float scale = __shfl_sync(~0U, row_scale, row);
            if (m + first + row < args.m)
                output.store(m + first + row,
                             *reinterpret_cast<pf_gemm_chunk *>(
                                 &slab[row * slab_stride + lane % row_quads * PF_GEMM_QUAD]),
                             scale);
        }
        __syncwarp();
    }
}

/* The commonest results, inside D and aligned, leave straight from the registers, a pair at a time. */
template <typename Pair, typename MakePair>
__device__ __forceinline__ void store_pairs(const pf_gemm_args &args, int32_t m, int32_t n,
                                            MakePair make_pair) {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int half = 0; half < warp_m / 8; half++) {
        const int32_t row = m + 8 * half + lane / 4;
        const uint64_t to = args.d + (row * args.ldd + n + lane % 4 * 2) * (sizeof(Pair) / 2);
#pragma unroll
        for (int j = 0; j < warp_n / 8; j++)
            if (row < args.m)
                pf_gemm_write<Pair>(to + 4 * j * sizeof(Pair), make_pair(half, j));
    }
}

template <int Type>
__device__ __forceinline__ void store_scaled(const pf_gemm_args &args, const Sums &sums, int32_t m,
                                             int32_t n) {
    const int lane = threadIdx.x % 32;
    float row_scales[warp_m / 8], scales[warp_n / 4], biases[warp_n / 4];
#pragma unroll
    for (int i = 0; i < warp_m / 8; i++)
        row_scales[i] =
            pf_gemm_param(args.scale_a, min(m + 8 * i + lane / 4, args.m - 1) * args.scale_a_step, 1.0f);
#pragma unroll
    for (int i = 0; i < warp_n / 4; i++) {
        const int32_t column = n + i / 2 * 8 + lane % 4 * 2 + i % 2;
        scales[i] = pf_gemm_param(args.scale_b, column * args.scale_b_step, 1.0f);
        biases[i] = __uint_as_float(pf_gemm_bias_bits(args, column));
    }
    if (args.bias_type == Type) {
#pragma unroll
        for (float &bias : biases)
            bias = pf_gemm_to_float(__float_as_uint(bias), Type);
    }
    store_pairs<uint32_t>(args, m, n, [&](int half, int j) {
        int32_t pair[2];
#pragma unroll
        for (int i = 0; i < 2; i++)
            pair[i] = __float_as_int(pf_gemm_scale(sums[half / 2][j][half % 2 * 2 + i], row_scales[half],
                                                   scales[2 * j + i], biases[2 * j + i]));
        pf_gemm_convert(Type, pair);
        return uint32_t(pair[0]) | uint32_t(pair[1]) << 16;
    });
}

__device__ __forceinline__ void store(const pf_gemm_args &args, const Sums &sums, const pf_gemm_tile &tile) {
    const int warp = threadIdx.x / 32;
    const int32_t m = tile.m + warp / warps_across * warp_m, n = tile.n + warp % warps_across * warp_n;
    const bool takes_pairs = n + warp_n <= args.n &&
                             (args.d / pf_gemm_element_size(args.d_type) | args.ldd) % 2 == 0 &&
                             !(args.zero_a | args.residual) && !args.activation;
    if (takes_pairs && pf_gemm_is_plain(args))
        store_pairs<pf_gemm_half_chunk>(args, m, n, [&](int half, int j) {
            return pf_gemm_half_chunk{sums[half / 2][j][half % 2 * 2], sums[half / 2][j][half % 2 * 2 + 1]};
        });
    else if (takes_pairs && args.d_type == PF_GEMM_BF16)
        store_scaled<PF_GEMM_BF16>(args, sums, m, n);
    else if (takes_pairs && args.d_type == PF_GEMM_FP16)
        store_scaled<PF_GEMM_FP16>(args, sums, m, n);
    else
        store_slabs(args, sums, m, n);
}

extern "C" __global__ void __launch_bounds__(threads, GEMM_RESIDENT) GEMM_KERNEL(pf_gemm_args batch) {
    if (batch.group_rows)
        pf_gemm_await_previous_kernel();
    const pf_gemm_tile tile = pf_gemm_locate<tile_m, tile_n>(batch);
    if (!tile.exists())
        return;
    const pf_gemm_args args = pf_gemm_select(batch, tile.product);
    const Fetcher fetcher = {args, tile.m, tile.n};
    pf_gemm_await_previous_kernel();
    Sums sums = {};
#if __CUDA_ARCH__ >= 800
    if (args.k > 0 && (args.a | args.b | args.lda | args.ldb) % 16 == 0 && args.lda < longest_async_stride &&
        args.ldb < longest_async_stride)
        sum_asynchronously(sums, fetcher);
    else
#endif
        sum_through_registers(sums, fetcher);
    store(args, sums, tile);
}
