/* CUDA's cooperative groups: the grid, blocks, tiles, and the lanes that are active together. */
#ifndef POLYFAT_CUDA_COOPERATIVE_GROUPS_H
#define POLYFAT_CUDA_COOPERATIVE_GROUPS_H

#include "../kernel.h"

#define PFAT_METHOD __device__ __forceinline__

namespace cooperative_groups {

namespace details {

using pfat_detail::lane_mask;

PFAT_DEVICE_INLINE unsigned block_threads() {
    return blockDim.x * blockDim.y * blockDim.z;
}

PFAT_DEVICE_INLINE unsigned rank_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

PFAT_DEVICE_INLINE unsigned long long grid_blocks() {
    return (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
}

PFAT_DEVICE_INLINE unsigned long long rank_of_block() {
    return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

PFAT_DEVICE_INLINE unsigned count(lane_mask lanes) {
    return (unsigned)__builtin_popcountg(lanes);
}

PFAT_DEVICE_INLINE unsigned rank_among(lane_mask lanes) {
    return count(lanes & ((lane_mask(1) << pfat_lane_id()) - 1));
}

/* The aligned run of `size` lanes that holds this one. */
PFAT_DEVICE_INLINE lane_mask tile_lanes(unsigned size) {
    return ~lane_mask() >> (8 * sizeof(lane_mask) - size) << ((unsigned)pfat_lane_id() & -size);
}

/* Those of `lanes` whose rank is at least `rank`. */
PFAT_DEVICE_INLINE lane_mask from_rank(lane_mask lanes, unsigned rank) {
    for (; rank > 0 && lanes; rank--)
        lanes &= lanes - 1;
    return lanes;
}

/* The bits of `votes` that belong to `lanes`, packed by rank. */
PFAT_DEVICE_INLINE lane_mask by_rank(lane_mask votes, lane_mask lanes) {
    lane_mask packed = 0;
    for (lane_mask bit = 1; lanes; lanes &= lanes - 1, bit <<= 1)
        packed |= votes & lanes & -lanes ? bit : 0;
    return packed;
}

} // namespace details

/* A block or some lanes of a warp, for functions that take either. Each hides these methods with faster ones.
 */
class thread_group {
  public:
    PFAT_METHOD explicit thread_group(details::lane_mask members) : lanes(members) {}

    PFAT_METHOD void sync() const {
        if (lanes)
            __syncwarp(lanes);
        else
            __syncthreads();
    }
    PFAT_METHOD unsigned long long num_threads() const {
        return lanes ? details::count(lanes) : details::block_threads();
    }
    PFAT_METHOD unsigned long long size() const {
        return num_threads();
    }
    PFAT_METHOD unsigned long long thread_rank() const {
        return lanes ? details::rank_among(lanes) : details::rank_in_block();
    }

    details::lane_mask lanes; /* none for a block */
};

/* A barrier in two steps. Here the first does nothing, and the second all. */
#define PFAT_SPLIT_BARRIER                                                                                   \
    struct arrival_token {};                                                                                 \
    PFAT_DEVICE_INLINE arrival_token barrier_arrive() {                                                      \
        return {};                                                                                           \
    }                                                                                                        \
    PFAT_DEVICE_INLINE void barrier_wait(arrival_token &&) {                                                 \
        sync();                                                                                              \
    }

/* Its barrier needs a cooperative launch. */
class grid_group {
  public:
    PFAT_DEVICE_INLINE void sync() {
        pfat_detail::grid_barrier();
    }
    PFAT_SPLIT_BARRIER
    PFAT_DEVICE_INLINE unsigned long long num_blocks() {
        return details::grid_blocks();
    }
    PFAT_DEVICE_INLINE unsigned long long block_rank() {
        return details::rank_of_block();
    }
    PFAT_DEVICE_INLINE unsigned long long num_threads() {
        return num_blocks() * details::block_threads();
    }
    PFAT_DEVICE_INLINE unsigned long long size() {
        return num_threads();
    }
    PFAT_DEVICE_INLINE unsigned long long thread_rank() {
        return block_rank() * details::block_threads() + details::rank_in_block();
    }
    PFAT_DEVICE_INLINE dim3 dim_blocks() {
        return gridDim;
    }
    PFAT_DEVICE_INLINE dim3 group_dim() {
        return gridDim;
    }
    PFAT_DEVICE_INLINE dim3 block_index() {
        return blockIdx;
    }
    PFAT_DEVICE_INLINE dim3 dim_threads() {
        return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
    }
    PFAT_DEVICE_INLINE dim3 thread_index() {
        return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z};
    }
};

class thread_block : public thread_group {
  public:
    PFAT_METHOD thread_block() : thread_group(0) {}

    PFAT_DEVICE_INLINE void sync() {
        __syncthreads();
    }
    PFAT_SPLIT_BARRIER
    PFAT_DEVICE_INLINE unsigned num_threads() {
        return details::block_threads();
    }
    PFAT_DEVICE_INLINE unsigned size() {
        return num_threads();
    }
    PFAT_DEVICE_INLINE unsigned thread_rank() {
        return details::rank_in_block();
    }
    PFAT_DEVICE_INLINE dim3 group_index() {
        return blockIdx;
    }
    PFAT_DEVICE_INLINE dim3 thread_index() {
        return threadIdx;
    }
    PFAT_DEVICE_INLINE dim3 dim_threads() {
        return blockDim;
    }
    PFAT_DEVICE_INLINE dim3 group_dim() {
        return blockDim;
    }
};
#undef PFAT_SPLIT_BARRIER

/* Any lanes of one warp. */
class coalesced_group : public thread_group {
  public:
    PFAT_METHOD explicit coalesced_group(details::lane_mask members, unsigned place = 0,
                                         unsigned siblings = 1)
        : thread_group(members), meta_rank(place), meta_size(siblings) {}

    PFAT_METHOD void sync() const {
        __syncwarp(lanes);
    }
    PFAT_METHOD unsigned num_threads() const {
        return details::count(lanes);
    }
    PFAT_METHOD unsigned size() const {
        return num_threads();
    }
    PFAT_METHOD unsigned thread_rank() const {
        return details::rank_among(lanes);
    }
    PFAT_METHOD unsigned meta_group_rank() const {
        return meta_rank;
    }
    PFAT_METHOD unsigned meta_group_size() const {
        return meta_size;
    }

    /* A rank that the group lacks gives a thread its own value. */
    template <typename Value> PFAT_METHOD Value shfl(Value value, unsigned rank) const {
        const details::lane_mask source = details::from_rank(lanes, rank);
        return pfat_detail::shuffle(lanes, value, source ? pfat_detail::lowest_lane(source) : pfat_lane_id());
    }
    template <typename Value> PFAT_METHOD Value shfl_up(Value value, unsigned delta) const {
        return shfl(value, thread_rank() - delta);
    }
    template <typename Value> PFAT_METHOD Value shfl_down(Value value, unsigned delta) const {
        return shfl(value, thread_rank() + delta);
    }

    PFAT_METHOD int any(int predicate) const {
        return (__ballot_sync(lanes, predicate) & lanes) != 0;
    }
    PFAT_METHOD int all(int predicate) const {
        return !any(!predicate);
    }
    PFAT_METHOD details::lane_mask ballot(int predicate) const {
        return details::by_rank(__ballot_sync(lanes, predicate), lanes);
    }
    template <typename Value> PFAT_METHOD details::lane_mask match_any(Value value) const {
        return details::by_rank(__match_any_sync(lanes, value), lanes);
    }
    template <typename Value> PFAT_METHOD details::lane_mask match_all(Value value, int &all_equal) const {
        all_equal = details::count(match_any(value)) == details::count(ballot(true));
        return all_equal ? details::by_rank(lanes, lanes) : 0;
    }

  private:
    unsigned meta_rank, meta_size;
};

namespace details {

/* A tile within a warp, whose lanes are an aligned run. */
template <unsigned threads> class warp_tile : public coalesced_group {
  public:
    PFAT_METHOD warp_tile(unsigned place, unsigned siblings)
        : coalesced_group(tile_lanes(threads), place, siblings) {}

    PFAT_METHOD void sync() const {
        __syncwarp(tile_lanes(threads));
    }
    static constexpr unsigned num_threads() {
        return threads;
    }
    static constexpr unsigned size() {
        return threads;
    }
    PFAT_DEVICE_INLINE unsigned thread_rank() {
        return (unsigned)pfat_lane_id() % threads;
    }

    template <typename Value> PFAT_METHOD Value shfl(Value value, int rank) const {
        return (Value)__shfl_sync(tile_lanes(threads), value, rank, threads);
    }
    template <typename Value> PFAT_METHOD Value shfl_up(Value value, unsigned delta) const {
        return (Value)__shfl_up_sync(tile_lanes(threads), value, delta, threads);
    }
    template <typename Value> PFAT_METHOD Value shfl_down(Value value, unsigned delta) const {
        return (Value)__shfl_down_sync(tile_lanes(threads), value, delta, threads);
    }
    template <typename Value> PFAT_METHOD Value shfl_xor(Value value, unsigned flipped) const {
        return (Value)__shfl_xor_sync(tile_lanes(threads), value, (int)flipped, threads);
    }
    PFAT_METHOD unsigned ballot(int predicate) const {
        return (unsigned)((__ballot_sync(lanes, predicate) & lanes) >> ((unsigned)pfat_lane_id() & -threads));
    }
};

/* For each tile of each size over 32, how many times one of its warps has come to its barrier. */
PFAT_DEVICE_INLINE unsigned *arrivals() {
    __shared__ unsigned counts[32];
    return counts;
}

/* A tile of several warps, which meet in shared memory. */
template <unsigned threads> class wide_tile {
  public:
    PFAT_METHOD wide_tile(unsigned place, unsigned siblings) : meta_rank(place), meta_size(siblings) {}

    PFAT_DEVICE_INLINE void sync() {
        const unsigned warps = threads / (unsigned)warpSize;
        unsigned *const count = arrivals() + (1024 + rank_in_block()) / threads;
        __syncwarp();
        if (pfat_lane_id() == 0) {
            __threadfence_block();
            const unsigned goal = (atomicAdd(count, 1U) / warps + 1) * warps;
            while ((int)(*(volatile unsigned *)count - goal) < 0)
                __nanosleep(0);
            __threadfence_block();
        }
        __syncwarp();
    }
    static constexpr unsigned num_threads() {
        return threads;
    }
    static constexpr unsigned size() {
        return threads;
    }
    PFAT_DEVICE_INLINE unsigned thread_rank() {
        return rank_in_block() % threads;
    }
    PFAT_METHOD unsigned meta_group_rank() const {
        return meta_rank;
    }
    PFAT_METHOD unsigned meta_group_size() const {
        return meta_size;
    }

    /* In each run of 32 threads, the one in `lane` offers its value. Returns read(this tile's offers). */
    template <typename Value, typename Read>
    PFAT_DEVICE_INLINE auto exchange(Value value, unsigned lane, Read read) {
        __shared__ __align__(16) char storage[32 * sizeof(Value)];
        Value *const offers = (Value *)storage + rank_in_block() / threads * (threads / 32);
        if (thread_rank() % 32 == lane)
            offers[thread_rank() / 32] = value;
        sync();
        const auto result = read(offers);
        sync();
        return result;
    }

    /* Every thread must name the same rank. */
    template <typename Value> PFAT_METHOD Value shfl(Value value, unsigned rank) const {
        return exchange(value, rank % 32, [=](const Value *offers) { return offers[rank % threads / 32]; });
    }
    PFAT_METHOD int any(int predicate) const {
        return exchange(__any_sync(~lane_mask(), predicate), 0, [](const int *offers) {
            int some = 0;
            for (unsigned i = 0; i < threads / 32; i++)
                some |= offers[i];
            return some;
        });
    }
    PFAT_METHOD int all(int predicate) const {
        return !any(!predicate);
    }

  private:
    unsigned meta_rank, meta_size;
};

template <unsigned threads> __device__ pfat_detail::only_if<threads <= 32, warp_tile<threads>> tile_of();
template <unsigned threads> __device__ pfat_detail::only_if<(threads > 32), wide_tile<threads>> tile_of();
template <unsigned threads> struct tile_base {
    static_assert(threads > 0 && threads <= 1024 && (threads & (threads - 1)) == 0,
                  "a tile's size is a power of two");
    typedef decltype(tile_of<threads>()) type;
};

} // namespace details

template <unsigned threads, typename Parent = void> class thread_block_tile;

template <unsigned threads>
class thread_block_tile<threads, void> : public details::tile_base<threads>::type {
  public:
    PFAT_METHOD thread_block_tile(unsigned place, unsigned siblings)
        : details::tile_base<threads>::type(place, siblings) {}
};

template <unsigned threads, typename Parent>
class thread_block_tile : public thread_block_tile<threads, void> {
  public:
    using thread_block_tile<threads, void>::thread_block_tile;
};

/* Older GPUs take a wide tile's shared memory from the program. Here the tile has its own. */
template <unsigned most_threads = 1024> struct block_tile_memory {};

PFAT_DEVICE_INLINE grid_group this_grid() {
    return {};
}

PFAT_DEVICE_INLINE thread_block this_thread_block() {
    return {};
}

template <unsigned most_threads>
PFAT_DEVICE_INLINE thread_block this_thread_block(block_tile_memory<most_threads> &) {
    return {};
}

PFAT_DEVICE_INLINE coalesced_group coalesced_threads() {
    return coalesced_group(__activemask());
}

PFAT_DEVICE_INLINE thread_block_tile<1> this_thread() {
    return {0, 1};
}

/* ---- Partitions ---- */

template <unsigned threads, typename Parent>
PFAT_DEVICE_INLINE thread_block_tile<threads, Parent> tiled_partition(const Parent &parent) {
    static_assert(!__is_same(Parent, coalesced_group) && !__is_same(Parent, grid_group),
                  "the parent must be a block or a tile");
    if constexpr (threads > 32 && __is_same(Parent, thread_block)) {
        parent.sync();
        if (parent.thread_rank() < 32)
            details::arrivals()[parent.thread_rank()] = 0;
        parent.sync();
    }
    return {(unsigned)parent.thread_rank() / threads, ((unsigned)parent.size() + threads - 1) / threads};
}

PFAT_DEVICE_INLINE coalesced_group tiled_partition(const thread_group &parent, unsigned threads) {
    const unsigned place = (unsigned)parent.thread_rank() / threads;
    const unsigned siblings = ((unsigned)parent.size() + threads - 1) / threads;
    const details::lane_mask rest = details::from_rank(parent.lanes, place * threads);
    if (parent.lanes)
        return coalesced_group(rest & ~details::from_rank(rest, threads), place, siblings);
    /* A block's last tile may be short. */
    const details::lane_mask whole = details::tile_lanes(threads);
    return coalesced_group(whole & ~details::from_rank(whole, (unsigned)parent.size() - place * threads),
                           place, siblings);
}

template <typename Label>
PFAT_DEVICE_INLINE coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    const details::lane_mask equals =
        __match_any_sync(parent.lanes, (unsigned long long)label) & parent.lanes;
    const int leader = pfat_detail::lowest_lane(equals);
    const details::lane_mask leaders = __ballot_sync(parent.lanes, leader == pfat_lane_id()) & parent.lanes;
    return coalesced_group(equals, details::count(leaders & ((details::lane_mask(1) << leader) - 1)),
                           details::count(leaders));
}

PFAT_DEVICE_INLINE coalesced_group binary_partition(const coalesced_group &parent, bool side) {
    const details::lane_mask chosen = __ballot_sync(parent.lanes, side) & parent.lanes;
    if (chosen == 0 || chosen == parent.lanes)
        return coalesced_group(parent.lanes);
    return coalesced_group(side ? chosen : parent.lanes & ~chosen, side, 2);
}

/* ---- For any group ---- */

template <typename Group> PFAT_DEVICE_INLINE void sync(const Group &group) {
    group.sync();
}

template <typename Group> PFAT_DEVICE_INLINE auto thread_rank(const Group &group) {
    return group.thread_rank();
}

template <typename Group> PFAT_DEVICE_INLINE auto group_size(const Group &group) {
    return group.num_threads();
}

template <typename Group, typename Function, typename... Arguments>
PFAT_DEVICE_INLINE void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
    if (group.thread_rank() == 0)
        function(static_cast<Arguments &&>(arguments)...);
}

template <typename Group, typename Function, typename... Arguments>
PFAT_DEVICE_INLINE auto invoke_one_broadcast(const Group &group, Function &&function,
                                             Arguments &&...arguments) {
    decltype(function(static_cast<Arguments &&>(arguments)...)) result{};
    if (group.thread_rank() == 0)
        result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

template <int = 0>
PFAT_UNAVAILABLE("thread block clusters are supported only with nvcc")
thread_group this_cluster();

} // namespace cooperative_groups

#undef PFAT_METHOD

#endif
