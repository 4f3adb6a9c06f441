/* Putting the types that a build found, or that someone states, into a kernel table. */
#ifndef POLYFAT_FATBIN_STATED_TYPES_H
#define POLYFAT_FATBIN_STATED_TYPES_H

#include "fatbin/kernel_table.h"

/* Appends the table of the kernels, with the types of declarations such as "scale(f32*, f32, i32)". Those of
 * other kernels are passed over. */
pfat_status pf_table_with_types(const pf_kernels *kernels, const char *declarations, pf_buffer *out_table);

#endif
