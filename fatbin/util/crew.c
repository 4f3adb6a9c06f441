#include "fatbin/util/crew.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

enum {
    BYTES_WORTH_A_THREAD = 512 << 10 /* a millisecond or two, which a new thread may well wait for a core */
};

typedef struct shift {
    pf_crew *crew;
    pf_task *task;
    void *context;
    size_t count;
    atomic_size_t next_task;
    atomic_size_t next_worker;

    pthread_mutex_t lock; /* guards the rest */
    size_t failed_task;
    pfat_status status;
    pf_saved_error error;
} shift;

static void record_failure(shift *work, size_t index, pfat_status status) {
    atomic_store(&work->next_task, work->count);
    pthread_mutex_lock(&work->lock);
    if (index < work->failed_task) {
        work->failed_task = index;
        work->status = status;
        pf_save_error(&work->error);
    }
    pthread_mutex_unlock(&work->lock);
}

static void report(const pf_crew *crew) {
    if (crew->progress)
        crew->progress(crew->context, pf_min(atomic_load(&crew->done), crew->total), crew->total);
}

static void take_tasks(shift *work, size_t worker) {
    for (size_t index; (index = atomic_fetch_add(&work->next_task, 1)) < work->count;) {
        const pfat_status status = work->task(work->context, index, &work->crew->compressors[worker]);
        if (status != PFAT_OK)
            record_failure(work, index, status);
        else if (worker == 0)
            report(work->crew);
    }
}

static void *run_helper(void *argument) {
    shift *work = argument;
    take_tasks(work, atomic_fetch_add(&work->next_worker, 1));
    return NULL;
}

static size_t core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : PF_MAX_THREADS;
}

/* Helpers take none of the host's signals. If the system refuses a thread, fewer do the work. */
static size_t start_helpers(shift *work, pthread_t *helpers, size_t wanted) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    size_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, run_helper, work) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

pfat_status pf_crew_run(pf_crew *crew, size_t count, uint64_t bytes, pf_task *task, void *context) {
    shift work = {.crew = crew,
                  .task = task,
                  .context = context,
                  .count = count,
                  .next_worker = 1,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .failed_task = SIZE_MAX};
    const size_t useful = pf_min(pf_min(count, bytes / BYTES_WORTH_A_THREAD), PF_MAX_THREADS);
    const size_t threads = pf_min(useful, crew->threads ? crew->threads : core_count());
    pthread_t helpers[PF_MAX_THREADS];
    const size_t started = threads > 1 ? start_helpers(&work, helpers, threads - 1) : 0;
    take_tasks(&work, 0);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    pthread_mutex_destroy(&work.lock);
    if (work.status != PFAT_OK)
        pf_restore_error(&work.error);
    return work.status;
}

void pf_crew_advance(pf_crew *crew, uint64_t amount) {
    atomic_fetch_add(&crew->done, amount);
}

pfat_status pf_crew_finish(pf_crew *crew, pfat_status status) {
    for (size_t i = 0; i < PF_MAX_THREADS; i++)
        pf_compressor_free(&crew->compressors[i]);
    if (status == PFAT_OK) {
        atomic_store(&crew->done, crew->total);
        report(crew);
    }
    return status;
}
