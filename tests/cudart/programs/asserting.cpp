/* CUDA in a .cpp file, for -x cu. Its host code uses OpenMP. */
#include <cassert>
#include <cstdio>
#include <initializer_list>

__global__ void insist(int sum) {
    assert(sum != 45);
}

int main() {
    int sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 10; i++)
        sum += i;
    insist<<<1, 1>>>(sum);
    for (const cudaError_t code : {cudaDeviceSynchronize(), cudaGetLastError(), cudaGetLastError()})
        printf("%s ", cudaGetErrorName(code));
}
