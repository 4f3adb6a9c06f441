/* Kernels that the JIT must keep together, or may part. */
#include <assert.h>
#include <stdio.h>

extern "C" {
__device__ int total = 5;
__constant__ int factor = 2;
__device__ int unused[3] = {7, 8, 9};
}

extern "C" __global__ void add_to_total(int amount) {
    total += amount;
}

extern "C" __global__ void read_total(int *out) {
    *out = total;
}

extern "C" __global__ void times_factor(int *out) {
    *out *= factor;
}

/* These two share a variable that only a function names. */
static __device__ __noinline__ int next_ticket() {
    static int ticket;
    return ++ticket;
}

extern "C" __global__ void take_ticket(int *out) {
    *out = next_ticket();
}

extern "C" __global__ void take_two_tickets(int *out) {
    *out = next_ticket() + next_ticket();
}

/* One kernel hands a function to another, through memory that names neither. */
typedef int (*operation)(int);

static __device__ __noinline__ int square(int x) {
    return x * x;
}

static __device__ __noinline__ int negate(int x) {
    return -x;
}

extern "C" __global__ void choose_operation(operation *slot, int which) {
    *slot = which ? negate : square;
}

extern "C" __global__ void apply_operation(const operation *slot, int *out) {
    *out = (*slot)(*out);
}

extern "C" __global__ void print_value(int value) {
    printf("the value is %d\n", value);
}

extern "C" __global__ void insist(int value) {
    assert(value == 1);
}

/* The callee fits the kernel's 64 registers only when the two are compiled as a whole program. */
enum {
    LIVE = 100
};

__device__ __noinline__ float crowded(const float *x, int rounds) {
    float live[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        live[i] = x[i];
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < LIVE; i++)
            live[i] += live[(i + 1) % LIVE] * x[LIVE + round];
    }
    float sum = 0;
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        sum += live[i];
    return sum;
}

extern "C" __global__ void __launch_bounds__(1024) call_crowded(float *x, int rounds) {
    *x = crowded(x, rounds);
}
