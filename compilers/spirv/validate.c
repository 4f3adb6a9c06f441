#include "compilers/spirv/validate.h"

#include "common/search.h"
#include "compilers/recipe.h"

#include <string.h>

/* clang passes printf a pointer to its whole format string, not to the first character. Every consumer takes
 * that. */
static bool is_harmless(const char *complaint) {
    return strstr(complaint, "OpenCL.std printf: expected Format") != NULL;
}

pfat_status pf_spirv_validate(pf_source_job *job, const char *path) {
    char validator[PATH_MAX];
    if (!pf_find_on_path("spirv-val", validator)) {
        pf_buffer_printf(
            &job->log,
            "warning: the SPIR-V was not checked, since spirv-val was not found (install spirv-tools)\n");
        return PFAT_OK;
    }
    const size_t log_size = job->log.size;
    pf_words command = {0};
    PF_WORDS_ADD(&command, validator, path);
    const pfat_status status = pf_job_run(job, &command);
    const char *complaint = pf_buffer_text(&job->log) + log_size;
    if (is_harmless(complaint)) {
        pf_buffer_truncate(&job->log, log_size);
        return PFAT_OK;
    }
    job->miscompiled = strstr(complaint, "error: ") != NULL;
    if (!job->miscompiled)
        return status;
    return pf_fail(PFAT_ERROR_COMPILE, "LLVM made invalid SPIR-V of it. Without polyfat-lower, it does that "
                                       "of a variable that starts out with another's "
                                       "address; install polyfat-lower, or build for other targets");
}
