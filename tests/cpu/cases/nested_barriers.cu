extern "C" __global__ void nested(int *o, int n, int m) {
    int t = threadIdx.x;
    if (m > 5) {
        __syncthreads();
        if (t == 0)
            o[3 * t + 2] += 1;
        if (n > 1) {
            __syncthreads();
            if (t == 0)
                o[3 * t] += 2;
            if (t < 4)
                o[3 * t + 2] += 4;
        }
        if (t < 4)
            o[3 * t + 1] += 8;
    }
    if (t == 0)
        o[3 * t] += 16;
}
