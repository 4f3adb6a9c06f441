/* Finding the libraries of a CUDA toolkit. */
#ifndef POLYFAT_COMPILERS_TOOLKIT_H
#define POLYFAT_COMPILERS_TOOLKIT_H

#include "common/buffer.h"

/* Tries the toolkit of `nvcc` unless that is NULL, then the dynamic linker's folders, then the usual
 * toolkits. As pf_library_open otherwise. */
void *pf_toolkit_open_library(const char *nvcc, const char *soname, pf_buffer *attempts);

#endif
