#!/usr/bin/env bash
# What `polyfat build` says and leaves when a source or a compiler fails.
# shellcheck source=tests/compilers/common.sh
source "$(dirname "$0")/common.sh"

printf '#ifdef __AMDGCN__\nint x = no_such_name;\n#endif\n' | cat k.cu - >amd_only.cu
refused "no_such_name" amd_only.cu --for compute_75 gfx942 --nvcc OFF
[[ $output == *gfx942* ]] || fail "the target is not named: $output"
echo old >kept.pfat
! "$polyfat" build amd_only.cu -o kept.pfat --for gfx942 2>/dev/null || fail "a broken source was built"
[[ $(<kept.pfat) == old ]] || fail "a failed build touched the old file"

refused "absent.cu" absent.cu --for gfx942
refused "hopper" k.cu --for hopper
refused "nvcc was not found" k.cu --for sm_90 --nvcc OFF
refused "install clang-22" k.cu --for gfx942 --clang OFF
refused "scaled" "$source_dir/tests/compilers/caller.cu" --for gfx942

# stand_in COMMAND makes a clang that answers questions as the real one does, and compiles by COMMAND.
stand_in() {
    printf '#!/bin/bash\n[[ "$*" == *k.cu* ]] || exec "%s" "$@"\n%s\n' "$POLYFAT_CLANG" "$1" >clang
    chmod +x clang
    rm -f child
}

is_running() {
    [[ $(cut -d' ' -f3 "/proc/$1/stat" 2>/dev/null) == [RSD] ]]
}

wait_until() {
    for ((try = 0; try < 1200; try++)); do
        ! eval "$1" || return 0
        sleep 0.05
    done
    fail "this never held: $1"
}

# shellcheck disable=SC2016 # for the stand-in to expand
stand_in 'kill -SEGV $$'
refused "crashed" k.cu --for gfx942 --clang ./clang
stand_in 'exit 0'
refused "gfx942" k.cu --for gfx942 --clang ./clang

hang="sleep 600 & echo \$! >'$scratch/child'; wait"
stand_in "$hang"
# On a busy machine the time can be up before the compile has started its child.
for ((ms = 1000; ms < 300000; ms *= 4)); do
    POLYFAT_BUILD_TIMEOUT_MS=$ms refused "" k.cu --for gfx942 --clang ./clang
    [[ ! -s child ]] || break
done
[[ -s child && $output == *POLYFAT_BUILD_TIMEOUT_MS* ]] || fail "the time limit is not named: $output"
wait_until "! is_running $(<child)"

# The compiler's own children end with a host that is killed.
stand_in "$hang"
"$polyfat" build k.cu -o killed.pfat --for gfx942 --clang ./clang &
wait_until '[[ -s child ]]'
kill -KILL $!
wait_until "! is_running $(<child)"
[[ ! -e killed.pfat ]] || fail "a killed build left its file"
