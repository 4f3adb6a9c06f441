/* NumPy's .npy format, versions 1 to 3. */
#ifndef POLYFAT_TOOLS_HARNESS_NPY_H
#define POLYFAT_TOOLS_HARNESS_NPY_H

#include "tools/polyfat/harness/array.h"

bool is_npy(const pf_buffer *file);

/* Turns an array whose bytes are such a file into the one that the file holds, in C order and little-endian.
 * A bool becomes a u8. Two bytes of no type are a bf16, since that is how NumPy saves one. */
pfat_status decode_npy(array *self);

/* What comes before the array's bytes. */
void append_npy_header(pf_buffer *out, const array *self);

#endif
