/* One warp for each row. Whole warps leave, so every shuffle has all 32 lanes. */
extern "C" __global__ void k(const float *x, float *out, int rows) {
    int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
    if (row >= rows)
        return;
    float v = x[row * 32 + threadIdx.x % 32];
    for (int d = 16; d; d /= 2)
        v += __shfl_xor_sync(0xffffffff, v, d);
    if (threadIdx.x % 32 == 0)
        out[row] = v;
}
