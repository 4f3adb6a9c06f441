/* An ordinary CUDA program, which knows nothing of polyfat. It counts bytes, and checks the counts. */
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

constexpr int bin_count = 256;

static void check(cudaError_t code) {
    if (code != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(code));
        exit(1);
    }
}

__global__ void count_bytes(const unsigned char *bytes, size_t size, unsigned *bins) {
    __shared__ unsigned own_bins[bin_count];
    own_bins[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
        atomicAdd(&own_bins[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own_bins[threadIdx.x]);
}

int main() {
    std::vector<unsigned char> bytes(1 << 20);
    std::vector<unsigned> expected(bin_count);
    std::minstd_rand random;
    for (unsigned char &byte : bytes)
        expected[byte = random() % bin_count]++;

    cudaDeviceProp device;
    unsigned char *device_bytes;
    unsigned *device_bins;
    std::vector<unsigned> bins(bin_count);
    check(cudaGetDeviceProperties(&device, 0));
    check(cudaMalloc(&device_bytes, bytes.size()));
    check(cudaMalloc(&device_bins, bin_count * sizeof(unsigned)));
    check(cudaMemcpy(device_bytes, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    check(cudaMemset(device_bins, 0, bin_count * sizeof(unsigned)));
    count_bytes<<<4 * device.multiProcessorCount, bin_count>>>(device_bytes, bytes.size(), device_bins);
    check(cudaGetLastError());
    check(cudaMemcpy(bins.data(), device_bins, bin_count * sizeof(unsigned), cudaMemcpyDeviceToHost));
    check(cudaFree(device_bytes));
    check(cudaFree(device_bins));

    printf("the counts are %s on %s\n", bins == expected ? "right" : "WRONG", device.name);
    return bins != expected;
}
