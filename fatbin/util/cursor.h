/* Little-endian integers and varints: bounds-checked reading, and appending to a buffer. */
#ifndef POLYFAT_FATBIN_UTIL_CURSOR_H
#define POLYFAT_FATBIN_UTIL_CURSOR_H

#include "common/buffer.h"
#include "common/util.h"

/* Bytes that belong to someone else. */
typedef struct pf_slice {
    const uint8_t *data;
    size_t size;
} pf_slice;

/* NULL gives an empty slice. */
pf_slice pf_slice_of_text(const char *text);
bool pf_slice_equal(pf_slice a, pf_slice b);
bool pf_slice_is(pf_slice slice, const char *text);
bool pf_slice_starts_with(pf_slice slice, const char *text);

/* What comes before the first NUL. */
pf_slice pf_slice_until_nul(pf_slice slice);

static inline pf_slice pf_slice_of_buffer(const pf_buffer *buffer) {
    return (pf_slice){buffer->data, buffer->size};
}

static inline pf_slice pf_slice_of_bytes(pfat_bytes bytes) {
    return (pf_slice){bytes.data, bytes.size};
}

static inline uint16_t pf_u16(const uint8_t *at) {
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t pf_u32(const uint8_t *at) {
    return pf_u16(at) | (uint32_t)pf_u16(at + 2) << 16;
}

static inline uint64_t pf_u64(const uint8_t *at) {
    return pf_u32(at) | (uint64_t)pf_u32(at + 4) << 32;
}

static inline void pf_store(uint8_t *at, uint64_t value, size_t width) {
    for (size_t i = 0; i < width; i++)
        at[i] = (uint8_t)(value >> (8 * i));
}

/* Reading past the end gives zeros and sets `failed`: read freely, then check once. */
typedef struct pf_cursor {
    pf_slice rest;
    bool failed;
} pf_cursor;

static inline bool pf_cursor_has_more(const pf_cursor *cursor) {
    return !cursor->failed && cursor->rest.size > 0;
}

pf_slice pf_take(pf_cursor *cursor, uint64_t size);
uint64_t pf_take_integer(pf_cursor *cursor, size_t width);
uint64_t pf_take_varint(pf_cursor *cursor);
uint32_t pf_take_varint32(pf_cursor *cursor);

/* A varint, then that many bytes. */
pf_slice pf_take_counted(pf_cursor *cursor);

void pf_put_integer(pf_buffer *out, uint64_t value, size_t width);
void pf_put_varint(pf_buffer *out, uint64_t value);
void pf_put_counted(pf_buffer *out, pf_slice bytes);
void pf_put_zeros(pf_buffer *out, size_t count);

#endif
