/* An image's tunings, which its record holds as a .pfat stores them. */
#ifndef POLYFAT_FATBIN_TUNING_H
#define POLYFAT_FATBIN_TUNING_H

#include "fatbin/util/cursor.h"

#include <polyfat.h>

/* The other functions take only tunings that have passed this. */
pfat_status pf_tunings_check(pf_slice tunings);

/* Gives the first tuning for a kernel on a model, or else the first for that kernel on any. A NULL kernel
 * stands for any, and a NULL model for none. */
bool pf_tunings_find(pf_slice tunings, const char *kernel, const char *model, pfat_tuning *found);

#endif
