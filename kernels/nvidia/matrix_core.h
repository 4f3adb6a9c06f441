/* mma.sync as portable/few_rows.cu sees a matrix core; amd/matrix_core.h describes the interface. */
#ifndef PF_GEMM_NVIDIA_MATRIX_CORE_H
#define PF_GEMM_NVIDIA_MATRIX_CORE_H

#include "mma.h"

namespace matrix_core {

constexpr int side = 8;
constexpr int wave = 32;
constexpr int chunks = 4;
constexpr int sums_per_lane = 4;
typedef int sums[sums_per_lane];

__device__ __forceinline__ int operand_row(int lane) {
    return lane / chunks;
}

__device__ __forceinline__ int operand_chunk(int lane) {
    return lane % chunks;
}

__device__ __forceinline__ int sum_row(int lane, int i) {
    return lane / 4 + i / 2 * 8;
}

__device__ __forceinline__ int sum_column(int lane, int i) {
    return lane % 4 * 2 + i % 2;
}

__device__ __forceinline__ void multiply_add(sums &c, const pf_gemm_chunk *a, pf_gemm_chunk b) {
    const int a_low[4] = {a[0].x, a[1].x, a[0].y, a[1].y}, a_high[4] = {a[0].z, a[1].z, a[0].w, a[1].w};
    const int b_words[4] = {b.x, b.y, b.z, b.w};
    mma(c, a_low, b_words);
    mma(c, a_high, b_words + 2);
}

} // namespace matrix_core

#endif
