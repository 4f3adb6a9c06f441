/* The options of a job, as ptxas takes them. */
#ifndef POLYFAT_COMPILERS_PTX_OPTIONS_H
#define POLYFAT_COMPILERS_PTX_OPTIONS_H

#include "common/words.h"
#include "compilers/compiler.h"

/* Gives the next word of an option string and its length, and moves past it. NULL at the end. It passes over
 * "--compile-only", which nvcc stores with relocatable PTX and a linker adds by itself. */
const char *pf_ptx_next_option(const char **cursor, size_t *out_length);

/* Adds the options of ptxas for a job, given the CUDA version of that ptxas. */
void pf_ptxas_add_options(const pf_compile_job *job, uint32_t version, pf_words *options);

#endif
