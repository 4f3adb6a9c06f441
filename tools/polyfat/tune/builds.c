#include "tools/polyfat/tune/builds.h"

#include "common/parallel.h"
#include "tools/polyfat/interrupts.h"
#include "tools/polyfat/progress.h"

#include <pthread.h>
#include <string.h>

typedef struct build_job {
    const sweep *owner;
    size_t threads;
    worker *process;
    pfat_device *device;
    pthread_mutex_t sending;
} build_job;

/* As a .pfat, which keeps the parameters' types. */
static pfat_status compile(const build_job *job, const candidate *which, pfat_bytes *out_fatbin) {
    const trial_plan *plan = &job->owner->plan;
    pf_words defines = {0};
    pf_words_add_list(&defines, "", pf_words_list(&job->owner->inherited));
    pf_words_add_list(&defines, "", pf_words_list(&which->defines));
    pfat_compile_options options = plan->compile.options;
    options.defines = pf_words_list(&defines);
    pfat_module *module = NULL;
    pfat_status status = pf_words_status(&defines);
    if (status == PFAT_OK)
        status = pfat_module_compile_file(job->device, plan->source, &options, &module);
    if (status == PFAT_OK)
        status = pfat_fatbin_write(pfat_module_fatbin(module), NULL, out_fatbin);
    pfat_module_release(module);
    pf_words_free(&defines);
    return status;
}

/* Builds end in any order, so each is sent after its number. */
static pfat_status build_one(void *context, size_t number, size_t thread) {
    (void)thread;
    build_job *job = context;
    const candidate *which = &job->owner->candidates[number];
    if (which->build != number)
        return PFAT_OK;
    pfat_bytes fatbin = {0};
    const pfat_status built = compile(job, which, &fatbin);
    pthread_mutex_lock(&job->sending);
    pfat_status status = worker_send(job->process, &number, sizeof number);
    if (status == PFAT_OK && built == PFAT_OK)
        status = worker_send(job->process, fatbin.data, fatbin.size);
    else if (status == PFAT_OK)
        (void)worker_send_failure(job->process, built);
    pthread_mutex_unlock(&job->sending);
    pfat_bytes_free(&fatbin);
    return status;
}

static pfat_status build_all(worker *process, pfat_runtime *runtime, void *context) {
    build_job *job = context;
    job->process = process;
    PF_TRY(pfat_device_open(runtime, job->owner->device.id, NULL, &job->device));
    defer_interrupts();
    const pfat_status status = pf_parallel_for(job->owner->count, job->threads, build_one, job);
    resume_interrupts();
    pfat_device_release(job->device);
    return status;
}

static pfat_status receive_build(worker *process, sweep *self) {
    size_t number = 0;
    PF_TRY(worker_receive_struct(process, &number, sizeof number));
    pf_buffer bytes = {0};
    pfat_status status = worker_receive(process, &bytes);
    if (status == PFAT_OK)
        status = pfat_fatbin_open(bytes.data, bytes.size, NULL, &self->candidates[number].fatbin);
    self->candidates[number].code = pf_digest_of(bytes.data, bytes.size);
    pf_buffer_free(&bytes);
    if (status != PFAT_ERROR_COMPILE)
        return status;
    for (candidate *each = self->candidates; each < self->candidates + self->count; each++)
        if (each->build == number)
            reject(each, CANDIDATE_NOT_COMPILED);
    return PFAT_OK;
}

static bool differ_only_in(const candidate *a, const candidate *b, size_t parameter) {
    for (size_t i = 0; i < a->parameters.count; i++)
        if ((strcmp(pf_words_list(&a->parameters)[i], pf_words_list(&b->parameters)[i]) != 0) !=
            (i == parameter))
            return false;
    return true;
}

static bool run_alike(const sweep *self, const candidate *a, const candidate *b) {
    return pf_digest_equal(self->candidates[a->build].code, self->candidates[b->build].code) &&
           same_launch(&a->launch, &b->launch);
}

static bool has_no_effect(const sweep *self, size_t parameter) {
    bool varied = false;
    for (const candidate *a = self->candidates; a < self->candidates + self->count; a++) {
        for (const candidate *b = self->candidates; b < a; b++) {
            if (!differ_only_in(a, b, parameter))
                continue;
            if (a->status != CANDIDATE_PENDING || !run_alike(self, a, b))
                return false;
            varied = true;
        }
    }
    return varied;
}

/* For a parameter with no effect, noise would pick the winner, and the report would not show that. */
static void warn_of_unused_parameters(const sweep *self) {
    const pf_words *parameters = &self->candidates->parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        const char *entry = pf_words_list(parameters)[i];
        if (has_no_effect(self, i))
            warn(self->plan.call,
                 "%.*s changes neither the code nor the launch; check its spelling, and that the source "
                 "defines it only under #ifndef",
                 (int)strcspn(entry, "="), entry);
    }
}

pfat_status build_candidates(sweep *self, size_t threads) {
    size_t total = 0;
    for (size_t i = 0; i < self->count; i++)
        total += self->candidates[i].build == i;
    build_job job = {.owner = self, .threads = threads, .sending = PTHREAD_MUTEX_INITIALIZER};
    worker process = {.call = self->plan.call};
    progress_bar bar = progress_start(self->plan.call, "Compiling");
    pfat_status status = worker_start(&process, build_all, &job);
    for (size_t done = 0; done < total && status == PFAT_OK; done++) {
        status = receive_build(&process, self);
        progress_update(&bar, done + 1, total);
    }
    worker_stop(&process);
    progress_clear(&bar);
    if (status == PFAT_OK)
        warn_of_unused_parameters(self);
    return status;
}
