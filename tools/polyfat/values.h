/* The values of options. One that is malformed is wrong usage; one that is absent leaves the result alone. */
#ifndef POLYFAT_TOOLS_VALUES_H
#define POLYFAT_TOOLS_VALUES_H

#include "tools/polyfat/command.h"

#include <polyfat/fatbin.h>

/* Reads decimal digits at `*text`, and moves past them. False if there are none, or too many. */
bool take_number(const char **text, uint64_t *out_value);

/* The same with K, M, G or T after them, which are powers of 1024 and may end in B or iB. */
bool take_size(const char **text, uint64_t *out_value);

/* A finite number that is not negative. */
pfat_status real_option(invocation *call, const char *name, double *value);

pfat_status number_option(invocation *call, const char *name, uint64_t min, uint64_t max, uint64_t *value);

/* `choices` ends with NULL. Gives the position of the one that was named. */
pfat_status choice_option(invocation *call, const char *name, const char *const *choices, size_t *position);

/* --kind */
pfat_status kind_option(invocation *call, pfat_image_kind *kind);

/* pfat_target_normalize, with a failure as wrong usage. */
pfat_status parse_target(invocation *call, const char *spelling, char out_target[PFAT_TARGET_SIZE]);

#endif
