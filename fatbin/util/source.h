/* Where a fatbin's bytes live: in memory, or in a file that is read on demand. */
#ifndef POLYFAT_FATBIN_UTIL_SOURCE_H
#define POLYFAT_FATBIN_UTIL_SOURCE_H

#include "common/util.h"
#include "fatbin/util/cursor.h"

typedef struct pf_source {
    pf_refs refs;
    int fd;               /* -1 in memory */
    const uint8_t *bytes; /* NULL in a file */
    void *owned;
} pf_source;

/* A part of a source, known to lie within it. */
typedef struct pf_span {
    pf_source *source;
    uint64_t offset;
    uint64_t size;
} pf_span;

/* Each gives the whole of a new source, which the caller releases. */
pfat_status pf_source_borrow(pf_slice bytes, pf_span *out_span);
pfat_status pf_source_copy(pf_slice bytes, pf_span *out_span);
pfat_status pf_source_open(const char *path, pf_span *out_span);

/* Frees the bytes even on failure. */
pfat_status pf_source_adopt(pfat_bytes bytes, pf_span *out_span);

void pf_source_retain(pf_source *source);
void pf_source_release(pf_source *source);

/* These fail, naming `what`, if the part is not within the span. */
pfat_status pf_span_part(pf_span span, uint64_t offset, uint64_t size, const char *what, pf_span *out_part);
pfat_status pf_span_read(pf_span span, uint64_t offset, void *bytes, size_t size, const char *what);

static inline pf_span pf_span_from(pf_span span, uint64_t offset) {
    offset = pf_min(offset, span.size);
    return (pf_span){span.source, span.offset + offset, span.size - offset};
}

static inline pf_span pf_span_first(pf_span span, uint64_t size) {
    return (pf_span){span.source, span.offset, pf_min(size, span.size)};
}

/* A span's bytes: in place if they are in memory, otherwise read into `owned`. */
typedef struct pf_view {
    pf_slice bytes;
    void *owned;
} pf_view;

pfat_status pf_view_open(pf_span span, pf_view *view);
void pf_view_close(pf_view *view);

/* Room for `size` bytes, and a NUL after them. */
pfat_status pf_bytes_allocate(uint64_t size, pfat_bytes *out_bytes);

/* Keeps the first `size` bytes, and gives back the room for the rest. */
void pf_bytes_shrink(pfat_bytes *bytes, size_t size);

#endif
