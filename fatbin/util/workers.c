#include "fatbin/util/workers.h"

enum {
    BYTES_WORTH_A_THREAD = 512 << 10 /* a millisecond or two, which a new thread may well wait for a core */
};

typedef struct task_list {
    pf_workers *workers;
    pf_task *task;
    void *context;
} task_list;

static void report(const pf_workers *workers) {
    if (workers->progress)
        workers->progress(workers->context, pf_min(atomic_load(&workers->done), workers->total),
                          workers->total);
}

static pfat_status run_task(void *context, size_t index, size_t thread) {
    const task_list *list = context;
    PF_TRY(list->task(list->context, index, &list->workers->compressors[thread]));
    if (thread == 0)
        report(list->workers);
    return PFAT_OK;
}

pfat_status pf_workers_run(pf_workers *workers, size_t count, uint64_t bytes, pf_task *task, void *context) {
    const size_t useful = pf_max(bytes / BYTES_WORTH_A_THREAD, 1);
    const size_t threads = pf_min(useful, workers->threads ? workers->threads : pf_core_count());
    return pf_parallel_for(count, threads, run_task, &(task_list){workers, task, context});
}

void pf_workers_advance(pf_workers *workers, uint64_t amount) {
    atomic_fetch_add(&workers->done, amount);
}

pfat_status pf_workers_finish(pf_workers *workers, pfat_status status) {
    for (size_t i = 0; i < PF_MAX_THREADS; i++)
        pf_compressor_free(&workers->compressors[i]);
    if (status == PFAT_OK) {
        atomic_store(&workers->done, workers->total);
        report(workers);
    }
    return status;
}
