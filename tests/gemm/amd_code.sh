#!/usr/bin/env bash
# No AMD GPU has timed the GEMM, so its disassembly is held to what should make it fast.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

clang=$(sed -n 's/^POLYFAT_CLANG:[A-Z]*=//p' "$build_dir/CMakeCache.txt")
[[ -x $clang ]] || skip "clang was not found"
readelf=$("$clang" -print-prog-name=llvm-readelf)
objdump=$("$clang" -print-prog-name=llvm-objdump)
[[ -x $readelf && -x $objdump ]] || skip "llvm-readelf and llvm-objdump were not found (install llvm-22)"

field() {
    sed -n "s/.*\.$1: *//p" notes
}

has() {
    grep -qE "$1" code || fail "$name has no $1"
}

# The most wide loads in one run of code without a branch, not counting one that follows another with no product
# between them. A kernel with fewer products than loads has some of those.
interleaved_loads() {
    awk '/s_cbranch/ { run = 0; after_product = 0 }
         /v_(mfma|wmma)_i32/ { after_product = 1 }
         /global_load_(dwordx4|b128)/ && after_product { if (++run > most) most = run; after_product = 0 }
         END { print most + 0 }' code
}

# The loads of a step, 128 values of K or more, lie among the products.
check_tiled() {
    [[ $name =~ _([0-9]+)x([0-9]+) ]]
    local m=${BASH_REMATCH[1]} n=${BASH_REMATCH[2]}
    local loads=$(((m + n) * 128 / 16 / $(field max_flat_workgroup_size)))
    ((m < 128 || $(interleaved_loads) >= loads - 1)) || fail "$name has $(interleaved_loads) of $loads loads interleaved"
    has 'ds_(read|load)_b128'
}

checked=0
for image in "$build_dir"/kernels/*.images/{mfma,wmma,dp4a}_*.hsaco; do
    [[ -f $image ]] || skip "the GEMM was built without AMD images"
    name=${image##*/}
    "$readelf" --notes "$image" >notes
    "$objdump" --disassemble "$image" >code
    for count in private_segment_fixed_size vgpr_spill_count; do
        (($(field $count) == 0)) || fail "$name has a $count"
    done
    (($(field group_segment_fixed_size) <= 65536)) || fail "$name takes over 64 KiB of LDS"
    ! grep -E 'flat_(load|store)' code || fail "$name has flat accesses"
    has 'global_load_(dwordx4|b128)'
    has 'global_store_(dwordx4|b128)'
    has 'global_store_(dwordx2|b64)'
    case $name in
    dp4a*) has v_dot4 ;;
    *_rows_*) has "v_${name:0:4}_i32" && has ds_add_u32 ;; # its waves split K, and add up their sums
    *) has "v_${name:0:4}_i32" && check_tiled ;;
    esac
    checked=$((checked + 1))
done
echo "$checked images checked"
