/* The primitives of AMD GPUs. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_AMDGCN_H
#define POLYFAT_KERNEL_AMDGCN_H

namespace pfat_detail {

PFAT_DEVICE_INLINE unsigned thread_index(int axis) {
    return axis == 0   ? __builtin_amdgcn_workitem_id_x()
           : axis == 1 ? __builtin_amdgcn_workitem_id_y()
                       : __builtin_amdgcn_workitem_id_z();
}

PFAT_DEVICE_INLINE unsigned block_index(int axis) {
    return axis == 0   ? __builtin_amdgcn_workgroup_id_x()
           : axis == 1 ? __builtin_amdgcn_workgroup_id_y()
                       : __builtin_amdgcn_workgroup_id_z();
}

/* From code object version 5, the hidden arguments begin with these. */
struct hidden_arguments {
    uint32_t block_count[3];
    uint16_t block_size[3];
};

PFAT_DEVICE_INLINE unsigned block_size(int axis) {
    return ((const hidden_arguments *)__builtin_amdgcn_implicitarg_ptr())->block_size[axis];
}

PFAT_DEVICE_INLINE unsigned grid_size(int axis) {
    return ((const hidden_arguments *)__builtin_amdgcn_implicitarg_ptr())->block_count[axis];
}

PFAT_DEVICE_INLINE int wave_lane() {
    return (int)__builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
}

/* A wave runs in lockstep, so the lanes of a mask that have not returned are there already. */
#ifdef PFAT_CUDA_DIALECT
PFAT_DEVICE_INLINE int warp_size() {
    return 32;
}

/* A wave of 64 holds two warps. */
PFAT_DEVICE_INLINE int first_lane() {
    return __builtin_amdgcn_wavefrontsize() == 32 ? 0 : wave_lane() & 32;
}

PFAT_DEVICE_INLINE int lane_id() {
    return wave_lane() & 31;
}

PFAT_DEVICE_INLINE lane_mask ballot(lane_mask mask, bool predicate) {
    return (lane_mask)(__builtin_amdgcn_ballot_w64(predicate) >> first_lane()) & mask;
}
#else
PFAT_DEVICE_INLINE int warp_size() {
    return (int)__builtin_amdgcn_wavefrontsize();
}

PFAT_DEVICE_INLINE int first_lane() {
    return 0;
}

PFAT_DEVICE_INLINE int lane_id() {
    return wave_lane();
}

PFAT_DEVICE_INLINE lane_mask ballot(lane_mask, bool predicate) {
    return __builtin_amdgcn_ballot_w64(predicate);
}
#endif

PFAT_DEVICE_INLINE int read_lane(lane_mask, int value, int lane) {
    return __builtin_amdgcn_ds_bpermute((first_lane() + lane) * 4, value);
}

PFAT_DEVICE_INLINE lane_mask active_lanes() {
    return ballot(~lane_mask(), true);
}

PFAT_DEVICE_INLINE void warp_barrier(lane_mask) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

PFAT_DEVICE_INLINE unsigned long long ticks() {
    return __builtin_readcyclecounter();
}

PFAT_DEVICE_INLINE void sleep(unsigned) {
    __builtin_amdgcn_s_sleep(2);
}

/* LLVM makes each of these four the hardware's instruction, with scaling for subnormal numbers. */
PFAT_DEVICE_INLINE float fast_exp2(float x) {
    return __builtin_exp2f(x);
}

PFAT_DEVICE_INLINE float fast_log2(float x) {
    return __builtin_log2f(x);
}

PFAT_DEVICE_INLINE float fast_sin(float x) {
    return __builtin_sinf(x);
}

PFAT_DEVICE_INLINE float fast_cos(float x) {
    return __builtin_cosf(x);
}

PFAT_DEVICE_INLINE float fast_rsqrt(float x) {
#ifdef PFAT_FAST_MATH
    return __builtin_amdgcn_rsqf(x);
#else /* The instruction takes a subnormal number for zero. */
    const bool tiny = x < 0x1p-126F;
    return __builtin_amdgcn_rsqf(x * (tiny ? 0x1p24F : 1)) * (tiny ? 0x1p12F : 1);
#endif
}

PFAT_DEVICE_INLINE float fast_divide(float x, float y) {
    return x * __builtin_amdgcn_rcpf(y);
}

} // namespace pfat_detail

PFAT_DEVICE_INLINE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

PFAT_DEVICE_INLINE void __threadfence_block() {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}

PFAT_DEVICE_INLINE void __threadfence() {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

PFAT_INTRINSIC void __threadfence_system() {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}

#include "counting_barrier.h"

/* From ROCm's device libraries, which know how the runtime sets up a cooperative launch. */
extern "C" __device__ bool __ockl_grid_is_valid();
extern "C" __device__ void __ockl_grid_sync();

namespace pfat_detail {

PFAT_DEVICE_INLINE int barrier_count(bool predicate) {
    return count_in_shared_memory(predicate);
}

PFAT_DEVICE_INLINE void grid_barrier() {
    if (!__ockl_grid_is_valid())
        __builtin_trap();
    __ockl_grid_sync();
}

} // namespace pfat_detail

#endif
