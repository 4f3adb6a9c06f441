#!/usr/bin/env bash
# The quick start, linked statically, runs in a root that holds nothing else.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

mkdir root
cp "$build_dir/bin/quickstart-static" root/
enter=(unshare --map-root-user --root root)
((EUID != 0)) || enter=(chroot root)
"${enter[@]/#root//}" true 2>/dev/null || skip "this user cannot change the root"
expect_output "doubled 1000 of 1000 values" env -i "$(command -v "${enter[0]}")" "${enter[@]:1}" /quickstart-static
