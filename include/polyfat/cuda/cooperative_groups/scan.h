/* Prefix sums over a tile or a coalesced group, and the operators that they and reductions take. */
#ifndef POLYFAT_CUDA_COOPERATIVE_GROUPS_SCAN_H
#define POLYFAT_CUDA_COOPERATIVE_GROUPS_SCAN_H

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define PFAT_OPERATOR(name, expression)                                                                      \
    template <typename Value> struct name {                                                                  \
        __device__ __forceinline__ Value operator()(Value a, Value b) const {                                \
            return expression;                                                                               \
        }                                                                                                    \
    };
PFAT_OPERATOR(plus, a + b)
PFAT_OPERATOR(less, b < a ? b : a)
PFAT_OPERATOR(greater, a < b ? b : a)
PFAT_OPERATOR(bit_and, (a & b))
PFAT_OPERATOR(bit_or, a | b)
PFAT_OPERATOR(bit_xor, a ^ b)
#undef PFAT_OPERATOR

namespace details {

template <typename Group> constexpr bool within_warp = __is_base_of(coalesced_group, Group);

/* The threads of this one's warp. In a tile of several warps, that is the first step of a scan or a
 * reduction. */
PFAT_DEVICE_INLINE warp_tile<32> own_warp() {
    return {0, 1};
}

template <bool inclusive, typename Group, typename Value, typename Combine>
PFAT_DEVICE_INLINE Value scan(const Group &group, Value value, Combine &combine) {
    if constexpr (within_warp<Group>) {
        for (unsigned distance = 1; distance < group.size(); distance *= 2) {
            const Value before = group.shfl_up(value, distance);
            if (group.thread_rank() >= distance)
                value = combine(value, before);
        }
        if constexpr (inclusive)
            return value;
        const Value before = group.shfl_up(value, 1);
        return group.thread_rank() > 0 ? before : Value{};
    } else {
        const Value through = scan<true>(own_warp(), value, combine);
        const Value own = inclusive ? through : own_warp().shfl_up(through, 1);
        const bool has_own = inclusive || own_warp().thread_rank() > 0;
        return group.exchange(through, 31, [&](const Value *totals) {
            const unsigned warp = group.thread_rank() / 32;
            if (warp == 0)
                return has_own ? own : Value{};
            Value before = totals[0];
            for (unsigned i = 1; i < warp; i++)
                before = combine(before, totals[i]);
            return has_own ? (Value)combine(own, before) : before;
        });
    }
}

} // namespace details

template <typename Group, typename Value, typename Combine = plus<Value>>
PFAT_DEVICE_INLINE Value inclusive_scan(const Group &group, Value value, Combine combine = {}) {
    return details::scan<true>(group, value, combine);
}

template <typename Group, typename Value, typename Combine = plus<Value>>
PFAT_DEVICE_INLINE Value exclusive_scan(const Group &group, Value value, Combine combine = {}) {
    return details::scan<false>(group, value, combine);
}

} // namespace cooperative_groups

#endif
