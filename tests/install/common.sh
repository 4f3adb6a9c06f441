# shellcheck shell=bash
# Building a user's project against polyfat, outside the checkout.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

# make_package GENERATOR leaves the package in the current folder.
make_package() {
    quietly cpack --config "$build_dir/CPackConfig.cmake" -G "$1" -B "$PWD"
}

# build_project FOLDER [CMAKE_ARGUMENT...] builds in FOLDER/build, for few targets to save time.
build_project() {
    local folder=$1
    shift
    quietly cmake -S "$folder" -B "$folder/build" "-DPOLYFAT_DEFAULT_TARGETS=compute_75;gfx942;spirv64" "$@"
    quietly cmake --build "$folder/build" --parallel 2
}

# Runs a command that knows nothing of what scripts/setup installed, and has empty caches.
without_deps() {
    env -u POLYFAT_DEPS_DIR -u XDG_CACHE_HOME -u LD_LIBRARY_PATH HOME="$(mktemp -d -p "$scratch")" "$@"
}

expect_quickstart_runs() {
    expect_output "doubled 1000 of 1000 values" "$1" cpu
}
