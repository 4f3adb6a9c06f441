/* Looking for programs, libraries and other files in folders. */
#ifndef POLYFAT_COMMON_SEARCH_H
#define POLYFAT_COMMON_SEARCH_H

#include <limits.h>
#include <stdbool.h>

bool pf_is_program(const char *path);

/* Looks in PATH's absolute folders; a set-uid program finds nothing. */
bool pf_find_on_path(const char *name, char out_path[PATH_MAX]);

/* Writes "folder/name", and says whether there is such a file or folder. `folder` may be NULL. */
bool pf_find_in(const char *folder, const char *name, char out_path[PATH_MAX]);

/* The same in the folder that holds `file`, once links are followed. The result has no "..". */
bool pf_find_beside(const char *file, const char *name, char out_path[PATH_MAX]);

/* Looks in LD_LIBRARY_PATH and the system's folders. A library that only ld.so.cache knows is not found. */
bool pf_find_library(const char *soname, char out_path[PATH_MAX]);

#endif
