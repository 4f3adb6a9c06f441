/* The threads that help streams run their kernels: one for each of the process's cores, less the stream's
 * own. */
#ifndef POLYFAT_BACKENDS_CPU_POOL_H
#define POLYFAT_BACKENDS_CPU_POOL_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

typedef struct pf_cpu_pool {
    cpu_set_t cores;
    size_t core_count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t posted;
    pthread_cond_t left;
    TAILQ_HEAD(, pf_cpu_job) jobs; /* those that want more threads */
    bool closing;
    size_t thread_count;
    pthread_t threads[CPU_SETSIZE];
} pf_cpu_pool;

/* The cores that the process may use, whichever thread asks. */
size_t pf_cpu_cores(cpu_set_t *out_cores);

/* Starts no thread: each starts when it is first wanted. */
void pf_cpu_pool_open(pf_cpu_pool *pool);
void pf_cpu_pool_close(pf_cpu_pool *pool);

/* Starts a thread that is fit to run kernels, and takes none of the host's signals. Gives an errno. */
int pf_cpu_start_thread(const pf_cpu_pool *pool, pthread_t *thread, void *(*function)(void *),
                        void *argument);

/* Calls `work` on this thread, and on up to `threads` - 1 others as they become free. Returns when all those
 * calls have. The one call must be able to do everything. */
void pf_cpu_pool_run(pf_cpu_pool *pool, size_t threads, void (*work)(void *), void *context);

#endif
