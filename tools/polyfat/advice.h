/* Warnings about a fatbin that is valid, but probably not what its maker wants. */
#ifndef POLYFAT_TOOLS_ADVICE_H
#define POLYFAT_TOOLS_ADVICE_H

#include "tools/polyfat/command.h"

#include <polyfat/fatbin.h>

/* A program would find a kernel, or launch it properly, on some devices only. */
pfat_status warn_if_kernels_differ(const invocation *call, pfat_fatbin *fatbin, size_t unit,
                                   const char *remedy);

/* A program would not run on a GPU newer than the file. */
void warn_unless_forward_compatible(const invocation *call, const pfat_fatbin *fatbin);

#endif
