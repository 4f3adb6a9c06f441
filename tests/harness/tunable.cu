// What the tests of `tune` sweep. MODE 0 is right, and so is 1, which is slower by far. The others are
// faulty.
#ifndef MODE
#define MODE 0
#endif
#ifndef STEP
#define STEP 1
#endif
#if MODE == 6
#error the sixth mode does not compile
#endif

extern "C" __global__ void twice(float *x, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (volatile int turn = 0; turn < (MODE == 1 ? 100000 : 0) || MODE == 4; turn = (turn + 1) & 0xffffff)
        continue;
    if (MODE == 3)
        x[(long long)n << 38] = 1;
    if (i < n || MODE == 5)
        x[i] *= MODE == 2 && i == n - 1 ? 3 : 2;
}

extern "C" __global__ void macros(int *out) {
    *out = 10 * STEP + MODE;
}
