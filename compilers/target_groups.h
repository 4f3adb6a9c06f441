/* The names that stand for several targets. */
#ifndef POLYFAT_COMPILERS_TARGET_GROUPS_H
#define POLYFAT_COMPILERS_TARGET_GROUPS_H

#include "common/words.h"

/* Adds the targets that a word of `--for` stands for, unless they are there: a target in any spelling, a
 * GPU's name, "nvidia", "amd", "cpu" or "default". */
pfat_status pf_targets_add(pf_words *targets, const char *word);

#endif
