/* Indices, arguments, variables, calls and private memory. */
#include "layouts.h"

extern "C" __global__ void grid_3d(uint4 *out) {
    const dim3 size = blockDim;
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned thread = (threadIdx.z * size.y + threadIdx.y) * size.x + threadIdx.x;
    out[block * size.x * size.y * size.z + thread] = make_uint4(
        threadIdx.x | threadIdx.y << 8 | threadIdx.z << 16, blockIdx.x | blockIdx.y << 8 | blockIdx.z << 16,
        size.x | size.y << 8 | size.z << 16, gridDim.x | gridDim.y << 8 | gridDim.z << 16);
}

/* Each thread changes its own copy of the struct. */
extern "C" __global__ void __launch_bounds__(BLOCK)
    by_value(int8_t first, record r, int16_t third, float4 v, int64_t last) {
    const unsigned i = threadIdx.x;
    r.inner.values[i % 3] += (int16_t)i;
    r.out[i] = r.wide * __ldg(r.in + i) + r.small + r.inner.values[0] + 2 * r.inner.values[1] +
               3 * r.inner.values[2] + first + third + v.x + 2 * v.w + (double)last;
}

extern "C" __global__ void private_array(const uint32_t *in, uint32_t *out, int n) {
    uint32_t counts[16] = {};
    for (int i = 0; i < n; i++)
        counts[(in[i] >> threadIdx.x % 28) & 15] += in[i];
    out[threadIdx.x] = counts[threadIdx.x % 16] ^ counts[in[threadIdx.x] & 15];
}

struct cursor {
    int *place;
    int step;
};

static __device__ __attribute__((noinline)) int advance(cursor *at, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += at->place[i] += at->step;
    at->step++;
    return sum;
}

/* One function reaches global, shared and private memory, through pointers that are themselves in memory. */
extern "C" __global__ void generic_calls(int *data, int *out, int count) {
    __shared__ int shared[2 * BLOCK];
    const int i = (int)threadIdx.x;
    int own[2] = {i, -3 * i};
    shared[2 * i] = 5 * i;
    shared[2 * i + 1] = 7;
    cursor cursors[3] = {{data + 2 * i, 1}, {shared + 2 * i, 10}, {own, 100}};
    int sum = 0;
    for (int turn = 0; turn < 3; turn++)
        sum += advance(&cursors[(i + turn) % 3], count);
    out[i] = sum + own[1] + shared[2 * i] + cursors[i % 3].step;
}

__constant__ int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ int visits = 40;
static __device__ const float halves[4] = {0.5F, 1.5F, 2.5F, 3.5F};

extern "C" __global__ void tables(const uint32_t *in, float *out) {
    const uint32_t x = in[threadIdx.x];
    const char *word = x & 32 ? "fat" : "bin";
    out[threadIdx.x] = (float)(primes[x % 8] + word[x % 3]) * halves[x / 8 % 4];
    if (threadIdx.x == 0)
        out[BLOCK] = (float)visits++;
}
