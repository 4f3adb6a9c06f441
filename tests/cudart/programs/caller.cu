/* With callee.cu, a program whose device code needs linking. */
#include <cstdio>

extern __device__ int base;
__device__ int add_base(int x);
int launch_own_store(int *out);

static __constant__ int own = 2;

static __global__ void store(int *out) {
    *out = add_base(own);
}

int main() {
    const int value = 40;
    int *out = nullptr;
    cudaMallocManaged(&out, 2 * sizeof *out);
    cudaMemcpyToSymbol(base, &value, sizeof value);
    store<<<1, 1>>>(out);
    const int code = launch_own_store(out + 1);
    printf("%d %d %d\n", code, out[0], out[1]);
}
