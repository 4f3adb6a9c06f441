# shellcheck shell=bash
# Building a user's project against polyfat, outside the checkout.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

# readme_block LANGUAGE FILE writes the README's first block in that language.
readme_block() {
    awk -v fence='```' -v language="$1" '
        inside && $0 == fence { exit }
        inside { print }
        $0 == fence language { inside = 1 }' "$source_dir/README.md" >"$2"
    [[ -s $2 ]] || fail "the README has no $1 block"
}

# snapshot_sources FOLDER makes a repository of the working tree, so that changes are tested before they are committed.
snapshot_sources() {
    git -C "$source_dir" rev-parse 2>/dev/null || skip "the sources are not a git checkout"
    git init --quiet --bare --initial-branch main "$1"
    local git=(git -C "$source_dir" --git-dir "$PWD/$1" --work-tree "$source_dir")
    "${git[@]}" add --all
    "${git[@]}" -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false commit -q --no-verify -m test
}

# make_package GENERATOR leaves the package in the current folder.
make_package() {
    quietly cpack --config "$build_dir/CPackConfig.cmake" -G "$1" -B "$PWD"
}

# build_project FOLDER [CMAKE_ARGUMENT...] builds in FOLDER/build, for few targets to save time.
build_project() {
    local folder=$1
    shift
    quietly cmake -S "$folder" -B "$folder/build" "-DPOLYFAT_DEFAULT_TARGETS=compute_75;gfx942;spirv64" "$@"
    quietly cmake --build "$folder/build" --parallel 2
}

# Runs a command that knows nothing of what scripts/setup installed, and has empty caches.
without_deps() {
    env -u POLYFAT_DEPS_DIR -u XDG_CACHE_HOME -u LD_LIBRARY_PATH HOME="$(mktemp -d -p "$scratch")" "$@"
}

expect_quickstart_runs() {
    expect_output "doubled 1000 of 1000 values" "$1" cpu
}
