#include "kernels.h"

extern "C" __global__ void scale(float *x, float factor, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] *= factor;
}

/* x = x * times + plus: two of them give different results in either order. */
extern "C" __global__ void affine(uint32_t *x, uint32_t times, uint32_t plus) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = x[i] * times + plus;
}

extern "C" __global__ void positions(uint32_t *out) {
    const uint32_t x = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t y = blockIdx.y * blockDim.y + threadIdx.y;
    const uint32_t z = blockIdx.z * blockDim.z + threadIdx.z;
    out[(z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x] = x | y << 8 | z << 16;
}

extern "C" __global__ void mixed(double *out, int8_t tiny, int32_t word, mixed_record record, int16_t half,
                                 double wide) {
    out[0] = tiny;
    out[1] = word;
    out[2] = record.wide;
    out[3] = record.numbers[4];
    out[4] = record.narrow;
    out[5] = half;
    out[6] = wide;
}

extern "C" __global__ void reverse(uint32_t *x, int n PFAT_SHARED_PARAM) {
    uint32_t *staged = PFAT_SHARED_MEMORY(uint32_t);
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        staged[i] = x[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        x[i] = staged[n - 1 - i];
}

extern "C" __global__ void __launch_bounds__(BOUNDED_THREADS) warp_size(uint32_t *out) {
    if (threadIdx.x == 0)
        *out = warpSize;
}

/* Every block waits for all the others, so it ends only if they are resident together. */
extern "C" __global__ void meet(uint32_t *arrived, uint32_t *seen) {
    uint32_t count = atomicAdd(arrived, 1U) + 1;
    for (int tries = 0; count < gridDim.x && tries < 1 << 26; tries++)
        count = atomicAdd(arrived, 0U);
    seen[blockIdx.x] = count;
}

extern "C" __global__ void no_arguments() {}

extern "C" __global__ void whoami(int *out) {
    *out = 1;
}
