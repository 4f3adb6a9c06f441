/* A parallel-for whose threads have a compressor each, and which reports its progress. */
#ifndef POLYFAT_FATBIN_UTIL_WORKERS_H
#define POLYFAT_FATBIN_UTIL_WORKERS_H

#include "common/parallel.h"
#include "fatbin/util/codec.h"

#include <polyfat/fatbin.h>

typedef struct pf_workers {
    size_t threads; /* zero: one for each core */
    pfat_progress_callback *progress;
    void *context;
    uint64_t total;
    atomic_uint_least64_t done;
    pf_compressor compressors[PF_MAX_THREADS];
} pf_workers;

/* `compressor` belongs to the thread that runs the task. */
typedef pfat_status pf_task(void *context, size_t index, pf_compressor *compressor);

/* Runs tasks 0 to count - 1, which handle `bytes` in all: little work is not worth a thread. Gives the status
 * and the message of the first task that fails, whatever the timing. */
pfat_status pf_workers_run(pf_workers *workers, size_t count, uint64_t bytes, pf_task *task, void *context);

/* What to give as `bytes` for tasks that compress: the best level is far slower for each byte. */
static inline uint64_t pf_compression_cost(uint64_t bytes, pfat_compression level) {
    return level == PFAT_COMPRESS_BEST ? 64 * bytes : bytes;
}

/* Counts work as done. For any thread. */
void pf_workers_advance(pf_workers *workers, uint64_t amount);

/* Frees the compressors, and after a success reports that all is done. Gives `status`. */
pfat_status pf_workers_finish(pf_workers *workers, pfat_status status);

#endif
