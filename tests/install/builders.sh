#!/usr/bin/env bash
# The examples for Make and Meson build against an installed polyfat, and again when the kernel changes.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

type make meson >/dev/null 2>&1 || skip "it takes make and meson"
[[ -x $build_dir/bin/polyfat-lower ]] || skip "polyfat-lower was not built"
quietly cmake --install "$build_dir" --prefix "$PWD/prefix"
libraries=$(dirname "$(find "$PWD/prefix" -name libpolyfat.a)")
export PATH=$PWD/prefix/bin:$PATH PKG_CONFIG_PATH=$libraries/pkgconfig LD_LIBRARY_PATH=$libraries
cp -r "$source_dir"/examples/{quickstart,make,meson} .
echo '#define ADDEND 0' >quickstart/addend.h
sed -i -e '1a #include "addend.h"' -e 's/\*= factor/& + ADDEND/' quickstart/scale.cu

build_both() {
    quietly make -C make TARGETS=x86_64
    quietly meson compile -C meson/build
}

quietly meson setup meson/build meson -Dtargets=x86_64
build_both
expect_quickstart_runs make/quickstart
expect_quickstart_runs meson/build/quickstart

echo '#define ADDEND 1' >quickstart/addend.h
build_both
for program in make/quickstart meson/build/quickstart; do
    [[ $("$program" cpu) == "doubled 1 of 1000"* ]] || fail "$program missed a change to its kernel's header"
done
