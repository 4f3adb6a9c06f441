/* The product on a CPU, for few rows. B is read once, where it lies, as dot products along K. A block is one
 * thread. */
#include "../common/locate.h"
#include "output.h"
#include "vectors.h"

constexpr int COLUMNS = 4; /* at a time */

/* Rows and columns past the last repeat it. */
template <int Rows>
static __device__ __attribute__((noinline)) void multiply(const pf_gemm_args &args, const pf_gemm_tile &tile,
                                                          int first_row, int32_t (*out)[GEMM_TILE_N]) {
    const int8_t *a[Rows];
    uint32_t excess[Rows] = {};
    for (int i = 0; i < Rows; i++) {
        a[i] = reinterpret_cast<const int8_t *>(args.a) + min(first_row + i, args.m - 1) * args.lda;
        words sums = 0;
        for (int64_t k = 0; B_OFFSET && k < args.k; k += VECTOR_VALUES)
            sums = dot(sums, load_values(a[i] + k, int(args.k - k)), B_OFFSET);
        excess[i] = total(sums);
    }
    for (int n = 0; n < min(GEMM_TILE_N, args.n - tile.n); n += COLUMNS) {
        const int8_t *b[COLUMNS];
        for (int j = 0; j < COLUMNS; j++)
            b[j] = reinterpret_cast<const int8_t *>(args.b) +
                   (tile.n + min(n + j, args.n - tile.n - 1)) * args.ldb;
        words sums[Rows][COLUMNS] = {};
        const auto step = [&](int32_t k, int count) __attribute__((always_inline)) {
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                __builtin_prefetch(b[j] + k + COLUMNS * args.ldb, 0, 2);
                const words column = load_values(b[j] + k, count) ^ B_OFFSET;
#pragma unroll
                for (int i = 0; i < Rows; i++)
                    sums[i][j] = dot(sums[i][j], load_values(a[i] + k, count), column);
            }
        };
        const int32_t whole = args.k / VECTOR_VALUES * VECTOR_VALUES;
        for (int32_t k = 0; k < whole; k += VECTOR_VALUES)
            step(k, VECTOR_VALUES);
        if (whole < args.k)
            step(whole, args.k - whole);
#pragma unroll
        for (int i = 0; i < Rows * COLUMNS; i++)
            out[i / COLUMNS][n + i % COLUMNS] =
                int32_t(total(sums[i / COLUMNS][i % COLUMNS]) - excess[i / COLUMNS]);
    }
}

extern "C" __global__ void __launch_bounds__(1) GEMM_KERNEL(const pf_gemm_args batch) {
    constexpr int together = REGISTERS / 8;
    const pf_gemm_tile tile = pf_gemm_locate<GEMM_TILE_M, GEMM_TILE_N>(batch);
    if (!tile.exists())
        return;
    const pf_gemm_args args = pf_gemm_select(batch, tile.product);
    const row_output<GEMM_TILE_N> output(args, tile.n, min(GEMM_TILE_N, args.n - tile.n));
    const int32_t end = tile.m + min(GEMM_TILE_M, args.m - tile.m);
    for (int32_t m = tile.m, rows; m < end; m += rows) {
        int32_t sums[together][GEMM_TILE_N];
        rows = min(together, end - m);
        if (rows == 1)
            multiply<1>(args, tile, m, sums);
        else if (rows == 2)
            multiply<2>(args, tile, m, sums);
        else
            multiply<together>(args, tile, m, sums);
        for (int i = 0; i < rows; i++)
            output.store(m + i, sums[i]);
    }
}
