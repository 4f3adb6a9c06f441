#include "fatbin/util/source.h"

#include "common/file.h"
#include "fatbin/util/damage.h"

#include <polyfat/fatbin.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

pfat_status pf_bytes_allocate(uint64_t size, pfat_bytes *out_bytes) {
    char *data = size < SIZE_MAX / 2 ? malloc(size + 1) : NULL;
    if (!data)
        return pf_out_of_memory();
    data[size] = 0;
    *out_bytes = (pfat_bytes){data, size};
    return PFAT_OK;
}

void pf_bytes_shrink(pfat_bytes *bytes, size_t size) {
    uint8_t *smaller = realloc(bytes->data, size + 1);
    *bytes = (pfat_bytes){smaller ? smaller : bytes->data, size};
    ((uint8_t *)bytes->data)[size] = 0;
}

pfat_status pf_source_borrow(pf_slice bytes, pf_span *out_span) {
    pf_source *source = malloc(sizeof *source);
    if (!source)
        return pf_out_of_memory();
    *source = (pf_source){.refs = 1, .fd = -1, .bytes = bytes.data ? bytes.data : (const uint8_t *)""};
    *out_span = (pf_span){source, 0, bytes.size};
    return PFAT_OK;
}

pfat_status pf_source_adopt(pfat_bytes bytes, pf_span *out_span) {
    const pfat_status status = pf_source_borrow(pf_slice_of_bytes(bytes), out_span);
    if (status == PFAT_OK)
        out_span->source->owned = bytes.data;
    else
        free(bytes.data);
    return status;
}

pfat_status pf_source_copy(pf_slice bytes, pf_span *out_span) {
    pfat_bytes copy;
    PF_TRY(pf_bytes_allocate(bytes.size, &copy));
    if (bytes.size)
        memcpy(copy.data, bytes.data, bytes.size);
    return pf_source_adopt(copy, out_span);
}

static pfat_status read_stream(int fd, pf_span *out_span) {
    pf_buffer contents = {0};
    const pfat_status status = pf_read_rest(fd, PFAT_MAX_STREAM_SIZE, &contents);
    if (status == PFAT_OK)
        return pf_source_adopt(pf_buffer_take(&contents), out_span);
    pf_buffer_free(&contents);
    return status;
}

pfat_status pf_source_open(const char *path, pf_span *out_span) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pf_fail_errno("cannot open it");
    struct stat file;
    pfat_status status = PFAT_OK;
    if (fstat(fd, &file) != 0) {
        status = pf_fail_errno("cannot read");
    } else if (S_ISDIR(file.st_mode)) {
        status = pf_fail(PFAT_ERROR_IO, "it is a directory; name a file in it");
    } else if (!S_ISREG(file.st_mode) || file.st_size == 0) {
        status = read_stream(fd, out_span);
    } else {
        status = pf_source_borrow((pf_slice){0}, out_span);
        if (status == PFAT_OK) {
            out_span->source->fd = fd;
            out_span->source->bytes = NULL;
            out_span->size = (uint64_t)file.st_size;
            return PFAT_OK;
        }
    }
    (void)close(fd);
    return status;
}

void pf_source_retain(pf_source *source) {
    if (source)
        pf_retain(&source->refs);
}

void pf_source_release(pf_source *source) {
    if (!source || !pf_release(&source->refs))
        return;
    if (source->fd >= 0)
        (void)close(source->fd);
    free(source->owned);
    free(source);
}

pfat_status pf_span_part(pf_span span, uint64_t offset, uint64_t size, const char *what, pf_span *out_part) {
    if (!pf_within(offset, size, span.size))
        return pf_damaged("%s needs %" PRIu64 " bytes at offset %" PRIu64 ", and there are %" PRIu64
                          " in all",
                          what, size, offset, span.size);
    *out_part = (pf_span){span.source, span.offset + offset, size};
    return PFAT_OK;
}

pfat_status pf_span_read(pf_span span, uint64_t offset, void *bytes, size_t size, const char *what) {
    pf_span part;
    PF_TRY(pf_span_part(span, offset, size, what, &part));
    if (!part.source->bytes)
        return pf_read_at(part.source->fd, part.offset, bytes, size);
    memcpy(bytes, part.source->bytes + part.offset, size);
    return PFAT_OK;
}

pfat_status pf_view_open(pf_span span, pf_view *view) {
    *view = (pf_view){0};
    if (span.source->bytes) {
        view->bytes = (pf_slice){span.source->bytes + span.offset, span.size};
        return PFAT_OK;
    }
    pfat_bytes copy;
    PF_TRY(pf_bytes_allocate(span.size, &copy));
    const pfat_status status = pf_read_at(span.source->fd, span.offset, copy.data, copy.size);
    if (status == PFAT_OK)
        *view = (pf_view){pf_slice_of_bytes(copy), copy.data};
    else
        free(copy.data);
    return status;
}

void pf_view_close(pf_view *view) {
    free(view->owned);
    *view = (pf_view){0};
}
