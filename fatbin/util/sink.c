#include "fatbin/util/sink.h"

#include "common/environment.h"
#include "common/file.h"
#include "common/prefix.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    WRITE_SIZE = 1 << 20,
    SPOOL_MEMORY = 64 << 20
};

static int open_nameless(const char *folder) {
    return folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
}

/* The output's folder comes first: it must have the room anyway, and /tmp may be in memory. If no folder will
 * do, the spool stays in memory. */
static void move_to_file(pf_sink *spool) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", spool->path);
    const char *beside = dirname(path);
    const char *folders[] = {pf_starts_with(beside, "/dev") ? NULL : beside, pf_environment("TMPDIR"),
                             "/var/tmp", "/tmp"};
    for (size_t i = 0; i < PF_COUNT(folders) && spool->fd < 0; i++)
        spool->fd = open_nameless(folders[i]);
    spool->path = NULL;
}

pfat_status pf_sink_flush(pf_sink *sink) {
    if (sink->fd >= 0) {
        PF_TRY(pf_write_all(sink->fd, sink->pending.data, sink->pending.size));
        pf_buffer_truncate(&sink->pending, 0);
    }
    return PFAT_OK;
}

pfat_status pf_sink_write(pf_sink *sink, pf_slice bytes) {
    sink->size += bytes.size;
    if (sink->fd < 0 && sink->path && sink->size > SPOOL_MEMORY)
        move_to_file(sink);
    if (sink->fd >= 0 && sink->pending.size + bytes.size >= WRITE_SIZE) {
        PF_TRY(pf_sink_flush(sink));
        return pf_write_all(sink->fd, bytes.data, bytes.size);
    }
    pf_buffer_append(&sink->pending, bytes.data, bytes.size);
    return pf_buffer_status(&sink->pending);
}

pfat_status pf_sink_align(pf_sink *sink, size_t alignment) {
    const size_t padding = pf_round_up(sink->size, alignment) - sink->size;
    pf_put_zeros(&sink->pending, padding);
    sink->size += padding;
    return pf_buffer_status(&sink->pending);
}

pf_sink pf_spool_for(const pf_sink *destination) {
    return (pf_sink){.fd = -1, .path = destination->path};
}

pfat_status pf_spool_drain(pf_sink *spool, pf_sink *destination) {
    if (spool->fd < 0)
        return pf_sink_write(destination, pf_slice_of_buffer(&spool->pending));
    PF_TRY(pf_sink_flush(spool));
    uint8_t *chunk = pf_buffer_extend(&spool->pending, WRITE_SIZE);
    if (!chunk)
        return pf_out_of_memory();
    for (uint64_t done = 0; done < spool->size; done += WRITE_SIZE) {
        const size_t size = pf_min(WRITE_SIZE, spool->size - done);
        PF_TRY(pf_read_at(spool->fd, done, chunk, size));
        PF_TRY(pf_sink_write(destination, (pf_slice){chunk, size}));
    }
    return PFAT_OK;
}

void pf_spool_free(pf_sink *spool) {
    if (spool->fd >= 0)
        (void)close(spool->fd);
    pf_buffer_free(&spool->pending);
}
