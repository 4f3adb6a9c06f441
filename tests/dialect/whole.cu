/* A CUDA file as people write them, host code and all. whole.sh has what each kernel must give. */
#include <algorithm>
#include <complex>
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <iostream>
#include <math_constants.h>
#include <vector>

#if defined(__HIPCC__) || defined(__HIP__) || !defined(__CUDACC__) || !defined(__NVCC__)
#error "this is not CUDA"
#endif

#define KERNEL extern "C" __global__ void

KERNEL guarded(int *x) {
#if __CUDA_ARCH__ >= 700
    atomicAdd(x, 1);
#endif
}

/* Only the launch instantiates it. */
template <typename Number, int factor> __global__ void scaled(Number *x) {
    x[threadIdx.x] *= factor;
}

__constant__ float weights[2] = {3, 4};

__host__ __device__ inline float length(float2 v) {
    return 1 / rsqrtf(v.x * v.x + v.y * v.y);
}

int main() {
    std::vector<float> values(32, length(make_float2(1, max(0.F, 2.F))));
    cudaDeviceProp properties;
    float *x = nullptr;
    if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess || cudaMalloc(&x, 128) != cudaSuccess)
        std::cerr << cudaGetErrorString(cudaGetLastError());
    cudaMemcpyToSymbol(weights, values.data(), sizeof weights);
    scaled<float, 3><<<dim3(1), properties.warpSize, 0, 0>>>(x);
    return cudaDeviceSynchronize();
}

KERNEL library(float *x) {
    const float v = x[threadIdx.x];
    x[threadIdx.x] = rintf(pow(v, 2) + std::min(v, 1.F) + length(make_float2(weights[0], weights[1])) +
                           std::cos(v * CUDART_PI_F));
}

/* Results near the least float, at x = {0, 1}, each as a test of CUDA's documented error. */
KERNEL tails(float *x) {
    x[0] = fabsf(tgammaf(x[0] - 31.5F) / 6.780309345e-35F - 1) < 6e-7F;
    x[1] = abs(__float_as_int(normcdff(x[1] * -0x1.a24b9p3F)) - 0x1a023d) <= 5;
}

KERNEL halves(__half *x) {
    x[threadIdx.x] = __float2half(2 * __half2float(x[threadIdx.x]));
}

/* All of a kernel's dynamic arrays start at one address, in whichever function they are declared. */
__device__ __noinline__ unsigned dynamic_word(unsigned i) {
    extern __shared__ unsigned words[];
    return words[i];
}

KERNEL reversed(float *x) {
    extern __shared__ float floats[];
    __shared__ float fixed[4];
    floats[threadIdx.x] = x[threadIdx.x];
    fixed[threadIdx.x] = 10;
    __syncthreads();
    x[threadIdx.x] = __uint_as_float(dynamic_word(blockDim.x - 1 - threadIdx.x)) + fixed[3 - threadIdx.x];
}

/* In a block of 64, on a GPU whose waves have 64 lanes. Only lane 0 sets the value. */
KERNEL broadcast(int *x) {
#ifdef __clang__
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
#endif
    int first;
    if (threadIdx.x % warpSize == 0)
        first = threadIdx.x + 1;
    first = __shfl_sync(0xffffffff, first, 0);
    const unsigned votes = __ballot_sync(0xffffffff, threadIdx.x >= 36);
    if (threadIdx.x % 32 == 31) {
        x[threadIdx.x / 32] = first;
        x[2 + threadIdx.x / 32] = __popc(votes);
    }
}

__device__ int table[4] = {5, 6, 7, 8};
__device__ struct {
    char tag;
    int *entries[2];
    const char *name;
} directory = {1, {table + 2, table}, "abc"};

KERNEL addresses(int *x) {
    x[threadIdx.x] = *directory.entries[threadIdx.x] + directory.name[threadIdx.x] + table[3];
}

struct shape {
    __device__ virtual int corners() const {
        return 0;
    }
};

struct square : shape {
    __device__ int corners() const override {
        return 4;
    }
};

__device__ int doubled(int x) {
    return 2 * x;
}

__device__ int negated(int x) {
    return -x;
}

__device__ int (*operations[2])(int) = {doubled, negated};

KERNEL indirect(int *x) {
    const shape circle;
    const square box;
    const shape *const any = threadIdx.x < 2 ? &circle : &box;
    x[threadIdx.x] = operations[threadIdx.x % 2](1 + any->corners());
}

struct __attribute__((packed)) sample {
    int level : 24;
};

KERNEL narrow(int *x, bool negate) {
    sample *const samples = (sample *)(x + 2);
    samples[threadIdx.x].level = (negate ? -1 : 1) * (0x7fffff + (int)threadIdx.x);
    __syncthreads();
    x[threadIdx.x] = samples[1 - threadIdx.x].level / 0x100000;
}

/* With a = 1 + 2^-12, a * a - (1 + 2^-11) is 2^-24 if it is fused and 0 if not. */
KERNEL fusing(float *x) {
    const float a = 1 + x[0] / 4096, b = 1 + x[1] / 4096;
    const float product = a * a;
    x[0] = (product - (1 + 0x1p-11F)) * 0x1p24F;
    x[1] = (__fmul_rn(b, b) - (1 + 0x1p-11F)) * 0x1p24F;
}

KERNEL rounds(int *x) {
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (int round = 0; round < 5; round++) {
        const int other = x[1 - blockIdx.x];
        grid.sync();
        if (threadIdx.x == 0)
            x[blockIdx.x] += other + 1;
        grid.sync();
    }
}

KERNEL ticking(int *x) {
    const long long start = clock64();
    __nanosleep(100);
    __threadfence_system();
    x[0] = clock64() >= start && clock() >= 0;
}

KERNEL printing(int n) {
    printf("thread %u of %d: %5.2f %lld %llx %c %s %-4s| 100%%\n", threadIdx.x, n, 1.5F * n, -(1LL << 40),
           255ULL, 'a' + n, "text", n > 1 ? "many" : "one");
}

KERNEL asserting(int *x, unsigned n) {
    assert(threadIdx.x != n && "a reason");
    x[0] = 1;
}
