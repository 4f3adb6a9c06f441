/* __syncthreads_count for the targets that have no instruction for it. It needs their __syncthreads.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_COUNTING_BARRIER_H
#define POLYFAT_KERNEL_COUNTING_BARRIER_H

namespace pfat_detail {

PFAT_DEVICE_INLINE int count_in_shared_memory(bool predicate) {
    __shared__ int count;
    __syncthreads(); /* the previous count has been read */
    count = 0;
    __syncthreads();
    if (predicate)
        __scoped_atomic_fetch_add(&count, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
    __syncthreads();
    return count;
}

} // namespace pfat_detail

#endif
