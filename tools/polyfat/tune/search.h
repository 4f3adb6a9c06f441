/* Running, checking and timing a sweep's candidates. */
#ifndef POLYFAT_TOOLS_TUNE_SEARCH_H
#define POLYFAT_TOOLS_TUNE_SEARCH_H

#include "tools/polyfat/tune/sweep.h"

/* Gives every candidate that was built its status. Afterwards the fastest one that is ok is a finalist. */
pfat_status search(sweep *self);

#endif
