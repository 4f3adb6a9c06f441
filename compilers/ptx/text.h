/* What both PTX compilers need to know of an image's text and options.
 *
 * NVIDIA's linkers, the only way to get a cubin out of the driver or nvJitLink, compile PTX as relocatable
 * code. There ptxas drops `setmaxnreg`, so a warp-specialised kernel is right but short of registers. */
#ifndef POLYFAT_COMPILERS_PTX_TEXT_H
#define POLYFAT_COMPILERS_PTX_TEXT_H

#include "common/buffer.h"

/* The first `setmaxnreg` that starts a statement, or NULL. `ptx` is where a statement may start. */
const char *pf_ptx_find_setmaxnreg(const char *ptx);

/* Gives the next word of an option string and its length, and moves past it. NULL at the end. */
const char *pf_ptx_next_option(const char **cursor, size_t *out_length);

/* Appends what a compiler said, ending in one newline. */
void pf_ptx_append_log(pf_buffer *log, const char *text);

#endif
