/* The Hopper family: a persistent, warp-specialised kernel in which one thread feeds a ring of stages
 * through TMA and one or two warpgroups multiply them with wgmma.
 *
 * Only what needs registers is fixed at compile time (hopper_block.h). The cluster's shape, the split of K,
 * the depth of the ring and the order of the tiles come from the host, in pf_hopper_schedule. */
#include "hopper_consumer.h"
#include "hopper_producer.h"
#include "hopper_warm.h"

__device__ __forceinline__ void set_up(const Problem &problem, int warp) {
    const pf_hopper_schedule &schedule = problem.schedule;
    if (warp == 0 && lane_index() < schedule.stages) {
        Ring ring(schedule);
        ring.stage = lane_index();
        barrier_init(ring.full(), 1);
        barrier_init(ring.empty(), consumer_warps * schedule.cluster_rows * schedule.cluster_columns);
        barrier_publish_inits();
    } else if (warp == 1 && elect_one()) {
        barrier_init(params_full(schedule), 32);
        barrier_init(params_empty(schedule), consumer_threads);
        if (schedule.k_splits > 1)
            PartialSums{schedule, ClusterCoordinate(schedule)}.open();
        barrier_publish_inits();
        if (schedule.tma_columns)
            tma_prefetch_map(problem.maps.of[PF_HOPPER_MAP_D]);
    } else if (warp == consumer_warps &&
               lane_index() < (quantizes ? PF_HOPPER_MAP_COLUMNS : PF_HOPPER_MAP_D)) {
        tma_prefetch_map(problem.maps.of[lane_index()]);
    } else if (may_have_store_warps && schedule.has_store_warps && warp >= first_store_warp &&
               lane_index() < schedule.slots) {
        const SlotRing ring = {schedule, static_cast<uint32_t>(lane_index())};
        barrier_init(ring.full(warp - first_store_warp), 128);
        barrier_init(ring.empty(warp - first_store_warp), 32);
    }
    __syncthreads();
    const bool has_peers = schedule.cluster_rows * schedule.cluster_columns * schedule.k_splits > 1;
    if (has_peers)
        cluster_arrive();
    if (warp < consumer_warps && schedule.warm_steps)
        warm_l2(problem);
    if (has_peers)
        cluster_wait();
}

extern "C" __global__ void __launch_bounds__(block_threads, blocks_per_sm)
    GEMM_KERNEL(const __grid_constant__ TensorMaps maps, const __grid_constant__ pf_gemm_args args,
                const __grid_constant__ pf_hopper_schedule schedule) {
    const Problem problem = {maps, args, schedule};
    /* The shuffle tells the compiler that the whole warp takes the same branches. */
    const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
    set_up(problem, warp);
    if (warp >= consumer_warps) {
        if constexpr (moves_registers)
            registers_shrink_to<40>();
        if (may_have_store_warps && schedule.has_store_warps && warp >= first_store_warp)
            run_store_warp(problem, warp - first_store_warp);
        else if (warp == consumer_warps + 1 && schedule.has_params)
            fetch_params(problem);
        else if (warp == consumer_warps && elect_one())
            produce(problem);
    } else {
        if constexpr (moves_registers)
            registers_grow_to<232>();
        Consumer(problem, warp).run();
    }
}
