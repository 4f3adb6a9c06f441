/* Compiling source code for one target. `polyfat build`, CMake and pfat_module_compile all come here, and
 * know no compiler flags of their own. */
#ifndef POLYFAT_COMPILERS_SOURCE_H
#define POLYFAT_COMPILERS_SOURCE_H

#include "common/digest.h"
#include "compilers/toolchain.h"
#include "fatbin/util/cursor.h"

#include <polyfat.h>

typedef struct pf_source_job {
    pf_toolchain *tools;
    const pfat_compile_options *options;
    const char *const *sources; /* paths; several are linked into one image. Ends with NULL */
    pf_target target;
    bool skip_types; /* finding them takes a second run of the compiler's front end */

    /* For sources that clang compiles apart. A relocatable job makes no image, but code that only a later job
     * for the same target reads, as one of its `objects`. It links them with its sources. */
    bool relocatable;
    pf_digest_text unit_id; /* of a relocatable job: it sets its static names apart from others' */
    const pf_slice *objects;
    size_t object_count;

    /* Results, which pf_source_job_free frees. */
    pf_buffer image;
    pf_buffer types;       /* for pfat_add_options */
    pf_buffer log;         /* what the compilers said, and our own warnings; in lines */
    pf_words dependencies; /* every file that was read as source */
    uint32_t compiler;     /* PFAT_COMPILER_* */
    bool miscompiled;      /* the compiler took the source, and made an invalid image of it */

    char scratch[PATH_MAX]; /* a folder that lasts for the compile */
} pf_source_job;

/* A failure is PFAT_ERROR_COMPILE with a line that names the target. The compiler's message is in the log. */
pfat_status pf_source_compile(pf_source_job *job);
void pf_source_job_free(pf_source_job *job);

/* Refuses a file that is missing, is no source, or is in an encoding that the compilers do not read. */
pfat_status pf_source_read(const char *path, pf_buffer *text);

bool pf_is_source_name(const char *path);
bool pf_is_opencl_name(const char *path);

/* The name of a source's unit: that of the file, up to the first dot. */
void pf_source_unit_name(const char *path, pf_buffer *name);

/* Folds in every program and library that could shape an image, and the recipes' own version. Starts none. */
pf_digest pf_toolchain_identify(pf_digest so_far, const pf_toolchain *tools);

/* ---- For recipes ---- */

/* Each leaves the image in the job. */
#define PF_RECIPE(name, ...) pfat_status pf_##name##_compile(pf_source_job *job);
#include "compilers/recipes.def"
#undef PF_RECIPE

/* A file of the scratch folder. Returned by value, so that it can be an argument. */
typedef struct pf_path {
    char text[PATH_MAX + 32];
} pf_path;

pf_path pf_job_file(const pf_source_job *job, const char *format, ...) PF_PRINTF(2);

/* Adds -I and -D, which every compiler spells alike. */
void pf_job_add_preprocessor_flags(const pf_source_job *job, pf_words *command);

/* "-std=c++17", unless the options name a version; NULL then. */
const char *pf_default_standard(const char *const *options);

/* Adds a source, in a form that no compiler takes for an option. */
void pf_job_add_source(pf_words *command, const char *path);

/* Runs a command and frees it. What it prints goes to the log. Fails unless it succeeds. */
pfat_status pf_job_run(pf_source_job *job, pf_words *command);

/* Adds the prerequisites in a depfile to the job's dependencies. */
pfat_status pf_job_read_depfile(pf_source_job *job, const char *path);

pfat_status pf_job_read_image(pf_source_job *job, const char *path);

#endif
