/* The primitives of NVIDIA GPUs, for PTX from clang where there is no nvcc. __syncthreads is built in.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_NVPTX_H
#define POLYFAT_KERNEL_NVPTX_H

namespace pfat_detail {

#define PFAT_SPECIAL_REGISTER(function, name)                                                                \
    PFAT_DEVICE_INLINE unsigned function(int axis) {                                                         \
        return (unsigned)(axis == 0   ? __nvvm_read_ptx_sreg_##name##_x()                                    \
                          : axis == 1 ? __nvvm_read_ptx_sreg_##name##_y()                                    \
                                      : __nvvm_read_ptx_sreg_##name##_z());                                  \
    }
PFAT_SPECIAL_REGISTER(thread_index, tid)
PFAT_SPECIAL_REGISTER(block_index, ctaid)
PFAT_SPECIAL_REGISTER(block_size, ntid)
PFAT_SPECIAL_REGISTER(grid_size, nctaid)
#undef PFAT_SPECIAL_REGISTER

PFAT_DEVICE_INLINE int warp_size() {
    return 32;
}

PFAT_DEVICE_INLINE int lane_id() {
    return __nvvm_read_ptx_sreg_laneid();
}

PFAT_DEVICE_INLINE int read_lane(lane_mask mask, int value, int lane) {
    return __nvvm_shfl_sync_idx_i32((unsigned)mask, value, lane, 31);
}

PFAT_DEVICE_INLINE lane_mask ballot(lane_mask mask, bool predicate) {
    return __nvvm_vote_ballot_sync((unsigned)mask, predicate);
}

PFAT_DEVICE_INLINE void warp_barrier(lane_mask mask) {
    __nvvm_bar_warp_sync((unsigned)mask);
}

PFAT_DEVICE_INLINE lane_mask active_lanes() {
    return __nvvm_activemask();
}

PFAT_DEVICE_INLINE int barrier_count(bool predicate) {
    return __nvvm_bar0_popc(predicate);
}

/* For a cooperative launch, the driver leaves in two registers the address of a word of its own and a
 * counter. The blocks add 2^31 to that counter between them, so its top bit changes when the last one
 * arrives. */
PFAT_DEVICE_INLINE void grid_barrier() {
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
    if ((high | low) == 0)
        __builtin_trap();
    unsigned *const counter = (unsigned *)((uint64_t)high << 32 | low) + 1;
    __syncthreads();
    if ((thread_index(0) | thread_index(1) | thread_index(2)) == 0) {
        const bool first = (block_index(0) | block_index(1) | block_index(2)) == 0;
        const unsigned others = grid_size(0) * grid_size(1) * grid_size(2) - 1;
        __nvvm_membar_gl();
        const unsigned before =
            __atomic_fetch_add(counter, first ? 0x80000000 - others : 1, __ATOMIC_RELAXED);
        while ((int)(before ^ *(volatile unsigned *)counter) >= 0) {
        }
        __nvvm_membar_gl();
    }
    __syncthreads();
}

PFAT_DEVICE_INLINE unsigned long long ticks() {
    return (unsigned long long)__nvvm_read_ptx_sreg_clock64();
}

PFAT_DEVICE_INLINE void sleep([[maybe_unused]] unsigned nanoseconds) {
#if __CUDA_ARCH__ >= 700
    asm volatile("nanosleep.u32 %0;" : : "r"(nanoseconds));
#endif
}

#ifdef PFAT_FAST_MATH
#define PFAT_APPROXIMATE(name) __nvvm_##name##_approx_ftz_f
#else
#define PFAT_APPROXIMATE(name) __nvvm_##name##_approx_f
#endif

PFAT_DEVICE_INLINE float fast_exp2(float x) {
    return PFAT_APPROXIMATE(ex2)(x);
}

PFAT_DEVICE_INLINE float fast_log2(float x) {
    return PFAT_APPROXIMATE(lg2)(x);
}

PFAT_DEVICE_INLINE float fast_sin(float x) {
    return PFAT_APPROXIMATE(sin)(x);
}

PFAT_DEVICE_INLINE float fast_cos(float x) {
    return PFAT_APPROXIMATE(cos)(x);
}

PFAT_DEVICE_INLINE float fast_rsqrt(float x) {
    return PFAT_APPROXIMATE(rsqrt)(x);
}

PFAT_DEVICE_INLINE float fast_divide(float x, float y) {
    return PFAT_APPROXIMATE(div)(x, y);
}
#undef PFAT_APPROXIMATE

} // namespace pfat_detail

PFAT_DEVICE_INLINE void __threadfence_block() {
    __nvvm_membar_cta();
}

PFAT_DEVICE_INLINE void __threadfence() {
    __nvvm_membar_gl();
}

PFAT_INTRINSIC void __threadfence_system() {
    __nvvm_membar_sys();
}

#endif
