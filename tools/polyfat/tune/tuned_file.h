/* The file that `tune` adds its winner to. A unit has one tuned image for each model, which serves all of the
 * source's kernels that were tuned on it. */
#ifndef POLYFAT_TOOLS_TUNE_TUNED_FILE_H
#define POLYFAT_TOOLS_TUNE_TUNED_FILE_H

#include "tools/polyfat/destination.h"
#include "tools/polyfat/tune/sweep.h"

/* So that a bad path shows before the work, not after it. */
pfat_status check_writable(const char *path);

/* Refuses a file that could not take the winner, and sets the macros that the sweep inherits from it. */
pfat_status read_tuned_file(sweep *self, const destination *to);

/* Reads the file again under its lock, since another machine may have added to it. */
pfat_status store_winner(const sweep *self, const candidate *winner, destination *to);

#endif
