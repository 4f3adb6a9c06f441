/* The INPUT operands of pack and add, and the options that describe each. */
#ifndef POLYFAT_TOOLS_INPUTS_H
#define POLYFAT_TOOLS_INPUTS_H

#include "tools/polyfat/files.h"

#define INPUT_OPTIONS                                                                                        \
    {.name = "unit", .value = "NAME", .help = "the unit of the inputs that follow"},                         \
        {.name = "label",                                                                                    \
         .value = "TEXT",                                                                                    \
         .help = "tell the next input apart from one for the same target"},                                  \
        {.name = "target", .value = "TARGET", .help = "what the next input must be for; LTO-IR needs it"},   \
        {.name = "jit-options", .value = "FLAGS", .help = "compiler flags for the next input's JIT"},        \
        {.name = "types", .value = "FILE", .help = "the parameter types of the next input's kernels"},       \
        {.name = "replace", .help = "let an input take the place of an image like it"}, OPTION_DEEP

/* Adds the operands from `first_operand` on, and warns where a bare image's kernels differ from its unit's.
 * Bare images go to `default_unit` until --unit names another. `out_added` counts the images. */
pfat_status add_inputs(invocation *call, size_t first_operand, const char *default_unit, pfat_fatbin *fatbin,
                       size_t *out_added);

#endif
