/* `polyfat run` as a harness, on the CPU. A fake driver runs no kernel, so it serves as a device that is
 * wrong. */
#include "common/util.h"
#include "tests/cli/shell.h"

#include <stdlib.h>
#include <string.h>

#define SCALE "scale buf:f32:2x3:iota f32:0.1 i32:6 --threads 6 -n 1"

static const char *kernels;

/* The command that runs one of kernels.cu on the CPU, unless the words name another device. */
static const char *run(const char *words) {
    need_cpu();
    if (!kernels) {
        kernels = text_of("%s/k.pfat", scratch_dir());
        const char *target =
            json_at(output_of("POLYFAT_BACKENDS=cpu polyfat devices --json"), "devices.0.target");
        expect_exit(0, text_of("polyfat build %s --for %s compute_75 -o %s",
                               source_path("tests/harness/kernels.cu"), target, kernels));
    }
    return text_of("POLYFAT_BACKENDS=cuda,cpu polyfat run %s -d cpu %s", kernels, words);
}

static const char *values_of(const char *buffer) {
    const char *json = output_of(run(text_of("look %s -n 1 --print 1 --json", buffer)));
    return text_of("%s %s", json_at(json, "runs.0.buffers.0.type"), json_at(json, "runs.0.buffers.0.values"));
}

static double number_at(const char *json, const char *path) {
    return strtod(json_at(json, path), NULL);
}

static void npy_files_are_read_as_numpy_means_them(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"buf:@in/npy/version1.npy", "f32 [0,1,2,3,4,5]"},
        {"buf:f32:@in/npy/version2.npy", "f32 [0,1,2,3,4,5]"},
        {"buf:f32:@- <in/npy/version3.npy", "f32 [0,1,2,3,4,5]"},
        {"buf:@in/npy/fortran.npy", "i16 [0,1,2,3,4,5,6,7,8,9,10,11]"},
        {"buf:@in/npy/transposed.npy", "f32 [0,3,1,4,2,5]"},
        {"buf:@in/npy/big_endian.npy", "f64 [0,0.1,0.2,0.3,0.4,0.5]"},
        {"buf:@in/npy/scalar.npy", "i64 [-7]"},
        {"buf:@in/npy/bool.npy", "u8 [1,0,1]"},
        {"buf:@in/npy/half.npy", "f16 [0.5,null,65504]"},
        {"buf:@in/npy/bfloat.npy", "bf16 [1,-2.5]"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        assert_string_equal(values_of(cases[i][0]), cases[i][1]);
}

static void other_npy_files_are_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"buf:f32:@in/npy/big_endian.npy", "holds f64, not f32"},
        {"buf:@in/npy/empty.npy", "no elements"},
        {"buf:@in/npy/complex.npy", "complex numbers"},
        {"buf:@in/npy/text.npy", "dtype is '<U2'"},
        {"buf:@in/npy/structured.npy", "structured"},
        {"buf:u8:@in/npy/archive.npz", "unzip"},
        {"buf:u8:@cut", "cut short"},
        {"buf:u8:@headless", "within its .npy header"},
        {"buf:u8:@two", "one array in a file"},
        {"buf:u8:@bare.npy", "not a .npy file"},
        {"buf:@in/sample.cu", "a TYPE"},
        {"buf:u8:@vast", "shape is larger than the limit of 1.00 TiB"},
        {"buf:u8:@sparse", "longer than the limit"},
    };
    output_of("f=in/npy/version1.npy; head -c 140 $f >cut; head -c 40 $f >headless; cat $f $f >two; echo 1 "
              ">bare.npy");
    output_of("LC_ALL=C sed 's/(2, 3), } \\{12\\}/(2, 3000000000000), }/' in/npy/version1.npy >vast");
    output_of("truncate -s 1025G sparse");
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        expect_failure(1, run(text_of("look %s", cases[i][0])), cases[i][1]);
}

static void saved_npy_files_are_numpys_own(void **state) {
    (void)state;
    static const char *const names[] = {"version1", "scalar", "half", "bfloat"};
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        output_of(run(text_of("look buf:@in/npy/%s.npy -n 1 --save 1=out.npy", names[i])));
        output_of(text_of("cmp out.npy in/npy/%s.npy", names[i]));
    }
    output_of(
        run("look buf:f32:2x3:iota -n 1 -d all --save 1=out.npy && cmp out.cpu0.npy in/npy/version1.npy"));
}

static void expected_values_are_checked_within_a_tolerance(void **state) {
    (void)state;
    assert_contains(output_of(run(SCALE " --expect 1=in/npy/big_endian.npy")), "within the tolerance");
    const outcome strict =
        expect_exit(1, run(SCALE " --expect 1=in/npy/big_endian.npy --rtol 0 --atol 0 --json"));
    assert_json(strict.out, "runs.0.buffers.0.mismatches", "4");
    assert_contains(strict.err, "4 of 6 values differ, first [1]");

    const char *tenths = run(SCALE " --expect 1=in/npy/version1.npy");
    assert_contains(expect_exit(1, tenths).err, "first [1]: 0.1, not 1 (largest difference 4.5");
    output_of(text_of("%s --rtol 0.91", tenths));
    expect_exit(1, text_of("%s --rtol 0.89", tenths));
    output_of(text_of("%s --atol 4.6", tenths));
    expect_exit(1, text_of("%s --atol 4.4", tenths));
    expect_failure(1, run(SCALE " --expect 1=in/npy/transposed.npy"), "holds 3x2 values");
    expect_failure(1, run(SCALE " --expect 1=in/npy/half.npy"), "holds 3 values");
}

static void no_default_lets_a_wrong_value_pass(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"f32:1:1e-9", "f32:1:2e-9", ""},
        {"f32:1:1", "f32:1:nan", "--atol 1e30"},
        {"f32:1:nan", "f32:1:1", "--atol 1e30"},
        {"f32:1:inf", "f32:1:3e38", "--rtol 1"},
        {"i32:1:1000000", "i32:1:1000001", "--rtol 0.1"},
        {"u64:1:0xffffffffffffffff", "u64:1:0xfffffffffffffffe", ""},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        output_of(run(text_of("look buf:%s -n 1 --save 1=right", cases[i][0])));
        output_of(run(text_of("look buf:%s -n 1 --expect 1=right", cases[i][0])));
        expect_exit(1, run(text_of("look buf:%s -n 1 --expect 1=right %s", cases[i][1], cases[i][2])));
    }
}

static void devices_are_compared_with_one(void **state) {
    (void)state;
    const outcome unasked = expect_exit(0, run(SCALE " -d all --json"));
    assert_json(unasked.out, "runs.*.buffers.0.mismatches", "(absent) 0 5");
    assert_contains(unasked.err, "cpu:0: buffer 1 is not as cuda:0 has it");
    expect_exit(1, run(SCALE " -d all --atol 1"));
    output_of(run(SCALE " -d all --atol 5"));
    const outcome asked = expect_exit(1, run(SCALE " -d all --reference cpu --json"));
    assert_json(asked.out, "runs.*.device", "cpu:0 cuda:0 cuda:1");
    assert_json(asked.out, "runs.2.buffers.0.compared_with", "cpu:0");
}

static void ranges_and_sizes_are_as_written(void **state) {
    (void)state;
    const char *values = values_of("buf:i8:200:random:-2..1") + strlen("i8 ");
    assert_int_equal(strspn(values, "[],-012"), strlen(values));
    assert_true(strstr(values, ",-2,") && strstr(values, ",-1,") && strstr(values, ",1,") &&
                !strstr(values, ",2,"));
    assert_string_equal(values_of("buf:f16:2:random:-1.5..-1.5"), "f16 [-1.5,-1.5]");
    assert_string_equal(values_of("buf:u64:1:3G"), "u64 [3221225472]");
    const char *json =
        output_of(run("scale buf:f32:1M:1 f32:3 i32:1M --threads 1M -n 1 --save 1=out --json"));
    assert_json(json, "runs.0.buffers.0.count", "1048576");
    output_of(run("look buf:f32:1Kx1K:3 -n 1 --expect 1=out"));
    expect_failure(2, run("look buf:i8:1:random:3..2"), "the lower first");
    expect_failure(2, run("look buf:i8:1:random:0..128"), "LOW..HIGH");
    expect_failure(2, run("put null i64:9000000T"), "i64 can hold");
}

static void shapes_are_expressions(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"--threads 33x17", "[3,2,1]", "[16,16,1]"},
        {"--block 8x2 --grid 'cdiv(100, block) x block.xxblock.y'", "[7,8,2]", "[8,2,1]"},
        {"--block '1 + 2 * 3 - 8 / 4 / 2' --grid 'max(1, -2) + (7 % 4 == 3 && !0) + (1 || 1 / 0)'", "[3,1,1]",
         "[6,1,1]"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        const char *json = output_of(run(text_of("look null -n 1 --json %s", cases[i][0])));
        assert_json(json, "runs.0.grid", cases[i][1]);
        assert_json(json, "runs.0.block", cases[i][2]);
    }
    expect_failure(2, run("look null --grid N/4"), "N is no macro");
    expect_failure(2, run("look null --shared 1/0"), "divides by zero");
    expect_failure(2, run("look null --shared 8T*8T"), "overflows");
    expect_failure(2, run("look null --block 32,64"), "tune --sweep block=");
    const outcome commas = expect_exit(0, run("look null --block 4,5,6 -n 1 --json"));
    assert_json(commas.out, "runs.0.block", "[4,5,6]");
    assert_contains(commas.err, "is one shape, 4x5x6");
}

static void types_are_checked(void **state) {
    (void)state;
    expect_failure(1, run("scale null i32:1 f32:1"), "argument 2 ('i32:1') is i32, and the kernel takes f32");
    expect_failure(1, run("scale buf:@in/npy/big_endian.npy f32:1 i32:1"),
                   "is f64*, and the kernel takes f32*");
    expect_failure(1, run("put buf:@in/npy/scalar.npy i64:0"), "is i64*, and the kernel takes i32*");
    output_of(run("scale buf:f64:1 i32:1 i32:1 -n 1 --no-type-check"));
    output_of(run("put buf:u32:1 u64:0 -n 1"));
    assert_contains(expect_exit(0, run("scale buf:u8:4 f32:1 i32:1 -n 1")).err, "warning: argument 1");
}

static void guards_catch_an_overrun(void **state) {
    (void)state;
    expect_failure(1, run("scale buf:f32:1000 f32:2 i32:1M --threads 1K"),
                   "past the end of buffer 1 ('buf:f32:1000'), at [1000] to [1023]");
    expect_failure(1, run("put buf:i32:3 i64:-2"),
                   "before the start of buffer 1 ('buf:i32:3'), at [-2] to [-2]");
    expect_failure(1, run("put buf:i32:3 i64:100000 --guard 1M"), "at [100000]");
    expect_failure(1, run("append buf:i32:1 buf:i32:3 -n 3"), "in the timed runs");
    output_of(run("append buf:i32:1 buf:i32:3 -n 30 --restore --l2 cold"));
}

static void a_crash_or_a_hang_is_a_message(void **state) {
    (void)state;
    expect_failure(
        1, text_of("ASAN_OPTIONS=handle_segv=0 TSAN_OPTIONS=handle_segv=0 %s", run("put null i64:0 --json")),
        "the kernel crashed with signal 11");
    expect_failure(1, run("hang_after buf:i32:1 i32:0 --timeout 0.2"), "did not finish in 0.2 s");
    expect_failure(1, run("hang_after buf:i32:1 i32:5 --timeout 0.2 -n 9"), "did not finish");
    const outcome some = expect_exit(1, run("hang_after buf:i32:1 i32:0 --timeout 2 -n 1 -d all --json"));
    assert_json(some.out, "runs.*.device", "cuda:0 cuda:1");

    /* The pipe closes only once no process is left. */
    static const char *const signals[] = {"TERM", "KILL"};
    for (size_t i = 0; i < PF_COUNT(signals); i++)
        expect_exit(0, text_of("timeout --foreground -s %s 0.5 env %s | timeout 60 cat", signals[i],
                               run("hang_after buf:i32:1 i32:0")));
}

static void runs_are_counted_as_asked(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"-n 2", "run 3\n"},
        {"-n 30", "run 34\n"},
        {"-n 2 --warmup 7 --in-process", "run 10\n"},
        {"-n 30 --restore", "run 1\n"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        assert_string_equal(
            output_of(run(text_of("count_runs buf:i32:1 %s | grep ^run | tail -n 1", cases[i][0]))),
            cases[i][1]);
    const outcome graph = expect_exit(0, run("count_runs buf:i32:1 -n 3 --graph --samples --json"));
    assert_json(graph.out, "runs.0.conditions", "warm L2, reused buffers, in a graph");
    assert_contains(graph.err, "run 5\n");
    assert_true(number_at(graph.out, "runs.0.samples_ms.2") >= number_at(graph.out, "runs.0.run_ms.min"));
    assert_json(graph.out, "runs.0.samples_ms.3", "(absent)");
    expect_failure(2, run("look null --graph --restore"), "back to back");
}

static void speeds_follow_from_the_median(void **state) {
    (void)state;
    const char *json = output_of(run(SCALE " --peak 50 --flops 6*block --block 2 --json"));
    const double ns = 1e6 * number_at(json, "runs.0.run_ms.median");
    assert_json(json, "runs.0.bytes", "48");
    assert_float_equal(number_at(json, "runs.0.gbps") * ns, 48, 0.01);
    assert_float_equal(number_at(json, "runs.0.share_of_peak") * ns, 48.0 / 50, 0.001);
    assert_float_equal(number_at(json, "runs.0.gflops") * ns, 12, 0.01);
    assert_json(output_of(run(SCALE " --json")), "runs.0.share_of_peak", "null");
    assert_contains(output_of(run(SCALE " -d cuda --bytes 1G")), "of the peak of 2048 GB/s, for 1.00 GiB");
}

static void a_trace_has_each_step_and_run(void **state) {
    (void)state;
    output_of(run("look buf:u8:1 -n 3 --warmup 1 --trace t.json"));
    const char *trace = read_text("t.json");
    const char *names = json_at(trace, "traceEvents.*.name");
    assert_contains(names, "driver load upload launch first run download and check");
    assert_contains(names, "warm-up launch launch launch look look look");
    assert_contains(json_at(trace, "traceEvents.0.args.name"), "cpu:0");
}

int main(void) {
    prepare_shell();
    const struct CMUnitTest tests[] = {
        CLI_TEST(npy_files_are_read_as_numpy_means_them),
        CLI_TEST(other_npy_files_are_refused_with_the_cause),
        CLI_TEST(saved_npy_files_are_numpys_own),
        CLI_TEST(expected_values_are_checked_within_a_tolerance),
        CLI_TEST(no_default_lets_a_wrong_value_pass),
        CLI_TEST(devices_are_compared_with_one),
        CLI_TEST(ranges_and_sizes_are_as_written),
        CLI_TEST(shapes_are_expressions),
        CLI_TEST(types_are_checked),
        CLI_TEST(guards_catch_an_overrun),
        CLI_TEST(a_crash_or_a_hang_is_a_message),
        CLI_TEST(runs_are_counted_as_asked),
        CLI_TEST(speeds_follow_from_the_median),
        CLI_TEST(a_trace_has_each_step_and_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
