#include "compilers/recipe.h"

#include "common/file.h"
#include "common/prefix.h"
#include "compilers/depfile.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

pf_path pf_job_file(const pf_source_job *job, const char *format, ...) {
    pf_path path;
    const int length = snprintf(path.text, sizeof path.text, "%s/", job->scratch);
    va_list args;
    va_start(args, format);
    (void)vsnprintf(path.text + length, sizeof path.text - (size_t)length, format, args);
    va_end(args);
    return path;
}

void pf_job_add_preprocessor_flags(const pf_source_job *job, pf_words *command) {
    pf_words_add(command, "-I%s", job->tools->headers);
    pf_words_add_list(command, "-D", job->options->defines);
    pf_words_add_list(command, "-I", job->options->include_dirs);
}

const char *pf_default_standard(const char *const *options) {
    for (; options && *options; options++)
        if (pf_starts_with(*options, "-std="))
            return NULL;
    return "-std=c++17";
}

void pf_job_add_source(pf_words *command, const char *path) {
    pf_words_add(command, "%s%s", *path == '-' || *path == '@' ? "./" : "", path);
}

static pfat_status explain_end(const pf_source_job *job, const char *program, pf_program_result result) {
    switch (result.end) {
    case PF_PROGRAM_TIMED_OUT:
        return pf_fail(
            PFAT_ERROR_COMPILE,
            "%s did not finish in %u ms and was stopped; POLYFAT_BUILD_TIMEOUT_MS raises the limit", program,
            job->tools->timeout_ms);
    case PF_PROGRAM_SIGNALED:
        return pf_fail(PFAT_ERROR_COMPILE, "%s crashed with signal %d", program, result.code);
    case PF_PROGRAM_FLOODED:
        return pf_fail(PFAT_ERROR_COMPILE, "%s wrote too much and was stopped", program);
    case PF_PROGRAM_CANCELLED:
        return pf_fail(PFAT_ERROR_COMPILE, "%s was interrupted", program);
    default: /* in a host that hides exit statuses, a failure shows as a missing or unusable file */
        return result.code == 0 ? PFAT_OK : pf_fail(PFAT_ERROR_COMPILE, "%s failed", program);
    }
}

static pfat_status run(pf_source_job *job, const char *const *command) {
    char launcher[PATH_MAX];
    pf_words argv = {0};
    const bool by_name = !strchr(command[0], '/') && pf_find_on_path(command[0], launcher);
    pf_words_add(&argv, "%s", by_name ? launcher : command[0]);
    pf_words_add_list(&argv, "", command + 1);
    char variable[PATH_MAX + 8]; /* so that what a killed compiler leaves behind goes with the folder */
    (void)snprintf(variable, sizeof variable, "TMPDIR=%s", job->scratch);
    const pf_program_job program = {
        .argv = pf_words_list(&argv), .timeout_ms = job->tools->timeout_ms, .variable = variable};
    pf_program_result result = {0};
    pfat_status status = pf_words_status(&argv);
    if (status == PFAT_OK)
        status = pf_program_run(&program, &job->log, &job->log, &result);
    pf_words_free(&argv);
    return status == PFAT_OK ? explain_end(job, command[0], result) : status;
}

pfat_status pf_job_run(pf_source_job *job, pf_words *command) {
    pfat_status status = pf_words_status(command);
    if (status == PFAT_OK)
        status = run(job, pf_words_list(command));
    pf_words_free(command);
    return status;
}

pfat_status pf_job_read_depfile(pf_source_job *job, const char *path) {
    pf_buffer text = {0};
    const pfat_status status = pf_read_file(path, PFAT_MAX_IMAGE_SIZE, &text);
    pf_depfile_parse(pf_buffer_text(&text), &job->dependencies);
    pf_buffer_free(&text);
    return status == PFAT_OK ? pf_words_status(&job->dependencies) : status;
}

pfat_status pf_job_read_image(pf_source_job *job, const char *path) {
    pf_buffer_truncate(&job->image, 0);
    return pf_read_file(path, PFAT_MAX_IMAGE_SIZE, &job->image);
}
