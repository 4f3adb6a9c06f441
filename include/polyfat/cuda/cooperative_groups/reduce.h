/* Reductions over a tile or a coalesced group. */
#ifndef POLYFAT_CUDA_COOPERATIVE_GROUPS_REDUCE_H
#define POLYFAT_CUDA_COOPERATIVE_GROUPS_REDUCE_H

#include "scan.h"

namespace cooperative_groups {

template <typename Group, typename Value, typename Combine>
PFAT_DEVICE_INLINE auto reduce(const Group &group, Value first, Combine combine) {
    typedef __remove_cvref(decltype(combine(first, first))) Result;
    Result value = first;
    if constexpr (__is_same(Group, coalesced_group)) {
        return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
    } else if constexpr (details::within_warp<Group>) {
#pragma unroll
        for (unsigned distance = Group::size() / 2; distance > 0; distance /= 2)
            value = combine(value, group.shfl_xor(value, distance));
        return value;
    } else {
        return group.exchange(reduce(details::own_warp(), value, combine), 0, [&](const Result *parts) {
            Result total = parts[0];
            for (unsigned i = 1; i < Group::size() / 32; i++)
                total = combine(total, parts[i]);
            return total;
        });
    }
}

} // namespace cooperative_groups

#endif
