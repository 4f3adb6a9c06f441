/* Three kernels whose speed depends on memory, shared memory and shuffles. The SPIR-V tests check them too.
 */

enum {
    TILE = 32,
    TILE_ROWS = 8,
    REDUCE_BLOCK = 256
};

extern "C" __global__ void saxpy(float a, const float *__restrict__ x, float *__restrict__ y, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}

/* Blocks of TILE x TILE_ROWS threads. */
extern "C" __global__ void transpose(const float *__restrict__ in, float *__restrict__ out, unsigned rows,
                                     unsigned columns) {
    __shared__ float tile[TILE][TILE + 1];
    const unsigned left = blockIdx.x * TILE;
    const unsigned top = blockIdx.y * TILE;
    for (unsigned step = 0; step < TILE; step += TILE_ROWS) {
        const unsigned row = threadIdx.y + step;
        if (top + row < rows && left + threadIdx.x < columns)
            tile[row][threadIdx.x] = in[(top + row) * columns + left + threadIdx.x];
    }
    __syncthreads();
    for (unsigned step = 0; step < TILE; step += TILE_ROWS) {
        const unsigned column = threadIdx.y + step;
        if (left + column < columns && top + threadIdx.x < rows)
            out[(left + column) * rows + top + threadIdx.x] = tile[threadIdx.x][column];
    }
}

/* Adds the sum of x to *total, in blocks of REDUCE_BLOCK threads. */
extern "C" __global__ void reduce(const unsigned *__restrict__ x, unsigned *total, unsigned n) {
    __shared__ unsigned partial[REDUCE_BLOCK / 32];
    unsigned sum = 0;
    for (unsigned i = blockIdx.x * REDUCE_BLOCK + threadIdx.x; i < n; i += gridDim.x * REDUCE_BLOCK)
        sum += x[i];
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance, 32);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < REDUCE_BLOCK / 32; warp++)
            sum += partial[warp];
        atomicAdd(total, sum);
    }
}
