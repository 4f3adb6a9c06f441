/* Telling one build of a tool from another, without running it. */
#ifndef POLYFAT_COMMON_IDENTITY_H
#define POLYFAT_COMMON_IDENTITY_H

#include "common/digest.h"

/* Folds in a file's name, size and time of change; for a folder, those of each file in it. An absent file
 * counts too. */
pf_digest pf_identify_file(pf_digest so_far, const char *path);

/* The same for a program and each shared library that it would load. */
pf_digest pf_identify_program(pf_digest so_far, const char *path);

#endif
