/* Repacks the operands that the fast kernels cannot read into aligned rows of K, in the workspace. */
#include "../common/args.h"
#include "../common/bytes.h"

__device__ __forceinline__ void store_16(const pf_gemm_pack_args &args, int32_t row, int32_t column,
                                         pf_gemm_chunk bytes) {
    if (row < args.rows && column < args.columns)
        pf_gemm_write(args.to + row * args.to_stride + column, bytes);
}

__device__ __forceinline__ void copy_tile(const pf_gemm_pack_args &args, uint32_t index) {
    constexpr int threads_across = PF_GEMM_PACK_TILE_COLUMNS / 16;
    constexpr int rows_at_once = PF_GEMM_PASS_THREADS / threads_across;
    constexpr int passes = PF_GEMM_PACK_TILE_ROWS / rows_at_once;
    const pf_gemm_matrix from = {args.from, args.from_stride, args.rows, args.columns};
    const uint32_t tiles_across = (args.columns - 1) / PF_GEMM_PACK_TILE_COLUMNS + 1;
    const int32_t row = index / tiles_across * PF_GEMM_PACK_TILE_ROWS + threadIdx.x / threads_across;
    const int32_t column =
        index % tiles_across * PF_GEMM_PACK_TILE_COLUMNS + threadIdx.x % threads_across * 16;
    pf_gemm_chunk bytes[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++)
        bytes[pass] = pf_gemm_load_16(from, row + pass * rows_at_once, column);
#pragma unroll
    for (int pass = 0; pass < passes; pass++)
        store_16(args, row + pass * rows_at_once, column, bytes[pass]);
}

/* Byte number `index` of each of four rows, as one word. */
__device__ __forceinline__ uint32_t gather(const pf_gemm_chunk (&rows)[4], int index) {
    uint32_t word = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const int words[4] = {rows[i].x, rows[i].y, rows[i].z, rows[i].w};
        word |= (uint32_t(words[index / 4]) >> (index % 4 * 8) & 0xffU) << (8 * i);
    }
    return word;
}

/* Each thread turns 4 x 16 bytes in its registers; shared memory then regroups them into whole rows. Each
 * group of 16 rows keeps its 16-byte pieces in a different order, which spreads the writes over the banks. */
__device__ __forceinline__ void transpose_tile(const pf_gemm_pack_args &args, uint32_t index) {
    constexpr int side = PF_GEMM_TRANSPOSE_TILE;
    constexpr int pieces = side / 16;
    __shared__ pf_gemm_chunk tile[side][pieces];
    const pf_gemm_matrix from = {args.from, args.from_stride, args.columns, args.rows};
    const uint32_t tiles_down = (args.rows - 1) / side + 1;
    const int32_t first_row = index % tiles_down * side, first_column = index / tiles_down * side;
    const int piece = threadIdx.x % pieces, line = threadIdx.x / pieces;

    pf_gemm_chunk bytes[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        bytes[i] = pf_gemm_load_16(from, first_column + 4 * line + i, first_row + 16 * piece);
#pragma unroll
    for (int i = 0; i < 16; i++)
        reinterpret_cast<uint32_t *>(tile[16 * piece + i])[line ^ (4 * piece)] = gather(bytes, i);
    __syncthreads();
    for (int row = line; row < side; row += PF_GEMM_PASS_THREADS / pieces)
        store_16(args, first_row + row, first_column + 16 * piece, tile[row][piece ^ (row / 16)]);
}

/* One launch serves both operands, so that neither waits for the other's last blocks. */
extern "C" __global__ void __launch_bounds__(PF_GEMM_PASS_THREADS)
    pack(pf_gemm_pack_args a, pf_gemm_pack_args b) {
    const bool is_a = blockIdx.x < a.blocks;
    pf_gemm_pack_args args = is_a ? a : b;
    const uint32_t block = is_a ? blockIdx.x : blockIdx.x - uint32_t(a.blocks);
    const int64_t matrix = block / args.matrix_blocks;
    const uint32_t index = block % args.matrix_blocks;
    args.from += matrix * args.from_matrix_stride;
    args.to += matrix * args.rows * args.to_stride;
    pf_gemm_await_previous_kernel();
    if (args.transposes)
        transpose_tile(args, index);
    else
        copy_tile(args, index);
}
