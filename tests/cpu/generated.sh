#!/usr/bin/env bash
# Usage: generated.sh BUILD_DIR [FIRST COUNT]
# Both forms of each generated kernel agree. Those in digests.txt must also give what nvcc 13's build gave on an H100.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

first=${2:-0}
count=${3:-32}
"$source_dir/tests/cpu/generate.py" "$first" "$count" >kernels.cu
quietly "$build_dir/bin/polyfat" devices --json
target=$(jq -r '.devices[] | select(.backend == "cpu") | .target' <<<"$output")
"$build_dir/bin/polyfat" build kernels.cu --for "$target" --cpu-remarks -o loops.pfat >remarks 2>&1 || fail "$(<remarks)"
quietly "$build_dir/bin/polyfat" build kernels.cu --for "$target" --cpu-resumable -o resumable.pfat
(($(grep -c ': loops' remarks) * 3 >= count)) || fail "too few kernels got the loop form:"$'\n'"$(<remarks)"

for form in loops resumable; do
    "$build_dir/bin/cpu-digests" cpu:0 $form.pfat "$first" "$count" >$form.txt
done
[[ $(wc -l <loops.txt) == "$count" ]] || fail "not every kernel ran"
diff loops.txt resumable.txt || fail "the two forms differ"
awk 'NR == FNR { hardware[$1] = $2; next } $1 in hardware && hardware[$1] != $2 { print; wrong = 1 } END { exit wrong }' \
    "$source_dir/tests/cpu/digests.txt" loops.txt || fail "those differ from NVIDIA's hardware"
