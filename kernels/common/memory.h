/* Global memory by its address, and the order of kernels that overlap. */
#ifndef PF_GEMM_MEMORY_H
#define PF_GEMM_MEMORY_H

#include <polyfat/kernel.h>

/* A chunk is 16 bytes. Naming the address space spares a GPU generic loads, which on AMD would make every
 * wait for shared memory wait for them too. */
#ifdef __NVCC__
typedef int4 pf_gemm_chunk;
typedef int2 pf_gemm_half_chunk;
#define PF_GEMM_GLOBAL(type, address) static_cast<type *>(__cvta_global_to_generic(address))
#else
typedef int pf_gemm_chunk __attribute__((ext_vector_type(4)));
typedef int pf_gemm_half_chunk __attribute__((ext_vector_type(2)));
#define PF_GEMM_GLOBAL(type, address) (__attribute__((address_space(1))) type *)(address)
#endif
constexpr int PF_GEMM_CHUNK_BYTES = 16;

#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 900
#define PF_GEMM_OVERLAPS 1
#else
#define PF_GEMM_OVERLAPS 0
#endif

/* For `#pragma unroll`. SPIR-V is compiled at run time, so its loops stay short. */
template <int Times> constexpr int pf_gemm_unrolled = PFAT_TARGET_SPIRV ? 1 : Times;

template <typename T> __device__ __forceinline__ T pf_gemm_read(uint64_t address) {
    return *PF_GEMM_GLOBAL(const T, address);
}

template <typename T> __device__ __forceinline__ void pf_gemm_write(uint64_t address, T value) {
    *PF_GEMM_GLOBAL(T, address) = value;
}

/* For bytes that are read once, and should be the first to leave L2. They stay out of L1 too, unless they
 * share their sectors with the thread's next load. */
template <bool SharesSectors = false>
__device__ __forceinline__ pf_gemm_chunk pf_gemm_read_once(uint64_t address) {
#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 800
    uint64_t policy;
    int x, y, z, w;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    if constexpr (SharesSectors)
        asm volatile("ld.global.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"(address), "l"(policy));
    else
        asm volatile("ld.global.L1::no_allocate.L2::cache_hint.L2::128B.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"(address), "l"(policy));
    return pf_gemm_chunk{x, y, z, w};
#else
    return pf_gemm_read<pf_gemm_chunk>(address);
#endif
}

constexpr int PF_GEMM_LINE_BYTES = 128;

/* Asks L2 for a line. That is safe even while the previous kernel is writing these bytes, since L2 is
 * coherent. */
__device__ __forceinline__ void pf_gemm_prefetch([[maybe_unused]] uint64_t address) {
#if PFAT_TARGET_NVIDIA
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/* Programmatic dependent launch: returns once the stream's earlier kernels have ended and their writes are
 * visible. Nothing in global memory may be read or written before it. */
__device__ __forceinline__ void pf_gemm_await_previous_kernel() {
#if PF_GEMM_OVERLAPS
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Once every block has called this or ended, the next kernel may start, if it was launched to. */
__device__ __forceinline__ void pf_gemm_launch_dependents() {
#if PF_GEMM_OVERLAPS
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

#endif
