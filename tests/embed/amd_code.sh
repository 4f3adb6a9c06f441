#!/usr/bin/env bash
# The GEMM's AMD images keep everything in registers, load 16 bytes at a time, and use the intended instruction.
# shellcheck source=tests/embed/common.sh
source "$(dirname "$0")/common.sh"

readelf=$("$clang" -print-prog-name=llvm-readelf)
objdump=$("$clang" -print-prog-name=llvm-objdump)
[[ -x $readelf && -x $objdump ]] || skip "llvm-readelf and llvm-objdump were not found (install llvm-22)"

checked=0
for image in "$build_dir"/kernels/*.images/{mfma,wmma,dp4a}_*.hsaco; do
    [[ -f $image ]] || skip "the GEMM was built without AMD images"
    name=${image##*/}
    "$readelf" --notes "$image" >"$log"
    for field in private_segment_fixed_size sgpr_spill_count vgpr_spill_count; do
        grep -qE "\.$field: +0$" "$log" || fail_log "$name has a $field"
    done
    case $name in
    mfma*) product=v_mfma_i32 ;;
    wmma*) product=v_wmma_i32 ;;
    *) product=v_dot4 ;;
    esac
    "$objdump" --disassemble "$image" >"$scratch/code"
    for instruction in $product 'global_load_(dwordx4|b128)' 'ds_(read|load)_b128'; do
        grep -qE "$instruction" "$scratch/code" || fail_log "$name has no $instruction"
    done
    checked=$((checked + 1))
done
echo "$checked images checked"
