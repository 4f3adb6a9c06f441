/* The Hopper family: a persistent, warp-specialised kernel in which one thread feeds a ring of stages
 * through TMA and one or two warpgroups multiply them with wgmma.
 *
 * Only what needs registers is fixed at compile time (hopper_block.h). The cluster's shape, the split of K,
 * the depth of the ring and the order of the tiles come from the host, in pf_hopper_schedule. */
#include "hopper_consumer.h"
#include "hopper_producer.h"
#include "hopper_warm.h"

/* An SM initialises one barrier at a time, even if a warp's lanes ask together, and one thread's straight
 * code does it soonest. */
__device__ __forceinline__ void init_barriers(const Problem &problem) {
    const pf_hopper_schedule &schedule = problem.schedule;
#pragma unroll
    for (Ring ring(schedule); ring.stage < PF_HOPPER_MAX_STAGES; ring.stage++) {
        barrier_init(ring.full(), 1);
        barrier_init(ring.empty(), consumer_warps * schedule.cluster_rows * schedule.cluster_columns);
    }
    barrier_init(params_full(schedule), 32);
    barrier_init(params_empty(schedule), consumer_threads);
    if (schedule.k_splits > 1)
        PartialSums{schedule, ClusterCoordinate(schedule)}.open();
    if (may_have_store_warps && schedule.has_store_warps) {
#pragma unroll 1
        for (SlotRing ring = {schedule}; ring.used < schedule.slots; ring.used++) {
            for (int warpgroup = 0; warpgroup < 2; warpgroup++) {
                barrier_init(ring.full(warpgroup), 128);
                barrier_init(ring.empty(warpgroup), 32);
            }
        }
    }
    previous_kernel_has_ended(schedule) = false;
    barrier_publish_inits();
}

extern "C" __global__ void __launch_bounds__(block_threads, blocks_per_sm)
    GEMM_KERNEL(const __grid_constant__ TensorMaps maps, const __grid_constant__ pf_gemm_args args,
                const __grid_constant__ pf_hopper_schedule schedule) {
    const Problem problem = {maps, args, schedule};
    /* The shuffle tells the compiler that the whole warp takes the same branches. */
    const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
    if (warp != consumer_warps + 1 && has_peers(schedule))
        cluster_arrive();
    if (warp < consumer_warps) {
        warm_l2(problem);
        if constexpr (moves_registers)
            registers_grow_to<232>();
        return Consumer(problem, warp).run();
    }
    if constexpr (moves_registers)
        registers_shrink_to<40>();
    if (moves_registers && warp >= first_store_warp) {
        await_barriers<START_BARRIER>(schedule);
        if (may_have_store_warps && schedule.has_store_warps)
            run_store_warp(problem, warp - first_store_warp);
    } else if (warp > consumer_warps) {
        if (elect_one())
            init_barriers(problem);
        announce_barriers(schedule);
        if (schedule.tma_columns && elect_one())
            tma_prefetch_map(maps.of[PF_HOPPER_MAP_D]);
        if (schedule.has_params)
            fetch_params(problem);
    } else if (elect_one()) {
        produce(problem);
    }
}
