#include "compilers/source.h"

#include "common/file.h"
#include "compilers/recipe.h"
#include "compilers/type_probe.h"
#include "fatbin/image.h"

#include <string.h>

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
