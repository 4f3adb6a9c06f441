/* Compiling a sweep's candidates for its device, in parallel and through the cache. */
#ifndef POLYFAT_TOOLS_TUNE_BUILDS_H
#define POLYFAT_TOOLS_TUNE_BUILDS_H

#include "tools/polyfat/tune/sweep.h"

/* A candidate that does not compile is rejected, and is no failure. Zero threads: one for each core. */
pfat_status build_candidates(sweep *self, size_t threads);

#endif
