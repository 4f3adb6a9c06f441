/* Where the cache lives, and whether a folder can be trusted to hold code. */
#ifndef POLYFAT_LOADER_CACHE_FOLDER_H
#define POLYFAT_LOADER_CACHE_FOLDER_H

#include "common/buffer.h"

#include <dirent.h>

typedef enum pf_folder_use {
    PF_FOLDER_SHARED, /* a read-only folder, which may be somebody else's */
    PF_FOLDER_READ,   /* the user's own, if it exists */
    PF_FOLDER_WRITE   /* the user's own, created with its parents if need be */
} pf_folder_use;

/* Appends the absolute path of `chosen`, or of the default folder if that is NULL. Gives NULL, or why there
 * is no folder. */
const char *pf_folder_locate(const char *chosen, pf_buffer *path);

/* Gives a descriptor, so that the folder checked is the folder used. On failure gives -1 and sets *problem,
 * to NULL if a folder that was only to be read does not exist. */
int pf_folder_open(const char *path, pf_folder_use use, const char **problem);

/* Why PF_FOLDER_WRITE would fail, or NULL. Creates nothing. */
const char *pf_folder_problem(const char *path);

/* Opens `name` within `folder` for readdir. NULL on failure. */
DIR *pf_folder_list(int folder, const char *name);

#endif
