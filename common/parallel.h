/* Running independent tasks on several cores. No thread outlives the call. */
#ifndef POLYFAT_COMMON_PARALLEL_H
#define POLYFAT_COMMON_PARALLEL_H

#include "common/error.h"

enum {
    PF_MAX_THREADS = 64
};

/* `thread` is below the number of threads, and zero for the caller's own. */
typedef pfat_status pf_parallel_task(void *context, size_t index, size_t thread);

/* Starts tasks 0 to count - 1 in order, on up to `threads` threads; zero means one for each core. After a
 * failure no more are started. Gives the status and the message of the first task that fails, whatever the
 * timing. */
pfat_status pf_parallel_for(size_t count, size_t threads, pf_parallel_task *task, void *context);

/* The cores that this thread may run on. */
size_t pf_core_count(void);

#endif
