/* What only the CPU's own tests need. Each kernel takes one buffer of words. */
#define KERNEL(name) extern "C" __global__ void name(int *o)

/* The primitives that the headers build on. */
extern "C" __device__ unsigned __pfat_active_mask();
extern "C" __device__ void __pfat_grid_barrier();

KERNEL(shuffle_against_barrier) {
    if (blockIdx.x == 2 && threadIdx.x < 16)
        o[threadIdx.x] = __shfl_sync(0xffffffff, o[threadIdx.x], 0);
    __syncthreads();
}

KERNEL(masks_that_cross) {
    if (threadIdx.x < 16)
        __syncwarp(0x0001ffff);
    else
        __syncwarp(0xffff8000);
    o[threadIdx.x] = 1;
}

KERNEL(poll_against_barrier) {
    __shared__ volatile int flag;
    if (threadIdx.x == 0)
        flag = 0;
    __syncthreads();
    while (threadIdx.x == 5 && !flag) {
    }
    __syncthreads();
    flag = o[0];
}

KERNEL(trap) {
    if (blockIdx.x == 1 && threadIdx.x == 3)
        __builtin_trap();
    o[0] = 1;
}

/* Each thread waits for the one above it. */
KERNEL(relay) {
    __shared__ volatile int turn;
    if (threadIdx.x == 0)
        turn = blockDim.x - 1;
    __syncthreads();
    while (turn != threadIdx.x) {
    }
    o[threadIdx.x] = atomicAdd(&o[blockDim.x], 1);
    turn = threadIdx.x - 1;
}

/* Each block waits for the next, which a GPU allows while all are resident. */
KERNEL(block_relay) {
    while (blockIdx.x + 1 < gridDim.x && atomicAdd(&o[blockIdx.x + 1], 0) == 0) {
    }
    atomicExch(&o[blockIdx.x], 1);
}

/* Passes values round the grid, a block at a time. */
KERNEL(rotate) {
    const int count = gridDim.x * blockDim.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    int value = i;
    for (int step = 0; step < 3; step++) {
        o[i] = value;
        __pfat_grid_barrier();
        value = o[(i + blockDim.x) % count];
        __pfat_grid_barrier();
    }
    o[i] = value;
}

KERNEL(active_lanes) {
    unsigned masks = 0;
    if (threadIdx.x % 4 == 1)
        masks = __pfat_active_mask();
    o[2 * threadIdx.x] = masks;
    o[2 * threadIdx.x + 1] = __pfat_active_mask();
}

KERNEL(volatile_loop) {
    __shared__ volatile int sums[64];
    sums[threadIdx.x] = threadIdx.x;
    __syncthreads();
    for (int step = o[0]; step > 0; step /= 2)
        if (threadIdx.x < 32 && step != 4)
            sums[threadIdx.x] += sums[threadIdx.x + step];
    if (threadIdx.x == 0)
        o[0] = sums[0];
}

/* Neither a barrier nor `volatile` lies between the stores and the other lanes' loads. */
KERNEL(unmarked_exchange) {
    __shared__ int words[32];
    if (threadIdx.x < 8)
        words[threadIdx.x] = 1 << threadIdx.x;
    if (threadIdx.x == 0)
        o[0] = words[1] + words[7];
}

/* A scan over a tree, of two values for each of 1024 threads. A thread's last loads follow its own stores. */
KERNEL(strided_pairs) {
    __shared__ int tree[2048];
    const int t = threadIdx.x;
    tree[2 * t] = o[2 * t];
    tree[2 * t + 1] = o[2 * t + 1];
    for (int width = 1; width < 2048; width *= 2) {
        __syncthreads();
        if (t < 1024 / width)
            tree[width * (2 * t + 2) - 1] += tree[width * (2 * t + 1) - 1];
    }
    if (t == 0)
        tree[2047] = 0;
    for (int width = 1024; width > 0; width /= 2) {
        __syncthreads();
        if (t < 1024 / width) {
            int &left = tree[width * (2 * t + 1) - 1], &right = tree[width * (2 * t + 2) - 1];
            const int sum = left + right;
            left = right;
            right = sum;
        }
    }
    o[2 * t] = tree[2 * t];
    o[2 * t + 1] = tree[2 * t + 1];
}

struct shape {
    virtual __device__ int vote(int depth) const = 0;
};

struct counting : shape {
    __device__ int vote(int depth) const override {
        const int here = __popc(__ballot_sync(0xffffffff, threadIdx.x % 32 <= depth));
        __syncthreads();
        return depth ? 10 * vote(depth - 1) + here : here;
    }
};

struct silent : shape {
    __device__ int vote(int) const override {
        return -1;
    }
};

KERNEL(virtual_recursion) {
    const counting one;
    const silent other;
    const shape *chosen = o[64] ? static_cast<const shape *>(&one) : &other;
    o[threadIdx.x] = chosen->vote(o[64]);
}

/* o holds 0, 32, INT_MIN and -1, which the compiler cannot know. */
KERNEL(undefined_in_cpp) {
    const int zero = o[0], width = o[1], lowest = o[2], minus_one = o[3];
    o[0] = (1u << width) - 1;
    o[1] = -8 >> (width + 1);
    o[2] = int(1e20f * width);
    o[3] = int(__int_as_float(minus_one));
    o[4] = int(unsigned(-3.0f * width));
    o[5] = width / zero + width % zero + lowest / minus_one;
}

/* Narrows the 65536 floats in o, and then writes every half after them. */
KERNEL(halves) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const _Float16 half = __builtin_bit_cast(_Float16, uint16_t(i));
    o[i] = __builtin_bit_cast(uint16_t, _Float16(__int_as_float(o[i])));
    o[65536 + i] = __float_as_int(float(half));
}

KERNEL(subnormal) {
    o[0] = __float_as_int(__int_as_float(o[0]) * 0.5f);
}
