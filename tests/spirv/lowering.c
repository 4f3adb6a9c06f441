/* Lowering with no GPU: what comes out, and what is refused. */
#include "common/program.h"
#include "common/search.h"
#include "common/util.h"
#include "tests/fakes/fake.h"
#include "tests/spirv/harness.h"
#include "tests/spirv/patch.h"

#include <stdlib.h>
#include <string.h>

typedef struct outcome {
    int status;
    const char *output;
    const char *errors;
} outcome;

static const char *lower_path(void) {
    const char *path = build_path("bin/polyfat-lower");
    if (!pf_is_program(path))
        skip_because("polyfat-lower was not built (scripts/setup installs what it needs)");
    return path;
}

/* Frees the input. */
static outcome run_lower(const char *target, pfat_bytes input) {
    const char *const argv[] = {lower_path(), "--target", target, "-o", "-", NULL};
    pf_buffer output = {0};
    pf_buffer errors = {0};
    pf_program_result result;
    assert_ok(pf_program_run(&(pf_program_job){.argv = argv, .input = input.data, .input_size = input.size},
                             &output, &errors, &result));
    assert_int_equal(result.end, PF_PROGRAM_EXITED);
    const outcome seen = {result.code, text_of("%s", pf_buffer_text(&output)),
                          text_of("%s", pf_buffer_text(&errors))};
    pf_buffer_free(&output);
    pf_buffer_free(&errors);
    pfat_bytes_free(&input);
    return seen;
}

static void assert_refused(const char *target, pfat_bytes input, const char *reason) {
    const outcome seen = run_lower(target, input);
    assert_contains(seen.errors, reason);
    assert_int_equal(seen.status, 1);
    assert_string_equal(seen.output, "");
}

static void assert_same_signature(const pfat_signature *source, const pfat_signature *lowered) {
    assert_string_equal(lowered->name, source->name);
    assert_int_equal(lowered->param_count, source->param_count);
    assert_memory_equal(lowered->required_block, source->required_block, sizeof source->required_block);
    for (uint32_t i = 0; i < source->param_count; i++) {
        assert_int_equal(lowered->params[i].offset, source->params[i].offset);
        assert_int_equal(lowered->params[i].size, source->params[i].size);
    }
}

static size_t compare_kernels(pfat_fatbin *source, const pfat_compile_result *result, const char *target) {
    pfat_fatbin *lowered = NULL;
    pfat_image_info info = PFAT_SIZED(pfat_image_info);
    assert_ok(pfat_fatbin_open(result->code.data, result->code.size, NULL, &lowered));
    assert_ok(pfat_fatbin_image_info(lowered, 0, &info));
    assert_int_equal(info.kind, target[0] == 's' ? PFAT_IMAGE_CUBIN : PFAT_IMAGE_HSACO);
    assert_contains(info.target, target);

    const pfat_signature *const *wanted = NULL;
    const pfat_signature *const *got = NULL;
    size_t wanted_count = 0;
    size_t got_count = 0;
    assert_ok(pfat_fatbin_image_kernels(source, result->image, &wanted, &wanted_count));
    assert_ok(pfat_fatbin_image_kernels(lowered, 0, &got, &got_count));
    assert_int_equal(got_count, wanted_count);
    for (size_t i = 0; i < wanted_count; i++)
        assert_same_signature(wanted[i], got[i]);
    pfat_fatbin_release(lowered);
    return wanted_count;
}

static void the_corpus_is_assembled_with_its_signatures(void **state) {
    const char *target = *state;
    pfat_runtime *runtime = fresh_runtime((pfat_runtime_options){.lower_program = lower_path()});
    pfat_profile profile = PFAT_SIZED(pfat_profile);
    assert_ok(pfat_runtime_profile(runtime, target, &profile));
    if (target[0] == 's' && !(profile.compilers & PFAT_COMPILER_NVJITLINK)) {
        pfat_runtime_release(runtime);
        skip_because("there is no nvJitLink to assemble the PTX");
    }
    pfat_fatbin *corpus = NULL;
    assert_ok(pfat_fatbin_open_file(build_path(SPIRV_CORPUS), NULL, &corpus));
    size_t kernels = 0;
    for (size_t unit = 0; unit < pfat_fatbin_unit_count(corpus); unit++) {
        pfat_compile_result result = PFAT_SIZED(pfat_compile_result);
        assert_ok(pfat_runtime_compile(runtime, corpus, unit, &profile, &result));
        assert_true(result.compilers & (PFAT_COMPILER_LOWER_PTX | PFAT_COMPILER_LOWER_HSACO));
        kernels += compare_kernels(corpus, &result, target);
        pfat_bytes_free(&result.code);
        pfat_bytes_free(&result.log);
    }
    assert_int_equal(kernels, 21);
    pfat_fatbin_release(corpus);
    pfat_runtime_release(runtime);
}

static void keep_local_offsets(void *offsets, const fake_launch *launch) {
    memcpy(offsets, launch->params[0], sizeof(uint64_t));
    memcpy((uint64_t *)offsets + 1, launch->params[2], sizeof(uint64_t));
}

static void local_arguments_reach_the_driver_as_offsets(void **state) {
    (void)state;
    const char *lower = lower_path();
    fake_driver *hip = fake_load(FAKE_HIP);
    uint64_t offsets[2] = {1, 1};
    hip->on_launch = keep_local_offsets;
    hip->user = offsets;
    pfat_runtime *runtime = fresh_runtime(
        (pfat_runtime_options){.lower_program = lower, .backends = "hip", .hip_library = hip->path});
    pfat_device *device = NULL;
    assert_ok(pfat_device_open(runtime, "hip:0", NULL, &device));
    harness test = harness_open(device, SPIRV_CORPUS);
    use_kernel(&test, "local_arguments");
    const pfat_ptr buffer = device_buffer(&test, NULL, 256);
    const pfat_arg args[] = {{NULL, 65}, {&buffer, sizeof buffer}, {NULL, 256}, {&buffer, sizeof buffer}};
    const pfat_launch_config config = one_block();
    assert_ok(pfat_launch(test.kernel, test.stream, &config, args, PF_COUNT(args)));

    assert_int_equal(offsets[0], 0);
    assert_true(offsets[1] >= 65 && offsets[1] % 16 == 0);
    assert_true(hip->last_launch.shared_bytes >= offsets[1] + 256);
    harness_close(&test);
    pfat_device_release(device);
    pfat_runtime_release(runtime);
    fake_assert_clean(hip);
}

static void ptx_is_as_old_as_the_target_allows(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"sm_61", ".version 6.2\n.target sm_61\n"},   {"sm_75", ".version 6.3\n.target sm_75\n"},
        {"sm_80", ".version 7.0\n.target sm_80\n"},   {"sm_90a", ".version 7.8\n.target sm_90\n"},
        {"sm_103", ".version 8.6\n.target sm_100\n"}, {"sm_250", ".version 8.7\n.target sm_120\n"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        assert_contains(run_lower(cases[i][0], unit_spirv(SPIRV_CORPUS, "lower_kernels")).output,
                        cases[i][1]);
}

/* A generic access would still be right, and slower. */
static void address_spaces_are_recovered(void **state) {
    (void)state;
    const char *ptx = run_lower("sm_90", unit_spirv(SPIRV_CORPUS, "lower_kernels")).output;
    assert_contains(ptx, "ld.global.nc.");
    assert_contains(ptx, "st.shared.");
    assert_null(strstr(ptx, "\tld.b32"));
    assert_null(strstr(ptx, "\tst.b32"));
    assert_contains(run_lower("sm_90", unit_spirv(SPIRV_CORPUS, "arguments")).output, "call.uni");
}

static void the_whole_math_library_lowers(void **state) {
    (void)state;
    static const char *const targets[] = {"sm_80", "gfx11-generic"};
    for (size_t i = 0; i < PF_COUNT(targets); i++) {
        const outcome seen = run_lower(targets[i], unit_spirv(EXTRAS, "every_builtin"));
        assert_string_equal(seen.errors, "");
        assert_int_equal(seen.status, 0);
    }
}

static void what_is_lacking_is_refused_by_name(void **state) {
    (void)state;
    assert_refused("sm_90", unit_spirv(EXTRAS, "image"), "images (OpTypeImage)");
    assert_refused("sm_90", unit_spirv(EXTRAS, "builtins"), "OpGroupIAdd");
    assert_refused("gfx942", unit_spirv(EXTRAS, "builtins"), "OpGroupIAdd");
    assert_refused("gfx942", unit_spirv(EXTRAS, "import"), "imported function defined_elsewhere");
    assert_refused("gfx1100", unit_spirv(EXTRAS, "wide_subgroup"), "requires subgroups of 64");
    assert_int_equal(run_lower("gfx942", unit_spirv(EXTRAS, "wide_subgroup")).status, 0);
    for (size_t i = 0; i < unsupported_count; i++)
        assert_refused("sm_90", unsupported[i].make(), unsupported[i].reason);
}

static void bad_targets_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"sm_35", "oldest NVIDIA target is sm_50"},
        {"gfx9999", "does not know the processor gfx9999"},
        {"gfx942:xnack", "is not a target"},
        {"sm_9x", "is not a target"},
        {"spirv64", "bitcode"}, /* which is what it takes for that one */
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        assert_refused(cases[i][0], (pfat_bytes){0}, cases[i][1]);
}

static void damaged_input_is_refused(void **state) {
    (void)state;
    assert_refused("sm_90", (pfat_bytes){0}, "not SPIR-V");
    pfat_bytes cut = unit_spirv(SPIRV_CORPUS, "lower_kernels");
    cut.size -= 2;
    assert_refused("sm_90", cut, "cut short");
    /* Whole instructions, so only the translator can tell. */
    const uint32_t load_of_nothing[] = {4U << 16U | PF_OP_LOAD, 0x7001, 0x7002, 0x7003};
    assert_refused("sm_90", with_instruction(PF_OP_LOAD, load_of_nothing), "on this module");
}

static void a_missing_dependency_is_named(void **state) {
    (void)state;
    static const char *const variables[] = {"POLYFAT_LLVM_SPIRV", "POLYFAT_LLD", "POLYFAT_LIBCLC_DIR"};
    lower_path();
    for (size_t i = 0; i < PF_COUNT(variables); i++) {
        setenv(variables[i], text_of("%s/absent", scratch_dir()), 1);
        setenv("POLYFAT_ROCM_BITCODE_DIR", "OFF", 1); /* which would be used in place of libclc */
        const outcome seen = run_lower("gfx942", unit_spirv(SPIRV_CORPUS, "arithmetic"));
        unsetenv(variables[i]);
        unsetenv("POLYFAT_ROCM_BITCODE_DIR");
        assert_contains(seen.errors, variables[i]);
        assert_int_equal(seen.status, 1);
    }
}

#define FOR_TARGET(target)                                                                                   \
    {"the_corpus_is_assembled_for_" target, the_corpus_is_assembled_with_its_signatures, NULL, NULL, target}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOR_TARGET("sm_80"),
        FOR_TARGET("sm_90"),
        FOR_TARGET("gfx942"),
        FOR_TARGET("gfx1100"),
        cmocka_unit_test(local_arguments_reach_the_driver_as_offsets),
        cmocka_unit_test(ptx_is_as_old_as_the_target_allows),
        cmocka_unit_test(address_spaces_are_recovered),
        cmocka_unit_test(the_whole_math_library_lowers),
        cmocka_unit_test(what_is_lacking_is_refused_by_name),
        cmocka_unit_test(bad_targets_are_refused),
        cmocka_unit_test(damaged_input_is_refused),
        cmocka_unit_test(a_missing_dependency_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
