/* Checking the SPIR-V that a recipe made: clang writes invalid modules for some valid sources, and the
 * compilers that read them crash. */
#ifndef POLYFAT_COMPILERS_SPIRV_VALIDATE_H
#define POLYFAT_COMPILERS_SPIRV_VALIDATE_H

#include "compilers/source.h"

/* Runs spirv-val on the file. Where that is not installed, the log says so. */
pfat_status pf_spirv_validate(pf_source_job *job, const char *path);

#endif
