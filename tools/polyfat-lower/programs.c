#include "programs.h"

#include "common/environment.h"
#include "common/program.h"
#include "compilers/lower/tools.h"
#include "fail.h"

#include <stdio.h>

/* Every file or folder that shapes the output belongs here, under the variable that overrides it. */
__attribute__((used, section(PF_LOWER_TOOLS_SECTION))) static const char tools[] =
    "POLYFAT_LLVM_SPIRV=" POLYFAT_LLVM_SPIRV "\0"
    "POLYFAT_LLD=" POLYFAT_LLD "\0"
    "POLYFAT_LIBCLC_DIR=" POLYFAT_LIBCLC_DIR;

static void locate(const pf_lower_program *wanted, const char *configured, char path[PATH_MAX]) {
    lower_check(pf_lower_find_program(wanted, "/proc/self/exe", configured, path));
}

void libclc_path(const char *name, char out_path[PATH_MAX]) {
    const char *folder = pf_environment("POLYFAT_LIBCLC_DIR");
    snprintf(out_path, PATH_MAX, "%s/%s", folder ? folder : POLYFAT_LIBCLC_DIR, name);
}

static pf_buffer run(const char *const *argv, const void *input, size_t size) {
    const pf_program_job job = {.argv = argv, .input = input, .input_size = size};
    pf_buffer output = {0};
    pf_buffer messages = {0};
    pf_program_result result;
    lower_check(pf_program_run(&job, &output, &messages, &result));
    if (result.end != PF_PROGRAM_EXITED || result.code != 0)
        lower_fail("%s %s on this module; check it with spirv-val\n%.1000s", argv[0],
                   result.end == PF_PROGRAM_SIGNALED ? "crashed" : "failed", pf_buffer_text(&messages));
    pf_buffer_free(&messages);
    return output;
}

pf_buffer translate_to_bitcode(const pf_spirv *module) {
    char path[PATH_MAX];
    locate(&pf_lower_translator, POLYFAT_LLVM_SPIRV, path);
    /* The OpenCL spelling of built-ins, which is the default, drops scopes and memory orders. */
    const char *const argv[] = {
        path, "-r", "--spirv-target-env=SPV-IR", "--spirv-ext=+all", "/dev/stdin", "-o", "-", NULL};
    return run(argv, module->words, module->count * sizeof(uint32_t));
}

pf_buffer link_code_object(const void *object, size_t size) {
    char path[PATH_MAX];
    locate(&pf_lower_linker, POLYFAT_LLD, path);
    const char *const argv[] = {path, "--shared", "--no-undefined", "--threads=1", "/dev/stdin", "-o",
                                "-",  NULL};
    return run(argv, object, size);
}

pf_buffer link_host_image(const void *object, size_t size, const char *entry) {
    char path[PATH_MAX];
    locate(&pf_lower_linker, POLYFAT_LLD, path);
    const char *const argv[] = {path,
                                "--shared",
                                "-Bsymbolic",
                                "--entry",
                                entry,
                                "-znorelro",
                                "-zmax-page-size=65536",
                                "--hash-style=gnu",
                                "--threads=1",
                                "/dev/stdin",
                                "-o",
                                "-",
                                NULL};
    return run(argv, object, size);
}
