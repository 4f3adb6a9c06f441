// What the tests of `run` launch.
extern "C" __global__ void scale(float *x, float factor, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] *= factor;
}

extern "C" __global__ void look(const void *) {}

extern "C" __global__ void put(int *x, long long index) {
    x[index] += 1;
}

// Each run writes one element further.
extern "C" __global__ void append(int *count, int *list) {
    list[(*count)++] = 1;
}

extern "C" __global__ void count_runs(int *count) {
    printf("run %d\n", ++*count);
}

extern "C" __global__ void hang_after(volatile int *count, int runs) {
    *count = *count + 1;
    while (*count > runs)
        continue;
}
