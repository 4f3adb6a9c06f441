#!/usr/bin/env bash
# Every compiler gives the types of a kernel's parameters, however the source spells them.
# shellcheck source=tests/compilers/common.sh
source "$(dirname "$0")/common.sh"

cat >typed.cu <<'END'
#include <cuda_fp16.h>
typedef REAL real;
enum mode : short { FIRST };
struct pair { int a, b; };
#define PARAMS const real *__restrict__ x, real factor, uint32_t n, size_t size, half *h, const float4 *v, \
    void *any, bool flag, mode m, pair p
extern "C" __global__ void plain(PARAMS) {}
extern "C" __global__ void other(char *) {}
__global__ void mangled(PARAMS) {}
namespace hidden { extern "C" __global__ void plaid(int *, int, int, long, int *, int *, int *, char, short, long) {} }
END

# has FILE SIGNATURE...
has() {
    output=$("$polyfat" kernels "$1")
    for signature in "${@:2}"; do
        [[ $output == *"  $signature"* ]] || fail "$1 lacks $signature:"$'\n'"$output"
    done
}

common='f64*, f64, u32, u64, f16*, f32*, pointer, bool'
targets=(gfx942 spirv64)
[[ $POLYFAT_NVCC == OFF ]] || targets+=(sm_90)
for target in "${targets[@]}"; do
    "$polyfat" build -q typed.cu -D REAL=double -o "$target.pfat" --for "$target"
    has "$target.pfat" "plain($common, i16, 8 B)" "other(i8*)" "mangled($common, 2 B, 8 B)"
    [[ $output != *"plaid(f64"* ]] || fail "a kernel got another's types on $target"
done
[[ $("$polyfat" kernels gfx942.pfat --json) == *'"type": "struct"'* ]] || fail "the JSON has no struct"

# A bare image has them beside it, and an edit keeps them.
"$polyfat" build -q typed.cu -D REAL=double --bare --types typed.types -o typed.hsaco --for gfx942
"$polyfat" pack -q -o bare.pfat typed.hsaco
has bare.pfat "plain(pointer, 8 B, 4 B"
"$polyfat" pack -q -o stated.pfat --types typed.types typed.hsaco
"$polyfat" pack -q -o again.pfat --compress best stated.pfat
"$polyfat" verify again.pfat
has again.pfat "plain($common"

echo 'extern "C" __global__ void second(short *x PFAT_SHARED_PARAM) {}' >second.cu
"$polyfat" build -q typed.cu second.cu --link -D REAL=float -o linked.pfat --for spirv64
has linked.pfat "plain(f32*, f32, u32" "second(i16*, local)"
