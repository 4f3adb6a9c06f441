/* CUDA's asynchronous copies to shared memory. They complete at once here, which the interface allows. */
#ifndef POLYFAT_CUDA_PIPELINE_PRIMITIVES_H
#define POLYFAT_CUDA_PIPELINE_PRIMITIVES_H

#include "../kernel.h"

PFAT_DEVICE_INLINE void __pipeline_memcpy_async(void *to, const void *from, size_t size, size_t zeros = 0) {
    memcpy(__builtin_assume_aligned(to, 4), __builtin_assume_aligned(from, 4), size - zeros);
    memset((char *)to + size - zeros, 0, zeros);
}

PFAT_DEVICE_INLINE void __pipeline_commit() {}

PFAT_DEVICE_INLINE void __pipeline_wait_prior(size_t) {}

#endif
