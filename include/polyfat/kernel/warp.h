/* CUDA's warp functions, on a target's primitives. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_WARP_H
#define POLYFAT_KERNEL_WARP_H

#ifdef PFAT_CUDA_DIALECT
static constexpr int warpSize = 32;
#else
/* A macro, so that it is an int to templates and overloads. As in CUDA, it is not a constant expression. */
#define warpSize (pfat_detail::warp_size())
#endif

PFAT_DEVICE_INLINE int pfat_lane_id() {
    return pfat_detail::lane_id();
}

PFAT_DEVICE_INLINE void __syncwarp(pfat_detail::lane_mask mask = ~pfat_detail::lane_mask()) {
    pfat_detail::warp_barrier(mask);
}

PFAT_INTRINSIC pfat_detail::lane_mask __activemask() {
    return pfat_detail::active_lanes();
}

PFAT_DEVICE_INLINE pfat_detail::lane_mask __ballot_sync(pfat_detail::lane_mask mask, int predicate) {
    return pfat_detail::ballot(mask, predicate != 0);
}

PFAT_DEVICE_INLINE int __any_sync(pfat_detail::lane_mask mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}

PFAT_DEVICE_INLINE int __all_sync(pfat_detail::lane_mask mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}

PFAT_INTRINSIC int __uni_sync(pfat_detail::lane_mask mask, int predicate) {
    return __all_sync(mask, predicate) | !__any_sync(mask, predicate);
}

namespace pfat_detail {

PFAT_DEVICE_INLINE int lowest_lane(lane_mask lanes) {
    return __builtin_ctzg(lanes);
}

template <typename Value> PFAT_DEVICE_INLINE Value shuffle(lane_mask mask, Value value, int lane) {
    int words[(sizeof(Value) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
#pragma unroll
    for (int &word : words)
        word = read_lane(mask, word, lane);
    __builtin_memcpy((void *)&value, words, sizeof value);
    return value;
}

#ifdef PFAT_CUDA_DIALECT
/* CUDA's overloads take nothing narrower than an int, and its instruction reads five bits of a distance. */
template <typename Value> __device__ only_if<__is_integral(Value), decltype(+Value())> shuffled(Value);
template <typename Value> __device__ only_if<!__is_integral(Value), Value> shuffled(Value);
constexpr int distance_bits = 31;
#else
template <typename Value> __device__ Value shuffled(Value);
constexpr int distance_bits = -1;
#endif

/* The lanes whose value has the same bits. Each round settles all those that equal the lowest one left. */
template <typename Bits> PFAT_DEVICE_INLINE lane_mask match(lane_mask mask, Bits bits) {
#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 700
    return sizeof bits == 4 ? __nvvm_match_any_sync_i32((unsigned)mask, (unsigned)bits)
                            : __nvvm_match_any_sync_i64((unsigned)mask, (int64_t)bits);
#else
    lane_mask equals = 0;
    for (lane_mask left = ballot(mask, true); left;) {
        const bool same = shuffle(mask, bits, lowest_lane(left)) == bits;
        const lane_mask settled = ballot(mask, same);
        equals = same ? settled : equals;
        left &= ~settled;
    }
    return equals;
#endif
}

template <typename Value, typename Combine>
PFAT_DEVICE_INLINE Value reduce_lanes(lane_mask mask, Value value, Combine combine) {
    lane_mask left = ballot(mask, true);
    if (__builtin_popcountg(left) == warp_size()) {
        for (int distance = warp_size() / 2; distance > 0; distance /= 2)
            value = combine(value, shuffle(mask, value, lane_id() ^ distance));
        return value;
    }
    Value total = shuffle(mask, value, lowest_lane(left));
    while (left &= left - 1)
        total = combine(total, shuffle(mask, value, lowest_lane(left)));
    return total;
}

} // namespace pfat_detail

/* `width`, a power of two, splits the warp into segments. A lane with no source keeps its own value. */
template <typename Value>
PFAT_DEVICE_INLINE auto __shfl_sync(pfat_detail::lane_mask mask, Value value, int source,
                                    int width = warpSize) -> decltype(pfat_detail::shuffled(value)) {
    return pfat_detail::shuffle(mask, value, (pfat_lane_id() & -width) | (source & (width - 1)));
}

template <typename Value>
PFAT_DEVICE_INLINE auto __shfl_up_sync(pfat_detail::lane_mask mask, Value value, unsigned delta,
                                       int width = warpSize) -> decltype(pfat_detail::shuffled(value)) {
    const int lane = pfat_lane_id();
    const int distance = (int)delta & pfat_detail::distance_bits;
    return pfat_detail::shuffle(mask, value, (lane & (width - 1)) >= distance ? lane - distance : lane);
}

template <typename Value>
PFAT_DEVICE_INLINE auto __shfl_down_sync(pfat_detail::lane_mask mask, Value value, unsigned delta,
                                         int width = warpSize) -> decltype(pfat_detail::shuffled(value)) {
    const int lane = pfat_lane_id();
    const int distance = (int)delta & pfat_detail::distance_bits;
    return pfat_detail::shuffle(mask, value,
                                (lane & (width - 1)) + distance < width ? lane + distance : lane);
}

template <typename Value>
PFAT_DEVICE_INLINE auto __shfl_xor_sync(pfat_detail::lane_mask mask, Value value, int flipped,
                                        int width = warpSize) -> decltype(pfat_detail::shuffled(value)) {
    const int lane = pfat_lane_id();
    const int source = lane ^ (flipped & pfat_detail::distance_bits);
    return pfat_detail::shuffle(mask, value, source < (lane & -width) + width ? source : lane);
}

#define PFAT_MATCH(type, bits)                                                                               \
    PFAT_INTRINSIC pfat_detail::lane_mask __match_any_sync(pfat_detail::lane_mask mask, type value) {        \
        return pfat_detail::match(mask, __builtin_bit_cast(bits, value));                                    \
    }                                                                                                        \
    PFAT_INTRINSIC pfat_detail::lane_mask __match_all_sync(pfat_detail::lane_mask mask, type value,          \
                                                           int *all) {                                       \
        const bits own = __builtin_bit_cast(bits, value);                                                    \
        const int first = pfat_detail::lowest_lane(__ballot_sync(mask, true));                               \
        *all = __all_sync(mask, pfat_detail::shuffle(mask, own, first) == own);                              \
        return *all ? mask : 0;                                                                              \
    }
PFAT_MATCH(int, uint32_t)
PFAT_MATCH(unsigned, uint32_t)
PFAT_MATCH(float, uint32_t)
PFAT_MATCH(long, uint64_t)
PFAT_MATCH(unsigned long, uint64_t)
PFAT_MATCH(long long, uint64_t)
PFAT_MATCH(unsigned long long, uint64_t)
PFAT_MATCH(double, uint64_t)
#undef PFAT_MATCH

#define PFAT_REDUCE(name, type, combined)                                                                    \
    PFAT_INTRINSIC type __reduce_##name##_sync(pfat_detail::lane_mask mask, type value) {                    \
        return pfat_detail::reduce_lanes(mask, value, [](type a, type b) { return (type)(combined); });      \
    }
PFAT_REDUCE(add, int, (unsigned)a + (unsigned)b)
PFAT_REDUCE(min, int, min(a, b))
PFAT_REDUCE(max, int, max(a, b))
PFAT_REDUCE(add, unsigned, a + b)
PFAT_REDUCE(min, unsigned, min(a, b))
PFAT_REDUCE(max, unsigned, max(a, b))
PFAT_REDUCE(and, unsigned, (a & b))
PFAT_REDUCE(or, unsigned, a | b)
PFAT_REDUCE(xor, unsigned, a ^ b)
#undef PFAT_REDUCE

#endif
