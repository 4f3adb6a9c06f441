#!/usr/bin/env bash
# Every library of the tarball can be used, through CMake and through pkg-config, from a path with a space.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

need_cpu_device
[[ -f $build_dir/lib/libpolyfat-gemm.so ]] || skip "the GEMM was not built"
make_package TGZ
prefix="$PWD/my prefix"
mkdir "$prefix"
tar -xf polyfat-*.tar.gz -C "$prefix" --strip-components 1
! grep -rIl -e "$source_dir" -e "$build_dir" "$prefix" || fail "those files name the checkout"

cp -r "$source_dir/tests/install/consumer" "$source_dir/examples/quickstart" .
build_project consumer -DCMAKE_PREFIX_PATH="$prefix" -DPOLYFAT_STATIC_DEPENDENCIES=ON
for program in shared static cxx; do
    quietly "consumer/build/$program"
done
expect_quickstart_runs consumer/build/one_file
needed=$(readelf --dynamic consumer/build/one_file | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p')
! grep -vE '^(lib(c|m|dl|pthread)\.so|ld-linux)' <<<"$needed" || fail "the one-file program needs those libraries"

! cmake -S consumer -B refused -DCMAKE_PREFIX_PATH="$prefix" -DWANTED_VERSION=99 >refusal 2>&1 ||
    fail "version 99 was found"
expect_output 'requested version "99"' cat refusal

# pkg-config cannot pass a space through the shell.
mv "$prefix" prefix
libraries=$(dirname "$(find "$PWD/prefix" -name libpolyfat.a)")
export PKG_CONFIG_PATH=$libraries/pkgconfig
read -ra flags < <(pkg-config --cflags --libs polyfat-gemm polyfat-compat)
quietly cc consumer/main.c -o by-pkg-config "${flags[@]}"
quietly env LD_LIBRARY_PATH="$libraries" ./by-pkg-config
rm "$libraries"/*.so*
read -ra flags < <(pkg-config --static --cflags --libs polyfat-gemm polyfat-compat)
quietly cc consumer/main.c -o by-pkg-config "${flags[@]}"
quietly ./by-pkg-config
