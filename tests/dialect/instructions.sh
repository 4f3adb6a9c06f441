#!/usr/bin/env bash
# What has an instruction of its own compiles to it, ahead of time and through SPIR-V.
# shellcheck source=tests/dialect/common.sh
source "$(dirname "$0")/common.sh"

objdump=$("$clang" -print-prog-name=llvm-objdump)
[[ -x $objdump ]] || skip "llvm-objdump was not found (install llvm-22)"

cat >k.cu <<'END'
#include <cuda_fp8.h>
#define K(name, type, ...) extern "C" __global__ void name(type *x) { x += threadIdx.x * 4; __VA_ARGS__; }
K(root, float, *x = rsqrtf(*x))
K(power, float, *x = __powf(x[1], x[2]))
K(growth, float, *x = __expf(*x))
K(logarithm, float, *x = __logf(*x))
K(sine, float, *x = __sinf(*x))
K(cosine, float, *x = __cosf(*x))
K(quotient, float, *x = __fdividef(x[1], x[2]))
K(fused, float, const float product = x[1] * x[2]; *x = product + x[3])
K(unfused, float, *x = __fmul_rn(x[1], x[2]) + x[3])
K(pairs, __half2, *x = __hfma2(x[1], x[2], x[3]))
K(to_half, float, *(__half *)x = x[1])
K(to_bfloat, float, *(__nv_bfloat16 *)x = x[1])
K(to_byte, float, *(__nv_fp8_e4m3 *)x = __nv_fp8_e4m3(x[1]))
K(plain, float, *x = sinf(x[1]) / x[2])
K(twice, double, *x = x[1] / x[2])
K(odd, double, *x = cyl_bessel_i1(x[1]))
K(factorial, float, *x = tgammaf(x[1]))
K(negated, short, *x = -x[1])
K(magnitude, short, *x = abs(x[1]))
K(copy, float4, *x = x[1])
K(add_float, float, atomicAdd(x, 1))
K(set_bits, int, atomicOr(x, 1))
END

# Usage: disassemble TARGET
disassemble() {
    target=$1
    if [[ $target == gfx* ]]; then
        "$objdump" --disassemble --no-show-raw-insn image | sed -E 's/^[0-9a-f]+ <(.*)>:$/.entry \1(/' >code
    else
        cp image code
    fi
}

body() {
    awk -v kernel="$1(" '/\.entry / { inside = index($0, " " kernel) } inside' code
}

# Usage: has KERNEL PATTERN [MOST VECTOR INSTRUCTIONS]
has() {
    grep -qE "$2" <(body "$1") || fail "$route for $target: $1 has no $2:"$'\n'"$(body "$1")"
    (($(grep -cE '^\s*v_' <(body "$1")) <= ${3:-1000})) || fail "$route for $target: $1 is long:"$'\n'"$(body "$1")"
}

lacks() {
    [[ $(body "$1") ]] || fail "$route for $target: there is no $1"
    ! grep -qE "$2" <(body "$1") || fail "$route for $target: $1 has $2"
}

# Usage: compile TARGET [OPTION]...
compile() {
    if [[ $route == clang ]]; then
        build_for "$@" || fail_log "building for $1"
    else
        build_for spirv64 "${@:2}" || fail_log "building for spirv64"
        quietly "$lower" --target "${1/compute/sm}" image -o image
    fi
    disassemble "$1"
}

for route in clang spirv64; do
    for processor in gfx942 gfx1100; do
        compile $processor
        has root v_rsq_f32 12
        has growth v_exp_f32 12
        has logarithm v_log_f32 12
        has power v_exp_f32 20
        has sine v_sin_f32 6
        has cosine v_cos_f32 6
        has quotient v_rcp_f32 6
        has fused 'v_fmac?_f32' 4
        lacks unfused 'v_fma'
        has pairs v_pk_fma_f16 4
        has to_half v_cvt_f16_f32 4
        has plain v_div_fixup_f32
        lacks plain v_sin_f32
        has odd 'v_rsq_f64.*\|v' # of the magnitude: ROCm's library forgets that, and gives NaN from -8 down
        has factorial v_cvt_f32_f64 # ROCm's function for floats gives 0 from -31 down
    done
    # On this processor the plain instructions do nothing on managed or mapped memory.
    has add_float atomic_cmpswap
    has set_bits atomic_cmpswap
    lacks add_float atomic_add_f32

    compile gfx942 --fast-math
    has plain v_sin_f32 16
    has twice v_div_fixup_f64

    compile compute_90
    has root rsqrt.approx
    has growth ex2.approx
    has sine sin.approx
    has quotient div.approx
    has fused fma.rn.f32
    lacks unfused 'fma|mul.f32'
    has pairs fma.rn.f16x2
    has copy 'ld.global.(v[24]|b64)'
    has add_float 'atom.*add.f32'
    has plain div.rn.f32
    for kernel in negated magnitude; do # ptxas takes these two for instructions that cannot wrap
        lacks $kernel '(neg|abs)\.s16'
        has $kernel 'mul.lo.s16.* -1;'
    done

    compile compute_90 --fast-math
    has plain sin.approx
    has plain div.approx
    has twice div.rn.f64
done

echo 'kernel void factorial(global float *x) { *x = tgamma(x[1]); }' >k.cl
quietly "$build_dir/bin/polyfat" build k.cl --bare -o image --clang "$clang" --for spirv64
quietly "$lower" --target gfx942 image -o image
disassemble gfx942
has factorial v_cvt_f32_f64

route=clang
compile compute_90
has to_bfloat cvt.rn.bf16
has to_byte cvt.rn.satfinite.e4m3x2
compile gfx950
has to_bfloat v_cvt_pk_bf16_f32
has to_byte v_cvt_pk_fp8_f32
