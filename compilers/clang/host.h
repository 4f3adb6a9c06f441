/* The steps of the clang recipe that make a host image. */
#ifndef POLYFAT_COMPILERS_CLANG_HOST_H
#define POLYFAT_COMPILERS_CLANG_HOST_H

#include "compilers/source.h"

void pf_clang_add_host_flags(const pf_source_job *job, pf_words *command);
pfat_status pf_clang_lower_for_host(pf_source_job *job, const char *bitcode, const char *output);

#endif
