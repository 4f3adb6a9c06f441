#include "compilers/lower/compiler.h"

#include "common/program.h"
#include "common/search.h"
#include "compilers/locate.h"
#include "compilers/lower/protocol.h"
#include "compilers/lower/tools.h"
#include "compilers/lower/validate.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct lower_compiler {
    char path[PATH_MAX];
    uint32_t timeout_ms;
    pthread_mutex_t lock;    /* guards the identity */
    pf_digest_text identity; /* empty until it is wanted */
} lower_compiler;

static pfat_status locate(const char *named, char out_path[PATH_MAX]) {
    if (named && named[0] && !(pf_is_program(named) && realpath(named, out_path)))
        return pf_fail(
            PFAT_ERROR_COMPILE,
            "%s is not a program; set POLYFAT_LOWER or the lower_program option to the path of polyfat-lower",
            named);
    if ((named && named[0]) || pf_locate_lower(out_path))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_COMPILE, "polyfat-lower is neither beside the library nor on PATH; build "
                                       "polyfat with LLVM installed, or set POLYFAT_LOWER to its path");
}

static pfat_status open_compiler(const pfat_runtime_options *settings, void *device, pf_compiler_facts *facts,
                                 void **out_compiler) {
    (void)device;
    (void)facts;
    lower_compiler found = {.lock = PTHREAD_MUTEX_INITIALIZER, .timeout_ms = settings->lower_timeout_ms};
    PF_TRY(locate(settings->lower_program, found.path));
    PF_TRY(pf_lower_require(found.path, &pf_lower_translator));
    *out_compiler = malloc(sizeof found);
    if (!*out_compiler)
        return pf_out_of_memory();
    memcpy(*out_compiler, &found, sizeof found);
    return PFAT_OK;
}

static const char *identify(void *compiler) {
    lower_compiler *program = compiler;
    pthread_mutex_lock(&program->lock);
    if (!program->identity.text[0])
        program->identity = pf_digest_text_of(pf_lower_identify((pf_digest){0}, program->path));
    pthread_mutex_unlock(&program->lock);
    return program->identity.text;
}

static pfat_status open_compiler_with_linker(const pfat_runtime_options *settings, void *device,
                                             pf_compiler_facts *facts, void **out_compiler) {
    char path[PATH_MAX];
    PF_TRY(locate(settings->lower_program, path));
    PF_TRY(pf_lower_require(path, &pf_lower_linker));
    return open_compiler(settings, device, facts, out_compiler);
}

/* Says whether the messages end with the receipt for this much output, and removes it. */
static bool take_receipt(pf_buffer *messages, size_t output_size) {
    char receipt[64];
    const size_t length = (size_t)snprintf(receipt, sizeof receipt, PF_LOWER_RECEIPT, output_size);
    if (messages->size < length || memcmp(messages->data + messages->size - length, receipt, length) != 0)
        return false;
    pf_buffer_truncate(messages, messages->size - length);
    return true;
}

static pfat_status explain_failure(const lower_compiler *program, pf_program_result result,
                                   pf_buffer *messages) {
    while (messages->size > 0 && messages->data[messages->size - 1] == '\n')
        pf_buffer_truncate(messages, messages->size - 1);
    const char *said = pf_buffer_text(messages);
    const char *gap = said[0] ? "\n" : "";
    switch (result.end) {
    case PF_PROGRAM_TIMED_OUT:
        return pf_fail(
            PFAT_ERROR_COMPILE,
            "%s did not finish in %u ms and was stopped; raise POLYFAT_LOWER_TIMEOUT_MS if the module is "
            "large%s%s",
            program->path, program->timeout_ms, gap, said);
    case PF_PROGRAM_SIGNALED:
        return pf_fail(PFAT_ERROR_COMPILE, "%s crashed with signal %d; check the module with spirv-val%s%s",
                       program->path, result.code, gap, said);
    case PF_PROGRAM_FLOODED:
        return pf_fail(PFAT_ERROR_COMPILE,
                       "%s wrote too much and was stopped; check that it is polyfat-lower", program->path);
    default:
        if (said[0])
            return pf_fail(PFAT_ERROR_COMPILE, "%s", said);
        return pf_fail(PFAT_ERROR_COMPILE,
                       "%s ended without a result or a message; check that it is polyfat-lower",
                       program->path);
    }
}

static pfat_status run_program(const lower_compiler *program, const pf_compile_job *job, pfat_image_kind kind,
                               pf_buffer *output, pf_buffer *messages) {
    const char *const argv[] = {program->path, "--receipt", "--target", job->target, NULL};
    const pf_program_job process = {argv, job->inputs->bytes, job->inputs->size, program->timeout_ms, NULL};
    pf_program_result result;
    PF_TRY(pf_program_run(&process, output, messages, &result));
    const bool ended_well =
        result.end == PF_PROGRAM_REAPED || (result.end == PF_PROGRAM_EXITED && result.code == 0);
    if (!ended_well || !take_receipt(messages, output->size))
        return explain_failure(program, result, messages);
    const pfat_status status = pf_lower_validate(job, output, kind);
    return status == PFAT_OK ? PFAT_OK
                             : pf_fail_within(status, "the output of %s is unusable", program->path);
}

static pfat_status lower(const lower_compiler *program, const pf_compile_job *job, pfat_image_kind kind,
                         pf_buffer *code, pf_buffer *log) {
    pf_buffer output = {0};
    pf_buffer messages = {0};
    const pfat_status status = run_program(program, job, kind, &output, &messages);
    if (status == PFAT_OK)
        pf_buffer_append(code, output.data, output.size);
    pf_buffer_append(log, pf_buffer_text(&messages), messages.size);
    pf_buffer_free(&messages);
    pf_buffer_free(&output);
    if (status == PFAT_OK)
        return pf_buffer_status(code);
    return status == PFAT_ERROR_OUT_OF_MEMORY ? status : PFAT_ERROR_COMPILE;
}

static pfat_status lower_to_ptx(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    return lower(compiler, job, PFAT_IMAGE_PTX, code, log);
}

static pfat_status lower_to_hsaco(void *compiler, const pf_compile_job *job, pf_buffer *code,
                                  pf_buffer *log) {
    return lower(compiler, job, PFAT_IMAGE_HSACO, code, log);
}

static pfat_status lower_to_host(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    return lower(compiler, job, PFAT_IMAGE_HOST, code, log);
}

const pf_compiler pf_lower_host_compiler = {
    .open = open_compiler_with_linker,
    .close = free,
    .identify = identify,
    .compile = lower_to_host,
};

const pf_compiler pf_lower_ptx_compiler = {
    .open = open_compiler,
    .close = free,
    .identify = identify,
    .compile = lower_to_ptx,
};

const pf_compiler pf_lower_hsaco_compiler = {
    .open = open_compiler_with_linker,
    .close = free,
    .identify = identify,
    .compile = lower_to_hsaco,
};
