/* The mma.sync kernels. Four warps share a tile, which passes through a ring in shared memory 64 bytes of K
 * at a time. With GEMM_ASYNC (sm_80 and later) cp.async fills the ring; on Turing, and for rows that are not
 * aligned to 16 bytes, the next step waits in registers while this one is multiplied. */
#include "../common/bytes.h"
#include "../common/epilogue.h"

constexpr int tile_m = GEMM_TILE_M, tile_n = GEMM_TILE_N;
constexpr int threads = 128;
constexpr int warp_m = tile_m / 2, warp_n = tile_n / 2;
constexpr int k_step = 64;
constexpr int pieces_per_row = k_step / 16;
constexpr int rows_per_pass = threads / pieces_per_row;
constexpr int passes = (tile_m + tile_n) / rows_per_pass;
constexpr int stage_pieces = (tile_m + tile_n) * pieces_per_row;
constexpr int stages = GEMM_ASYNC ? 48 * 1024 / (16 * stage_pieces) : 2;
constexpr int band = 16; /* rows of tiles that are walked together, to share L2 */

using Sums = int32_t[warp_m / 16][warp_n / 8][4];

/* A stage holds A's rows, then B's. The swizzle puts any eight rows' pieces into different banks. */
__device__ __forceinline__ int piece_index(int row, int piece) {
    return row * pieces_per_row + (piece ^ (row / 2 % pieces_per_row));
}

__device__ __forceinline__ uint32_t shared_address(const void *pointer) {
    uint32_t address;
    asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }"
        : "=r"(address)
        : "l"(pointer));
    return address;
}

__device__ __forceinline__ void load_fragment(uint32_t (&to)[4], const uint4 *from) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(from))
                 : "memory");
}

/* sums[16 x 8] += a[16 x 32] * b[8 x 32]^T. Turing takes it in quarters. */
__device__ __forceinline__ void multiply(int32_t (&sums)[4], const uint32_t (&a)[4], const uint32_t *b) {
#if GEMM_ASYNC
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
    for (int i = 0; i < 4; i++)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
            : "r"(a[i]), "r"(b[i / 2]));
#endif
}

__device__ __forceinline__ void multiply_stage(Sums &sums, const uint4 *stage) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int a_row = warp / 2 * warp_m + lane % 16;
    const int b_row = tile_m + warp % 2 * warp_n + lane % 8 + lane / 16 * 8;
#pragma unroll
    for (int piece = 0; piece < pieces_per_row; piece += 2) {
        uint32_t a[warp_m / 16][4], b[warp_n / 16][4];
#pragma unroll
        for (int i = 0; i < warp_m / 16; i++)
            load_fragment(a[i], stage + piece_index(a_row, piece + lane / 16) + 16 * i * pieces_per_row);
#pragma unroll
        for (int j = 0; j < warp_n / 16; j++)
            load_fragment(b[j], stage + piece_index(b_row, piece + lane / 8 % 2) + 16 * j * pieces_per_row);
#pragma unroll
        for (int i = 0; i < warp_m / 16; i++)
#pragma unroll
            for (int j = 0; j < warp_n / 8; j++)
                multiply(sums[i][j], a[i], &b[j / 2][j % 2 * 2]);
    }
}

/* The pieces of a stage that this thread fetches: one in each pass. */
struct Fetcher {
    const pf_gemm_args &args;
    int32_t m, n;

    __device__ pf_gemm_matrix matrix(int pass) const {
        if (pass * rows_per_pass < tile_m)
            return {args.a, args.lda, args.m, args.k};
        return {args.b, args.ldb, args.n, args.k};
    }
    /* Rows past the edge repeat the last one: their sums are never stored. */
    __device__ int32_t row(int pass) const {
        const int row = pass * rows_per_pass + threadIdx.x / pieces_per_row;
        return pass * rows_per_pass < tile_m ? min(m + row, args.m - 1) : min(n + row - tile_m, args.n - 1);
    }
    __device__ static int32_t column(int step) {
        return step * k_step + threadIdx.x % pieces_per_row * 16;
    }
    __device__ static int place(int pass) {
        return piece_index(threadIdx.x / pieces_per_row, threadIdx.x % pieces_per_row) + pass * threads;
    }
};

__device__ __forceinline__ void sum_through_registers(Sums &sums, const Fetcher &fetcher, uint4 *ring) {
    const int steps = (fetcher.args.k + k_step - 1) / k_step;
#pragma unroll 1
    for (int step = 0; step <= steps; step++) {
        uint4 next[passes];
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            next[pass] = pf_gemm_load_16(fetcher.matrix(pass), fetcher.row(pass), Fetcher::column(step));
        if (step > 0)
            multiply_stage(sums, ring + (step - 1) % 2 * stage_pieces);
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            ring[step % 2 * stage_pieces + Fetcher::place(pass)] = next[pass];
        __syncthreads();
    }
}

#if GEMM_ASYNC
__device__ __forceinline__ void start_copy(const uint64_t (&rows)[passes], int32_t k, int step,
                                           uint4 *stage) {
    const int32_t column = Fetcher::column(step);
    if ((step + 1) * k_step <= k) {
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(
                             shared_address(stage + Fetcher::place(pass))),
                         "l"(rows[pass] + column)
                         : "memory");
    } else if (step * k_step < k) {
        /* A whole piece here might reach past the end of the matrix. */
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            stage[Fetcher::place(pass)] = pf_gemm_load_bytes(rows[pass] + column, min(16, k - column));
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
}

__device__ __forceinline__ void sum_asynchronously(Sums &sums, const Fetcher &fetcher, uint4 *ring) {
    const int32_t k = fetcher.args.k;
    uint64_t rows[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++)
        rows[pass] = fetcher.matrix(pass).address + fetcher.row(pass) * fetcher.matrix(pass).stride;
#pragma unroll 1
    for (int step = 0; step < stages - 1; step++)
        start_copy(rows, k, step, ring + step * stage_pieces);
    int filling = stages - 1, reading = 0;
#pragma unroll 1
    for (int step = 0; step * k_step < k; step++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
        __syncthreads();
        start_copy(rows, k, step + stages - 1, ring + filling * stage_pieces);
        multiply_stage(sums, ring + reading * stage_pieces);
        filling = reading;
        reading = reading + 1 == stages ? 0 : reading + 1;
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
}
#endif

constexpr int slab_stride = warp_n + 8; /* the padding spreads eight rows over the banks */

__device__ __forceinline__ void store_slab(const pf_gemm_args &args, const int32_t *slab, int32_t m,
                                           int32_t n) {
#pragma unroll 1
    for (int column = threadIdx.x % 32; column < warp_n && n + column < args.n; column += 32) {
        const pf_gemm_column_terms terms = pf_gemm_load_column(args, n + column);
#pragma unroll 1
        for (int row = 0; row < min(16, args.m - m); row++) {
            const int32_t sum = slab[row * slab_stride + column];
            if (pf_gemm_is_plain(args))
                reinterpret_cast<int32_t *>(args.d)[(m + row) * args.ldd + n + column] = sum;
            else
                pf_gemm_store(args, m + row, n + column, sum, pf_gemm_load_row(args, m + row), terms);
        }
    }
}

/* A warp passes its sums through shared memory 16 rows at a time, so that it writes whole rows of D. */
__device__ __forceinline__ void store(const pf_gemm_args &args, const Sums &sums, uint4 *ring, int32_t m,
                                      int32_t n) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int32_t *slab = reinterpret_cast<int32_t *>(ring) + warp * 16 * slab_stride;
#pragma unroll
    for (int i = 0; i < warp_m / 16; i++) {
#pragma unroll
        for (int j = 0; j < warp_n / 8; j++)
#pragma unroll
            for (int e = 0; e < 4; e++)
                slab[(lane / 4 + e / 2 * 8) * slab_stride + 8 * j + lane % 4 * 2 + e % 2] = sums[i][j][e];
        __syncwarp();
        store_slab(args, slab, m + warp / 2 * warp_m + 16 * i, n + warp % 2 * warp_n);
        __syncwarp();
    }
}

extern "C" __global__ void __launch_bounds__(threads, 2) GEMM_KERNEL(pf_gemm_args args) {
    __shared__ uint4 ring[stages * stage_pieces];
    static_assert(sizeof ring >= 4 * 16 * slab_stride * sizeof(int32_t), "the slabs reuse the ring");

    const uint32_t tiles_down = (args.m - 1) / tile_m + 1, tiles_across = (args.n - 1) / tile_n + 1;
    const uint32_t first_row = blockIdx.x / (band * tiles_across) * band;
    const uint32_t within = blockIdx.x % (band * tiles_across);
    const uint32_t height = tiles_down - first_row < band ? tiles_down - first_row : band;
    const Fetcher fetcher = {args, static_cast<int32_t>((first_row + within % height) * tile_m),
                             static_cast<int32_t>(within / height * tile_n)};
    Sums sums = {};
#if GEMM_ASYNC
    if (args.k > 0 && (args.a | args.b | args.lda | args.ldb) % 16 == 0)
        sum_asynchronously(sums, fetcher, ring);
    else
#endif
        sum_through_registers(sums, fetcher, ring);
    store(args, sums, ring, fetcher.m, fetcher.n);
}
