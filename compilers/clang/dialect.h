/* What makes clang compile a source as nvcc would: the dialect's headers and rules, and the math library. */
#ifndef POLYFAT_COMPILERS_CLANG_DIALECT_H
#define POLYFAT_COMPILERS_CLANG_DIALECT_H

#include "compilers/source.h"

/* These must come before the program's own include folders. */
void pf_clang_add_dialect_flags(const pf_source_job *job, pf_words *command);

void pf_clang_add_math_flags(const pf_source_job *job, pf_words *command);

/* After a failure, adds to the log the names of the features that clang's messages only hint at. */
void pf_clang_explain(pf_source_job *job);

#endif
