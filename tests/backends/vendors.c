/* The vendors' real libraries, as far as they go with no GPU. */
#include "compilers/nvjitlink/nvjitlink.h"
#include "tests/backends/rig.h"

#include "common/library.h"
#include "common/util.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PTX(target, body)                                                                                    \
    ".version 8.0\n.target " target "\n.address_size 64\n"                                                   \
    ".visible .entry fill(.param .u64 out) .maxntid 384, 1, 1 {\n"                                           \
    ".reg .u64 address;\nld.param.u64 address, [out];\n" body "\nst.u32 [address], 7;\nret;\n}\n"

static void *open_nvjitlink(const char *library, pf_compiler_facts *facts) {
    void *linker = NULL;
    if (pf_nvjitlink_compiler.open(&(pfat_runtime_options){.nvjitlink_library = library}, NULL, facts,
                                   &linker))
        skip_because("%s", pfat_last_error());
    return linker;
}

typedef struct compilation {
    pf_buffer code;
    pf_buffer log;
} compilation;

static bool without_ptxas;

/* Drops the result of the compile before. */
static pfat_status compile(compilation *result, const char *ptx, const char *target, const char *options) {
    pf_compiler_facts facts;
    void *linker = open_nvjitlink(NULL, &facts);
    if (without_ptxas)
        ((pf_nvjitlink *)linker)->ptxas[0] = 0;
    pf_buffer_truncate(&result->code, 0);
    pf_buffer_truncate(&result->log, 0);
    const pf_compile_job job = {&(pf_compile_input){ptx, strlen(ptx), PFAT_IMAGE_PTX}, 1, target, options,
                                true};
    const pfat_status status = pf_nvjitlink_compiler.compile(linker, &job, &result->code, &result->log);
    pf_nvjitlink_compiler.close(linker);
    return status;
}

static void forget(compilation *result) {
    pf_buffer_free(&result->code);
    pf_buffer_free(&result->log);
}

static void assert_cubin_for(const compilation *result, const char *target) {
    pfat_fatbin *fatbin = NULL;
    pfat_image_info image = PFAT_SIZED(pfat_image_info);
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    assert_ok(pfat_fatbin_open(result->code.data, result->code.size, NULL, &fatbin));
    assert_ok(pfat_fatbin_image_info(fatbin, 0, &image));
    assert_ok(pfat_fatbin_image_kernels(fatbin, 0, &kernels, &count));
    assert_int_equal(image.kind, PFAT_IMAGE_CUBIN);
    assert_string_equal(image.target, target);
    assert_int_equal(count, 1);
    assert_string_equal(kernels[0]->name, "fill");
    pfat_fatbin_release(fatbin);
}

static void nvjitlink_builds_a_cubin_without_the_driver(void **state) {
    (void)state;
    compilation result = {0};
    assert_ok(compile(&result, PTX("sm_80", ""), "sm_86", ""));
    assert_cubin_for(&result, "sm_86");
    assert_string_equal(pf_buffer_text(&result.log), "");
    assert_ok(compile(&result, PTX("sm_90a", ""), "sm_90a", " -v  -maxrregcount 64"));
    assert_cubin_for(&result, "sm_90a");
    assert_contains(pf_buffer_text(&result.log), "registers");
    assert_null(pf_library_loaded("libcuda.so.1"));
    forget(&result);
}

static void nvjitlink_says_what_it_refuses(void **state) {
    (void)state;
    compilation result = {0};
    assert_error(compile(&result, PTX("sm_80", "frobnicate;"), "sm_80", ""), PFAT_ERROR_COMPILE,
                 "frobnicate");
    assert_contains(pf_buffer_text(&result.log), "frobnicate");
    assert_error(compile(&result, PTX("sm_80", ""), "sm_80", "--bogus"), PFAT_ERROR_COMPILE, "bogus");
    assert_error(compile(&result, PTX("sm_80", ""), "sm_999", ""), PFAT_ERROR_COMPILE, "sm_999");
    assert_error(compile(&result, PTX("sm_90a", ""), "sm_80", ""), PFAT_ERROR_COMPILE, "sm_80");
    assert_int_equal(result.code.size, 0);
    forget(&result);
}

static void a_link_tells_nvvms_options_from_those_of_ptxas(void **state) {
    (void)state;
    static const char *const options[] = {"-ftz=1 -fmad=1 --fmad=false", "-fmad=false"};
    pf_compiler_facts facts;
    void *linker = open_nvjitlink(NULL, &facts);
    if (facts.version < 13000) {
        pf_nvjitlink_compiler.close(linker);
        skip_because("the fixture's LTO-IR needs nvJitLink 13");
    }
    pfat_bytes ir = read_file(source_path("tests/fixtures/lto_90.ltoir"));
    const pf_compile_input input = {ir.data, ir.size, PFAT_IMAGE_LTOIR};
    for (size_t i = 0; i < PF_COUNT(options); i++) {
        compilation result = {0};
        const pf_compile_job job = {&input, 1, "sm_90", options[i], false};
        assert_ok(pf_nvjitlink_compiler.compile(linker, &job, &result.code, &result.log));
        forget(&result);
    }
    pfat_bytes_free(&ir);
    pf_nvjitlink_compiler.close(linker);
}

static void compile_setmaxnreg(void *output) {
    compilation result = {0};
    without_ptxas = true;
    require(freopen(output, "w", stderr));
    assert_ok(compile(&result, PTX("sm_90a", "setmaxnreg.dec.sync.aligned.u32 40;"), "sm_90a", ""));
    assert_cubin_for(&result, "sm_90a");
    assert_contains(pf_buffer_text(&result.log), "ignores setmaxnreg");
    fflush(stderr);
}

static void assert_silent(void (*body)(void *output)) {
    char *output = (char *)text_of("%s/stderr", scratch_dir());
    const int status = wait_for_child(start_child(body, output));
    pfat_bytes printed = read_file(output);
    assert_string_equal(printed.data, "");
    assert_int_equal(status, 0);
    pfat_bytes_free(&printed);
}

static void nvjitlink_warns_of_setmaxnreg_in_the_log_only(void **state) {
    (void)state;
    pf_compiler_facts facts;
    pf_nvjitlink_compiler.close(open_nvjitlink(NULL, &facts));
    assert_silent(compile_setmaxnreg);
}

static void a_wrong_nvjitlink_is_named(void **state) {
    (void)state;
    pf_compiler_facts facts;
    void *linker = NULL;
    pfat_runtime_options settings = {.nvjitlink_library = "/nowhere/linker.so"};
    assert_error(pf_nvjitlink_compiler.open(&settings, NULL, &facts, &linker), PFAT_ERROR_COMPILE,
                 "/nowhere/linker.so");
    settings.nvjitlink_library = "libm.so.6";
    assert_error(pf_nvjitlink_compiler.open(&settings, NULL, &facts, &linker), PFAT_ERROR_COMPILE,
                 "is not nvJitLink");
}

/* A warmed cache is copied to other machines, where the same library has another path and time of change. */
static void a_copy_of_a_library_is_the_same_build(void **state) {
    (void)state;
    const char *original = build_path("lib/fakes/cuda/libcuda.so.1");
    const char *copy = text_of("%s/copy.so", scratch_dir());
    pfat_bytes bytes = read_file(original);
    write_file(copy, bytes.data, bytes.size);
    pfat_bytes_free(&bytes);
    pf_buffer attempts = {0};
    char builds[2][PF_BUILD_ID_SIZE];
    pf_library_build(pf_library_open(original, &attempts), builds[0]);
    pf_library_build(pf_library_open(copy, &attempts), builds[1]);
    assert_string_equal(builds[0], builds[1]);
    assert_true(strlen(builds[0]) >= 8);
}

static void the_toolkits_stub_is_named(void **state) {
    (void)state;
    if (!CUDA_STUB[0])
        skip_because("there is no CUDA toolkit with a stub libcuda.so");
    pf_driver_facts facts;
    void *driver = NULL;
    assert_error(pf_cuda_driver.open(&(pfat_runtime_options){.cuda_library = CUDA_STUB}, &facts, &driver),
                 PFAT_ERROR_NO_DRIVER, "the toolkit's stub");
    assert_contains(pfat_last_error(), CUDA_STUB);
}

static void open_real_hip(void *output) {
    pf_driver_facts facts;
    void *driver = NULL;
    require(freopen(output, "w", stderr));
    assert_error(pf_hip_driver.open(&(pfat_runtime_options){.hip_library = REAL_HIP}, &facts, &driver),
                 PFAT_ERROR_NO_DEVICE, "sees no AMD GPU");
    fflush(stderr);
}

static void real_hip_with_no_gpu_has_no_device(void **state) {
    (void)state;
    if (!REAL_HIP[0])
        skip_because("the HIP runtime is not installed");
    if (access("/dev/kfd", F_OK) == 0)
        skip_because("this machine has an AMD GPU");
    assert_silent(open_real_hip);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_hip_with_no_gpu_has_no_device),
        cmocka_unit_test(nvjitlink_warns_of_setmaxnreg_in_the_log_only),
        cmocka_unit_test(nvjitlink_builds_a_cubin_without_the_driver),
        cmocka_unit_test(nvjitlink_says_what_it_refuses),
        cmocka_unit_test(a_link_tells_nvvms_options_from_those_of_ptxas),
        cmocka_unit_test(a_wrong_nvjitlink_is_named),
        cmocka_unit_test(a_copy_of_a_library_is_the_same_build),
        cmocka_unit_test(the_toolkits_stub_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
