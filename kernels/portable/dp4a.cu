/* The GEMM for devices without matrix cores, and for operands of any alignment or layout. It is built on the
 * four-way dot product, which is one instruction on NVIDIA and most AMD GPUs.
 *
 * GEMM_TILE_M, the side of a block's square of D, is 64 or 128. The 16 x 16 threads each take a 4 x 4 patch
 * of every 64 x 64 quarter. */
#include "../common/locate.h"
#include "../common/quad_store.h"
#include "../common/tile_loader.h"

namespace {

constexpr int tile = GEMM_TILE_M;
constexpr int depth = 64;
constexpr int side = 16;
constexpr int threads = side * side;
constexpr int patch = 4;
constexpr int share = tile / side; /* rows, and columns, of one thread */

using loader = pf_gemm_tile_loader<tile, depth, threads>;

/* An operand's tile as words of four values of K, turned so that one wide read gives a word of four rows. */
struct __align__(16) turned_tile {
    int words[depth / 4][tile];

    /* Threads that write the same row at different K would all meet in one bank without this. */
    static __device__ __forceinline__ int swizzle(int row, int word) {
        return row ^ (word / 4 * 8);
    }

    __device__ __forceinline__ void put(const loader &from) {
        const int word = loader::column() * 4;
#pragma unroll
        for (int i = 0; i < loader::count; i++) {
            const int row = swizzle(loader::row(i), word);
            words[word + 0][row] = from.chunks[i].x;
            words[word + 1][row] = from.chunks[i].y;
            words[word + 2][row] = from.chunks[i].z;
            words[word + 3][row] = from.chunks[i].w;
        }
    }

    __device__ __forceinline__ void get(int (&to)[share], int word, int first_row) const {
#pragma unroll
        for (int i = 0; i < share; i += patch) {
            const int4 rows =
                *reinterpret_cast<const int4 *>(&words[word][swizzle(first_row, word) + i * side]);
            to[i + 0] = rows.x;
            to[i + 1] = rows.y;
            to[i + 2] = rows.z;
            to[i + 3] = rows.w;
        }
    }
};

/* How far a thread's i-th row, or column, lies from its first. */
__device__ __forceinline__ int spread(int i) {
    return i / patch * patch * side + i % patch;
}

__device__ __forceinline__ bool is_aligned(uint64_t matrix, int64_t stride) {
    return (matrix | uint64_t(stride)) % PF_GEMM_CHUNK_BYTES == 0;
}

__device__ __forceinline__ void accumulate(int (&sums)[share][share], const turned_tile &a,
                                           const turned_tile &b, int row, int column) {
#pragma unroll pf_gemm_unrolled < 4>
    for (int word = 0; word < depth / 4; word++) {
        int a_words[share];
        int b_words[share];
        a.get(a_words, word, row);
        b.get(b_words, word, column);
#pragma unroll
        for (int i = 0; i < share; i++)
#pragma unroll
            for (int j = 0; j < share; j++)
                sums[i][j] = __dp4a(a_words[i], b_words[j], sums[i][j]);
    }
}

/* The sums move up through the first patch's first row, so that its code serves all while they stay in
 * registers. */
__device__ __forceinline__ void store(const pf_gemm_args &args, int (&sums)[share][share], int32_t first_m,
                                      int32_t first_n) {
#pragma unroll 1
    for (int column = 0; column < share; column += patch) {
        const pf_gemm_quad_store output(args, first_n + spread(column));
#pragma unroll 1
        for (int row = 0; row < share; row++) {
            if (first_m + spread(row) < args.m)
                output.store(first_m + spread(row),
                             pf_gemm_chunk{sums[0][0], sums[0][1], sums[0][2], sums[0][3]});
#pragma unroll
            for (int i = 1; i < share * share / patch; i++)
#pragma unroll
                for (int j = 0; j < patch; j++)
                    sums[(i - 1) % share][(i - 1) / share * patch + j] =
                        sums[i % share][i / share * patch + j];
        }
    }
}

} // namespace

extern "C" __global__ void __launch_bounds__(threads) GEMM_KERNEL(pf_gemm_args batch) {
    __shared__ turned_tile a_tile;
    __shared__ turned_tile b_tile;

    pf_gemm_await_previous_kernel();
    const pf_gemm_tile corner = pf_gemm_locate<tile, tile>(batch);
    if (!corner.exists())
        return;
    const pf_gemm_args args = pf_gemm_select(batch, corner.product);
    const int row = int(threadIdx.x) / side * patch;
    const int column = int(threadIdx.x) % side * patch;
    loader a(args.a, args.lda, 1, is_aligned(args.a, args.lda), corner.m, args.m);
    loader b(args.b, args.b_is_kn ? 1 : args.ldb, args.b_is_kn ? args.ldb : 1,
             !args.b_is_kn && is_aligned(args.b, args.ldb), corner.n, args.n);

    int sums[share][share] = {};
    a.fetch(args.k);
    b.fetch(args.k);
    for (int32_t k_left = args.k; k_left > 0; k_left -= depth) {
        a_tile.put(a);
        b_tile.put(b);
        __syncthreads();
        a.fetch(k_left - depth);
        b.fetch(k_left - depth);
        accumulate(sums, a_tile, b_tile, row, column);
        __syncthreads();
    }
    store(args, sums, corner.m + row, corner.n + column);
}
