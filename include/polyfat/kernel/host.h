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
}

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

PFAT_DEVICE_INLINE int read_lane(uint64_t mask, int value, int lane) {
    return __pfat_shuffle((unsigned)mask, value, lane);
}

PFAT_DEVICE_INLINE uint64_t ballot(uint64_t mask, bool predicate) {
    return __pfat_ballot((unsigned)mask, predicate);
}

PFAT_DEVICE_INLINE void warp_barrier(uint64_t mask) {
    __pfat_warp_barrier((unsigned)mask);
}

} // namespace pfat_detail

/* A block's threads share one thread of the host. */
PFAT_DEVICE_INLINE void __threadfence_block() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

PFAT_DEVICE_INLINE void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

#endif
