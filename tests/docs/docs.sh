#!/usr/bin/env bash
# The manual's links lead somewhere, and its page of environment variables has all that the sources name.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

cd "$source_dir"
quietly python3 tests/docs/links.py .

quietly grep -rhoP --include='*.c' --include='*.cpp' '(?<=")POLYFAT_[A-Z_]+(?=")' \
    backends common compat compilers fatbin kernels loader tools
for variable in $output; do
    grep -qF "\`$variable\`" docs/environment.md || fail "docs/environment.md lacks $variable"
done
