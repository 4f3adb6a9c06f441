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

PFAT_DEVICE_INLINE int warp_size() {
    return (int)__builtin_amdgcn_wavefrontsize();
}

PFAT_DEVICE_INLINE int lane_id() {
    return (int)__builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
}

/* A wave runs in lockstep, so the active lanes take part whatever the mask says. */
PFAT_DEVICE_INLINE int read_lane(uint64_t, int value, int lane) {
    return __builtin_amdgcn_ds_bpermute(lane * 4, value);
}

PFAT_DEVICE_INLINE uint64_t ballot(uint64_t, bool predicate) {
    return __builtin_amdgcn_ballot_w64(predicate);
}

PFAT_DEVICE_INLINE void warp_barrier(uint64_t) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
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

#endif
