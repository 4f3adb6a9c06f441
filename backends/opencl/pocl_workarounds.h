/* Rewrites of SPIR-V that keep its meaning, and steer it round two silent miscompiles in PoCL. Every version
 * gets them, since none is known to be free of these.
 *
 * Changing the module, unlike setting PoCL's environment variables, is safe in a threaded host, and gives a
 * different key in PoCL's own cache, which may hold wrong code for the original. */
#ifndef POLYFAT_BACKENDS_OPENCL_POCL_WORKAROUNDS_H
#define POLYFAT_BACKENDS_OPENCL_POCL_WORKAROUNDS_H

#include "fatbin/images/spirv_words.h"

/* To save keeping a value across a barrier, PoCL 7 recomputes it afterwards, and will repeat a load to do so
 * even though the memory has been written since: `u = s[j]; barrier; s[i] = u` goes wrong. It inserts
 * barriers of its own in loops, so kernels without any are at risk too. It never repeats a volatile load, so
 * this makes every read of shared or global memory volatile, or dependent on one that is. */
pfat_status pf_spirv_pin_loads(pf_spirv *module);

/* PoCL gives all the threads of a block one copy of a struct argument, so each sees the others' writes to it.
 * This makes every kernel start by copying its struct arguments. */
pfat_status pf_spirv_copy_arguments(pf_spirv *module);

#endif
