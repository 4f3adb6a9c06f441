# shellcheck shell=bash
# Shared by the scripts. Sourcing it moves to the top of the checkout.

set -euo pipefail
script=$(readlink -f "$0")
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."

# shellcheck disable=SC2034 # for the scripts that source this
deps_dir=${POLYFAT_DEPS_DIR:-$PWD/.deps}

heading() {
    printf '\n== %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# Prints the comment at the top of the running script, and exits with the given status.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$script" >&$(($1 ? 2 : 1))
    exit "$1"
}

# configure FOLDER [CMAKE_ARGUMENT...] keeps the generator of a folder that is already configured.
configure() {
    local folder=$1 generator=()
    shift
    if [[ ! -f $folder/CMakeCache.txt ]] && have ninja; then
        generator=(-G Ninja)
    fi
    cmake -S . -B "$folder" "${generator[@]}" "$@" | sed -n 's/^-- polyfat: //p'
}

# build FOLDER [TARGET...] shows progress on a terminal, and elsewhere only what went wrong.
build() {
    local command=(cmake --build "$1" --parallel "$(nproc)")
    shift
    (($# == 0)) || command+=(--target "$@")
    if [[ -t 1 ]]; then
        "${command[@]}"
    else
        "${command[@]}" | sed -E '/^\[ *[0-9]+(\/[0-9]+|%)\] /d; /^ninja: no work/d'
    fi
}
