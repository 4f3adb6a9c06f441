/* The warp's matrix instruction, and the loads that feed it. */
#ifndef PF_GEMM_MMA_H
#define PF_GEMM_MMA_H

#include "../common/memory.h"

__device__ __forceinline__ uint32_t shared_address(const void *pointer) {
    uint32_t address;
    asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }"
        : "=r"(address)
        : "l"(pointer));
    return address;
}

/* Four matrices of 8 rows by 16 bytes. Each lane gives the address of one row. */
__device__ __forceinline__ void load_fragment(int (&to)[4], uint32_t from) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(from)
                 : "memory");
}

/* sums[16 x 8] += a[16 x 32] * b[8 x 32]^T. Lane l holds sums[i] of row l / 4 + 8 * (i / 2) and column
 * 2 * (l % 4) + i % 2. Turing takes it in quarters. */
__device__ __forceinline__ void mma(int (&sums)[4], const int (&a)[4], const int *b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
    for (int i = 0; i < 4; i++)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
            : "r"(a[i]), "r"(b[i / 2]));
#endif
}

/* Copies the first `bytes` of a chunk, from 0 to 16, and fills the rest with zeros. */
__device__ __forceinline__ void copy_async(uint32_t to, uint64_t from, int bytes) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes)
                 : "memory");
}

__device__ __forceinline__ void copy_async(uint32_t to, uint64_t from) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

__device__ __forceinline__ void copy_commit() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int StillRunning> __device__ __forceinline__ void copy_wait() {
    asm volatile("cp.async.wait_group %0;" ::"n"(StillRunning) : "memory");
}

#endif
