#!/usr/bin/env bash
# The programs that polyfat-lower runs are part of its cache key, and it is not offered without them.
# shellcheck source=tests/compilers/common.sh
source "$(dirname "$0")/common.sh"

translator=$(sed -n 's/^POLYFAT_LLVM_SPIRV:[A-Z]*=//p' "$build_dir/CMakeCache.txt")
[[ -x $build_dir/bin/polyfat-lower && -x $translator ]] || skip "polyfat-lower was not built"
quietly "$polyfat" build k.cu -o k.pfat --for spirv64

# expect_run CACHE_STATE
expect_run() {
    expect_output "Cache     $1" "$polyfat" run k.pfat 'tile<16>' buf:i32:1 --threads 1 --device cpu -n 1
}

printf '#!/bin/sh\nexec "%s" "$@"\n' "$translator" >llvm-spirv
chmod +x llvm-spirv
export POLYFAT_LLVM_SPIRV=$PWD/llvm-spirv POLYFAT_BACKENDS=cpu
expect_run miss
expect_run hit
echo '# another release' >>llvm-spirv
expect_run miss

rm llvm-spirv
expect_output "spirv64 is not available" "$polyfat" devices
