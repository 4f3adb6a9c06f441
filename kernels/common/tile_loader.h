/* What the AMD and portable kernels share: which tile a block takes, and reading its operands into registers
 * one step of K ahead of the arithmetic. */
#ifndef PF_GEMM_TILE_LOADER_H
#define PF_GEMM_TILE_LOADER_H

#include <polyfat/kernel.h>

#include "args.h"

/* A chunk is 16 consecutive values of K from one row. Naming the address space spares AMD GPUs flat loads,
 * which would make every wait for shared memory wait for them too. */
#ifdef __NVCC__
typedef int4 pf_gemm_chunk;
#define PF_GEMM_GLOBAL
#else
typedef int pf_gemm_chunk __attribute__((ext_vector_type(4)));
#define PF_GEMM_GLOBAL __attribute__((address_space(1)))
#endif
constexpr int PF_GEMM_CHUNK_BYTES = 16;

struct pf_gemm_corner {
    int32_t m, n;
};

/* Blocks go down bands of eight tile rows, so that those running together share operands in L2. */
template <int TileRows, int TileColumns>
__device__ __forceinline__ pf_gemm_corner pf_gemm_block_corner(const pf_gemm_args &args) {
    constexpr uint32_t band_rows = 8;
    const uint32_t rows = uint32_t(args.m - 1) / TileRows + 1;
    const uint32_t columns = uint32_t(args.n - 1) / TileColumns + 1;
    const uint32_t first_row = blockIdx.x / (band_rows * columns) * band_rows;
    const uint32_t height = min(band_rows, rows - first_row);
    const uint32_t place = blockIdx.x - first_row * columns;
    return {int32_t((first_row + place % height) * TileRows), int32_t(place / height * TileColumns)};
}

/* One thread's share of a Rows x Depth tile of A or B. Rows past the matrix repeat its last row, since their
 * sums are never stored; values past K read as zero. */
template <int Rows, int Depth, int Threads> class pf_gemm_tile_loader {
  public:
    static constexpr int chunks_per_row = Depth / PF_GEMM_CHUNK_BYTES;
    static constexpr int count = Rows * chunks_per_row / Threads;
    static_assert(count * Threads == Rows * chunks_per_row, "the threads must share the tile evenly");

    pf_gemm_chunk chunks[count];

    /* Strides are in bytes. With `wide`, k_stride is 1 and every row starts on a multiple of 16. */
    __device__ __forceinline__ pf_gemm_tile_loader(uint64_t matrix, int64_t row_stride, int64_t k_stride,
                                                   bool wide, int32_t first_row, int32_t rows)
        : k_stride_(k_stride), wide_(wide) {
#pragma unroll
        for (int i = 0; i < count; i++)
            next_[i] = matrix + min(first_row + row(i), rows - 1) * row_stride +
                       column() * PF_GEMM_CHUNK_BYTES * k_stride;
    }

    /* Where chunks[i] lies in the tile; the column counts chunks. */
    static __device__ __forceinline__ int row(int i) {
        return int(threadIdx.x / chunks_per_row) + i * (Threads / chunks_per_row);
    }

    static __device__ __forceinline__ int column() {
        return int(threadIdx.x % chunks_per_row);
    }

    /* Reads the next tile, which must be wide and end within K. */
    __device__ __forceinline__ void fetch_whole() {
#pragma unroll
        for (int i = 0; i < count; i++) {
            chunks[i] = *(const PF_GEMM_GLOBAL pf_gemm_chunk *)next_[i];
            next_[i] += Depth;
        }
    }

    /* Reads the next tile, of which the first `k_left` values of K are inside the matrix: some, all or none.
     */
    __device__ __forceinline__ void fetch(int32_t k_left) {
#pragma unroll
        for (int i = 0; i < count; i++) {
            chunks[i] = gather(next_[i], k_left - column() * PF_GEMM_CHUNK_BYTES);
            next_[i] += Depth * k_stride_;
        }
    }

  private:
    /* Reads no byte past the first `valid`: the row may end with its allocation. */
    __device__ __forceinline__ pf_gemm_chunk gather(uint64_t address, int32_t valid) const {
        if (wide_ && valid >= PF_GEMM_CHUNK_BYTES)
            return *(const PF_GEMM_GLOBAL pf_gemm_chunk *)address;
        uint64_t low = 0;
        uint64_t high = 0;
#pragma unroll 1
        for (int i = min(valid, PF_GEMM_CHUNK_BYTES) - 1; i >= 0; i--) {
            high = high << 8 | low >> 56;
            low = low << 8 | *(const PF_GEMM_GLOBAL uint8_t *)(address + i * k_stride_);
        }
        return pf_gemm_chunk{int(low), int(low >> 32), int(high), int(high >> 32)};
    }

    uint64_t next_[count];
    int64_t k_stride_;
    bool wide_;
};

#endif
