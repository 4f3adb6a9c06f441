#include "tools/polyfat/tune/search.h"

#include "tools/polyfat/progress.h"

#include <stdlib.h>

/* A GPU's clock drifts as it warms, so those near the best are timed again, in turns. */
enum {
    MOST_FINALISTS = 5,
    FINAL_ROUNDS = 3
};
#define FINAL_MARGIN 1.1

/* Trials that are still to run, as the numbers of their candidates. */
typedef struct queue {
    sweep *owner;
    const size_t *next;
    const size_t *end;
} queue;

static bool is_eligible(const candidate *self) {
    return self->status == CANDIDATE_PENDING || self->status == CANDIDATE_OK;
}

static bool needs_reference(const sweep *self) {
    return !self->reference && !has_option(self->plan.call, "expect");
}

/* Starting a GPU's driver takes longer than most trials, so a worker goes on until a kernel faults. On a CPU
 * a stray write could spoil the next trial, and a worker is cheap. */
static bool worker_goes_on(const sweep *self, pfat_status status) {
    return self->device.type != PFAT_DEVICE_CPU && !needs_reference(self) &&
           (status == PFAT_OK || status == PFAT_ERROR_LAUNCH);
}

static pfat_status try_in_turn(worker *process, pfat_runtime *runtime, void *context) {
    const queue *trials = context;
    const sweep *self = trials->owner;
    pfat_device *device = NULL;
    PF_TRY(pfat_device_open(runtime, self->device.id, NULL, &device));
    for (const size_t *number = trials->next; number < trials->end; number++) {
        trial_plan plan = self->plan;
        plan.fatbin = self->candidates[self->candidates[*number].build].fatbin;
        plan.launch = self->candidates[*number].launch;
        plan.keep_contents = needs_reference(self);
        if (!worker_goes_on(self, send_trial(process, &plan, device)))
            break;
        (void)pfat_device_collect(device);
    }
    pfat_device_release(device);
    return PFAT_OK;
}

static void take_reference(sweep *self, const candidate *first, trial_result *result) {
    bool changed = false;
    for (size_t i = 0; i < result->buffer_count; i++)
        changed |= result->buffers[i].changed && self->plan.args.items[i].check;
    if (!changed)
        warn(self->plan.call,
             "%s changed no buffer that is compared, so a wrong candidate may pass; give the "
             "inputs data, as in buf:f32:1M:random",
             pf_buffer_text(&first->name));
    self->reference = first;
    use_as_reference(&self->plan, result);
}

static pfat_status record(sweep *self, candidate *which, trial_result *result) {
    for (size_t i = 0; i < result->buffer_count; i++) {
        if (!result->buffers[i].difference.mismatches)
            continue;
        (void)pf_fail(PFAT_ERROR_CORRUPT, "buffer %zu: %s", i + 1,
                      pf_buffer_text(&result->buffers[i].verdict));
        reject(which, CANDIDATE_WRONG);
        return PFAT_OK;
    }
    if (needs_reference(self))
        take_reference(self, which, result);
    pf_buffer_truncate(&self->symbol, 0);
    pf_buffer_printf(&self->symbol, "%s", result->symbol);
    which->status = CANDIDATE_OK;
    which->config = result->config;
    which->times.first_ms = result->times.first_ms;
    pf_buffer_append(&which->times.samples, result->times.samples.data, result->times.samples.size);
    which->ms = summary_of(&which->times);
    return which->ms.count && !self->symbol.failed ? PFAT_OK : pf_out_of_memory();
}

static candidate_status status_for(const worker *process, pfat_status failure) {
    if (failure == PFAT_ERROR_DEVICE_LOST)
        return process->timed_out ? CANDIDATE_TIMED_OUT : CANDIDATE_CRASHED;
    return failure == PFAT_ERROR_CORRUPT ? CANDIDATE_WRONG : CANDIDATE_NOT_LAUNCHED;
}

/* Takes as many trials off the queue as one worker runs. */
static pfat_status run_worker(queue *trials, const size_t *first, progress_bar *bar) {
    sweep *self = trials->owner;
    worker process = {.call = self->plan.call, .timeout_s = self->plan.timeout_s};
    pfat_status status = worker_start(&process, try_in_turn, trials);
    for (bool goes_on = true; status == PFAT_OK && goes_on && trials->next < trials->end;) {
        candidate *which = &self->candidates[*trials->next++];
        trial_result result;
        const pfat_status outcome = receive_trial(&process, &result);
        goes_on = worker_goes_on(self, outcome);
        if (is_eligible(which) && outcome == PFAT_OK)
            status = record(self, which, &result);
        else if (is_eligible(which))
            reject(which, status_for(&process, outcome));
        free_trial_result(&result);
        progress_update(bar, (uint64_t)(trials->next - first), (uint64_t)(trials->end - first));
    }
    worker_stop(&process);
    return status;
}

static pfat_status run_trials(sweep *self, const char *activity, const size_t *numbers, size_t count) {
    queue trials = {self, numbers, numbers + count};
    progress_bar bar = progress_start(self->plan.call, activity);
    pfat_status status = PFAT_OK;
    while (status == PFAT_OK && trials.next < trials.end)
        status = run_worker(&trials, numbers, &bar);
    progress_clear(&bar);
    return status;
}

/* Says in `out_ran` whether there was a need. Each round checks the output again, which can show a race. */
static pfat_status run_final(sweep *self, bool *out_ran) {
    size_t *ranking = ranking_of(self);
    if (!ranking)
        return pf_out_of_memory();
    const candidate *best = &self->candidates[ranking[0]];
    *out_ran = best->status == CANDIDATE_OK && !best->finalist;
    size_t numbers[MOST_FINALISTS * FINAL_ROUNDS];
    size_t count = 0;
    for (; *out_ran && count < MOST_FINALISTS && count < self->count; count++) {
        candidate *next = &self->candidates[ranking[count]];
        if (next->status != CANDIDATE_OK || next->ms.median > best->ms.median * FINAL_MARGIN)
            break;
        next->finalist = true;
        pf_buffer_truncate(&next->times.samples, 0);
    }
    for (size_t i = 0; i < count * FINAL_ROUNDS; i++)
        numbers[i] = ranking[i % count];
    free(ranking);
    return run_trials(self, "Timing the best", numbers, count * FINAL_ROUNDS);
}

pfat_status search(sweep *self) {
    size_t *numbers = calloc(self->count + 1, sizeof *numbers);
    if (!numbers)
        return pf_out_of_memory();
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        if (is_eligible(&self->candidates[i]))
            numbers[count++] = i;
    pfat_status status = run_trials(self, "Timing", numbers, count);
    free(numbers);
    for (bool ran = true; status == PFAT_OK && ran;)
        status = run_final(self, &ran);
    return status;
}
