#!/usr/bin/env bash
# The examples give right results, and the plugin host lives through good and bad reloads.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

need_cpu_device
bin=$build_dir/bin
expect_output "doubled 1000 of 1000 values" "$bin/quickstart"
expect_output "correct; median" "$bin/all_devices"
expect_output "gain:" "$bin/overlap"
expect_output "the counts are right" "$bin/histogram"

wait_for_line() {
    until grep -qF "$1" log; do
        if ! kill -0 "$host" || ((SECONDS > 200)); then
            fail "the host did not print \"$1\": $(<log)"
        fi
        sleep 0.05
    done
    : >log
}

cp "$build_dir/examples/gain2.pfat" plugin.pfat
: >log
"$bin/hot_reload" plugin.pfat >>log 2>&1 &
host=$!
wait_for_line "process(100) = 200"
head -c 500 "$build_dir/examples/gain3.pfat" >plugin.pfat
wait_for_line "keeping the old version"
cp "$build_dir/examples/gain3.pfat" plugin.pfat
wait_for_line "process(100) = 300"
kill "$host"
wait "$host" || fail "the host did not end cleanly: $(<log)"
