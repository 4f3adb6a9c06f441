/* Shared memory, barriers, atomics and warps. */
#include "layouts.h"

/* In place, so a value read before a barrier is overwritten after it. */
extern "C" __global__ void scan(uint32_t *data) {
    __shared__ uint32_t sums[BLOCK];
    const unsigned i = threadIdx.x;
    sums[i] = data[blockIdx.x * BLOCK + i];
    __syncthreads();
    for (unsigned distance = 1; distance < BLOCK; distance *= 2) {
        const uint32_t before = i >= distance ? sums[i - distance] : 0;
        __syncthreads();
        sums[i] += before;
        __syncthreads();
    }
    const uint32_t mirrored = sums[BLOCK - 1 - i];
    __syncthreads();
    sums[i] = mirrored;
    __syncthreads();
    data[blockIdx.x * BLOCK + i] = sums[i];
}

/* Static and dynamic shared memory must not overlap. */
extern "C" __global__ void dynamic_shared(uint32_t *data, int n PFAT_SHARED_PARAM) {
    __shared__ uint8_t tags[BLOCK + 1];
    uint32_t *copy = PFAT_SHARED_MEMORY(uint32_t);
    tags[threadIdx.x] = (uint8_t)threadIdx.x;
    for (int i = (int)threadIdx.x; i < n; i += BLOCK)
        copy[i] = data[i];
    __threadfence_block();
    __syncthreads();
    for (int i = (int)threadIdx.x; i < n; i += BLOCK)
        data[i] = copy[n - 1 - i] + tags[(i + 1) % BLOCK] + (uint32_t)((uintptr_t)copy % 16);
}

extern "C" __global__ void atomics(const uint32_t *in, counters *c) {
    __shared__ unsigned bins[BINS];
    const unsigned id = blockIdx.x * BLOCK + threadIdx.x;
    const uint32_t x = in[id];
    if (threadIdx.x < BINS)
        bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[x % BINS], 1U);
    atomicAdd(&c->wide_sum, (unsigned long long)x << 8);
    atomicXor(&c->wide_bits, (unsigned long long)x << 20);
    atomicMin(&c->wide_min, (long long)(int)x * 1000);
    atomicAdd(&c->double_sum, (double)x);
    atomicAdd(&c->float_sum, (float)(x % 64));
    atomicExch(&c->float_swapped, 2.5F);
    atomicAdd(&c->sum, (int)(x % 1000));
    atomicSub(&c->difference, (int)(x % 1000));
    atomicMin(&c->min, (int)x);
    atomicMax(&c->max, (int)x);
    atomicAdd(&c->swapped_out, atomicExch(&c->swapped, (int)id + 1));
    atomicAdd(&c->winners, atomicCAS(&c->claimed, 0, 7) == 0 ? 1 : 0);
    atomicMax(&c->unsigned_max, x);
    atomicAnd(&c->all, x | 0x00f0f000);
    atomicOr(&c->any, x & 0x0ff000f0);
    atomicXor(&c->parity, x);
    atomicInc(&c->up, 9);
    atomicDec(&c->down, 9);
    __threadfence();
    __syncthreads();
    if (threadIdx.x < BINS)
        atomicAdd(&c->bins[threadIdx.x], bins[threadIdx.x]);
}

extern "C" __global__ void warps(const uint32_t *in, uint64_t *out) {
    __shared__ uint32_t exchange[BLOCK];
    const unsigned all = 0xffffffff;
    const uint32_t x = in[threadIdx.x];
    uint64_t *results = out + threadIdx.x * WARP_RESULTS;
    results[0] = (uint64_t)warpSize;
    results[1] = (uint64_t)pfat_lane_id();
    results[2] = __shfl_sync(all, x, (int)(x % 32));
    results[3] = __shfl_up_sync(all, x, 3);
    results[4] = __shfl_down_sync(all, x, 5, 16);
    results[5] = __float_as_uint(__shfl_xor_sync(all, (float)x, 9));
    results[6] = (uint64_t)__double_as_longlong(__shfl_xor_sync(all, x / 3.0, 1));
    results[7] = __ballot_sync(all, x & 1);
    results[8] = __any_sync(all, threadIdx.x == 40) != 0;
    results[9] = __all_sync(all, threadIdx.x != 7) != 0;
    results[10] = __shfl_sync(all, x, 2, 8);
    exchange[threadIdx.x] = x;
    __syncwarp();
    results[11] = exchange[threadIdx.x ^ 31];
}
