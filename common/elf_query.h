/* Reading the sections and the dependencies of a program or library on disk. */
#ifndef POLYFAT_COMMON_ELF_QUERY_H
#define POLYFAT_COMMON_ELF_QUERY_H

#include "common/words.h"

/* What an ELF file asks of the dynamic linker. Both are empty for any other file. */
typedef struct pf_dynamic_needs {
    pf_words libraries;
    pf_words folders;   /* of its RPATH or RUNPATH, with $ORIGIN replaced */
    bool folders_first; /* an RPATH, which comes before LD_LIBRARY_PATH */
} pf_dynamic_needs;

void pf_dynamic_needs_read(const char *path, pf_dynamic_needs *needs);
void pf_dynamic_needs_free(pf_dynamic_needs *needs);

/* Appends the contents of an ELF file's section, if it has one of that name. */
void pf_read_section(const char *path, const char *name, pf_buffer *contents);

#endif
