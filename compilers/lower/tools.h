/* The programs and libraries that polyfat-lower works with. Its file lists them in a section, as
 * "VARIABLE=where the build found it", so that the library can find and identify the very same ones without
 * running it. */
#ifndef POLYFAT_COMPILERS_LOWER_TOOLS_H
#define POLYFAT_COMPILERS_LOWER_TOOLS_H

#include "common/digest.h"
#include "compilers/lower/programs.h"

#define PF_LOWER_TOOLS_SECTION ".polyfat_tools"

/* Fails if the polyfat-lower at `path` needs this program and would not find it. */
pfat_status pf_lower_require(const char *path, const pf_lower_program *wanted);

/* Folds in the polyfat-lower at `path`, its tools, and the libraries of all of them. */
pf_digest pf_lower_identify(pf_digest so_far, const char *path);

#endif
