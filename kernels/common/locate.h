/* For kernels with a block for each tile, on a grid of one dimension: which product of the batch a block
 * works on, and which tile of it. Grouped products get enough blocks for any counts, so some have no tile. */
#ifndef PF_GEMM_LOCATE_H
#define PF_GEMM_LOCATE_H

#include "epilogue.h"

/* One product of a batch. Only a group has a first row other than 0. */
struct pf_gemm_product {
    int32_t index, first_row, rows;
};

struct pf_gemm_tile {
    pf_gemm_product product;
    int32_t m, n; /* within the product */

    __device__ __forceinline__ bool exists() const {
        return m < product.rows;
    }
};

/* The rows of a group that starts at `first_row`. Counts that are negative, or reach past M, are cut. */
__device__ __forceinline__ int32_t pf_gemm_group_rows(const pf_gemm_args &args, int32_t group,
                                                      int32_t first_row) {
    return min(max(pf_gemm_read<int32_t>(args.group_rows + 4ULL * group), 0), args.m - first_row);
}

__device__ __forceinline__ uint64_t pf_gemm_advance(uint64_t address, int64_t bytes) {
    return address ? address + bytes : 0;
}

/* The arguments of one product by itself. An operand's vectors are shared if the operand is. */
__device__ __forceinline__ pf_gemm_args pf_gemm_select(pf_gemm_args args, const pf_gemm_product &product) {
    if (args.batch == 1 && !args.group_rows)
        return args;
    const int64_t index = product.index, first = product.first_row;
    const int64_t row = first + (args.stride_a ? index * args.m : 0);
    const int64_t column = args.stride_b ? index * args.n : 0;
    const int32_t size = pf_gemm_element_size(args.d_type);
    args.a += (index * args.stride_a + first * args.lda) * pf_gemm_element_size(args.a_type);
    args.b += index * args.stride_b;
    args.d += (index * args.stride_d + first * args.ldd) * size;
    args.residual = pf_gemm_advance(args.residual, (index * args.stride_r + first * args.ldr) * size);
    args.scale_a = pf_gemm_advance(args.scale_a, 4 * row * args.scale_a_step);
    args.zero_a = pf_gemm_advance(args.zero_a, 4 * row * args.zero_a_step);
    args.scale_b = pf_gemm_advance(args.scale_b, 4 * column * args.scale_b_step);
    args.colsum = pf_gemm_advance(args.colsum, 4 * column);
    args.bias = pf_gemm_advance(args.bias, column * pf_gemm_element_size(args.bias_type));
    args.m = product.rows;
    if (args.part_k)
        args.k = min(args.part_k, args.k - product.index * args.part_k);
    return args;
}

/* Blocks go down bands of tile rows, so that those running together share operands in L2. With groups this
 * reads global memory. */
template <int TileM, int TileN>
__device__ __forceinline__ pf_gemm_tile pf_gemm_locate(const pf_gemm_args &args) {
    constexpr uint32_t band_rows = TileM < 128 ? 8 : 2048 / TileM;
    const uint32_t across = uint32_t(args.n - 1) / TileN + 1;
    uint32_t block = blockIdx.x;
    if (args.batch == 1 && args.m <= TileM && !args.group_rows)
        return {{0, 0, args.m}, 0, int32_t(block * TileN)};

    pf_gemm_product product = {0, 0, args.m};
    if (args.group_rows) {
        product.rows = 0;
        uint32_t first_block = 0;
        int32_t first_row = 0;
        /* With no exit from the loop, its loads overlap. */
#pragma unroll pf_gemm_unrolled < 8>
        for (int32_t group = 0; group < args.batch; group++) {
            const int32_t rows = pf_gemm_group_rows(args, group, first_row);
            const uint32_t blocks = uint32_t(rows + TileM - 1) / TileM * across;
            if (blockIdx.x - first_block < blocks) {
                product = {group, first_row, rows};
                block = blockIdx.x - first_block;
            }
            first_block += blocks;
            first_row += rows;
        }
        if (!product.rows)
            return {product, 0, 0};
    }
    const uint32_t down = uint32_t(product.rows - 1) / TileM + 1;
    if (args.batch > 1 && !args.group_rows) {
        product.index = int32_t(block / (down * across));
        block -= product.index * down * across;
    }
    const uint32_t first_row = block / across / band_rows * band_rows;
    const uint32_t height = min(band_rows, down - first_row);
    const uint32_t place = block - first_row * across;
    return {product, int32_t((first_row + place % height) * TileM), int32_t(place / height * TileN)};
}

#endif
