/* CUDA's indices, barriers and clocks, on a target's primitives. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_THREADS_H
#define POLYFAT_KERNEL_THREADS_H

/* Properties read only the axis that is named, and unlike macros they leave the names free in inner scopes.
 */
#define PFAT_BUILTIN_VARIABLE(name, primitive)                                                               \
    struct pfat_##primitive {                                                                                \
        __declspec(property(get = get_x)) unsigned x;                                                        \
        __declspec(property(get = get_y)) unsigned y;                                                        \
        __declspec(property(get = get_z)) unsigned z;                                                        \
        PFAT_DEVICE_INLINE unsigned get_x() {                                                                \
            return pfat_detail::primitive(0);                                                                \
        }                                                                                                    \
        PFAT_DEVICE_INLINE unsigned get_y() {                                                                \
            return pfat_detail::primitive(1);                                                                \
        }                                                                                                    \
        PFAT_DEVICE_INLINE unsigned get_z() {                                                                \
            return pfat_detail::primitive(2);                                                                \
        }                                                                                                    \
        __device__ __forceinline__ operator uint3() const {                                                  \
            return {get_x(), get_y(), get_z()};                                                              \
        }                                                                                                    \
        __device__ __forceinline__ operator dim3() const {                                                   \
            return {get_x(), get_y(), get_z()};                                                              \
        }                                                                                                    \
    };                                                                                                       \
    static constexpr pfat_##primitive name{};
PFAT_BUILTIN_VARIABLE(threadIdx, thread_index)
PFAT_BUILTIN_VARIABLE(blockIdx, block_index)
PFAT_BUILTIN_VARIABLE(blockDim, block_size)
PFAT_BUILTIN_VARIABLE(gridDim, grid_size)
#undef PFAT_BUILTIN_VARIABLE

PFAT_INTRINSIC int __syncthreads_count(int predicate) {
    return pfat_detail::barrier_count(predicate != 0);
}

PFAT_INTRINSIC int __syncthreads_or(int predicate) {
    return pfat_detail::barrier_count(predicate != 0) != 0;
}

PFAT_INTRINSIC int __syncthreads_and(int predicate) {
    return pfat_detail::barrier_count(predicate == 0) == 0;
}

PFAT_INTRINSIC long clock() {
    return (long)(unsigned)pfat_detail::ticks();
}

PFAT_INTRINSIC long long clock64() {
    return (long long)pfat_detail::ticks();
}

PFAT_INTRINSIC void __nanosleep(unsigned nanoseconds) {
    pfat_detail::sleep(nanoseconds);
}

#endif
