#include <polyfat/kernel.h>

/* Steps a random number generator: work whose length can be chosen and whose result can be checked. */
extern "C" __global__ void stir(unsigned *values, int count, int rounds) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    unsigned value = values[i];
    for (int round = 0; round < rounds; round++)
        value = (value ^ (value >> 15)) * 2891336453u + 1;
    values[i] = value;
}
