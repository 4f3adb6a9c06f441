#include "compilers/source.h"

#include "common/file.h"
#include "common/identity.h"
#include "common/search.h"
#include "common/util.h"
#include "compilers/depfile.h"
#include "compilers/lower/tools.h"
#include "compilers/type_probe.h"
#include "fatbin/image.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Raise it whenever a recipe changes what it makes: it is part of the cache's keys. */
static const char recipes_version[] = "recipes 3";

static const struct {
    pfat_status (*compile)(pf_source_job *job);
    uint32_t id;
} recipes[] = {
#define PF_RECIPE(name, id, makes) {pf_##name##_compile, PFAT_COMPILER_##id},
#include "compilers/recipes.def"
};

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

bool pf_is_opencl_name(const char *path) {
    return has_extension(path, "cl");
}

bool pf_is_source_name(const char *path) {
    return has_extension(path, "cu") || has_extension(path, "hip") || pf_is_opencl_name(path);
}

void pf_source_unit_name(const char *path, pf_buffer *name) {
    const char *file = basename(path);
    pf_buffer_printf(name, "%.*s", *file ? 1 + (int)strcspn(file + 1, ".") : 0, file);
}

pfat_status pf_source_read(const char *path, pf_buffer *text) {
    PF_TRY(pf_read_file(path, PFAT_MAX_IMAGE_SIZE, text));
    if (!pf_is_source_name(path))
        return pf_fail(PFAT_ERROR_FORMAT,
                       "%s is not a .cu, .hip or .cl file; compiled code goes to 'polyfat pack'", path);
    const size_t length = strlen(pf_buffer_text(text));
    if (length < text->size)
        return pf_fail(PFAT_ERROR_FORMAT,
                       "%s has a NUL at byte %zu, so it is UTF-16 or no text; save it as UTF-8", path,
                       length);
    return PFAT_OK;
}

pf_digest pf_toolchain_identify(pf_digest so_far, const pf_toolchain *tools) {
    static const char *const beside_nvcc[] = {"ptxas", "../nvvm/bin", "../nvvm/libdevice", "nvcc.profile"};
    static const char *const variables[] = {
        "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CCC_OVERRIDE_OPTIONS", "CPATH",
        "CPLUS_INCLUDE_PATH"};
    char path[PATH_MAX];
    so_far = pf_identify_file(pf_digest_chain_text(so_far, recipes_version), tools->nvcc);
    for (size_t i = 0; i < PF_COUNT(beside_nvcc); i++)
        if (pf_find_beside(tools->nvcc, beside_nvcc[i], path))
            so_far = pf_identify_file(so_far, path);
    if (pf_find_on_path("gcc", path)) /* nvcc's preprocessor */
        so_far = pf_identify_file(so_far, path);
    so_far = pf_identify_program(so_far, tools->clang);
    if (pf_find_beside(tools->clang, "lld", path))
        so_far = pf_identify_file(so_far, path);
    for (size_t i = 0; i < PF_COUNT(variables); i++)
        so_far = pf_digest_chain_text(so_far, getenv(variables[i]));
    return pf_lower_identify(pf_digest_chain_text(so_far, tools->headers), tools->lower);
}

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
        if (strncmp(*options, "-std=", strlen("-std=")) == 0)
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

static pfat_status check_languages(const pf_source_job *job) {
    for (const char *const *source = job->sources; *source; source++) {
        if (pf_is_opencl_name(*source) != pf_is_opencl_name(job->sources[0]))
            return pf_fail(PFAT_ERROR_COMPILE, "OpenCL C and CUDA cannot be linked together");
        if (pf_is_opencl_name(*source) && job->target.class != PF_TARGET_SPIRV64)
            return pf_fail(PFAT_ERROR_COMPILE, "it is OpenCL C, which compiles only for spirv64");
    }
    return PFAT_OK;
}

static pfat_status run_recipe(pf_source_job *job, pfat_status (*recipe)(pf_source_job *job)) {
    PF_TRY(recipe(job));
    if (job->relocatable)
        return PFAT_OK;
    const pfat_status checked = pf_image_check(pf_buffer_text(&job->image), job->image.size, PFAT_IMAGE_ANY);
    if (checked != PFAT_OK)
        return pf_fail_within(checked, "the output of %s is unusable", pfat_compiler_name(job->compiler));
    return pf_probe_types_of_files(job, recipe);
}

static pfat_status compile(pf_source_job *job) {
    pf_recipe recipe;
    PF_TRY(check_languages(job));
    PF_TRY(pf_toolchain_choose(job->tools, &job->target, false, &recipe));
    if (!job->tools->headers[0])
        return pf_fail(PFAT_ERROR_COMPILE, "polyfat's headers were not found; install them, or set "
                                           "POLYFAT_HEADERS to the folder that holds polyfat/kernel.h");
    job->compiler = recipes[recipe].id;
    PF_TRY(pf_scratch_create(job->scratch));
    const pfat_status status = run_recipe(job, recipes[recipe].compile);
    pf_scratch_remove(job->scratch);
    return status;
}

pfat_status pf_source_compile(pf_source_job *job) {
    const pfat_status status = compile(job);
    if (status == PFAT_OK || status == PFAT_ERROR_OUT_OF_MEMORY)
        return status;
    /* A compiler that is too old, or lacks the target, says so less clearly than its check does. */
    pf_saved_error failure;
    pf_save_error(&failure);
    pf_recipe recipe;
    if (!job->log.size || pf_toolchain_choose(job->tools, &job->target, true, &recipe) == PFAT_OK)
        pf_restore_error(&failure);
    char target[PFAT_TARGET_SIZE];
    pf_target_format(&job->target, target);
    const char *name = job->options->name ? job->options->name : job->sources[0];
    return pf_fail_within(PFAT_ERROR_COMPILE, "cannot compile %s%s for %s", name,
                          job->sources[1] ? " and the sources linked with it" : "", target);
}

void pf_source_job_free(pf_source_job *job) {
    pf_buffer_free(&job->image);
    pf_buffer_free(&job->types);
    pf_buffer_free(&job->log);
    pf_words_free(&job->dependencies);
}
