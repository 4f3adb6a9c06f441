/* Finding polyfat-lower. */
#ifndef POLYFAT_COMPILERS_LOWER_LOCATE_H
#define POLYFAT_COMPILERS_LOWER_LOCATE_H

#include "common/error.h"

#include <limits.h>

/* Takes `named` alone if it is not NULL. Otherwise looks beside the file that holds this code, then on PATH.
 * The result is absolute, so it survives a change of directory. */
pfat_status pf_lower_locate(const char *named, char out_path[PATH_MAX]);

#endif
