/* Finding the programs that polyfat-lower runs. It and the library share this code, and so find the same
 * ones. */
#ifndef POLYFAT_COMPILERS_LOWER_PROGRAMS_H
#define POLYFAT_COMPILERS_LOWER_PROGRAMS_H

#include "common/error.h"
#include "common/search.h"

typedef struct pf_lower_program {
    const char *name;
    const char *variable;
} pf_lower_program;

extern const pf_lower_program pf_lower_translator, pf_lower_linker;

/* Takes what the variable names; else the copy that was installed with the polyfat-lower at `lower`; else the
 * configured path; else the newest version on PATH that will do. */
pfat_status pf_lower_find_program(const pf_lower_program *wanted, const char *lower, const char *configured,
                                  char out_path[PATH_MAX]);

#endif
