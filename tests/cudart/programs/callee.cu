__device__ int base;

__device__ int add_base(int x) {
    return base + x;
}

static __constant__ int own;

static __global__ void store(int *out) {
    *out = add_base(own);
}

int launch_own_store(int *out) {
    const int value = 3;
    cudaMemcpyToSymbol(own, &value, sizeof value);
    store<<<1, 1>>>(out);
    return cudaDeviceSynchronize();
}
