/* The fakes never run this: the tests need real images of one kernel for several targets. */
extern "C" __global__ void scale(float *values, float factor) {
    values[threadIdx.x] *= factor;
}
