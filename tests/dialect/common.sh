# shellcheck shell=bash
# What the tests that compile small sources share.
# shellcheck source=tests/embed/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../embed/common.sh"

lower=$build_dir/bin/polyfat-lower
[[ -x $lower ]] || skip "polyfat-lower was not built"

# Usage: build_for TARGET [OPTION]...    Compiles k.cu with clang, to the file `image`.
build_for() {
    "$build_dir/bin/polyfat" build k.cu --quiet --bare -o image --nvcc OFF --clang "$clang" --for "$@" >"$log" 2>&1
}
