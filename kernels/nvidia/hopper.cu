/* The Hopper family: a persistent, warp-specialised kernel in which one thread feeds a ring of stages
 * through TMA and one or two warpgroups multiply them with wgmma.
 *
 * Only what needs registers is fixed at compile time (hopper_block.h). The cluster's shape, the split of K,
 * the depth of the ring and the order of the tiles come from the host, in pf_hopper_schedule. */
#include "hopper_consumer.h"
#include "hopper_producer.h"

__device__ __forceinline__ void set_up(const Problem &problem, int warp) {
    const pf_hopper_schedule &schedule = problem.schedule;
    if (warp == 0 && lane_index() < schedule.stages) {
        Ring ring(schedule);
        ring.stage = lane_index();
        barrier_init(ring.full(), 1);
        barrier_init(ring.empty(), consumer_warps * schedule.cluster_rows * schedule.cluster_columns);
        barrier_publish_inits();
    } else if (warp == 1 && elect_one()) {
        barrier_init(terms_full(schedule), 32);
        barrier_init(terms_empty(schedule), consumer_threads);
        if (schedule.k_splits > 1)
            Inbox{schedule, Seat(schedule)}.open();
        barrier_publish_inits();
        if (schedule.tma_columns)
            tma_prefetch_map(problem.maps.of[PF_HOPPER_MAP_D]);
    } else if (held_chunks && schedule.has_couriers && warp >= first_courier &&
               lane_index() < schedule.slots) {
        const SlotRing ring = {schedule, static_cast<uint32_t>(lane_index())};
        barrier_init(ring.full(warp - first_courier), 128);
        barrier_init(ring.empty(warp - first_courier), 32);
    }
    __syncthreads();
    cluster_arrive();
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
        if (held_chunks && schedule.has_couriers && warp >= first_courier)
            carry_tiles(problem, warp - first_courier);
        else if (warp == consumer_warps + 1 && schedule.has_terms)
            fetch_terms(problem);
        else if (warp == consumer_warps && elect_one())
            produce(problem);
    } else {
        if constexpr (moves_registers)
            registers_grow_to<232>();
        Consumer(problem, warp).run();
    }
}
