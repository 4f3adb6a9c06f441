#include <polyfat/kernel.h>

extern "C" __global__ void process(int *out, int in) {
    *out = GAIN * in;
}
