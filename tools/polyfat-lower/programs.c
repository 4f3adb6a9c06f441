#include "programs.h"

#include "common/program.h"
#include "fail.h"

#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>

/* Older translators crash on what current compilers emit. */
enum {
    OLDEST_VERSION = 19
};

typedef struct program {
    const char *name;
    const char *variable;
    const char *configured; /* where the build found it */
} program;

static void locate(const program *wanted, char path[PATH_MAX]) {
    const char *named = getenv(wanted->variable);
    snprintf(path, PATH_MAX, "%s", named && *named ? named : wanted->configured);
    if (pf_is_program(path))
        return;
    if (named && *named)
        lower_fail("%s is not a program; set %s to the path of %s", named, wanted->variable, wanted->name);
    for (int version = LLVM_VERSION_MAJOR; version >= OLDEST_VERSION; version--) {
        char name[64];
        snprintf(name, sizeof name, "%s-%d", wanted->name, version);
        if (pf_find_on_path(name, path))
            return;
    }
    if (!pf_find_on_path(wanted->name, path))
        lower_fail("%s was not found; install version %d to %d of it, or set %s to its path", wanted->name,
                   OLDEST_VERSION, LLVM_VERSION_MAJOR, wanted->variable);
}

static pf_buffer run(const char *const *argv, const void *input, size_t size) {
    const pf_program_job job = {.argv = argv, .input = input, .input_size = size};
    pf_buffer output = {0};
    pf_buffer messages = {0};
    pf_program_result result;
    if (pf_program_run(&job, &output, &messages, &result) != PFAT_OK)
        lower_fail("%s", pfat_last_error());
    if (result.end != PF_PROGRAM_EXITED || result.code != 0)
        lower_fail("%s %s on this module; check it with spirv-val\n%.1000s", argv[0],
                   result.end == PF_PROGRAM_SIGNALED ? "crashed" : "failed", pf_buffer_text(&messages));
    pf_buffer_free(&messages);
    return output;
}

pf_buffer translate_to_bitcode(const pf_spirv *module) {
    char path[PATH_MAX];
    locate(&(program){"llvm-spirv", "POLYFAT_LLVM_SPIRV", POLYFAT_LLVM_SPIRV}, path);
    /* The OpenCL spelling of built-ins, which is the default, drops scopes and memory orders. */
    const char *const argv[] = {
        path, "-r", "--spirv-target-env=SPV-IR", "--spirv-ext=+all", "/dev/stdin", "-o", "-", NULL};
    return run(argv, module->words, module->count * sizeof(uint32_t));
}

pf_buffer link_code_object(const void *object, size_t size) {
    char path[PATH_MAX];
    locate(&(program){"ld.lld", "POLYFAT_LLD", POLYFAT_LLD}, path);
    const char *const argv[] = {path, "--shared", "--no-undefined", "--threads=1", "/dev/stdin", "-o",
                                "-",  NULL};
    return run(argv, object, size);
}
