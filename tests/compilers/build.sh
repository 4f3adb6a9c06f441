#!/usr/bin/env bash
# What `polyfat build` makes, and `polyfat run` on a source.
# shellcheck source=tests/compilers/common.sh
source "$(dirname "$0")/common.sh"

expect_output "MI300" "$polyfat" build k.cu -o k.pfat --for mi300x compute_75 spirv64
expect_output "tile<16>" "$polyfat" kernels k.pfat
for _ in miss hit; do
    expect_output ": 48" "$polyfat" run k.cu 'tile<16>' buf:i32:1 -D VALUE=3 --threads 1 --device cpu -n 1
done
[[ $output == *"Cache     hit"* ]] || fail "the second run compiled again: $output"

echo '__device__ int lonely() { return 1; }' >none.cu
expect_output "no kernels" "$polyfat" build none.cu -o none.pfat --for gfx942 --quiet

mkdir "my headers"
echo '#define VALUE 2' >"my headers/value.h"
{ echo '#include "value.h"' && cat k.cu; } >uses.cu
quietly "$polyfat" build uses.cu -I "my headers" -o kernels.o --embed my_kernels --depfile k.d --for gfx942
expect_output 'my\ headers/value.h' cat k.d
printf '#include "my_kernels.h"\n#include <stdio.h>\n%s\n' \
    'int main(void) { return fwrite(my_kernels, my_kernels_size, 1, stdout) != 1; }' >dump.c
quietly cc dump.c kernels.o -o dump -Wl,--fatal-warnings
./dump >dumped.pfat
expect_output "tile<16>" "$polyfat" kernels dumped.pfat

# A source as an editor on Windows saves it gives the same code.
mkdir windows
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' k.cu; } >windows/k.cu
mv windows/k.cu windows/K.CU
quietly "$polyfat" build windows/K.CU -o windows.ptx --bare --for compute_75
quietly "$polyfat" build k.cu -o unix.ptx --bare --for compute_75
cmp windows.ptx unix.ptx

# Whichever compiler wrote it, a CUDA 12 driver takes the PTX, and no cubin of a later toolkit.
quietly "$polyfat" build k.cu -o k.pfat --for sm_90 compute_75 --skip-unavailable
expect_output "unit k: compute_75" "$polyfat" explain k.pfat --for sm_90 --driver 12.0

if [[ $POLYFAT_NVCC != OFF ]]; then
    echo '__global__ void k() { asm volatile("fence.proxy.tensormap::generic.release.gpu;"); }' >fence.cu
    quietly env --ignore-signal=CHLD "$polyfat" build fence.cu -o fence.ptx --bare --for compute_90a
    expect_output ".version 8.3" cat fence.ptx
fi

# On gfx90a the hardware's float atomics do nothing on fine-grained memory, so they must be asked for.
echo '__global__ void add(float *x) { atomicAdd(x, 1.0f); }' >atomic.cu
objdump=$(dirname "$(readlink -f "$POLYFAT_CLANG")")/llvm-objdump
if [[ -x $objdump ]]; then
    quietly "$polyfat" build atomic.cu -o safe.hsaco --bare --for gfx90a
    quietly "$polyfat" build atomic.cu -o fast.hsaco --bare --for gfx90a --coarse-grained-atomics
    expect_output "atomic_add_f32" "$objdump" -d fast.hsaco
    if [[ -x $build_dir/bin/polyfat-lower ]]; then
        quietly "$polyfat" build atomic.cu -o portable.pfat --for spirv64
        quietly "$polyfat" compile portable.pfat -o lowered.pfat --for gfx90a
        quietly "$polyfat" extract lowered.pfat -o lowered
    fi
    shopt -s nullglob
    for code in safe.hsaco lowered/*.hsaco; do
        expect_output "atomic_cmpswap" "$objdump" -d "$code"
        [[ $output != *atomic_add_f32* ]] || fail "$code has a hardware float atomic"
    done
fi
