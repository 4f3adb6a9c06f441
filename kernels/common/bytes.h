/* Reading a matrix of bytes 16 at a time, whatever its alignment, and never outside it. */
#ifndef PF_GEMM_BYTES_H
#define PF_GEMM_BYTES_H

#include "memory.h"

struct pf_gemm_matrix {
    uint64_t address;
    int64_t stride;
    int32_t rows, columns;
};

/* The first `count` bytes, `step` apart, and zeros after them. For the ends of a row, where a whole word
 * might lie outside the matrix. */
__device__ __forceinline__ pf_gemm_chunk pf_gemm_load_bytes(uint64_t address, int32_t count,
                                                            int64_t step = 1) {
    uint64_t low = 0, high = 0;
#pragma unroll 1
    for (int32_t i = min(count, PF_GEMM_CHUNK_BYTES) - 1; i >= 0; i--) {
        high = high << 8 | low >> 56;
        low = low << 8 | pf_gemm_read<uint8_t>(address + i * step);
    }
    return pf_gemm_chunk{int(low), int(low >> 32), int(high), int(high >> 32)};
}

/* An aligned chunk, of which `count` bytes are inside its row: some, all or none. */
__device__ __forceinline__ pf_gemm_chunk pf_gemm_load_aligned(uint64_t address, int32_t count) {
    return count >= PF_GEMM_CHUNK_BYTES ? pf_gemm_read<pf_gemm_chunk>(address)
                                        : pf_gemm_load_bytes(address, count);
}

__device__ __forceinline__ int pf_gemm_join(uint32_t low, uint32_t high, uint32_t skipped_bytes) {
    return int((static_cast<uint64_t>(high) << 32 | low) >> (8 * skipped_bytes));
}

/* The 16 bytes from [row, column] on. Those outside the matrix are zero. */
__device__ __forceinline__ pf_gemm_chunk pf_gemm_load_16(const pf_gemm_matrix &matrix, int32_t row,
                                                         int32_t column) {
    const int32_t left = row < matrix.rows ? matrix.columns - column : 0;
    const uint64_t address = matrix.address + row * matrix.stride + column;
    if (left >= 16 && address % 16 == 0)
        return pf_gemm_read<pf_gemm_chunk>(address);
    const uint32_t skip = address % 4;
    if (left < 20 || address - skip < matrix.address)
        return pf_gemm_load_bytes(address, left);
    uint32_t words[5];
#pragma unroll
    for (int i = 0; i < 5; i++)
        words[i] = pf_gemm_read<uint32_t>(address - skip + 4 * i);
    return pf_gemm_chunk{pf_gemm_join(words[0], words[1], skip), pf_gemm_join(words[1], words[2], skip),
                         pf_gemm_join(words[2], words[3], skip), pf_gemm_join(words[3], words[4], skip)};
}

/* Writes the first `count` bytes of a chunk, at any address. */
__device__ __forceinline__ void pf_gemm_store_bytes(uint64_t address, pf_gemm_chunk bytes, int32_t count) {
    if (count >= PF_GEMM_CHUNK_BYTES && address % PF_GEMM_CHUNK_BYTES == 0)
        return pf_gemm_write(address, bytes);
    uint64_t low = uint64_t(uint32_t(bytes.y)) << 32 | uint32_t(bytes.x);
    uint64_t high = uint64_t(uint32_t(bytes.w)) << 32 | uint32_t(bytes.z);
#pragma unroll 1
    for (int32_t i = 0; i < min(count, PF_GEMM_CHUNK_BYTES); i++) {
        pf_gemm_write(address + i, uint8_t(low));
        low = low >> 8 | high << 56;
        high >>= 8;
    }
}

#endif
