/* Where a writer's bytes go: to memory, or to a file. */
#ifndef POLYFAT_FATBIN_UTIL_SINK_H
#define POLYFAT_FATBIN_UTIL_SINK_H

#include "fatbin/util/cursor.h"

typedef struct pf_sink {
    pf_buffer pending; /* everything, unless there is a file */
    int fd;            /* -1 for none */
    uint64_t size;
    const char *path; /* of the file that is being saved; NULL when writing to memory */
} pf_sink;

pfat_status pf_sink_write(pf_sink *sink, pf_slice bytes);

/* Writes zeros until the size is a multiple of `alignment`. */
pfat_status pf_sink_align(pf_sink *sink, size_t alignment);

pfat_status pf_sink_flush(pf_sink *sink);

/* A spool holds bytes that must follow some that are not yet known. If `destination` is a file, a large spool
 * moves to a nameless file. */
pf_sink pf_spool_for(const pf_sink *destination);
pfat_status pf_spool_drain(pf_sink *spool, pf_sink *destination);
void pf_spool_free(pf_sink *spool);

#endif
