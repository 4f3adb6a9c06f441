/* The primitives of the CPU, which polyfat-lower supplies. __syncthreads is built in.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_HOST_H
#define POLYFAT_KERNEL_HOST_H

extern "C" {
__device__ unsigned __pfat_thread_index(int axis);
__device__ unsigned __pfat_block_index(int axis);
__device__ unsigned __pfat_block_size(int axis);
__device__ unsigned __pfat_grid_size(int axis);
__device__ unsigned __pfat_lane();
__device__ int __pfat_shuffle(unsigned mask, int value, int lane);
__device__ unsigned __pfat_ballot(unsigned mask, int predicate);
__device__ void __pfat_warp_barrier(unsigned mask);
__device__ unsigned __pfat_active_mask();
__device__ int __pfat_barrier_count(int predicate);
__device__ void __pfat_grid_barrier();
__device__ unsigned long long __pfat_clock();
__device__ void __pfat_yield();
#ifdef PFAT_HOST_PASS
__device__ void __syncthreads();
#endif
}

#include "lowered.h"

namespace pfat_detail {

PFAT_DEVICE_INLINE unsigned thread_index(int axis) {
    return __pfat_thread_index(axis);
}

PFAT_DEVICE_INLINE unsigned block_index(int axis) {
    return __pfat_block_index(axis);
}

PFAT_DEVICE_INLINE unsigned block_size(int axis) {
    return __pfat_block_size(axis);
}

PFAT_DEVICE_INLINE unsigned grid_size(int axis) {
    return __pfat_grid_size(axis);
}

PFAT_DEVICE_INLINE int warp_size() {
    return 32;
}

PFAT_DEVICE_INLINE int lane_id() {
    return (int)__pfat_lane();
}

/* A CPU has no faster, coarser forms of these. */
__device__ __attribute__((const)) float fast_exp2(float) __asm("_Z4exp2f");
__device__ __attribute__((const)) float fast_log2(float) __asm("_Z4log2f");
__device__ __attribute__((const)) float fast_sin(float) __asm("_Z3sinf");
__device__ __attribute__((const)) float fast_cos(float) __asm("_Z3cosf");

PFAT_DEVICE_INLINE float fast_rsqrt(float x) {
    return 1 / __builtin_sqrtf(x);
}

PFAT_DEVICE_INLINE float fast_divide(float x, float y) {
    return x / y;
}

} // namespace pfat_detail

/* A block's threads share one thread of the host. */
PFAT_DEVICE_INLINE void __threadfence_block() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

PFAT_DEVICE_INLINE void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

PFAT_INTRINSIC void __threadfence_system() {
    __threadfence();
}

#endif
