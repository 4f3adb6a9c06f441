/* Telling one build of a tool from another, without running it. */
#ifndef POLYFAT_COMMON_IDENTITY_H
#define POLYFAT_COMMON_IDENTITY_H

#include "common/digest.h"
#include "common/words.h"

#include <limits.h>

/* Folds in a file's name, size and time of change; for a folder, those of each file in it. An absent file
 * counts too. */
pf_digest pf_identify_file(pf_digest so_far, const char *path);

/* The same for a program and each shared library that it would load. */
pf_digest pf_identify_program(pf_digest so_far, const char *path);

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

/* Finds a library in LD_LIBRARY_PATH or the system's folders. One that only ld.so.cache knows is not found.
 */
bool pf_find_library(const char *soname, char out_path[PATH_MAX]);

#endif
