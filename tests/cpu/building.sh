#!/usr/bin/env bash
# What polyfat build says of kernels for the CPU, and debugging them.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

polyfat=$build_dir/bin/polyfat
target=$(uname -m)

# refused TEXT LINE...
refused() {
    printf '%s\n' "${@:2}" >bad.cu
    ! output=$("$polyfat" build bad.cu --for "$target" -o bad.pfat 2>&1) || fail "it was built: ${*:2}"
    [[ $output == *"$1"* && ! -e bad.pfat ]] || fail "there is no \"$1\" in: $output"
}

refused "bad.cu:2: in k(int*): inline PTX" '__global__ void k(int *o) {' 'asm("mov.u32 %0, 1;" : "=r"(*o)); }'
refused "elsewhere(int) is called, and nothing defines it" '__device__ int elsewhere(int);' \
    '__global__ void k(int *o) { *o = elsewhere(1); }'
refused "bytes of private memory" '__global__ void k(int *o) { int a[200000] = {}; a[o[0]] = 1; o[0] = a[o[1]]; }'
refused "bytes of shared memory" '__global__ void k(int *o) { __shared__ int a[70000]; a[o[0]] = 1; o[0] = a[o[1]]; }'

# The kernels of everyday programs get the fast form.
cat >forms.cu <<'END'
extern "C" __global__ void block_sum(float *x) {
    __shared__ float sums[32];
    float v = x[threadIdx.x];
    for (int d = 16; d; d /= 2) v += __shfl_down_sync(0xffffffff, v, d);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = v;
    __syncthreads();
    if (threadIdx.x < 32) {
        v = threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0;
        for (int d = 16; d; d /= 2) v += __shfl_down_sync(0xffffffff, v, d);
        if (threadIdx.x == 0) sums[0] = v;
    }
    __syncthreads();
    x[threadIdx.x] = sums[0];
}
extern "C" __global__ void locked(int *o) {
    while (atomicCAS(o, 0, 1)) {}
    atomicExch(o, 0);
}
END
expect_output "block_sum: loops, if blockDim.x" "$polyfat" build forms.cu --for "$target" --cpu-remarks -o forms.pfat
[[ $output == *"locked: resumable, because a loop may be waiting"* ]] || fail "$output"
expect_output ": 96 96 96" "$polyfat" run forms.pfat block_sum buf:f32:96:1 --grid 1 --block 96 --device cpu

cat >debug.cu <<'END'
__device__ int neighbour(int *tile, int value) {
    tile[threadIdx.x] = value;
    __syncthreads();
    int next = tile[(threadIdx.x + 1) % 4];
    return next;
}
extern "C" __global__ void k(int *o) {
    __shared__ int tile[4];
    int mine = 10 + o[threadIdx.x];
    o[threadIdx.x] = neighbour(tile, mine);
}
END
quietly "$polyfat" build -g debug.cu --for "$target" -o debug.pfat
run=("$polyfat" run debug.pfat k buf:i32:4:iota --threads 4 --device cpu)
expect_output ": 11 12 13 10" "${run[@]}"
command -v gdb >/dev/null || skip "there is no gdb"
expect_output "debug.cu:5" gdb -nx -batch -ex 'set breakpoint pending on' -ex 'break debug.cu:5' -ex run -ex 'print next' \
    -ex continue -ex 'print value' -ex 'backtrace 2' --args "${run[@]}" --in-process
[[ $output == *'1 = 11'*'2 = 11'*'debug.cu:10'* ]] || fail "gdb did not show the thread's variables and caller: $output"
