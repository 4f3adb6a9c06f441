#!/usr/bin/env bash
# The kernels of whole.cu, from each compiler, on each device that can run them.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

polyfat=$build_dir/bin/polyfat

run() {
    "$polyfat" run "$fatbin" "$@" --device "$device" --repeat 1 --cache-dir "$scratch/cache" >"$scratch/out" 2>&1
}

complain() {
    cat "$scratch/out"
    fail "${fatbin##*/} on $device: $1"
}

# Usage: gives VALUES KERNEL ARGUMENT...
gives() {
    run "${@:2}" || complain "$2 failed"
    grep -qE "^Buffer 1 .*: $1\$" "$scratch/out" || complain "$2 does not give $1"
}

check_kernels() {
    gives 32 guarded buf:i32:1 --threads 32
    gives '0 3 6 9' _Z6scaledIfLi3EEvPT_ buf:f32:4:iota --threads 4
    gives '6 6 11 14' library buf:f32:4:iota --threads 4
    gives '1 1' tails buf:f32:2:iota
    gives '0 2 4 6' halves buf:f16:4:iota --threads 4
    gives '13 12 11 10' reversed buf:f32:4:iota --threads 4 --shared 16
    gives '1 33 0 28' broadcast buf:i32:4 --threads 64
    gives '112 111' addresses buf:i32:2 --threads 2
    gives '2 -1 10 -5' indirect buf:i32:4 --threads 4
    gives '-8 -7 .*' narrow buf:i32:4 u8:1 --threads 2
    gives 1 asserting buf:i32:1 u32:9 --threads 8
    gives 1 ticking buf:i32:1
    # The oldest CPUs have no fused instruction.
    gives "$([[ $device == cpu* ]] && echo '[01]' || echo 1) 0" fusing buf:f32:2:1
    gives '31 31' rounds buf:i32:2 --grid 2 --block 64 --cooperative

    run printing i32:2 --threads 2 || complain "printing failed"
    for thread in 0 1; do
        grep -qxF "thread $thread of 2:  3.00 -1099511627776 ff c text many| 100%" "$scratch/out" ||
            complain "thread $thread printed something else"
    done

    ! run asserting buf:i32:1 u32:5 --threads 8 || complain "the assertion did not fail"
    grep -qE '^polyfat.*whole.cu:[0-9]+.*threadIdx.x != n && "a reason"' "$scratch/out" ||
        complain "the error lacks the assertion"
}

checked=0
# OpenCL has neither a clock nor a grid's barrier, so it refuses this unit.
for device in $("$polyfat" devices | grep -oE '^(cuda|hip|cpu):[0-9]+'); do
    for fatbin in "$build_dir"/tests/dialect/whole-*.pfat; do
        "$polyfat" explain "$fatbin" --device "$device" >/dev/null 2>&1 || continue
        check_kernels
        checked=$((checked + 1))
    done
done
((checked > 0)) || skip "no device runs these images"
echo "$checked fatbins checked"
