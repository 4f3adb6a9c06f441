/* devices, cache, run and gemm. The fake drivers run no kernels, so results are checked on the CPU. */
#include "common/util.h"
#include "tests/cli/shell.h"

#include <stdlib.h>

#define ON_CPU "POLYFAT_BACKENDS=cpu polyfat "

/* The struct {double values[3]; int count;} with values[1] = 2 and count = 7. */
#define RECORD "bytes:0000000000000000000000000000004000000000000000000700000000000000"

static void devices_lists_both_vendors_and_absent_drivers(void **state) {
    (void)state;
    const char *json = output_of("POLYFAT_BACKENDS=cuda,hip polyfat devices --json");
    assert_json(json, "devices.*.id", "cuda:0 cuda:1 hip:0 hip:1");
    assert_json(json, "devices.*.target", "sm_90 sm_80 gfx942:sramecc+:xnack- gfx1100");
    assert_contains(json_at(json, "devices.0.capabilities"), "clusters");
    const char *text = output_of("POLYFAT_BACKENDS=hip POLYFAT_LOWER=./none polyfat devices");
    assert_contains(text, "amdgcnspirv, by ");
    assert_contains(text, "spirv64 is not available: it needs polyfat-lower");

    json = output_of("POLYFAT_CUDA_LIBRARY=./none polyfat devices --json");
    assert_json(json, "devices", "[]");
    assert_contains(json_at(json, "backends.*.message"), "./none");
    assert_contains(output_of("POLYFAT_CUDA_LIBRARY=./none polyfat devices"), "./none");
}

static void the_cache_is_warmed_counted_and_cleared(void **state) {
    (void)state;
    pack_sample();
    assert_json(output_of("polyfat cache stats --json"), "entries", "0");
    assert_string_equal(output_of("polyfat cache warm k.pfat"),
                        "1 compiled, 0 found in the cache, 1 native already\n");
    assert_json(output_of("polyfat cache warm k.pfat -d cuda:1 --json"), "cache_hits", "1");
    assert_json(output_of("polyfat run k.pfat empty -d cuda:1 -n 1 --json"), "runs.0.load.cache_hit", "true");
    assert_contains(output_of("polyfat run k.pfat empty -d cuda:1 -n 1 --no-cache"), "miss: compiled by");
    /* One for each of the four kernels, and the table of which kernel is in which. */
    assert_json(output_of("polyfat cache stats --json"), "entries", "5");
    assert_json(output_of("polyfat cache stats --json --cache-dir other"), "entries", "0");
    assert_json(output_of("polyfat cache clear --json"), "removed", "5");
    assert_contains(output_of("polyfat cache stats"), "Entries  0\n");
    expect_failure(1, "POLYFAT_CACHE_DISABLE=1 polyfat cache warm k.pfat", "not in use");
    expect_failure(1, "polyfat cache warm k.pfat --cache-dir k.pfat/below", "not in use");
}

static void run_covers_every_device_that_fits(void **state) {
    (void)state;
    pack_sample();
    const char *json = output_of("POLYFAT_BACKENDS=cuda,hip polyfat run k.pfat bounded buf:i32:300:random "
                                 "--threads 300 --block 128 -d all -n 30 --save 1=out --json");
    assert_json(json, "runs.*.device", "cuda:0 cuda:1 hip:0 hip:1");
    assert_json(json, "runs.*.image", "sm_90a compute_75 gfx942:sramecc+:xnack- gfx11-generic");
    assert_json(json, "runs.3.grid", "[3,1,1]");
    assert_json(json, "runs.3.run_ms.count", "30");
    assert_json(json, "runs.3.buffers.0.digest", json_at(json, "runs.0.buffers.0.digest"));
    assert_string_equal(output_of("cmp out.cuda0 out.hip1 && wc -c <out.cuda1"), "1200\n");

    const outcome some = expect_exit(0, "polyfat run in/sm_90a.cubin empty -d all --json");
    assert_json(some.out, "runs.*.device", "cuda:0");
    assert_contains(some.err, "cuda:1");
    assert_json(output_of("polyfat run k.pfat empty --kind ptx --grid 2x3 --block 4x5x6 --json"),
                "runs.0.block", "[4,5,6]");
    expect_failure(1, "polyfat run k.pfat absent --json", "absent");
    expect_failure(1, "polyfat run k.pfat empty -d cuda:7", "cuda:7");
}

/* Each option is shown to arrive by a launch that only it makes impossible. */
static void run_passes_on_clusters_shared_memory_and_cooperation(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"--grid 4x3 --cluster 2x3", "--grid 4x4 --cluster 2x3", "no multiple of its cluster"},
        {"--shared 100000", "--shared 1000000", "1000000 bytes of dynamic shared memory"},
        {"--grid 20 --block 1024 --cooperative", "--grid 21 --block 1024 --cooperative", "cooperative"},
    };
    const char *run = "polyfat run in/sm_90a.cubin empty -n 1";
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        output_of(text_of("%s %s", run, cases[i][0]));
        expect_failure(1, text_of("%s %s", run, cases[i][1]), cases[i][2]);
    }
    output_of(text_of("%s --grid 21 --block 1024", run));
    expect_failure(1, "polyfat run in/compute_75.ptx empty -d cuda:1 --grid 2 --cluster 2", "CLUSTERS");
}

static void buffers_hold_what_was_asked_for(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"u8:2", "0 0", "0000"},
        {"i16:3:iota", "0 1 2", "000001000200"},
        {"i8:1:-128", "-128", "80"},
        {"u32:1:0xffffffff", "4294967295", "ffffffff"},
        {"i64:1:-9223372036854775808", "-9223372036854775808", "0000000000000080"},
        {"f32:1:0.1", "0.1", "cdcccc3d"},
        {"f32:1:16777215", "16777215", "ffff7f4b"},
        {"f64:1:-0.1", "-0.1", "9a9999999999b9bf"},
        {"f16:1:65504", "65504", "ff7b"},
        {"f16:1:6e-8", "5.96046e-08", "0100"},
        {"f16:1:2049", "2048", "0068"},
        {"bf16:2:iota", "0 1", "0000803f"},
        {"bf16:1:-inf", "-inf", "80ff"},
        {"u16:@data", "25185 25699", "61626364"},
    };
    write_file("data", "abcd", 4);
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        const char *text =
            output_of(text_of("polyfat run in/sm_90a.cubin bounded buf:%s -n 1 --save 1=out && "
                              "od -An -tx1 out | tr -d ' '",
                              cases[i][0]));
        assert_contains(text, text_of(": %s\n%s\n", cases[i][1], cases[i][2]));
    }
}

static void random_buffers_follow_their_seed(void **state) {
    (void)state;
    const char *command = "polyfat run in/sm_90a.cubin bounded buf:f32:50:random -n 1 --print 1 --json";
    const char *values = json_at(output_of(command), "runs.0.buffers.0.values.*");
    assert_string_equal(values,
                        json_at(output_of(text_of("%s --seed 1", command)), "runs.0.buffers.0.values.*"));
    assert_string_not_equal(values,
                            json_at(output_of(text_of("%s --seed 2", command)), "runs.0.buffers.0.values.*"));
    double sum = 0;
    for (char *rest = (char *)values; *rest;) {
        const double value = strtod(rest, &rest);
        assert_true(value >= 0 && value < 1);
        sum += value;
    }
    assert_in_range(sum, 15, 35);
}

static void malformed_arguments_are_wrong_usage(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"5", "needs a type"},
        {"i8:128", "i8 can hold"},
        {"u32:-1", "u32 can hold"},
        {"i32:1.5", "i32 can hold"},
        {"f16:70000", "f16 can hold"},
        {"f64:1e999", "f64 can hold"},
        {"f32:", "f32 can hold"},
        {"buf:f32:0", "buf:TYPE:COUNT"},
        {"buf:float:4", "buf:TYPE:COUNT"},
        {"buf:f32:4:ones", "zeros, iota"},
        {"buf:f64:9999999999999999999", "limit"},
        {"bytes:abc", "pairs"},
        {"i32:1 --print 1", "not a buffer"},
        {"buf:u8:1 --save 1", "N=FILE"},
        {"--grid 0", "positive"},
        {"--grid 1x1x1x1", "up to three"},
        {"--grid 2 --threads 2", "not both"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        expect_failure(2, text_of("polyfat run in/sm_90a.cubin bounded %s", cases[i][0]), cases[i][1]);
}

static void arguments_are_checked_against_the_signature(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"null i8:1",
         "takes 5 arguments, but was given 2\n  The kernel is mixed(pointer, 1 B, 4 B, 32 B, 2 B)"},
        {"null i8:1 f64:1 " RECORD " i16:1", "argument 3 ('f64:1') must have 4 bytes, but has 8"},
        {"u64:4096 i8:1 i32:1 " RECORD " i16:1", "argument 1 ('u64:4096') must be a pointer"},
        {"null null i32:1 " RECORD " i16:1", "argument 2 ('null') must be a value"},
        {"local:4 i8:1 i32:1 " RECORD " i16:1", "is not shared memory"},
        {"buf:f32:@nothing", "nothing: No such file"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        expect_failure(1, text_of("POLYFAT_BACKENDS=hip polyfat run in/gfx942.hsaco mixed %s", cases[i][0]),
                       cases[i][1]);
    expect_failure(1, "printf abc | polyfat run in/sm_90a.cubin bounded buf:u16:@-", "has 3 bytes");
}

static void run_gives_a_kernels_result_on_the_cpu(void **state) {
    (void)state;
    need_cpu();
    const char *json = output_of(ON_CPU "run in/spirv64.spv mixed buf:f32:3:iota i8:-1 i32:100 " RECORD
                                        " i16:20 -n 2 --print 1 --json");
    assert_json(json, "runs.0.device_type", "cpu");
    assert_json(json, "runs.0.buffers.0.values", "[128,1,2]");
    assert_json(json, "runs.0.buffers.0.changed", "true");

    const char *text = output_of(
        ON_CPU
        "run in/spirv64.spv shaped local:4 i8:1 bytes:$(printf %032d 0) bytes:0000000000 buf:i32:1 -n 1");
    assert_contains(text, "a CPU, not a GPU");
    assert_contains(text, "block 8x4x2");
    assert_contains(text, "hit, so nothing was compiled");
}

static void gemm_is_exact_on_the_cpu_and_then_hits_the_cache(void **state) {
    (void)state;
    need_command("gemm");
    need_cpu();
    assert_json(output_of(ON_CPU "gemm --shape 33x65x17 -n 2 --json"), "load.kind", "host");
    const char *json = output_of(ON_CPU "gemm --shape 33x65x17 -n 2 --jit --json");
    assert_json(json, "device", "cpu:0");
    assert_json(json, "backend", "cpu");
    assert_json(json, "image", "spirv64");
    assert_json(json, "exact", "true");
    assert_json(json, "load.cache_hit", "false");
    assert_true(strtod(json_at(json, "tops"), NULL) > 0);
    assert_contains(output_of(ON_CPU "gemm --list"), json_at(json, "kernel"));

    const char *text =
        output_of(text_of(ON_CPU "gemm --shape 8,8,8 -n 1 --type bf16 --pattern ramp --jit --kernel %s",
                          json_at(json, "kernel")));
    assert_contains(text, "a CPU, not a GPU");
    assert_contains(text, "hit, so nothing was compiled");
    assert_contains(text, "Result   exact");
}

static void gemm_runs_on_all_devices(void **state) {
    (void)state;
    need_command("gemm");
    need_cpu();
    const outcome all =
        expect_exit(1, "POLYFAT_BACKENDS=cuda,cpu polyfat gemm -d all --shape 8x8x1K -n 1 --json");
    assert_json(all.out, "runs.*.device", "cuda:0 cuda:1 cpu:0");
    assert_json(all.out, "runs.*.exact", "false false true");
    assert_json(all.out, "runs.2.k", "1024");
    assert_contains(all.err, "failed on 2 of 3");
}

static void gemm_fails_when_no_kernel_ran(void **state) {
    (void)state;
    need_command("gemm");
    const outcome faked = expect_exit(1, "polyfat gemm --shape 64x64x64 -n 1 --json");
    assert_json(faked.out, "exact", "false");
    assert_contains(faked.err, "the result is wrong");
    expect_failure(2, "polyfat gemm --shape 64x64", "three positive numbers");
    expect_failure(1, "polyfat gemm --kernel abacus", "abacus");
}

int run_running_tests(void) {
    const struct CMUnitTest tests[] = {
        CLI_TEST(devices_lists_both_vendors_and_absent_drivers),
        CLI_TEST(the_cache_is_warmed_counted_and_cleared),
        CLI_TEST(run_covers_every_device_that_fits),
        CLI_TEST(run_passes_on_clusters_shared_memory_and_cooperation),
        CLI_TEST(buffers_hold_what_was_asked_for),
        CLI_TEST(random_buffers_follow_their_seed),
        CLI_TEST(malformed_arguments_are_wrong_usage),
        CLI_TEST(arguments_are_checked_against_the_signature),
        CLI_TEST(run_gives_a_kernels_result_on_the_cpu),
        CLI_TEST(gemm_is_exact_on_the_cpu_and_then_hits_the_cache),
        CLI_TEST(gemm_runs_on_all_devices),
        CLI_TEST(gemm_fails_when_no_kernel_ran),
    };
    return cmocka_run_group_tests_name("running", tests, NULL, NULL);
}
