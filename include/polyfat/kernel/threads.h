/* CUDA's indices and warp functions, on a target's primitives. Include polyfat/kernel.h, not this file. */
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

/* A macro, so that it is an int to templates and overloads. As in CUDA, it is not a constant expression. */
#define warpSize (pfat_detail::warp_size())

PFAT_DEVICE_INLINE int pfat_lane_id() {
    return pfat_detail::lane_id();
}

PFAT_DEVICE_INLINE void __syncwarp(uint64_t mask = ~0ULL) {
    pfat_detail::warp_barrier(mask);
}

/* 64 bits wide, since a warp may have 64 lanes. */
PFAT_DEVICE_INLINE unsigned long long __ballot_sync(uint64_t mask, int predicate) {
    return pfat_detail::ballot(mask, predicate != 0);
}

PFAT_DEVICE_INLINE int __any_sync(uint64_t mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}

PFAT_DEVICE_INLINE int __all_sync(uint64_t mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}

namespace pfat_detail {

template <typename Value> PFAT_DEVICE_INLINE Value shuffle(uint64_t mask, Value value, int lane) {
    static_assert(sizeof(Value) <= 8, "shuffle a larger value one member at a time");
    if constexpr (sizeof(Value) == 8) {
        const uint64_t bits = __builtin_bit_cast(uint64_t, value);
        const uint64_t low = (uint32_t)read_lane(mask, (int)bits, lane);
        const uint64_t high = (uint32_t)read_lane(mask, (int)(bits >> 32), lane);
        return __builtin_bit_cast(Value, high << 32 | low);
    } else if constexpr (__is_integral(Value)) {
        return (Value)read_lane(mask, (int)value, lane);
    } else {
        return __builtin_bit_cast(Value, read_lane(mask, __builtin_bit_cast(int, value), lane));
    }
}

} // namespace pfat_detail

/* `width`, a power of two, splits the warp into segments. A lane with no source keeps its own value. */
template <typename Value>
PFAT_DEVICE_INLINE Value __shfl_sync(uint64_t mask, Value value, int source, int width = warpSize) {
    return pfat_detail::shuffle(mask, value, (pfat_lane_id() & -width) | (source & (width - 1)));
}

template <typename Value>
PFAT_DEVICE_INLINE Value __shfl_up_sync(uint64_t mask, Value value, unsigned delta, int width = warpSize) {
    const int lane = pfat_lane_id();
    return pfat_detail::shuffle(mask, value, (lane & (width - 1)) >= (int)delta ? lane - (int)delta : lane);
}

template <typename Value>
PFAT_DEVICE_INLINE Value __shfl_down_sync(uint64_t mask, Value value, unsigned delta, int width = warpSize) {
    const int lane = pfat_lane_id();
    return pfat_detail::shuffle(mask, value,
                                (lane & (width - 1)) + (int)delta < width ? lane + (int)delta : lane);
}

template <typename Value>
PFAT_DEVICE_INLINE Value __shfl_xor_sync(uint64_t mask, Value value, int lane_mask, int width = warpSize) {
    const int lane = pfat_lane_id();
    const int source = lane ^ lane_mask;
    return pfat_detail::shuffle(mask, value, source < (lane & -width) + width ? source : lane);
}

#endif
