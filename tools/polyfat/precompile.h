/* Running the JIT ahead of time, for `compile` and `cache warm`. */
#ifndef POLYFAT_TOOLS_PRECOMPILE_H
#define POLYFAT_TOOLS_PRECOMPILE_H

#include "tools/polyfat/session.h"
#include "tools/polyfat/targets.h"
#include "tools/support/json.h"

/* Each counts pairs of a unit and a device. */
typedef struct jit_counts {
    size_t compiled;
    size_t cache_hits;
    size_t native;
    size_t no_image;
} jit_counts;

void count_jit(jit_counts *counts, uint32_t compilers, bool cache_hit);

/* As members of an open object, or as a line. */
void json_jit_counts(pf_json *json, const jit_counts *counts);
void say_jit_counts(const jit_counts *counts);

/* Compiles, through the cache, each unit that has no native code for a target. It fails if a compile does, or
 * if no unit suits a target. The code goes into the same unit of `results`, unless that is NULL. */
pfat_status precompile(session *work, const target_list *targets, pfat_fatbin *results, jit_counts *counts);

#endif
