/* What the GEMM's suites run beside the products. */

/* Stands for whatever a layer does between two products: a normalisation, say. It is launched in the ordinary
 * way, and knows nothing of overlapping launches. */
extern "C" __global__ void small_kernel(float *x) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = 0.5f * x[i] + 1;
}

/* Sets *differs if any of the copies, which follow each other, differs from `expected`. */
extern "C" __global__ void compare(const uint4 *expected, const uint4 *copies, uint64_t length,
                                   uint64_t count, int *differs) {
    const uint64_t threads = uint64_t(gridDim.x) * blockDim.x;
    for (uint64_t i = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < length * count; i += threads) {
        const uint4 a = expected[i % length], b = copies[i];
        if (a.x != b.x || a.y != b.y || a.z != b.z || a.w != b.w)
            *differs = 1;
    }
}
