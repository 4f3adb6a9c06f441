/* The tiled GEMM on AMD's matrix cores: MFMA on CDNA, WMMA on RDNA.
 *
 * Two columns of waves share a tile. Shared memory holds one step of K, and registers hold the next. A step
 * is multiplied in slices. Once the last slice is in registers, shared memory is free, so the writes of the
 * next step and the loads of the one after it are spread among that slice's products. */
#include "../common/locate.h"
#include "../common/quad_store.h"
#include "../common/tile_loader.h"
#include "matrix_core.h"

namespace {

using matrix_core::side;

constexpr int tile_m = GEMM_TILE_M, tile_n = GEMM_TILE_N;
constexpr int depth = GEMM_DEPTH, threads = GEMM_THREADS;
constexpr int row_chunks = depth / PF_GEMM_CHUNK_BYTES;
constexpr int slices = row_chunks / matrix_core::chunks;

/* The waves interleave: each takes one 16 x 16 fragment of every patch of this size. */
constexpr int patch_m = threads / matrix_core::wave / 2 * side, patch_n = 2 * side;
constexpr int patches_down = tile_m / patch_m, patches_across = tile_n / patch_n;
typedef matrix_core::sums wave_sums[patches_down][patches_across];

template <int Rows> struct operand_tile {
    using loader = pf_gemm_tile_loader<Rows, depth, threads>;
    static_assert(row_chunks >= 8, "the swizzle spans one row of banks");

    pf_gemm_chunk chunks[Rows * row_chunks];

    /* The same chunk of eight neighbouring rows covers all 32 banks. Padding would do that too, but would
     * leave room for only one block in a compute unit's 64 KiB. */
    static __device__ __forceinline__ int place(int row, int chunk) {
        return row * row_chunks + (chunk ^ (row % 8));
    }

    /* The swizzle repeats every eight rows, so the offsets of further chunks and patches stay constants. */
    __device__ __forceinline__ void put(const loader &from, int i) {
        chunks[i * threads + place(loader::row(0), loader::column())] = from.chunks[i];
    }

    __device__ __forceinline__ pf_gemm_chunk get(int patch_row, int row, int chunk) const {
        return chunks[patch_row * row_chunks + place(row, chunk)];
    }
};

using a_loader = operand_tile<tile_m>::loader;
using b_loader = operand_tile<tile_n>::loader;

union shared_memory {
    struct {
        operand_tile<tile_m> a;
        operand_tile<tile_n> b;
    } step;
    int32_t strip[patch_m][tile_n]; /* one row of patches on its way to D */
};

/* The lane, and where its wave's fragment lies in a patch. */
struct position {
    int lane, row, column;
};

/* A wave's operands for one slice. */
struct fragments {
    pf_gemm_chunk a[patches_down], b[patches_across];

    __device__ __forceinline__ fragments(const shared_memory &shared, position self, int slice) {
        const int row = matrix_core::operand_row(self.lane);
        const int chunk = slice * matrix_core::chunks + matrix_core::operand_chunk(self.lane);
#pragma unroll
        for (int j = 0; j < patches_across; j++)
            b[j] = shared.step.b.get(j * patch_n, self.column + row, chunk);
#pragma unroll
        for (int i = 0; i < patches_down; i++)
            a[i] = shared.step.a.get(i * patch_m, self.row + row, chunk);
    }

    /* One of `Shares` shares of the slice's products. */
    template <int Shares> __device__ __forceinline__ void multiply(wave_sums &sums, int share) const {
        constexpr int products = patches_down * patches_across;
#pragma unroll
        for (int i = 0; i < products; i++)
            if (i * Shares / products == share)
                matrix_core::multiply_add(sums[i / patches_across][i % patches_across],
                                          &a[i / patches_across], b[i % patches_across]);
    }
};

/* Moves one chunk of the next step to shared memory. `Whole` says that the step after it ends within K, and
 * starts the load of that one's chunk. */
template <bool Whole>
__device__ __forceinline__ void refill(shared_memory &shared, a_loader &a, b_loader &b, int i) {
    if (i < a_loader::count) {
        shared.step.a.put(a, i);
        if (Whole)
            a.fetch_whole(i);
    } else {
        shared.step.b.put(b, i - a_loader::count);
        if (Whole)
            b.fetch_whole(i - a_loader::count);
    }
}

constexpr int refills = a_loader::count + b_loader::count;

/* The scheduler may move nothing across a sched_barrier. Left alone, it bunches the loads, or starts them
 * last. */
template <bool Whole>
__device__ __forceinline__ void step(wave_sums &sums, shared_memory &shared, a_loader &a, b_loader &b,
                                     position self) {
    __syncthreads();
    /* Unrolled, RDNA's many slices would all be read first, into more registers than there are. */
#pragma unroll 1
    for (int slice = 0; slice < slices - 1; slice++)
        fragments(shared, self, slice).multiply<1>(sums, 0);
    const fragments last(shared, self, slices - 1);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < refills; i++) {
        __builtin_amdgcn_sched_barrier(0);
        refill<Whole>(shared, a, b, i);
        last.multiply<refills>(sums, i);
    }
    __builtin_amdgcn_sched_barrier(0);
}

/* Sums pass through shared memory, so that each thread stores four neighbours, and needs the parameters of
 * only those columns. The patches move up through the first row, so that its code serves all. */
__device__ __forceinline__ void store(const pf_gemm_args &args, wave_sums &sums, shared_memory &shared,
                                      const pf_gemm_tile &tile, position self) {
    constexpr int row_quads = tile_n / PF_GEMM_QUAD;
    static_assert(threads % row_quads == 0, "a thread keeps to its columns");
    const int column = int(threadIdx.x % row_quads) * PF_GEMM_QUAD;
    const pf_gemm_quad_store output(args, tile.n + column);
#pragma unroll 1
    for (int32_t m = tile.m; m < min(tile.m + tile_m, args.m); m += patch_m) {
        __syncthreads();
#pragma unroll
        for (int j = 0; j < patches_across; j++) {
#pragma unroll
            for (int sum = 0; sum < matrix_core::sums_per_lane; sum++)
                shared.strip[self.row + matrix_core::sum_row(self.lane, sum)]
                            [j * patch_n + self.column + matrix_core::sum_column(self.lane, sum)] =
                    sums[0][j][sum];
#pragma unroll
            for (int i = 1; i < patches_down; i++)
                sums[i - 1][j] = sums[i][j];
        }
        __syncthreads();
#pragma unroll 1
        for (int row = int(threadIdx.x / row_quads); row < min(patch_m, args.m - m);
             row += threads / row_quads)
            output.store(m + row, *reinterpret_cast<const pf_gemm_chunk *>(&shared.strip[row][column]));
    }
}

} // namespace

extern "C" __global__ void __launch_bounds__(threads) GEMM_KERNEL(pf_gemm_args batch) {
    __shared__ shared_memory shared;
    const pf_gemm_tile tile = pf_gemm_locate<tile_m, tile_n>(batch);
    if (!tile.exists())
        return;
    const pf_gemm_args args = pf_gemm_select(batch, tile.product);
    const int wave = int(threadIdx.x / matrix_core::wave);
    const position self = {int(threadIdx.x % matrix_core::wave), wave / 2 * side, wave % 2 * side};
    a_loader a(args.a, args.lda, 1, true, tile.m, args.m);
    b_loader b(args.b, args.ldb, 1, true, tile.n, args.n);

    a.fetch(args.k);
    b.fetch(args.k);
#pragma unroll
    for (int i = 0; i < refills; i++)
        refill<false>(shared, a, b, i);
    a.fetch(args.k - depth);
    b.fetch(args.k - depth);

    wave_sums sums = {};
    int32_t k_left = args.k;
    /* The last steps have a loop of their own, which keeps the main one free of branches. */
    for (; k_left >= 3 * depth; k_left -= depth)
        step<true>(sums, shared, a, b, self);
    for (; k_left > 0; k_left -= depth) {
        step<false>(sums, shared, a, b, self);
        a.fetch(k_left - 2 * depth);
        b.fetch(k_left - 2 * depth);
    }
    store(args, sums, shared, tile, self);
}
