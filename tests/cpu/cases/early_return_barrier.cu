/* Run with n = 100, blocks of 64, x[i] = i: out[i] = x[i] + its left neighbour in the block. */
extern "C" __global__ void k(const float *x, float *out, int n) {
    __shared__ float s[64];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    s[threadIdx.x] = x[i];
    __syncthreads();
    out[i] = s[threadIdx.x] + (threadIdx.x ? s[threadIdx.x - 1] : 0);
}
