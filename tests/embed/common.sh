# shellcheck shell=bash
# What the tests of PolyfatEmbed.cmake share: a user's project, made with the compilers of this build.
# shellcheck source=tests/support/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/support.sh"

cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$build_dir/CMakeCache.txt"
}

cmake=$(cached CMAKE_COMMAND)
clang=$(cached POLYFAT_CLANG)
nvcc=$(cached POLYFAT_NVCC)
[[ -x $clang ]] || skip "clang was not found"
(($("$clang" -dumpversion | cut -d. -f1) >= 22)) || skip "$clang is older than version 22"

project="$scratch/my project"
build="$scratch/my build"
log=$scratch/log
mkdir "$project"
cp "$build_dir/bin/polyfat-pack" "$scratch/pack"

fail_log() {
    fail "$*"$'\n'"$(cat "$log")"
}

# CMake wraps its messages, so all white space counts as one space.
log_has() {
    [[ $(tr -s ' \n' ' ' <"$log") == *"$1"* ]]
}

expect_log() {
    log_has "$1" || fail_log "the output lacks: $1"
}

# Usage: write_project LANGUAGE BODY
write_project() {
    cat >"$project/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.16)
project(user $1)
add_executable(polyfat::pack IMPORTED)
set_target_properties(polyfat::pack PROPERTIES IMPORTED_LOCATION "$scratch/pack")
include("$source_dir/cmake/PolyfatEmbed.cmake")
$2
END
}

configure() {
    "$cmake" -S "$project" -B "$build" -DPOLYFAT_CLANG="$clang" -DPOLYFAT_NVCC="$nvcc" "$@" >"$log" 2>&1
}

run_build() {
    "$cmake" --build "$build" --parallel 2 >"$log" 2>&1
}
