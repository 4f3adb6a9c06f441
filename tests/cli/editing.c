/* pack, add, remove, prune, export and compile. */
#include "tests/cli/shell.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GFX942 "gfx942:sramecc+:xnack-"

static const char *listed(const char *file, const char *path) {
    return json_at(output_of(text_of("polyfat list --json %s", file)), path);
}

static void containers_keep_their_units(void **state) {
    (void)state;
    output_of("polyfat pack -o a.pfat in/compute_75.ptx in/sm_75.cubin --unit mine");
    const char *json =
        output_of("polyfat pack -o k.pfat --json in/gfx90a.hsaco a.pfat --unit lib in/cuda.library");
    assert_json(json, "unit_count", "4");
    assert_string_equal(listed("k.pfat", "images.*.unit"), "default mine mine lib.0 lib.0 lib.1 lib.1");
}

static void each_level_is_smaller_and_repeatable(void **state) {
    (void)state;
    static const char *const levels[] = {"none", "fast", "best"};
    pack_sample();
    long previous = 1L << 30;
    for (size_t i = 0; i < 3; i++) {
        const char *json = output_of(text_of("polyfat pack k.pfat -o one --compress %s --json", levels[i]));
        const long size = strtol(json_at(json, "file_size"), NULL, 10);
        assert_in_range(size, 1, previous - 1);
        output_of(text_of("polyfat pack one -o two --compress %s -j 1 && cmp one two && polyfat verify two",
                          levels[i]));
        previous = size;
    }
}

static void pack_refuses_a_duplicate_and_a_wrong_target(void **state) {
    (void)state;
    expect_failure(1, "polyfat pack -o k.pfat in/sm_75.cubin in/sm_75-abi7.cubin", "--label");
    expect_failure(1, "polyfat pack -o k.pfat --target sm_80 in/sm_75.cubin", "sm_75");
    expect_failure(1, "cp in/cuda.library lib && polyfat pack -o ./lib lib", "host code");
    output_of("cmp lib in/cuda.library && test ! -e k.pfat");
    output_of("polyfat pack -q -o k.pfat --target 90 in/lto_90.ltoir in/compute_75.ptx");
    assert_string_equal(listed("k.pfat", "images.*.kind"), "ltoir ptx");
}

static void pack_warns_of_alternatives_that_differ(void **state) {
    (void)state;
    const char *err = expect_exit(0, "polyfat pack -o k.pfat in/compute_75.ptx in/spirv64.spv").err;
    assert_contains(err, "the kernels of compute_75 and spirv64 differ in unit 'default'");
    assert_contains(err, "aligned is only in compute_75");
    output_of("polyfat pack -o k.pfat in/compute_75.ptx --unit other in/spirv64.spv");

    err = expect_exit(0, "sed 's/u32 mixed_param_2/u64 mixed_param_2/' in/compute_75.ptx >wide.ptx && "
                         "polyfat pack -o k.pfat in/gfx90a.hsaco wide.ptx")
              .err;
    assert_contains(err, "gfx90a has mixed(pointer, 1 B, 4 B, 32 B, 2 B) but compute_75 has mixed(");
}

static void pack_warns_when_nothing_is_forward_compatible(void **state) {
    (void)state;
    output_of("sed 's/^.target .*/.target sm_90a/' in/compute_75.ptx >90a.ptx");
    assert_contains(expect_exit(0, "polyfat pack -o k.pfat in/sm_90a.cubin 90a.ptx").err,
                    "forward compatible");
    assert_contains(expect_exit(0, "polyfat pack -q -o k.pfat in/gfx90a.hsaco").err, "a generic target");
    output_of("polyfat pack -o k.pfat in/gfx90a.hsaco in/gfx11-generic.hsaco");
    output_of("polyfat pack -o k.pfat in/sm_90a.cubin in/compute_75.ptx");
}

static void add_joins_the_only_unit_and_replaces_when_asked(void **state) {
    (void)state;
    output_of("polyfat pack -o k.pfat --unit mine in/compute_75.ptx in/sm_75.cubin && chmod 640 k.pfat");
    assert_json(output_of("polyfat add k.pfat in/gfx90a.hsaco --json"), "added", "1");
    expect_failure(1, "polyfat add k.pfat in/sm_90a.cubin in/sm_75-abi7.cubin", "--replace");
    assert_string_equal(targets_in("k.pfat"), "compute_75 sm_75 gfx90a");
    output_of("polyfat add k.pfat in/sm_75-abi7.cubin --replace && polyfat extract k.pfat -o d && "
              "cmp d/mine.sm_75.cubin in/sm_75-abi7.cubin");
    assert_string_equal(output_of("stat -c %a k.pfat"), "640\n");
}

static void an_edit_by_root_keeps_the_owner(void **state) {
    (void)state;
    if (geteuid() != 0)
        skip_because("only root can edit another's file in place");
    output_of("polyfat pack -o k.pfat in/compute_75.ptx && chown 1234:5678 k.pfat");
    output_of("polyfat add k.pfat in/gfx90a.hsaco");
    assert_string_equal(output_of("stat -c %u:%g k.pfat"), "1234:5678\n");
}

/* dd sets the flag on the pipe that it shares with polyfat. */
static void a_pipe_may_be_non_blocking(void **state) {
    (void)state;
    output_of("(sleep 0.3; cat in/compute_75.ptx) | "
              "(dd iflag=nonblock count=0 status=none && polyfat pack -o k.pfat -)");
    assert_string_equal(targets_in("k.pfat"), "compute_75");
}

static void edits_at_the_same_time_lose_nothing(void **state) {
    (void)state;
    output_of("polyfat pack -o k.pfat in/compute_75.ptx && "
              "for unit in 1 2 3 4 5 6 7 8; do polyfat add k.pfat --unit $unit in/sm_75.cubin & done; wait");
    assert_json(output_of("polyfat verify k.pfat --json"), "unit_count", "9");
    output_of("for unit in a b c d e f g h; do polyfat pack -o k.pfat k.pfat --unit $unit in/sm_75.cubin & "
              "done; wait");
    assert_json(output_of("polyfat verify k.pfat --json"), "unit_count", "17");
}

static void compiles_at_the_same_time_lose_nothing(void **state) {
    (void)state;
    need_cpu();
    output_of("polyfat pack -o k.pfat in/spirv64.spv && "
              "for target in gfx90a gfx942; do polyfat compile k.pfat --for $target -o k.pfat & done; wait");
    assert_json(output_of("polyfat verify k.pfat --json"), "image_count", "3");
}

static void an_edit_keeps_the_format_or_refuses(void **state) {
    (void)state;
    output_of("cp in/size.fatbin nv; cp in/v3.bundle amd; cp in/cuda.library lib");
    output_of("polyfat remove nv --target sm_100f && polyfat add amd in/gfx90a.hsaco");
    assert_string_equal(listed("nv", "format"), "nvfatbin");
    assert_string_equal(targets_in("nv"), "sm_75 sm_90a compute_75");
    assert_string_equal(listed("amd", "format"), "bundle");
    assert_string_equal(targets_in("amd"), GFX942 " gfx11-generic gfx90a");

    expect_failure(1, "polyfat add nv in/gfx90a.hsaco", "no place for gfx90a");
    expect_failure(1, "polyfat prune lib --for sm_80", "give -o OUT");
    expect_failure(1, "polyfat prune - --for sm_75 <nv", "cannot be edited in place");
    output_of("polyfat remove lib --kind ptx -o out && cmp lib in/cuda.library");
    assert_string_equal(listed("out", "format"), "pfat");
    assert_string_equal(targets_in("out"), "sm_80 sm_90");
}

static void an_edit_never_drops_another_vendors_images(void **state) {
    (void)state;
    output_of("cat in/size.fatbin in/plain.bundle >both && cp both before");
    expect_failure(1, "polyfat remove both --target sm_75", "no place for gfx");
    expect_failure(1, "polyfat prune both --for sm_75 gfx1100", "no place for gfx11-generic");
    output_of("cmp both before && polyfat remove both --kind hsaco");
    assert_string_equal(targets_in("both"), "sm_75 sm_90a sm_100f compute_75");
}

static void naming_the_input_as_the_output_edits_in_place(void **state) {
    (void)state;
    output_of("cp in/size.fatbin nv && polyfat remove nv --target sm_100f -o ./nv");
    assert_string_equal(listed("nv", "format"), "nvfatbin");
    assert_string_equal(targets_in("nv"), "sm_75 sm_90a compute_75");
    expect_failure(1, "cp in/compute_75.ptx ptx && polyfat add ptx in/sm_75.cubin -o ptx", "another file");
    output_of("cmp ptx in/compute_75.ptx");
}

static void remove_takes_only_what_is_named(void **state) {
    (void)state;
    pack_sample();
    output_of("polyfat add k.pfat --unit other in/sm_75.cubin");
    expect_failure(1, "polyfat remove k.pfat --target sm_75 --target sm_90", "sm_90, so nothing was changed");
    assert_json(output_of("polyfat remove k.pfat --target 75,gfx942 --unit default --json"), "removed", "2");
    assert_string_equal(targets_in("k.pfat"), "sm_90a compute_75 gfx11-generic sm_75");
    output_of("polyfat remove k.pfat --unit default && polyfat verify k.pfat");
    assert_string_equal(listed("k.pfat", "images.*.unit"), "other");
}

static void prune_keeps_what_the_devices_would_choose(void **state) {
    (void)state;
    pack_sample();
    output_of("polyfat prune k.pfat --for sm_90 sm_86 --for gfx1101 -o some");
    assert_string_equal(targets_in("some"), "sm_90a compute_75 gfx11-generic");
    expect_failure(1, "polyfat prune k.pfat --for sm_90 gfx1201", "no image fits gfx1201");
    expect_failure(1, "polyfat prune k.pfat --for sm_86 --driver 12.4", "no image fits sm_86");

    output_of("polyfat add k.pfat --unit portable in/spirv64.spv --unit amd in/gfx90a.hsaco");
    assert_contains(expect_exit(0, "POLYFAT_LOWER=./none polyfat prune k.pfat --for 7.5").err,
                    "1 of 3 units");
    assert_string_equal(targets_in("k.pfat"), "sm_75 spirv64");
}

static void export_writes_each_vendors_part(void **state) {
    (void)state;
    pack_sample();
    assert_contains(expect_exit(0, "polyfat export k.pfat --format nvfatbin -o nv").err, "left out 2 images");
    assert_string_equal(listed("nv", "format"), "nvfatbin");
    assert_string_equal(targets_in("nv"), "sm_75 sm_90a compute_75");
    output_of("polyfat export k.pfat --format bundle --kind hsaco -o amd");
    assert_string_equal(listed("amd", "format"), "bundle");
    assert_string_equal(targets_in("amd"), GFX942 " gfx11-generic");

    assert_contains(expect_exit(0, "polyfat export in/cuda.library --format nvfatbin -o nv").err, "--unit");
    output_of("polyfat export in/cuda.library --format nvfatbin --unit 1 -o nv");
    assert_string_equal(targets_in("nv"), "sm_90 compute_90");
    expect_failure(1, "polyfat export nv --format bundle -o amd", "bundle");
    expect_failure(1, "polyfat export k.pfat --format bundle -o k.pfat", "must not replace its input");
    expect_failure(1, "polyfat export k.pfat --format bundle --target gfx908 -o amd", "no such images");
    assert_string_equal(targets_in("amd"), GFX942 " gfx11-generic");
}

static void the_limits_of_a_vendors_format_are_told(void **state) {
    (void)state;
    output_of("polyfat pack -o k.pfat --label fast in/gfx11-generic.hsaco in/gfx90a.hsaco");
    assert_contains(expect_exit(0, "polyfat export k.pfat --format bundle -o amd").err,
                    "label or compiler options of 1 image");

    output_of("cp in/size.fatbin apart && cp apart joined");
    assert_contains(expect_exit(0, "polyfat add apart in/relocatable.fatbin").err, "add --unit 0");
    assert_json(output_of("polyfat add joined --unit 0 in/relocatable.fatbin --json"), "unit_count", "1");
}

static void compile_adds_native_code_through_the_cache(void **state) {
    (void)state;
    pack_sample();
    if (!strstr(json_at(output_of("polyfat devices --json"), "standalone_compilers"), "nvjitlink"))
        skip_because("nvJitLink is not installed");
    const char *command = "polyfat compile k.pfat --for sm_80 sm_86 sm_90 -o out --json";
    const char *cold = output_of(command);
    assert_json(cold, "compiled", "2");
    assert_json(cold, "cache_hits", "0");
    assert_json(cold, "native", "1");
    const char *warm = output_of(text_of("mv out cold && %s && cmp out cold", command));
    assert_json(warm, "compiled", "0");
    assert_json(warm, "cache_hits", "2");
    assert_string_equal(targets_in("out"), text_of("%s sm_80 sm_86", targets_in("k.pfat")));
    output_of("polyfat compile out --for sm_80 sm_86 --kind ptx -o again && cmp out again");
    assert_json(output_of("polyfat cache warm k.pfat --for sm_86 --json"), "cache_hits", "1");

    expect_failure(1, "sed s/cvta/oops/ in/compute_75.ptx | polyfat compile - --for sm_80 -o out", "oops");
    expect_failure(1, "polyfat compile k.pfat --for gfx1201 -o out", "no image fits gfx1201");
    expect_failure(1, "POLYFAT_NVJITLINK_LIBRARY=./none polyfat compile k.pfat --for sm_89 -o out",
                   "nvJitLink");
    output_of("cmp out cold");
}

static void compile_and_explain_know_the_spirv_routes(void **state) {
    (void)state;
    expect_failure(1, "polyfat compile in/spirv64.spv --for spirv64 -o out", "cache warm");
    output_of("polyfat compile in/spirv64.spv --for x86_64-v3 -o out");
    assert_contains(output_of("polyfat list out"), "x86_64-v3");
    expect_failure(1, "POLYFAT_LOWER=./none polyfat compile in/spirv64.spv --for gfx942 -o out",
                   "polyfat-lower");
    if (!strstr(json_at(output_of("polyfat devices --json"), "standalone_compilers"), "lower"))
        skip_because("polyfat-lower is not built");
    assert_contains(
        json_at(output_of("polyfat explain in/spirv64.spv --for sm_90 --json"), "units.0.images.0.compilers"),
        "lower");
    assert_json(output_of("polyfat compile in/spirv64.spv --for gfx942 -o out --json"), "compiled", "1");
    assert_string_equal(listed("out", "images.*.kind"), "spirv hsaco");
    assert_json(output_of("polyfat explain out --for gfx942 --json"), "units.0.chosen.kind", "hsaco");
}

int run_editing_tests(void) {
    const struct CMUnitTest tests[] = {
        CLI_TEST(containers_keep_their_units),
        CLI_TEST(each_level_is_smaller_and_repeatable),
        CLI_TEST(pack_refuses_a_duplicate_and_a_wrong_target),
        CLI_TEST(pack_warns_of_alternatives_that_differ),
        CLI_TEST(pack_warns_when_nothing_is_forward_compatible),
        CLI_TEST(add_joins_the_only_unit_and_replaces_when_asked),
        CLI_TEST(an_edit_by_root_keeps_the_owner),
        CLI_TEST(a_pipe_may_be_non_blocking),
        CLI_TEST(edits_at_the_same_time_lose_nothing),
        CLI_TEST(compiles_at_the_same_time_lose_nothing),
        CLI_TEST(an_edit_keeps_the_format_or_refuses),
        CLI_TEST(an_edit_never_drops_another_vendors_images),
        CLI_TEST(naming_the_input_as_the_output_edits_in_place),
        CLI_TEST(remove_takes_only_what_is_named),
        CLI_TEST(prune_keeps_what_the_devices_would_choose),
        CLI_TEST(export_writes_each_vendors_part),
        CLI_TEST(the_limits_of_a_vendors_format_are_told),
        CLI_TEST(compile_adds_native_code_through_the_cache),
        CLI_TEST(compile_and_explain_know_the_spirv_routes),
    };
    return cmocka_run_group_tests_name("editing", tests, NULL, NULL);
}
