#include "fatbin/util/cursor.h"

#include <string.h>

pf_slice pf_slice_of_text(const char *text) {
    return (pf_slice){(const uint8_t *)text, text ? strlen(text) : 0};
}

bool pf_slice_equal(pf_slice a, pf_slice b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool pf_slice_is(pf_slice slice, const char *text) {
    return pf_slice_equal(slice, pf_slice_of_text(text));
}

bool pf_slice_starts_with(pf_slice slice, const char *text) {
    return pf_slice_is((pf_slice){slice.data, pf_min(slice.size, strlen(text))}, text);
}

pf_slice pf_slice_until_nul(pf_slice slice) {
    return (pf_slice){slice.data, slice.size ? strnlen((const char *)slice.data, slice.size) : 0};
}

pf_slice pf_take(pf_cursor *cursor, uint64_t size) {
    cursor->failed |= size > cursor->rest.size;
    if (cursor->failed || size == 0)
        return (pf_slice){(const uint8_t *)"", 0};
    const pf_slice taken = {cursor->rest.data, size};
    cursor->rest = (pf_slice){taken.data + size, cursor->rest.size - size};
    return taken;
}

uint64_t pf_take_integer(pf_cursor *cursor, size_t width) {
    const pf_slice bytes = pf_take(cursor, width);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value |= (uint64_t)bytes.data[i] << (8 * i);
    return value;
}

uint64_t pf_take_varint(pf_cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = pf_take_integer(cursor, 1);
        if (shift == 63 && byte > 1)
            break;
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return cursor->failed ? 0 : value;
    }
    cursor->failed = true;
    return 0;
}

uint32_t pf_take_varint32(pf_cursor *cursor) {
    const uint64_t value = pf_take_varint(cursor);
    cursor->failed |= value > UINT32_MAX;
    return cursor->failed ? 0 : (uint32_t)value;
}

pf_slice pf_take_counted(pf_cursor *cursor) {
    return pf_take(cursor, pf_take_varint(cursor));
}

void pf_put_integer(pf_buffer *out, uint64_t value, size_t width) {
    uint8_t *room = pf_buffer_extend(out, width);
    if (room)
        pf_store(room, value, width);
}

void pf_put_varint(pf_buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        pf_put_integer(out, value | 0x80, 1);
    pf_put_integer(out, value, 1);
}

void pf_put_counted(pf_buffer *out, pf_slice bytes) {
    pf_put_varint(out, bytes.size);
    pf_buffer_append(out, bytes.data, bytes.size);
}

void pf_put_zeros(pf_buffer *out, size_t count) {
    void *room = pf_buffer_extend(out, count);
    if (room)
        memset(room, 0, count);
}
