# shellcheck shell=bash
# What the tests of `polyfat build` share.
# shellcheck source=tests/support/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/support.sh"

polyfat=$build_dir/bin/polyfat
POLYFAT_CLANG=$(sed -n 's/^POLYFAT_CLANG:[A-Z]*=//p' "$build_dir/CMakeCache.txt")
POLYFAT_NVCC=$(sed -n 's/^POLYFAT_NVCC:[A-Z]*=//p' "$build_dir/CMakeCache.txt")
[[ -x $POLYFAT_CLANG ]] || skip "clang was not found"
[[ -x $POLYFAT_NVCC ]] || POLYFAT_NVCC=OFF
export POLYFAT_CLANG POLYFAT_NVCC POLYFAT_CACHE_DIR=$scratch/cache TMPDIR=$scratch/tmp
mkdir "$TMPDIR"

cat >k.cu <<'END'
#ifndef VALUE
#define VALUE 1
#endif
template <int N> __global__ void tile(int *x) { *x = N * VALUE; }
template __global__ void tile<16>(int *);
END

# refused TEXT ARGUMENT... is a build that fails with that message, and leaves no file.
refused() {
    ! output=$("$polyfat" build -o refused.pfat "${@:2}" 2>&1) || fail "this was built: ${*:2}"
    [[ $output == *"$1"* ]] || fail "${*:2} did not print \"$1\":"$'\n'"$output"
    [[ -z $(find . -name '*refused*' -o -path './tmp/*') ]] || fail "${*:2} left files: $(find .)"
}
