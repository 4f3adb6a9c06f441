#!/usr/bin/env bash
# What polyfat-bench reports of the GEMM, on the CPU. No time is asserted.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
need_cpu_device

bench() {
    POLYFAT_BACKENDS=cpu "$build_dir/bin/polyfat-bench" "$@" >out 2>err
}

# expect_in FILE TEXT
expect_in() {
    grep -qF -- "$2" "$1" || fail "no \"$2\" in $1:"$'\n'"$(cat out err)"
}

bench --json gemm 8x16x32 3x5x7 || fail "$(<err)"
[[ $(jq -c '[.gemm.shapes[] | select(.us.count == 25) | .shape]' out) == '["8x16x32","3x5x7"]' ]] || fail "$(<out)"
expect_in err "3x5x7: checking"

bench --json gemm-layer 3x20x128 || fail "$(<err)"
[[ $(jq '."gemm-layer".shapes[0] | .bf16_us.count + .layer_int4_us.count' out) == 30 ]] || fail "$(<out)"

# The fit reads what the sweep prints, and writes every constant.
bench gemm-sweep 8x16x1024 4x16x128,floats,int4,silu,residual,groups=3 || fail "$(<err)"
mv out sweep
bench gemm-fit sweep rates || fail "$(<err)"
expect_in out "over 2 cases"
cmp <(cut -d, -f1 rates) <(cut -d, -f1 "$source_dir/kernels/host/rates.def") || fail "$(<rates)"

# A shape that no memory holds does not cost the one before it its result.
too_large=400000x400000x16
bench gemm 8x16x32 $too_large && fail "$too_large did not fail"
expect_in out 8x16x32
expect_in err "failed: $too_large: the matrices take"
bench --json gemm 8x16x32 $too_large && fail "$too_large did not fail"
[[ $(jq -c '[.gemm.shapes[].shape]' out) == '["8x16x32"]' ]] || fail "$(<out)"

# A typing error is found before anything is measured.
bench gemm 8x16x32 8x16 && fail "8x16 was taken for a shape"
expect_in err "'8x16' is not a shape"
! grep -F 8x16x32 out err || fail "it measured a shape first"
