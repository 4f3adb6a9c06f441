/* The messages of NVIDIA's compilers. */
#ifndef POLYFAT_COMPILERS_PTX_LOG_H
#define POLYFAT_COMPILERS_PTX_LOG_H

#include "common/buffer.h"

/* Appends what a compiler said, ending in one newline. */
void pf_ptx_append_log(pf_buffer *log, const char *text);

/* The same from one of NVIDIA's libraries, which all have such a pair of calls. The handle may be NULL. */
void pf_ptx_read_log(void *handle, int (*get_size)(void *, size_t *), int (*get_text)(void *, char *),
                     pf_buffer *log);

#endif
