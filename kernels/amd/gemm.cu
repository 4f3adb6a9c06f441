/* The GEMM on AMD's matrix cores: MFMA on CDNA, WMMA on RDNA.
 *
 * A block of 2 x 2 waves computes GEMM_ROWS x GEMM_COLUMNS of D, GEMM_DEPTH values of K at a step. While the
 * waves multiply out of one buffer in shared memory, the next step travels from global memory to registers,
 * and from there to the other buffer, so a step needs one barrier. */
#include "../common/epilogue.h"
#include "matrix_core.h"

namespace {

using matrix_core::side;

constexpr int depth = GEMM_DEPTH;
constexpr int threads = 4 * matrix_core::wave;
constexpr int row_chunks = depth / PF_GEMM_CHUNK_BYTES;

/* The waves interleave: each takes one 16 x 16 fragment of every 32 x 32 square. */
constexpr int square = 2 * side;
constexpr int squares_down = GEMM_ROWS / square;
constexpr int squares_across = GEMM_COLUMNS / square;
typedef matrix_core::sums wave_sums[squares_down][squares_across];

template <int Rows> struct operand_tile {
    using loader = pf_gemm_tile_loader<Rows, depth, threads>;
    static_assert(row_chunks <= 8, "the swizzle spans one row of banks");

    pf_gemm_chunk chunks[Rows * row_chunks];

    /* The same chunk of eight neighbouring rows covers all 32 banks. Padding would do that too, but would
     * leave room for only one block in a compute unit's 64 KiB. */
    static __device__ __forceinline__ int place(int row, int chunk) {
        return row * row_chunks + (chunk ^ (row * row_chunks / 8 % row_chunks));
    }

    __device__ __forceinline__ void put(const loader &from) {
#pragma unroll
        for (int i = 0; i < loader::count; i++)
            chunks[place(loader::row(i), loader::column())] = from.chunks[i];
    }

    /* The swizzle repeats every eight rows, so a square's offset stays a constant. */
    __device__ __forceinline__ pf_gemm_chunk get(int which_square, int row, int chunk) const {
        return chunks[which_square * square * row_chunks + place(row, chunk)];
    }
};

struct stage {
    operand_tile<GEMM_ROWS> a;
    operand_tile<GEMM_COLUMNS> b;
};

union shared_memory {
    stage stages[2];
    int32_t strip[square][GEMM_COLUMNS]; /* one row of squares on its way to D */
};

/* The lane, and where its wave's fragment lies in a square. */
struct seat {
    int lane, row, column;
};

__device__ __forceinline__ void accumulate(wave_sums &sums, const stage &from, seat self) {
#pragma unroll
    for (int first = 0; first < row_chunks; first += matrix_core::chunks) {
        const int chunk = first + self.lane / side % matrix_core::chunks;
        pf_gemm_chunk b[squares_across];
#pragma unroll
        for (int j = 0; j < squares_across; j++)
            b[j] = from.b.get(j, self.column + self.lane % side, chunk);
#pragma unroll
        for (int i = 0; i < squares_down; i++) {
            const pf_gemm_chunk a = from.a.get(i, self.row + self.lane % side, chunk);
#pragma unroll
            for (int j = 0; j < squares_across; j++)
                sums[i][j] = matrix_core::multiply_add(a, b[j], sums[i][j]);
        }
    }
}

/* Sums pass through shared memory, so that a wave stores one run of a row of D, whatever the element's size,
 * and a thread needs the terms of only one column. */
__device__ __forceinline__ void store(const pf_gemm_args &args, const wave_sums &sums, shared_memory &shared,
                                      pf_gemm_corner corner, seat self) {
    static_assert(threads % GEMM_COLUMNS == 0, "a thread keeps to one column");
    const int column = int(threadIdx.x % GEMM_COLUMNS);
    const int32_t n = corner.n + column;
    const pf_gemm_column_terms column_terms = pf_gemm_load_column(args, min(n, args.n - 1));
#pragma unroll
    for (int i = 0; i < squares_down; i++) {
#pragma unroll
        for (int j = 0; j < squares_across; j++)
#pragma unroll
            for (int sum = 0; sum < matrix_core::sums_per_lane; sum++)
                shared.strip[self.row + matrix_core::sum_row(self.lane, sum)]
                            [j * square + self.column + self.lane % side] = sums[i][j][sum];
        __syncthreads();
        const int32_t first_m = corner.m + i * square;
        const int rows = n < args.n ? min(square, args.m - first_m) : 0;
#pragma unroll 1
        for (int row = int(threadIdx.x / GEMM_COLUMNS); row < rows; row += threads / GEMM_COLUMNS)
            pf_gemm_store(args, first_m + row, n, shared.strip[row][column],
                          pf_gemm_load_row(args, first_m + row), column_terms);
        __syncthreads();
    }
}

} // namespace

extern "C" __global__ void __launch_bounds__(threads) GEMM_KERNEL(pf_gemm_args args) {
    __shared__ shared_memory shared;

    const pf_gemm_corner corner = pf_gemm_block_corner<GEMM_ROWS, GEMM_COLUMNS>(args);
    const int wave = int(threadIdx.x / matrix_core::wave);
    const seat self = {int(threadIdx.x % matrix_core::wave), wave / 2 * side, wave % 2 * side};
    operand_tile<GEMM_ROWS>::loader a(args.a, args.lda, 1, true, corner.m, args.m);
    operand_tile<GEMM_COLUMNS>::loader b(args.b, args.ldb, 1, true, corner.n, args.n);

    wave_sums sums = {};
    a.fetch(args.k);
    b.fetch(args.k);
    int current = 0;
    int32_t k_left = args.k;
    const auto step = [&](auto fetch_next) {
        stage &buffer = shared.stages[current];
        buffer.a.put(a);
        buffer.b.put(b);
        __syncthreads();
        k_left -= depth;
        fetch_next();
        __builtin_amdgcn_sched_barrier(0); /* or the scheduler saves registers by starting the loads last */
        accumulate(sums, buffer, self);
        current ^= 1;
    };
    /* The last two steps have a loop of their own, which keeps the main one free of branches. */
    while (k_left >= 2 * depth)
        step([&] { a.fetch_whole(), b.fetch_whole(); });
    while (k_left > 0)
        step([&] { a.fetch(k_left), b.fetch(k_left); });
    __syncthreads();
    store(args, sums, shared, corner, self);
}
