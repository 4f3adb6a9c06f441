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

#endif
