/* `polyfat tune`, on the CPU. The fake driver's two GPUs, which run no kernels, stand for other models. */
#include "common/util.h"
#include "tests/cli/shell.h"

#include <polyfat.h>

#include <string.h>

#define TWICE "twice buf:f32:100:random i32:100 --threads 100 "

/* The tests share a cache, so that each mode is compiled once. */
static const char *tune(const char *words) {
    static const char *cache;
    need_cpu();
    cache = cache ? cache : scratch_dir();
    return text_of("POLYFAT_BACKENDS=cuda,cpu ASAN_OPTIONS=handle_segv=0 TSAN_OPTIONS=handle_segv=0 "
                   "polyfat tune %s --cache-dir %s -d cpu -n 3 -o k.pfat %s",
                   source_path("tests/harness/tunable.cu"), cache, words);
}

/* What a program learns of a kernel in k.pfat. */
static const char *tuning_on(const char *which, const char *name) {
    const pfat_runtime_options options = {.struct_size = sizeof options, .backends = "cuda,cpu"};
    pfat_runtime *runtime = NULL;
    pfat_device *device = NULL;
    pfat_module *module = NULL;
    pfat_kernel *kernel = NULL;
    pfat_tuning tuning = PFAT_SIZED(pfat_tuning);
    assert_ok(pfat_runtime_create(&options, &runtime));
    assert_ok(pfat_device_open(runtime, which, NULL, &device));
    assert_ok(pfat_module_load_file(device, "k.pfat", NULL, &module));
    assert_ok(pfat_module_kernel(module, name, &kernel));
    const char *text = pfat_kernel_tuning(kernel, &tuning) == PFAT_OK
                           ? text_of("%s%u of %u", tuning.defines, tuning.grid[0], tuning.block[0])
                           : "untuned";
    pfat_kernel_release(kernel);
    pfat_module_release(module);
    pfat_device_release(device);
    pfat_runtime_release(runtime);
    return text;
}

static void faulty_candidates_cost_only_themselves(void **state) {
    (void)state;
    const outcome result = expect_exit(
        0, tune(TWICE "--sweep MODE=3,1,2,4,5,6,0 --sweep block=32,2048 --timeout 5 --chart c.svg "
                      "--where 'MODE == 0 || block < 64' --json"));
    assert_json(result.out, "candidates.*.status",
                "crashed ok wrong timeout wrong compile-error ok launch-error");
    assert_json(result.out, "excluded", "6");
    assert_json(result.out, "reference", "{\"MODE\":1,\"block\":32}");
    assert_json(result.out, "best.parameters", "{\"MODE\":0,\"block\":32}");
    assert_json(result.out, "best.run_ms.count", "9");
    assert_json(result.out, "candidates.0.run_ms", "null");
    assert_contains(json_at(result.out, "candidates.2.message"), "1 of 100 values differ, first [99]");
    assert_contains(json_at(result.out, "candidates.4.message"), "past the end of buffer 1");
    assert_contains(json_at(result.out, "candidates.5.message"), "the sixth mode");
    assert_string_equal(tuning_on("cpu", "twice"), "MODE=0\n4 of 32");
    assert_string_equal(tuning_on("cpu", "macros"), "untuned");
    assert_contains(result.err, "other kernels are built with MODE=0");

    const char *chart = read_text("c.svg");
    assert_contains(chart, ">MODE=4 block=32</text>");
    assert_contains(chart, ">timeout</text>");
    assert_contains(chart, ", 1.00x</text>");
}

static void a_wrong_first_candidate_is_suspected_or_caught(void **state) {
    (void)state;
    output_of("polyfat run in/sm_90a.cubin bounded buf:f32:100:2 -n 1 --save 1=twos.npy");
    const char *ones = "twice buf:f32:100:1 i32:100 --threads 100";
    const outcome none =
        expect_exit(1, tune(text_of("%s --sweep MODE=2,3 --expect 1=twos.npy --json", ones)));
    assert_json(none.out, "best", "null");
    assert_contains(none.err, "no candidate is right");
    expect_exit(1, "test -e k.pfat");
    assert_contains(expect_exit(0, tune(text_of("%s --sweep MODE=2,0 --expect 1=twos.npy", ones))).out,
                    "Best: MODE=0");
    assert_contains(expect_exit(0, tune(text_of("%s --sweep MODE=2,0,1", ones))).err, "disagree with MODE=2");
    assert_contains(expect_exit(0, tune("twice buf:f32:1 i32:1 --sweep MODE=0")).err, "changed no buffer");
}

static void a_macro_with_no_effect_is_named(void **state) {
    (void)state;
    const outcome result = expect_exit(0, tune(TWICE "--sweep MDOE=0,1 --sweep SIDE=8,16 --block SIDE"));
    assert_contains(result.err, "MDOE changes neither the code nor the launch");
    assert_null(strstr(result.err, "SIDE changes"));
}

static void each_model_gets_its_own_winner(void **state) {
    (void)state;
    expect_exit(0, tune(TWICE "--sweep MODE=1 --sweep block=64 -d cuda:0"));
    expect_exit(0, tune(TWICE "--sweep MODE=2 --sweep block=8"));
    expect_exit(0, tune(TWICE "--sweep MODE=0 --sweep block=16"));
    assert_string_equal(tuning_on("cuda:0", "twice"), "MODE=1\n2 of 64");
    assert_string_equal(tuning_on("cpu", "twice"), "MODE=0\n7 of 16");
    assert_json(output_of("polyfat verify k.pfat --json"), "image_count", "2");
    assert_contains(output_of("polyfat explain k.pfat -d cuda:0"), "tuned for this model");
    assert_json(output_of("POLYFAT_BACKENDS=cpu polyfat run k.pfat twice buf:f32:100 i32:100 -n 1 --json"),
                "runs.0.grid", "[7,1,1]");

    /* Edits keep the tunings, and say so where they cannot. */
    expect_exit(0, "polyfat add k.pfat in/sm_90a.cubin && polyfat prune k.pfat --for sm_90");
    assert_string_equal(tuning_on("cuda:0", "twice"), "MODE=1\n2 of 64");
    assert_contains(expect_exit(0, "polyfat export k.pfat --format nvfatbin -o k.fatbin").err,
                    "its own launch shape");
    expect_failure(1, tune(TWICE "--sweep MODE=0 -o k.fatbin"), "not a .pfat");
}

static void kernels_of_one_source_share_an_image(void **state) {
    (void)state;
    expect_exit(0, tune(TWICE "--sweep MODE=1 --sweep block=16"));
    output_of(tune("macros buf:i32:1 --sweep STEP=5"));
    assert_string_equal(tuning_on("cpu", "twice"), "MODE=1\n7 of 16");
    assert_string_equal(tuning_on("cpu", "macros"), "STEP=5\n1 of 1");
    assert_contains(output_of("POLYFAT_BACKENDS=cpu polyfat run k.pfat macros buf:i32:1 -n 1"), ": 51\n");
    expect_failure(1, tune("macros buf:i32:1 --sweep MODE=1,0"), "has kernel twice tuned with MODE=1");
}

/* The shell holds the folder's lock for as long as two other runs take, so that both reach it. */
static void runs_that_create_one_file_take_turns(void **state) {
    (void)state;
    const char *run = tune(TWICE "--sweep MODE=0");
    expect_exit(0, text_of("mkdir other; exec 9<.; flock 9; for unit in a b; do %s --unit $unit 9<&- & done; "
                           "for pass in 1 2; do %s -o other/k.pfat; done; "
                           "test ! -e k.pfat; early=$?; flock -u 9; wait; exit $early",
                           run, run));
    assert_json(output_of("polyfat verify k.pfat --json"), "unit_count", "2");
}

static void bad_sweeps_are_refused_before_any_work(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "--sweep NAME=A,B,... is missing"},
        {"--sweep 1,2", "NAME=A,B"},
        {"--sweep A=1,,2", "empty"},
        {"--sweep A=1 --sweep A=2", "A is given twice"},
        {"--sweep A=1 -D A", "A is given twice"},
        {"--sweep block=1 --block 2", "block is given twice"},
        {"--sweep block=big", "with block=big"},
        {"--sweep A=1,0 --block 8/A", "with A=0"},
        {"--sweep A=1,0 --block 8/A --where 'A > 1'", "rules out all 2"},
        {"--sweep A=1 --where 'A = 1'", "did not expect '= 1'"},
        {"--sweep A=1 --where B", "B is no macro"},
        {"--sweep A=float --where A", "no whole number"},
        {"--sweep A=1 -d all", "one device"},
        {"--sweep A=1 --chart k.pfat", "the same file"},
        {"--sweep A=1 --chart ./k.pfat", "the same file"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        expect_failure(2, tune(text_of(TWICE "%s", cases[i][0])), cases[i][1]);
    expect_failure(1, tune(TWICE "--sweep A=1 -o absent/k.pfat"), "absent/k.pfat");
    assert_string_equal(output_of("ls -A"), "in\n");
}

int main(void) {
    prepare_shell();
    const struct CMUnitTest tests[] = {
        CLI_TEST(faulty_candidates_cost_only_themselves),
        CLI_TEST(a_wrong_first_candidate_is_suspected_or_caught),
        CLI_TEST(a_macro_with_no_effect_is_named),
        CLI_TEST(each_model_gets_its_own_winner),
        CLI_TEST(kernels_of_one_source_share_an_image),
        CLI_TEST(runs_that_create_one_file_take_turns),
        CLI_TEST(bad_sweeps_are_refused_before_any_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
