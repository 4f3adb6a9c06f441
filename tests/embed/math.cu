#include "math_cases.h"

static __host__ __device__ __noinline__ int place(int row, int count, int index) {
    return row * count + index;
}

/* Each case fills one row of `results`. */
extern "C" __global__ void evaluate(const float2 *__restrict__ inputs, double *results, int count) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count)
        return;
    const float x = inputs[index].x;
    const float y = inputs[index].y;
    const int i = __float_as_int(x);
    const int j = __float_as_int(y);
    int row = 0;
#define EVALUATE(expression, expected, ulps) results[place(row++, count, index)] = (double)(expression);
    MATH_CASES(EVALUATE)
}
