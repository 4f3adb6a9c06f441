#!/usr/bin/env bash
# The ABI is as the baseline has it, and the check does tell a break from an addition.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

type clang-22 jq >/dev/null 2>&1 || skip "reading the headers takes clang-22 and jq"
for library in gemm cudart; do
    [[ -f $build_dir/lib/libpolyfat-$library.so ]] || skip "libpolyfat-$library was not built"
done
check=("$source_dir/scripts/abi" check "$build_dir/lib" "$PWD/include")

edit_headers() {
    cp -r "$source_dir/include" .
    sed -i "$1" include/polyfat.h include/polyfat/*.h
}

# expect_break EDIT LOST_FACT
expect_break() {
    edit_headers "$1"
    ! "${check[@]}" 2>report || fail "this passed: $1"
    expect_output "$2" cat report
}

# A field added in a struct's final padding would not change its size, so a library could not tell it is there.
padded_at_the_end() {
    clang-22 -x c -fsyntax-only -Wpadded -Xclang -fdump-record-layouts-complete -Iinclude \
        -include polyfat.h -include polyfat/gemm.h /dev/null 2>&1 | grep "padding size of .*pfat_"
}

edit_headers 's/^} pfat_device_info;/bool more; &/'
expect_output pfat_device_info padded_at_the_end
edit_headers ''
! padded_at_the_end || fail "fill that padding with a reserved field"
"${check[@]}"
expect_break 's/PFAT_ERROR_NO_IMAGE = 40/PFAT_ERROR_NO_IMAGE = 39/' "PFAT_ERROR_NO_IMAGE = 40"
expect_break 's/char name\[128\]/char name[256]/' "name: char[128]"
expect_break 's/^} pfat_arg;/int more; &/' "pfat_arg has 2 fields"
expect_break 's/pfat_sync(pfat_stream \*stream/&, int flags/' "function pfat_sync"
expect_break '/^PFAT_API .* pfat_sync(/d' "pfat_sync"
edit_headers 's/^} pfat_device_info;/uint64_t more; &/'
expect_output "more: uint64_t" "${check[@]}"
