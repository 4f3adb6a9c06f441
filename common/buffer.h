/* A growing run of bytes or text. Zero-initialise it. A NUL always follows the contents.
 *
 * A failed allocation is remembered, and later appends do nothing: append freely, then check once. */
#ifndef POLYFAT_COMMON_BUFFER_H
#define POLYFAT_COMMON_BUFFER_H

#include "common/error.h"

typedef struct pf_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} pf_buffer;

/* Adds `size` uninitialised bytes and gives their address, or NULL for lack of memory. */
void *pf_buffer_extend(pf_buffer *buffer, size_t size);
void pf_buffer_append(pf_buffer *buffer, const void *bytes, size_t size);
void pf_buffer_printf(pf_buffer *buffer, const char *format, ...) PF_PRINTF(2);

/* Drops all but the first `size` bytes. */
void pf_buffer_truncate(pf_buffer *buffer, size_t size);

/* PFAT_ERROR_OUT_OF_MEMORY if any append failed. */
pfat_status pf_buffer_status(const pf_buffer *buffer);

/* Never NULL. */
const char *pf_buffer_text(const pf_buffer *buffer);

/* Hands the contents over and leaves the buffer empty. */
pfat_bytes pf_buffer_take(pf_buffer *buffer);
void pf_buffer_free(pf_buffer *buffer);

#endif
