/* Libraries of bitcode. */
#ifndef POLYFAT_LOWER_LINKING_H
#define POLYFAT_LOWER_LINKING_H

#include "lowering.h"

/* NULL if the file cannot be read. Function bodies are read only when they are linked, so this takes
 * milliseconds. */
LLVMModuleRef link_open(const lowering *job, const char *path);

/* Takes from the library, which may be NULL, the definitions that the module lacks, and disposes of it. */
void link_as_needed(lowering *job, LLVMModuleRef library);

/* Leaves all that was linked to the optimiser, as code for this machine. */
void link_finish(lowering *job);

#endif
