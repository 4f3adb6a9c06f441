#!/usr/bin/env bash
# Runs the tests of the Python package, on every device. To include those for PyTorch, CuPy and JAX, set
# POLYFAT_TEST_PYTHON to an interpreter that has them and pytest. Further arguments are pytest's.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

python=${POLYFAT_TEST_PYTHON:-$POLYFAT_DEPS_DIR/pytest/bin/python}
need_cpu_device
[[ -f $build_dir/python/polyfat/_core.abi3.so ]] || skip "the Python package was not built"
"$python" -c 'import numpy, pytest' 2>/dev/null || skip "there is no pytest or no NumPy (scripts/setup test)"
PYTHONPATH=$build_dir/python "$python" -B -m pytest -q -ra -p no:cacheprovider "$source_dir/tests/python" "${@:2}"
