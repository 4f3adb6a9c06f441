/* The cure for a miscompile in PoCL 7.
 *
 * To save keeping a value across a barrier, that compiler recomputes it afterwards, and will repeat a load to
 * do so even though the memory has been written since: `u = s[j]; barrier; s[i] = u` goes wrong. It inserts
 * barriers of its own in loops, so kernels without any are at risk too. It never repeats a volatile load.
 *
 * Changing the module, where an environment variable could turn the optimisation off, needs no setenv in a
 * threaded host, and gives a different key in PoCL's own cache, which may hold wrong code for the original.
 */
#ifndef POLYFAT_BACKENDS_OPENCL_PIN_LOADS_H
#define POLYFAT_BACKENDS_OPENCL_PIN_LOADS_H

#include "backends/spirv/words.h"

/* Appends a copy of the module in which every read of shared or global memory is volatile, or depends on a
 * read that is. */
pfat_status pf_spirv_pin_loads(const pf_spirv *module, pf_buffer *out);

#endif
