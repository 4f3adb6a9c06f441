/* Reading a matrix of bytes 16 at a time, whatever its alignment, and never outside it. */
#ifndef PF_GEMM_BYTES_H
#define PF_GEMM_BYTES_H

#include <polyfat/kernel.h>

struct pf_gemm_matrix {
    uint64_t address;
    int64_t stride;
    int32_t rows, columns;
};

/* For the ends of a row, where a whole word might lie outside the matrix. */
__device__ __forceinline__ uint4 pf_gemm_load_bytes(uint64_t address, int32_t count) {
    uint64_t low = 0, high = 0;
#pragma unroll 1
    for (int32_t i = count - 1; i >= 0; i--) {
        high = high << 8 | low >> 56;
        low = low << 8 | reinterpret_cast<const uint8_t *>(address)[i];
    }
    return make_uint4(static_cast<uint32_t>(low), static_cast<uint32_t>(low >> 32),
                      static_cast<uint32_t>(high), static_cast<uint32_t>(high >> 32));
}

__device__ __forceinline__ uint32_t pf_gemm_join(uint32_t low, uint32_t high, uint32_t skipped_bytes) {
    return static_cast<uint32_t>((static_cast<uint64_t>(high) << 32 | low) >> (8 * skipped_bytes));
}

/* The 16 bytes from [row, column] on. Those outside the matrix are zero. */
__device__ __forceinline__ uint4 pf_gemm_load_16(const pf_gemm_matrix &matrix, int32_t row, int32_t column) {
    const int32_t left = row < matrix.rows ? matrix.columns - column : 0;
    const uint64_t address = matrix.address + row * matrix.stride + column;
    if (left >= 16 && address % 16 == 0)
        return *reinterpret_cast<const uint4 *>(address);
    const uint32_t skip = address % 4;
    if (left < 20 || address - skip < matrix.address)
        return pf_gemm_load_bytes(address, left < 16 ? left : 16);
    const uint32_t *from = reinterpret_cast<const uint32_t *>(address - skip);
    const uint32_t words[5] = {from[0], from[1], from[2], from[3], from[4]};
    return make_uint4(pf_gemm_join(words[0], words[1], skip), pf_gemm_join(words[1], words[2], skip),
                      pf_gemm_join(words[2], words[3], skip), pf_gemm_join(words[3], words[4], skip));
}

#endif
