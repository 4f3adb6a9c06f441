/* Hopper's barriers, clusters and tensor copies, one instruction to a function. Shared memory is addressed
 * by its 32-bit offsets. */
#ifndef PF_GEMM_HOPPER_PTX_H
#define PF_GEMM_HOPPER_PTX_H

#include <stdint.h>

struct alignas(64) TensorMap {
    uint8_t opaque[128];
};

__device__ __forceinline__ bool elect_one() {
    uint32_t elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(elected));
    return elected;
}

/* Barriers among some of a block's warps. A warp counts as 32 threads, even if some have exited. */
template <int Number, int Threads> __device__ __forceinline__ void warps_sync() {
    asm volatile("barrier.sync %0, %1;" ::"n"(Number), "n"(Threads) : "memory");
}

template <int Number, int Threads> __device__ __forceinline__ void warps_arrive() {
    asm volatile("barrier.arrive %0, %1;" ::"n"(Number), "n"(Threads) : "memory");
}

__device__ __forceinline__ void barrier_init(uint32_t barrier, uint32_t arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

__device__ __forceinline__ void barrier_publish_inits() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ __forceinline__ void barrier_expect(uint32_t barrier, uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

__device__ __forceinline__ void barrier_arrive(uint32_t barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/* barrier comes from cluster_address. */
__device__ __forceinline__ void barrier_arrive_at_peer(uint32_t barrier) {
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ __forceinline__ void barrier_wait(uint32_t barrier, uint32_t parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

__device__ __forceinline__ int cluster_rank() {
    int rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

__device__ __forceinline__ int cluster_index() {
    int index;
    asm("mov.u32 %0, %%clusterid.x;" : "=r"(index));
    return index;
}

/* The same place in the shared memory of another block of the cluster. */
__device__ __forceinline__ uint32_t cluster_address(uint32_t address, int rank) {
    uint32_t remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address), "r"(rank));
    return remote;
}

/* The cluster's barrier counts every thread that has not exited. */
__device__ __forceinline__ void cluster_arrive() {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ __forceinline__ void cluster_wait() {
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

/* Writes 16 bytes to another block, and counts them on its barrier. Both come from cluster_address. */
__device__ __forceinline__ void cluster_send(uint32_t to, const int32_t *words, uint32_t barrier) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, [%5];" ::
            "r"(to),
        "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(barrier)
        : "memory");
}

template <int Registers> __device__ __forceinline__ void registers_shrink_to() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers> __device__ __forceinline__ void registers_grow_to() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

/* evict_normal is not the absence of a hint: it makes loads that several SMs share up to a third slower. */
__device__ __forceinline__ uint64_t l2_policy(bool streamed) {
    uint64_t first, unchanged;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
    asm("createpolicy.fractional.L2::evict_unchanged.b64 %0;" : "=l"(unchanged));
    return streamed ? first : unchanged;
}

__device__ __forceinline__ void tma_prefetch_map(const TensorMap &map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/* A box's place in a matrix, and in a general kernel the matrix's place in its batch. */
struct Box {
    int x, y, z;
};

#if GEMM_GENERAL
#define TMA_RANK "3d"
#define TMA_BOX "[%0, {%1, %2, %3}]"
#else
#define TMA_RANK "2d"
#define TMA_BOX "[%0, {%1, %2}]"
#endif
#define TMA_OPERANDS "l"(&map), "r"(box.x), "r"(box.y), "r"(box.z)

__device__ __forceinline__ void tma_load(uint32_t to, const TensorMap &map, Box box, uint32_t barrier,
                                         uint64_t policy) {
    asm volatile("cp.async.bulk.tensor." TMA_RANK ".shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".L2::cache_hint [%4], " TMA_BOX ", [%5], %6;" ::TMA_OPERANDS,
                 "r"(to), "r"(barrier), "l"(policy)
                 : "memory");
}

/* Delivers the box, and signals the barrier, at the same offsets in every block of ranks. */
__device__ __forceinline__ void tma_multicast(uint32_t to, const TensorMap &map, Box box, uint32_t barrier,
                                              uint16_t ranks, uint64_t policy) {
    asm volatile("cp.async.bulk.tensor." TMA_RANK ".shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster.L2::cache_hint [%4], " TMA_BOX ", [%5], %6, %7;" ::TMA_OPERANDS,
                 "r"(to), "r"(barrier), "h"(ranks), "l"(policy)
                 : "memory");
}

/* Makes this thread's ordinary writes to shared memory visible to a later tma_store. */
__device__ __forceinline__ void tma_store_fence() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ __forceinline__ void tma_store(const TensorMap &map, Box box, uint32_t from, uint64_t policy) {
    asm volatile("cp.async.bulk.tensor." TMA_RANK ".global.shared::cta.bulk_group.L2::cache_hint " TMA_BOX
                 ", [%4], %5;" ::TMA_OPERANDS,
                 "r"(from), "l"(policy)
                 : "memory");
}

__device__ __forceinline__ void tma_store_commit() {
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/* Waits until at most this many of the thread's commits still read shared memory. */
template <int Reading> __device__ __forceinline__ void tma_store_wait() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Reading) : "memory");
}

#endif
