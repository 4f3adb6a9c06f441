#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Line {
    double slope;
    int offset;
};

__device__ int counter[2] = {7, 8};

extern "C" __global__ void scale(float *x, float factor, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] *= factor;
}

extern "C" __global__ void add(const float *a, const float *b, float *sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        sum[i] = a[i] + b[i];
}

/* As `add`, after so long a delay that work out of order shows. */
extern "C" __global__ void add_late(const float *a, const float *b, float *sum, int n, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    const float value = a[i] + b[i];
    unsigned state = i + 1;
    for (int step = 0; step < steps; step++)
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    sum[i] = state ? value : 0;
}

extern "C" __global__ void numbers(double *out, bool a, signed char b, unsigned short c, int d, long long e,
                                   float f, double g) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g;
}

extern "C" __global__ void oddities(double *out, __half a, __nv_bfloat16 b, Line line, const void *absent,
                                    unsigned long long big) {
    out[0] = __half2float(a), out[1] = __bfloat162float(b), out[2] = line.slope + line.offset;
    out[3] = absent == nullptr, out[4] = big >> 60;
}

extern "C" __global__ void shape(unsigned *out) {
    out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
    out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
}

extern "C" __global__ void reverse(float *x) {
    extern __shared__ float tile[];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

/* Raises flags[0], and waits for the host to raise flags[1]. */
extern "C" __global__ void handshake(volatile int *flags) {
    flags[0] = 1;
    __threadfence_system();
    while (!flags[1]) {
    }
}

namespace count {
template <int Step> __global__ void up() {
    counter[1] += Step;
}
template __global__ void up<5>();
} // namespace count
