/* The load suite's module: 20 different kernels of straight-line arithmetic, about 3 MB as PTX. Each thread
 * pushes a short vector through many layers, as generated and heavily unrolled code does. */
enum {
    WIDTH = 16,
    LAYERS = 50
};

template <int SEED> static __device__ __forceinline__ void run_layers(float *data, const float *weights) {
    float *mine = data + (blockIdx.x * blockDim.x + threadIdx.x) * WIDTH;
    float value[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        value[i] = mine[i];
#pragma unroll
    for (int layer = 0; layer < LAYERS; layer++) {
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            const float neighbour = value[(i + 1 + (layer + SEED) % (WIDTH - 1)) % WIDTH];
            const float mixed = fmaf(value[i], weights[layer * WIDTH + i], neighbour);
            value[i] = fmaxf(mixed, mixed * (0.01F * SEED)) + 0.001F * layer;
        }
    }
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        mine[i] = value[i];
}

#define KERNEL(seed)                                                                                         \
    extern "C" __global__ void layers_##seed(float *data, const float *weights) {                            \
        run_layers<seed>(data, weights);                                                                     \
    }
#define FIVE(tens, a, b, c, d, e)                                                                            \
    KERNEL(tens##a) KERNEL(tens##b) KERNEL(tens##c) KERNEL(tens##d) KERNEL(tens##e)

FIVE(1, 0, 1, 2, 3, 4)
FIVE(1, 5, 6, 7, 8, 9)
FIVE(2, 0, 1, 2, 3, 4)
FIVE(2, 5, 6, 7, 8, 9)
