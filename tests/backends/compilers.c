/* The drivers' own compilers, on the fakes. */
#include "common/util.h"
#include "tests/backends/rig.h"

#include <elf.h>
#include <string.h>

typedef struct compilation {
    pfat_status status;
    pf_compiler_facts facts;
    const char *log;
    const char *code;
    size_t code_size;
} compilation;

static compilation compile(test_rig *rig, const char *source, const char *target, const char *options) {
    static char kept_code[256];
    const pf_compiler *compiler = rig->is_cuda ? &pf_cuda_compiler : &pf_hip_compiler;
    const pf_compile_input input = {source, strlen(source), rig->is_cuda ? PFAT_IMAGE_PTX : PFAT_IMAGE_SPIRV};
    const pf_compile_job job = {&input, 1, target, options, true};
    compilation result = {.code = kept_code};
    pf_buffer code = {0};
    pf_buffer log = {0};
    void *opened = NULL;
    if (!rig->device)
        rig_open_device(rig, 1);
    assert_ok(compiler->open(&rig->settings, rig->device, &result.facts, &opened));
    result.status = compiler->compile(opened, &job, &code, &log);
    if (compiler->close)
        compiler->close(opened);
    require(code.size <= sizeof kept_code);
    memcpy(kept_code, pf_buffer_text(&code), code.size);
    result.code_size = code.size;
    result.log = text_of("%s", pf_buffer_text(&log));
    pf_buffer_free(&code);
    pf_buffer_free(&log);
    return result;
}

static pfat_status load(test_rig *rig, const compilation *result) {
    return rig->ops->module_load(rig->device, result->code, result->code_size, &rig->module);
}

static void the_output_loads(test_rig *rig) {
    const compilation result = compile(rig, "kernel scale", rig->fake->devices[1].target, "");
    assert_ok(result.status);
    assert_string_equal(result.log, "");
    assert_memory_equal(result.code, "\177ELF", 4);
    assert_non_null(memmem(result.code, result.code_size, "kernel scale", 12));
    assert_ok(load(rig, &result));
    assert_false(rig->fake->has_jit_option[PF_CU_JIT_TARGET]);
    assert_int_equal(rig->fake->has_jit_option[PF_CU_JIT_SPLIT_COMPILE], rig->kind == FAKE_CUDA);
    assert_int_equal(rig->fake->jit_options[PF_CU_JIT_SPLIT_COMPILE], 0);
}

static void a_refusal_has_its_cause_and_remedy(test_rig *rig) {
    const compilation result = compile(rig, FAKE_REFUSE ".", rig->fake->devices[1].target, "");
    assert_error(result.status, PFAT_ERROR_COMPILE,
                 rig->is_cuda ? "refused as asked" : "comgr without SPIR-V");
    assert_null(strstr(pfat_last_error(), "addresses"));
    assert_string_equal(result.log, rig->is_cuda ? "fake compiler: refused as asked\n" : "");
    fake_fail(rig->fake, "cuLinkComplete hipLinkComplete", 222, 1);
    assert_error(compile(rig, "code", "any", "").status, PFAT_ERROR_COMPILE,
                 rig->is_cuda ? "newer than the driver" : "hipLinkComplete");
    rig->fake->devices[1].fault = 700;
    assert_status(compile(rig, "code", "any", "").status, PFAT_ERROR_DEVICE_LOST);
}

static void two_builds_of_one_version_differ(test_rig *rig) {
    test_rig other;
    rig_prepare(&other, FAKE_OLD_CUDA);
    other.fake->version = rig->fake->version = 11080;
    const compilation first = compile(rig, "code", "sm_80", "");
    assert_int_equal(first.facts.version, 11080);
    assert_string_equal(first.facts.identity, compile(rig, "code", "sm_80", "").facts.identity);
    assert_string_not_equal(first.facts.identity, compile(&other, "code", "sm_80", "").facts.identity);
    rig_close(&other);
}

static void assert_option(const test_rig *rig, int option, uintptr_t value) {
    assert_true(rig->fake->has_jit_option[option]);
    assert_int_equal(rig->fake->jit_options[option], value);
}

static void ptxas_options_reach_the_driver(test_rig *rig) {
    static const char *const spellings[] = {
        "-maxrregcount=64 -O2 -g -lineinfo -v -dlcm=cg",
        "  --maxrregcount 64\t--opt-level 2 --device-debug --generate-line-info --verbose --def-load-cache "
        "cg\n",
        "-maxrregcount 32 -O0 -O=2 -g -g -lineinfo -v -dlcm=ca -dlcm cg --maxrregcount=64",
    };
    for (size_t i = 0; i < PF_COUNT(spellings); i++) {
        assert_string_equal(compile(rig, "code", "sm_90a", spellings[i]).log, "");
        assert_option(rig, PF_CU_JIT_MAX_REGISTERS, 64);
        assert_option(rig, PF_CU_JIT_OPTIMIZATION_LEVEL, 2);
        assert_option(rig, PF_CU_JIT_GENERATE_DEBUG_INFO, 1);
        assert_option(rig, PF_CU_JIT_GENERATE_LINE_INFO, 1);
        assert_option(rig, PF_CU_JIT_LOG_VERBOSE, 1);
        assert_option(rig, PF_CU_JIT_CACHE_MODE, PF_CU_JIT_CACHE_OPTION_CG);
        assert_option(rig, PF_CU_JIT_TARGET, 0x10000 + 90);
    }
    assert_ok(compile(rig, "code", "sm_100f", "--minnctapersm=2").status);
    assert_option(rig, PF_CU_JIT_TARGET, 0x20000 + 100);
    assert_int_equal(rig->fake->has_jit_option[PF_CU_JIT_MIN_CTA_PER_SM], rig->kind == FAKE_CUDA);
}

static void other_options_are_named_in_the_log(test_rig *rig) {
    static const char *const options[] = {
        "--fmad=false", "-maxrregcount", "-maxrregcount=x", "-dlcm=cs", "g", "-", "-O99999999999"};
    for (size_t i = 0; i < PF_COUNT(options); i++) {
        const compilation result = compile(rig, "code", "sm_80", options[i]);
        assert_ok(result.status);
        assert_contains(result.log, text_of("no option \"%s\"", options[i]));
        assert_false(rig->fake->has_jit_option[PF_CU_JIT_MAX_REGISTERS]);
    }
}

static void ptx_is_edited_for_the_linker(test_rig *rig) {
    static const char *const cases[][2] = {
        {"ret;\r\n\tsetmaxnreg.dec.sync.aligned.u32 40; ret;", "ret;\r\n\t ret;"},
        {"{ .loc 1 2 3\n@%p setmaxnreg.inc.sync.aligned.u32 232; }", "{ .loc 1 2 3\n }"},
        {"// no setmaxnreg.inc here\n.entry setmaxnreg()", "// no setmaxnreg.inc here\n.entry setmaxnreg()"},
        {".visible .func f(); .weak .func g(); .visible .entry k()",
         " .func f();  .func g(); .visible .entry k()"},
        {".shared .align 4 .b8 tile[4096]; .shared .align 4 .b8 few[12];",
         ".shared .align 16 .b8 tile[4096]; .shared .align 4 .b8 few[12];"},
        {".shared .align 128 .b8 tile[4096];", ".shared .align 128 .b8 tile[4096];"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        const compilation result = compile(rig, cases[i][0], "sm_90a", "");
        assert_ok(result.status);
        assert_string_equal(result.code + sizeof(Elf64_Ehdr), cases[i][1]);
        assert_int_equal(strstr(result.log, "ignores setmaxnreg") != NULL, i < 2);
    }
}

static void old_hip_has_no_compiler(test_rig *rig) {
    pf_compiler_facts facts;
    void *opened = NULL;
    rig_open_device(rig, 0);
    assert_error(pf_hip_compiler.open(&rig->settings, rig->device, &facts, &opened), PFAT_ERROR_COMPILE,
                 "HIP 5.7 cannot compile SPIR-V. Install ROCm 6.4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_VENDOR(the_output_loads),
        ON_FAKE(the_output_loads, FAKE_OLD_CUDA),
        ON_EACH_VENDOR(a_refusal_has_its_cause_and_remedy),
        ON_FAKE(two_builds_of_one_version_differ, FAKE_CUDA),
        ON_FAKE(ptxas_options_reach_the_driver, FAKE_CUDA),
        ON_FAKE(ptxas_options_reach_the_driver, FAKE_OLD_CUDA),
        ON_FAKE(other_options_are_named_in_the_log, FAKE_CUDA),
        ON_FAKE(ptx_is_edited_for_the_linker, FAKE_CUDA),
        ON_FAKE(old_hip_has_no_compiler, FAKE_OLD_HIP),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
