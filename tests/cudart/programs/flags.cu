/* Prints what the flags have set, on the host and in a kernel. */
#include "level.h"

#include <cstdio>

extern "C" int count_devices();

#if defined(FORWARDED) && defined(INCLUDED)
constexpr int level = LEVEL + ADDED + FORWARDED + INCLUDED;
#else
constexpr int level = 0;
#endif

__managed__ int on_device[3];

__global__ void read_flags() {
#ifdef __CUDA_ARCH__
    on_device[0] = __CUDA_ARCH__;
#endif
    on_device[1] = level;
    on_device[2] = __cplusplus / 100;
}

int main() {
    cudaDeviceProp properties;
    read_flags<<<1, 1>>>();
    if (cudaDeviceSynchronize() || cudaGetDeviceProperties(&properties, 0)) {
        puts(cudaGetErrorString(cudaGetLastError()));
        return 1;
    }
    printf("arch %d %d.%d, level %d %d, C++ %d %ld, devices %d\n", on_device[0], properties.major,
           properties.minor, on_device[1], level, on_device[2], __cplusplus / 100, count_devices());
}
