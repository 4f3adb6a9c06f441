# shellcheck shell=bash
# What shell tests use. Sourcing it moves to an empty folder, which is removed at the end.

set -euo pipefail
# shellcheck disable=SC2034 # for the tests
source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=${1:?the first argument is the build folder}
scratch=$(mktemp -d)
# `jobs` also lists one that has just ended, which kill then fails on.
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# Runs a command that must succeed, and keeps what it printed in $output.
quietly() {
    output=$("$@" 2>&1) || fail "$* failed:"$'\n'"$output"
}

# expect_output TEXT COMMAND...
expect_output() {
    quietly "${@:2}"
    [[ $output == *"$1"* ]] || fail "${*:2} did not print \"$1\":"$'\n'"$output"
}

need_cpu_device() {
    [[ -x $build_dir/bin/polyfat-lower ]] || skip "kernels for the CPU need polyfat-lower, which was not built"
}
