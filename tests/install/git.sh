#!/usr/bin/env bash
# The quick start builds and runs with FetchContent, from a local git URL, and still runs once it is installed and
# its build folder is gone.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

need_cpu_device

snapshot_sources polyfat.git

cp -r "$source_dir/tests/install/fetch" app
cp -r "$source_dir/examples/quickstart" app

# Compiling polyfat-lower again would take minutes. So this build only plans it, and the next borrows it.
quietly cmake -S app -B planned -DPOLYFAT_URL="file://$PWD/polyfat.git" -DPOLYFAT_DEFAULT_TARGETS=spirv64
expect_output polyfat-lower cmake --build planned --target help

build_project app -DPOLYFAT_URL="file://$PWD/polyfat.git" -DPOLYFAT_REUSE_BUILD="$build_dir"
expect_quickstart_runs app/build/quickstart/quickstart
! find app/build/_deps/polyfat-build -name 'libpolyfat-gemm*' -o -name 'test-*' | grep . || fail "those were built unasked"
expect_output "CMAKE_BUILD_TYPE:STRING=|" sed -n 's/^CMAKE_BUILD_TYPE.*/&|/p' app/build/CMakeCache.txt

quietly cmake --install app/build --prefix "$PWD/prefix"
rm -r app
mv prefix moved
expect_output "doubled 1000 of 1000 values" without_deps moved/bin/quickstart cpu
