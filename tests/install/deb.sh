#!/usr/bin/env bash
# The quick start builds and runs from the .deb. It is unpacked, since a test must not change the system.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

command -v dpkg-shlibdeps >/dev/null || skip "there is no dpkg-dev to make a .deb"
need_cpu_device
make_package DEB
for package in libc6 libelf1 libzstd1 liblz4-1 liblzma5 zlib1g libxxhash0; do
    expect_output "$package " dpkg-deb --field polyfat_*.deb Depends
done
dpkg-deb --extract polyfat_*.deb root
[[ -f $(echo root/usr/share/man/man1/polyfat.1*) ]] || fail "the man page is missing"
expect_output "cpu:0" root/usr/bin/polyfat devices

cp -r root/usr/share/doc/polyfat/examples/quickstart .
build_project quickstart -DCMAKE_PREFIX_PATH="$PWD/root/usr"
expect_output "$PWD/root/usr/" ldd quickstart/build/quickstart
expect_quickstart_runs quickstart/build/quickstart
