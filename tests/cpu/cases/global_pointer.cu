__device__ int table[4] = {5, 6, 7, 8};
__device__ int *third = &table[2];
extern "C" __global__ void k(int *o) {
    o[0] = *third;
}
