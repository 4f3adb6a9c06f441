/* Reading an operand's tile into registers, one step of K ahead of the arithmetic. */
#ifndef PF_GEMM_TILE_LOADER_H
#define PF_GEMM_TILE_LOADER_H

#include "bytes.h"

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

    /* Reads one chunk of the next tile, which must be wide and end within K. */
    __device__ __forceinline__ void fetch_whole(int i) {
        chunks[i] = pf_gemm_read<pf_gemm_chunk>(next_[i]);
        next_[i] += Depth;
    }

    /* Reads the next tile, of which the first `k_left` values of K are inside the matrix: some, all or none.
     * It reads no byte past those, since the row may end with its allocation. */
    __device__ __forceinline__ void fetch(int32_t k_left) {
        const int32_t valid = k_left - column() * PF_GEMM_CHUNK_BYTES;
#pragma unroll
        for (int i = 0; i < count; i++) {
            chunks[i] = wide_ && valid >= PF_GEMM_CHUNK_BYTES
                            ? pf_gemm_read<pf_gemm_chunk>(next_[i])
                            : pf_gemm_load_bytes(next_[i], valid, k_stride_);
            next_[i] += Depth * k_stride_;
        }
    }

  private:
    uint64_t next_[count];
    int64_t k_stride_;
    bool wide_;
};

#endif
