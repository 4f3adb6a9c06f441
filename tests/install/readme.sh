#!/usr/bin/env bash
# The README's first C, CUDA and CMake blocks make a project that builds and runs against `cmake --install`.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

# extract LANGUAGE FILE
extract() {
    awk -v fence='```' -v language="$1" '
        inside && $0 == fence { exit }
        inside { print }
        $0 == fence language { inside = 1 }' "$source_dir/README.md" >"$2"
    [[ -s $2 ]] || fail "the README has no $1 block"
}

need_cpu_device
mkdir app
extract cmake app/CMakeLists.txt
extract c app/main.c
extract cuda "app/$(grep -oE '\w+\.cu' app/CMakeLists.txt)"
quietly cmake --install "$build_dir" --prefix "$PWD/prefix"
build_project app -DCMAKE_PREFIX_PATH="$PWD/prefix" -DCMAKE_C_FLAGS="-Wall -Wextra -Werror" \
    -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$PWD/bin"
quietly env POLYFAT_BACKENDS=cpu bin/*
