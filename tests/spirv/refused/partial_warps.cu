/* Shuffles that only some warps of a block reach. A GPU runs them; PoCL would give wrong results. */

static __device__ __attribute__((noinline)) int warp_sum(int value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xffffffff, value, distance);
    return value;
}

extern "C" __global__ void partial(int *x, int n) {
#if FORM == 1
    if (threadIdx.x < 32 && n > 0)
        x[threadIdx.x] = __shfl_xor_sync(0xffffffff, x[threadIdx.x], 1);
#elif FORM == 2
    for (int row = (int)threadIdx.x / 32; row < n; row += 4)
        x[row] = warp_sum(x[n + threadIdx.x]);
#else /* Every thread gets there: past a branch that depends on the thread, and under one that does not. */
    if (threadIdx.x % 2)
        atomicAdd(x, 1);
    for (int i = (int)blockIdx.x; i < n; i++)
        x[threadIdx.x] = warp_sum(x[i]);
#endif
}
