/* The smallest kernel that PoCL 7.1 miscompiles. Its pointer comes inside a struct. */
#include "layouts.h"

struct words {
    uint32_t *data;
};

extern "C" __global__ void reverse(words argument) {
    __shared__ uint32_t copy[BLOCK];
    copy[threadIdx.x] = argument.data[threadIdx.x];
    __syncthreads();
    const uint32_t mirrored = copy[BLOCK - 1 - threadIdx.x];
    __syncthreads();
    copy[threadIdx.x] = mirrored;
    __syncthreads();
    argument.data[threadIdx.x] = copy[threadIdx.x];
}
