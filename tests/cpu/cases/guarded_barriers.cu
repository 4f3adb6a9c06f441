/* Every thread reaches every barrier, so both are valid CUDA and OpenCL. */
extern "C" __global__ void once(int *o, int n) {
    int t = threadIdx.x;
    if (n > 1) {
        __syncthreads();
        if (t == 0)
            atomicAdd(o, 1);
    }
    if (t == 0)
        atomicAdd(o + 1, 1);
}
extern "C" __global__ void looped(int *o, int n, int m) {
    int t = threadIdx.x;
    for (int i = 0; i < n; i++) {
        __syncthreads();
        if (m > 1) {
            __syncthreads();
            if (t == 0)
                o[0] += 1;
        }
        if (t == 0)
            o[1] += 1;
    }
}
