/* The primitives that are calls of __pfat_ functions, which polyfat-lower knows by name. host.h declares
 * those functions, and spirv.h gives most of them a portable body. Include polyfat/kernel.h, not this file.
 */
#ifndef POLYFAT_KERNEL_LOWERED_H
#define POLYFAT_KERNEL_LOWERED_H

namespace pfat_detail {

#if PFAT_TARGET_CPU || defined(PFAT_CUDA_DIALECT) /* otherwise spirv.h has its own */
PFAT_DEVICE_INLINE int read_lane(lane_mask mask, int value, int lane) {
    return __pfat_shuffle((unsigned)mask, value, lane);
}

PFAT_DEVICE_INLINE lane_mask ballot(lane_mask mask, bool predicate) {
    return __pfat_ballot((unsigned)mask, predicate);
}

PFAT_DEVICE_INLINE void warp_barrier(lane_mask mask) {
    __pfat_warp_barrier((unsigned)mask);
}
#endif

PFAT_DEVICE_INLINE lane_mask active_lanes() {
    return __pfat_active_mask();
}

PFAT_DEVICE_INLINE int barrier_count(bool predicate) {
    return __pfat_barrier_count(predicate);
}

PFAT_DEVICE_INLINE void grid_barrier() {
    __pfat_grid_barrier();
}

PFAT_DEVICE_INLINE unsigned long long ticks() {
    return __pfat_clock();
}

PFAT_DEVICE_INLINE void sleep(unsigned) {
    __pfat_yield();
}

} // namespace pfat_detail

#endif
