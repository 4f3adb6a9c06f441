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

PFAT_DEVICE_INLINE int read_lane(uint64_t mask, int value, int lane) {
    return __nvvm_shfl_sync_idx_i32((unsigned)mask, value, lane, 31);
}

PFAT_DEVICE_INLINE uint64_t ballot(uint64_t mask, bool predicate) {
    return __nvvm_vote_ballot_sync((unsigned)mask, predicate);
}

PFAT_DEVICE_INLINE void warp_barrier(uint64_t mask) {
    __nvvm_bar_warp_sync((unsigned)mask);
}

} // namespace pfat_detail

PFAT_DEVICE_INLINE void __threadfence_block() {
    __nvvm_membar_cta();
}

PFAT_DEVICE_INLINE void __threadfence() {
    __nvvm_membar_gl();
}

#endif
