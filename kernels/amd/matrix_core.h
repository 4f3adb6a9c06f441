/* One 16 x 16 product on each generation of AMD's matrix cores.
 *
 * A lane supplies one chunk (16 values of K) of one row of each operand. Which value of K goes to which of
 * an instruction's slots does not matter as long as A and B agree, so a chunk that is wider than one
 * instruction takes is simply fed in pieces, and every read of shared memory stays 16 bytes wide. */
#ifndef PF_GEMM_MATRIX_CORE_H
#define PF_GEMM_MATRIX_CORE_H

#include "../common/memory.h"

namespace matrix_core {

constexpr int side = 16; /* rows of B in a product; A has 16, so a lane supplies 16 / side of them */

#if defined(__GFX9__)
constexpr int wave = 64;
constexpr int chunks = 4; /* different chunks of a row that the lanes supply to one product */
#elif defined(__GFX11__)
constexpr int wave = 32;
constexpr int chunks = 1; /* both halves of the wave must supply the same data */
#elif defined(__GFX12__)
constexpr int wave = 32;
constexpr int chunks = 2;
#else
#error "this GPU has no INT8 matrix instruction that the kernel knows"
#endif

__device__ __forceinline__ int operand_row(int lane) {
    return lane % side;
}

__device__ __forceinline__ int operand_chunk(int lane) {
    return lane / side % chunks;
}

/* A lane's part of the result. Its rows are A's, and its columns B's rows. */
constexpr int sums_per_lane = side * side / wave;
typedef int sums __attribute__((ext_vector_type(sums_per_lane)));

__device__ __forceinline__ int sum_row(int lane, int i) {
#if defined(__GFX11__)
    return 2 * i + lane / side;
#else
    return lane / side * sums_per_lane + i;
#endif
}

__device__ __forceinline__ int sum_column(int lane, int) {
    return lane % side;
}

__device__ __forceinline__ void multiply_add(sums &c, const pf_gemm_chunk *a_rows, pf_gemm_chunk b) {
    const pf_gemm_chunk a = a_rows[0];
#if defined(__gfx950__)
    c = __builtin_amdgcn_mfma_i32_16x16x64_i8(a, b, c, 0, 0, 0);
#elif defined(__gfx942__)
    typedef long halves __attribute__((ext_vector_type(2)));
    c = __builtin_amdgcn_mfma_i32_16x16x32_i8(halves(a).x, halves(b).x, c, 0, 0, 0);
    c = __builtin_amdgcn_mfma_i32_16x16x32_i8(halves(a).y, halves(b).y, c, 0, 0, 0);
#elif defined(__GFX9__)
#pragma unroll
    for (int i = 0; i < 4; i++)
        c = __builtin_amdgcn_mfma_i32_16x16x16i8(a[i], b[i], c, 0, 0, 0);
#elif defined(__GFX11__)
    c = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a, true, b, c, false);
#else
    c = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, a.lo, true, b.lo, c, false);
    c = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, a.hi, true, b.hi, c, false);
#endif
}

} // namespace matrix_core

#endif
