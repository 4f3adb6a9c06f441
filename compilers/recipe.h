/* What recipes are written with. A recipe is one way to compile source, and runs its programs in the scratch
 * folder of a job. */
#ifndef POLYFAT_COMPILERS_RECIPE_H
#define POLYFAT_COMPILERS_RECIPE_H

#include "compilers/source.h"

/* Each recipe's compile, which leaves the image in the job. */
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
