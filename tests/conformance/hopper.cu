/* What only NVIDIA's sm_90 and later have. */
#include "kernels.h"

static __device__ void write_cluster_rank(uint32_t *out) {
    uint32_t rank, size;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
    out[blockIdx.x] = size * 100 + rank;
}

extern "C" __global__ void any_cluster(uint32_t *out) {
    write_cluster_rank(out);
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) cluster_of_two(uint32_t *out) {
    write_cluster_rank(out);
}

extern "C" __global__ void early_increment(uint32_t *x) {
    asm volatile("griddepcontrol.launch_dependents;\n griddepcontrol.wait;" ::: "memory");
    x[threadIdx.x] += 1;
}

struct alignas(64) tensor_map {
    uint64_t opaque[16];
};

/* One thread fetches a tile with TMA and writes it out. */
extern "C" __global__ void fetch_tile(const __grid_constant__ tensor_map map, int x, int y, uint8_t *out) {
    __shared__ alignas(128) uint8_t tile[TILE_ROWS * TILE_BYTES];
    __shared__ uint64_t barrier;
    const auto tile_address = (uint32_t)__cvta_generic_to_shared(tile);
    const auto barrier_address = (uint32_t)__cvta_generic_to_shared(&barrier);
    asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
                 "fence.proxy.async;\n"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;\n"
                 "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%2], [%3, {%4, %5}], [%0];" ::"r"(barrier_address),
                 "r"(TILE_ROWS * TILE_BYTES), "r"(tile_address), "l"(&map), "r"(x), "r"(y)
                 : "memory");
    for (uint32_t done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(barrier_address)
                     : "memory");
    for (int i = 0; i < TILE_ROWS * TILE_BYTES; i++)
        out[i] = tile[i];
}
