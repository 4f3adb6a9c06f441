/* Finding subgroup operations that only some of a block's threads reach. */
#ifndef POLYFAT_BACKENDS_SPIRV_DIVERGENCE_H
#define POLYFAT_BACKENDS_SPIRV_DIVERGENCE_H

#include "fatbin/images/spirv_words.h"

/* Gives the name of a function in which a shuffle, vote or subgroup barrier is under a condition that depends
 * on the thread's index: "" if it has no name, and NULL if there is no such function. The name lasts as long
 * as the module. Dependence is followed through values and calls, not through memory. */
pfat_status pf_spirv_find_partial_subgroup_use(const pf_spirv *module, const char **out_function);

#endif
