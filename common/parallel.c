#include "common/parallel.h"

#include "common/util.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

typedef struct parallel_loop {
    pf_parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next_task;
    atomic_size_t next_thread;

    pthread_mutex_t lock; /* guards the rest */
    size_t failed_task;
    pfat_status status;
    pf_saved_error error;
} parallel_loop;

static void record_failure(parallel_loop *loop, size_t index, pfat_status status) {
    atomic_store(&loop->next_task, loop->count);
    pthread_mutex_lock(&loop->lock);
    if (index < loop->failed_task) {
        loop->failed_task = index;
        loop->status = status;
        pf_save_error(&loop->error);
    }
    pthread_mutex_unlock(&loop->lock);
}

static void take_tasks(parallel_loop *loop, size_t thread) {
    for (size_t index; (index = atomic_fetch_add(&loop->next_task, 1)) < loop->count;) {
        const pfat_status status = loop->task(loop->context, index, thread);
        if (status != PFAT_OK)
            record_failure(loop, index, status);
    }
}

static void *run_thread(void *argument) {
    parallel_loop *loop = argument;
    take_tasks(loop, atomic_fetch_add(&loop->next_thread, 1));
    return NULL;
}

size_t pf_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : PF_MAX_THREADS;
}

/* The new threads take none of the host's signals. If the system refuses one, fewer do the work. */
static size_t start_threads(parallel_loop *loop, pthread_t *threads, size_t wanted) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, run_thread, loop) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

pfat_status pf_parallel_for(size_t count, size_t threads, pf_parallel_task *task, void *context) {
    parallel_loop loop = {.task = task,
                          .context = context,
                          .count = count,
                          .next_thread = 1,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .failed_task = SIZE_MAX};
    threads = pf_min(threads ? threads : pf_core_count(), pf_min(count, PF_MAX_THREADS));
    pthread_t others[PF_MAX_THREADS];
    const size_t started = threads > 1 ? start_threads(&loop, others, threads - 1) : 0;
    take_tasks(&loop, 0);
    for (size_t i = 0; i < started; i++)
        pthread_join(others[i], NULL);
    pthread_mutex_destroy(&loop.lock);
    if (loop.status != PFAT_OK)
        pf_restore_error(&loop.error);
    return loop.status;
}
