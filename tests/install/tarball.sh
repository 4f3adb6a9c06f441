#!/usr/bin/env bash
# Every library of the tarball can be used, through CMake and through pkg-config, from a path with a space,
# and its compilers work after it is moved.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

need_cpu_device
[[ -f $build_dir/lib/libpolyfat-gemm.so ]] || skip "the GEMM was not built"
make_package TGZ
prefix="$PWD/my prefix"
mkdir "$prefix"
tar -xf polyfat-*.tar.gz -C "$prefix" --strip-components 1
# Only as a whole path: a checkout may be named /polyfat.
! grep -rIlP "(?<![\\w.)}>])(\\Q$source_dir\\E|\\Q$build_dir\\E)(?![\\w.-])" "$prefix" || fail "those files name the checkout"
quietly python3 "$source_dir/tests/docs/links.py" "$prefix"/share/doc/polyfat

cp -r "$source_dir/tests/install/consumer" "$source_dir/examples/quickstart" .
build_project consumer -DCMAKE_PREFIX_PATH="$prefix" -DPOLYFAT_STATIC_DEPENDENCIES=ON
for program in shared static cxx cuda; do
    quietly env POLYFAT_BACKENDS=cpu "consumer/build/$program"
done
expect_quickstart_runs consumer/build/one_file
needed=$(readelf --dynamic consumer/build/one_file | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p')
! grep -vE '^(lib(c|m|dl|pthread)\.so|ld-linux)' <<<"$needed" || fail "the one-file program needs those libraries"

! cmake -S consumer -B refused -DCMAKE_PREFIX_PATH="$prefix" -DWANTED_VERSION=99 >refusal 2>&1 ||
    fail "version 99 was found"
expect_output 'requested version "99"' cat refusal

mv "$prefix" prefix # pkg-config cannot pass a space through the shell

quietly without_deps prefix/bin/polyfat cc --for "$(uname -m)" prefix/share/doc/polyfat/examples/porting/histogram.cu -c
quietly prefix/bin/polyfat cc histogram.o -o histogram
expect_output "the counts are right" env POLYFAT_BACKENDS=cpu ./histogram

# The moved tree compiles SPIR-V, and printf for AMD, with its own copies of what scripts/setup installed.
if [[ -d prefix/lib/polyfat/rocm ]]; then
    echo '__global__ void k() { printf("%d", 1); }' >print.cu
    quietly without_deps prefix/bin/polyfat build print.cu --for gfx942 -o print.pfat
fi
for translator in prefix/lib/polyfat/bin/llvm-spirv*; do
    [[ -e $translator ]] || continue
    ! ldd "$translator" | grep -vE "=> ($PWD/prefix|(/usr)?/lib)|vdso|ld-linux" || fail "the translator needs those"
    quietly prefix/bin/polyfat build quickstart/scale.cu --for spirv64 -o scale.pfat
    run=(without_deps prefix/bin/polyfat compile scale.pfat --for "$(uname -m)" -o compiled.pfat)
    quietly "${run[@]}"
    cp /bin/false "$translator"
    ! "${run[@]}" 2>refusal || fail "another translator was used"
    expect_output "$PWD/$translator" cat refusal
done

libraries=$(dirname "$(find "$PWD/prefix" -name libpolyfat.a)")
export PKG_CONFIG_PATH=$libraries/pkgconfig
read -ra flags < <(pkg-config --cflags --libs polyfat-gemm polyfat-compat)
quietly cc consumer/main.c -o by-pkg-config "${flags[@]}"
quietly env LD_LIBRARY_PATH="$libraries" ./by-pkg-config
read -ra flags < <(pkg-config --libs polyfat-cudart)
quietly c++ histogram.o -o histogram "${flags[@]}"
expect_output "the counts are right" env LD_LIBRARY_PATH="$libraries" POLYFAT_BACKENDS=cpu ./histogram
rm "$libraries"/*.so*
read -ra flags < <(pkg-config --static --cflags --libs polyfat-gemm polyfat-compat)
quietly cc consumer/main.c -o by-pkg-config "${flags[@]}"
quietly ./by-pkg-config
