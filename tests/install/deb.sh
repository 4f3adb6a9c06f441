#!/usr/bin/env bash
# The three .deb files declare what they need, and the quick start builds from them and runs with the run-time one
# alone. They are unpacked, since a test must not change the system.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

command -v dpkg-shlibdeps >/dev/null || skip "there is no dpkg-dev to make a .deb"
need_cpu_device
make_package DEB
for package in libc6 libelf1 libzstd1 liblz4-1 liblzma5 zlib1g libxxhash0; do
    expect_output "$package " dpkg-deb --field libpolyfat0_*.deb Depends
done
! dpkg-deb --field libpolyfat0_*.deb Depends Recommends | grep -E 'llvm|clang|lld|polyfat' ||
    fail "the run-time package brings a compiler"
expect_output "libpolyfat 0 libpolyfat0 (>= " dpkg-deb --info libpolyfat0_*.deb shlibs
expect_output "libpolyfat0 (= " dpkg-deb --field polyfat_*.deb Depends
for package in libllvm22 lld-22 libclc-22; do
    expect_output $package dpkg-deb --field polyfat-compilers_*.deb Depends
done

for package in *.deb; do
    dpkg-deb --extract "$package" root
done
[[ -f $(echo root/usr/share/man/man1/polyfat.1*) ]] || fail "the man page is missing"
expect_output "cpu:0" root/usr/bin/polyfat devices
cp -r root/usr/share/doc/polyfat/examples/quickstart .
build_project quickstart -DCMAKE_PREFIX_PATH="$PWD/root/usr" -DPOLYFAT_DEFAULT_TARGETS="compute_75;gfx942;$(uname -m)"

rm -r root
dpkg-deb --extract libpolyfat0_*.deb root
! find root ! -type d ! -name 'libpolyfat*.so.*' | grep . || fail "the run-time package holds more than libraries"
expect_output "$PWD/root/usr/" ldd quickstart/build/quickstart
expect_quickstart_runs quickstart/build/quickstart
