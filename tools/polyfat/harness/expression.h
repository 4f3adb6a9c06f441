/* Whole-number expressions as C writes them, with min, max and cdiv, and sizes such as 1M. `names` are
 * "NAME=VALUE", and of two with one name the later counts. */
#ifndef POLYFAT_TOOLS_HARNESS_EXPRESSION_H
#define POLYFAT_TOOLS_HARNESS_EXPRESSION_H

#include "common/words.h"

pfat_status evaluate(const char *text, const pf_words *names, int64_t *out_value);

/* One to three positive expressions with 'x' or ',' between. Those left out are 1. Gives how many
 * there are; or zero, and sets the message. */
size_t evaluate_dimensions(const char *text, const pf_words *names, int64_t out_values[3]);

#endif
