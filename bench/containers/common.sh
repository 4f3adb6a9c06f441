# shellcheck shell=bash
# What these scripts share. BIN is the folder of polyfat's programs; $work is removed at the end.

set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PATH=$(cd "${BIN:-$here/../../build/bin}" && pwd):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failures=0

# check DESCRIPTION COMMAND...: goes on after a failure, which `finish` then reports.
check() {
    if "${@:2}"; then
        echo "ok      $1"
    else
        echo "FAILED  $1"
        failures=$((failures + 1))
    fi
}

finish() {
    ((failures == 0))
}
