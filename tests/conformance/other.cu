/* A second unit, which has a kernel of the same name as the first. */
extern "C" __global__ void whoami(int *out) {
    *out = 2;
}

extern "C" {
__device__ int counters[4] = {10, 20, 30, 40};
}

extern "C" __global__ void count_up() {
    counters[threadIdx.x] += 1;
}
