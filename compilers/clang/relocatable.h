#ifndef POLYFAT_COMPILERS_CLANG_RELOCATABLE_H
#define POLYFAT_COMPILERS_CLANG_RELOCATABLE_H

#include "compilers/source.h"

/* Makes the job's image, as bitcode, from the file of LLVM text that clang wrote with -fgpu-rdc. */
pfat_status pf_clang_finish_relocatable(pf_source_job *job, const char *path);

#endif
