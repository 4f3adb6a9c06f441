#!/usr/bin/env bash
# The README's first C, CUDA and CMake blocks make a project that builds and runs against `cmake --install`.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

need_cpu_device
mkdir app
readme_block cmake app/CMakeLists.txt
readme_block c app/main.c
readme_block cuda "app/$(grep -oE '\w+\.cu' app/CMakeLists.txt)"
quietly cmake --install "$build_dir" --prefix "$PWD/prefix"
build_project app -DCMAKE_PREFIX_PATH="$PWD/prefix" -DCMAKE_C_FLAGS="-Wall -Wextra -Werror" \
    -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$PWD/bin"
quietly env POLYFAT_BACKENDS=cpu bin/*
