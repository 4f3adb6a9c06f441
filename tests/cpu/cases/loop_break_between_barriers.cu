/* Every thread reaches every barrier. One block of 8, steps = 3: out should be 0 3 3 3 3 3 3 3. */
extern "C" __global__ void k(int *out, int steps) {
    __shared__ int a[8], b[8];
    int t = threadIdx.x;
    a[t] = b[t] = 0;
    __syncthreads();
    bool did = true;
    for (int i = 0; i < steps; i++) {
        did = t > 0;
        if (did)
            b[t] = a[t] + 1;
        __syncthreads();
        if (i == steps - 1)
            break;
        if (did)
            a[t] = b[t];
        __syncthreads();
    }
    if (did)
        out[t] = b[t];
}
