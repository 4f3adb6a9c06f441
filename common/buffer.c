#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(pf_buffer *buffer, size_t extra) {
    if (buffer->failed || extra >= SIZE_MAX / 2 - buffer->size)
        return false;
    const size_t needed = buffer->size + extra + 1;
    if (needed <= buffer->capacity)
        return true;
    const size_t capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void *pf_buffer_extend(pf_buffer *buffer, size_t size) {
    if (!reserve(buffer, size)) {
        buffer->failed = true;
        return NULL;
    }
    uint8_t *start = buffer->data + buffer->size;
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return start;
}

void pf_buffer_append(pf_buffer *buffer, const void *bytes, size_t size) {
    void *room = pf_buffer_extend(buffer, size);
    if (room && size)
        memcpy(room, bytes, size);
}

void pf_buffer_printf(pf_buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *room = pf_buffer_extend(buffer, length < 0 ? SIZE_MAX : (size_t)length);
    if (!room)
        return;
    va_start(args, format);
    (void)vsnprintf(room, (size_t)length + 1, format, args);
    va_end(args);
}

void pf_buffer_truncate(pf_buffer *buffer, size_t size) {
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = 0;
    }
}

pfat_status pf_buffer_status(const pf_buffer *buffer) {
    return buffer->failed ? pf_out_of_memory() : PFAT_OK;
}

const char *pf_buffer_text(const pf_buffer *buffer) {
    return buffer->data ? (const char *)buffer->data : "";
}

pfat_bytes pf_buffer_take(pf_buffer *buffer) {
    const pfat_bytes bytes = {buffer->data, buffer->size};
    *buffer = (pf_buffer){0};
    return bytes;
}

void pf_buffer_free(pf_buffer *buffer) {
    free(pf_buffer_take(buffer).data);
}

void pfat_bytes_free(pfat_bytes *bytes) {
    if (bytes) {
        free(bytes->data);
        *bytes = (pfat_bytes){0};
    }
}
