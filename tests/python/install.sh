#!/usr/bin/env bash
# pip makes a wheel from a git URL. In a fresh virtual environment, it runs the README's Python and the command.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/../install/common.sh"

need_cpu_device
[[ -f $build_dir/python/polyfat/_core.abi3.so ]] || skip "the Python package was not built"
[[ -f $POLYFAT_DEPS_DIR/wheelhouse/.installed ]] || skip "its dependencies' wheels are missing (scripts/setup test)"
export PIP_NO_INDEX=1 PIP_FIND_LINKS=$POLYFAT_DEPS_DIR/wheelhouse PIP_NO_CACHE_DIR=1
pip=("$POLYFAT_DEPS_DIR/pytest/bin/python" -m pip)

# To save time, the kernels and polyfat-lower are this build's, and the rest is not optimised.
snapshot_sources polyfat.git
SKBUILD_CMAKE_BUILD_TYPE=Debug SKBUILD_CMAKE_DEFINE="POLYFAT_REUSE_BUILD=$build_dir;CMAKE_C_FLAGS_DEBUG=-O0;CMAKE_CXX_FLAGS_DEBUG=-O0" \
    quietly "${pip[@]}" wheel --no-deps "git+file://$PWD/polyfat.git"
quietly "${pip[0]}" -m venv --without-pip venv
quietly "${pip[@]}" --python venv/bin/python install --no-compile polyfat-*-abi3-*.whl

readme_block cuda scale.cu
readme_block python readme.py
export POLYFAT_BACKENDS=cpu XDG_CACHE_HOME=$PWD/cache
expect_output "[2. 4. 6. 8.]" venv/bin/python readme.py
expect_output "[[11]]" venv/bin/python -c 'import numpy, polyfat
print(polyfat.matmul(numpy.int8([[1, 2]]), numpy.int8([[3], [4]])))'
expect_output "scale" venv/bin/polyfat run scale.cu scale buf:f32:4:iota f32:2 i32:4 --threads 4

package=$(echo "$PWD"/venv/lib/python*/site-packages/polyfat)
expect_output "libpolyfat.so.0 => $package/lib/" ldd "$package/_core.abi3.so"
[[ -f $package/py.typed && -f $package/_core.pyi ]] || fail "the wheel has no type stubs"
