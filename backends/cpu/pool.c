#include "backends/cpu/pool.h"

#include "common/host_abi.h"

#include <signal.h>
#include <unistd.h>

typedef struct pf_cpu_job {
    TAILQ_ENTRY(pf_cpu_job) link;
    void (*work)(void *);
    void *context;
    size_t wanted; /* it is in the list while this is above zero */
    size_t helping;
} pf_cpu_job;

size_t pf_cpu_cores(cpu_set_t *out_cores) {
    CPU_ZERO(out_cores);
    return sched_getaffinity(getpid(), sizeof *out_cores, out_cores) == 0 ? (size_t)CPU_COUNT(out_cores)
                                                                          : CPU_SETSIZE;
}

void pf_cpu_pool_open(pf_cpu_pool *pool) {
    pool->core_count = pf_cpu_cores(&pool->cores);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->left, NULL);
    TAILQ_INIT(&pool->jobs);
}

void pf_cpu_pool_close(pf_cpu_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->left);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->lock);
}

int pf_cpu_start_thread(const pf_cpu_pool *pool, pthread_t *thread, void *(*function)(void *),
                        void *argument) {
    /* The signals of a kernel's own faults stay unblocked, so that a debugger or the host's handler sees
     * them. */
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PF_HOST_STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const int error = pthread_create(thread, &attributes, function, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (!error) { /* it would inherit the one core of a caller that is pinned */
        pthread_setaffinity_np(*thread, sizeof pool->cores, &pool->cores);
        pthread_setname_np(*thread, "polyfat-cpu");
    }
    return error;
}

static void *help(void *argument) {
    pf_cpu_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        pf_cpu_job *job = TAILQ_FIRST(&pool->jobs);
        if (!job) {
            pthread_cond_wait(&pool->posted, &pool->lock);
            continue;
        }
        if (--job->wanted == 0)
            TAILQ_REMOVE(&pool->jobs, job, link);
        job->helping++;
        pthread_mutex_unlock(&pool->lock);
        job->work(job->context);
        pthread_mutex_lock(&pool->lock);
        if (--job->helping == 0)
            pthread_cond_broadcast(&pool->left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void pf_cpu_pool_run(pf_cpu_pool *pool, size_t threads, void (*work)(void *), void *context) {
    const size_t helpers = (threads < pool->core_count ? threads : pool->core_count) - 1;
    if (helpers == 0) {
        work(context);
        return;
    }
    pf_cpu_job job = {.work = work, .context = context, .wanted = helpers};
    pthread_mutex_lock(&pool->lock);
    while (pool->thread_count < helpers &&
           pf_cpu_start_thread(pool, &pool->threads[pool->thread_count], help, pool) == 0)
        pool->thread_count++;
    TAILQ_INSERT_TAIL(&pool->jobs, &job, link);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < helpers; i++)
        pthread_cond_signal(&pool->posted);

    work(context);

    pthread_mutex_lock(&pool->lock);
    if (job.wanted)
        TAILQ_REMOVE(&pool->jobs, &job, link);
    while (job.helping)
        pthread_cond_wait(&pool->left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
