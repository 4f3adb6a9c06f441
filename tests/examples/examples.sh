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
    local deadline=$((SECONDS + 300))
    until grep -qF "$1" log; do
        if ! kill -0 "$host" || ((SECONDS > deadline)); then
            fail "the host did not print \"$1\": $(<log)"
        fi
        sleep 0.05
    done
    : >log
}

start_host() {
    cp "$build_dir/examples/gain2.pfat" plugin.pfat
    : >log
    "$bin/hot_reload" plugin.pfat "$1" >>log 2>&1 &
    host=$!
    wait_for_line "process(100) = 200"
}

stop_host() {
    kill "$host"
    wait "$host" || fail "the host did not end cleanly: $(<log)"
}

start_host best
head -c 500 "$build_dir/examples/gain3.pfat" >plugin.pfat
wait_for_line "keeping the old version"
cp "$build_dir/examples/gain3.pfat" plugin.pfat
wait_for_line "process(100) = 300"
stop_host

# refuse FILE TARGET REASON: the host keeps its kernel when it is offered the one in FILE.
refuse() {
    quietly "$bin/polyfat" build "$1" --for "$2" -o plugin.pfat
    wait_for_line "$3"
}

echo 'extern "C" __global__ void process(int *out, float in) { *out = in; }' >same_sizes.cu
echo 'extern "C" __global__ void process(int *out, int in, int more) { *out = in + more; }' >longer.cu
echo 'kernel __attribute__((reqd_work_group_size(64, 1, 1))) void process(global int *out, int in) {}' >wide.cl
start_host cpu
refuse same_sizes.cu cpu "(i32*, f32)"
refuse longer.cu cpu "(i32*, i32, i32)"
refuse wide.cl spirv64 "requires blocks of 64x1x1"
cp "$build_dir/examples/gain3.pfat" plugin.pfat
wait_for_line "process(100) = 300"
stop_host
