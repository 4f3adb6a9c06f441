#!/usr/bin/env bash
# An installation has one version, which covers its newest symbols. A project that asks for the first release, or for
# this one, builds against it, and one that asks for the next does not.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

quietly cmake --install "$build_dir" --prefix "$PWD/prefix"
version=$(pkg-config --modversion "$(find "$PWD/prefix" -name polyfat.pc)")
IFS=. read -r major minor _ <<<"$version"
expect_output "polyfat $version" prefix/bin/polyfat --version

# The .deb's shlibs asks for this version, so it is what keeps a program from a library that lacks its symbols.
newest=$(sed -n 's/^POLYFAT_\([0-9.]*\) .*/\1/p' "$source_dir"/cmake/exports/*.map | sort -V | tail -n 1)
printf '%s\n' "${newest:?}" "$version" | sort -VC || fail "symbols of $newest need a version later than $version"

mkdir app
cat >app/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(app C)
find_package(polyfat ${WANTED} REQUIRED)
add_executable(app main.c)
target_link_libraries(app PRIVATE polyfat::polyfat)
END
cat >app/main.c <<'END'
#include <polyfat.h>
int main(void) { return pfat_version() != PFAT_VERSION; }
END
for wanted in 0.1 "$version"; do
    build_project app -DCMAKE_PREFIX_PATH="$PWD/prefix" -DWANTED="$wanted"
    quietly app/build/app
done
next=$major.$((minor + 1))
! cmake app/build -DWANTED="$next" >refusal 2>&1 || fail "version $next was found"
expect_output "\"$next\"" cat refusal
