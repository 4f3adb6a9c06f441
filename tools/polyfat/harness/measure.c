#include "tools/polyfat/harness/measure.h"

#include "common/util.h"
#include "tools/polyfat/device_report.h"
#include "tools/polyfat/harness/trace.h"
#include "tools/polyfat/harness/worker.h"
#include "tools/polyfat/values.h"
#include "tools/support/text.h"

#include <math.h>

enum {
    BATCH = 25,
    DEFAULT_BUDGET_MS = 1000,
    FEWEST_BY_DEFAULT = 3,
    MOST_BY_DEFAULT = 100,
    MOST_REPEATS = 10000000,
    GRAPH_MS = 2,
    MOST_IN_GRAPH = 100
};

typedef struct timer {
    const measurement *work;
    pfat_graph *graph;
    size_t launches; /* in one sample */
    pfat_event *marks[2 * BATCH];
} timer;

pfat_status read_timing_plan(invocation *call, timing_plan *plan) {
    *plan = (timing_plan){
        .warmup = DEFAULT_WARMUP, .budget_ms = DEFAULT_BUDGET_MS, .as_graph = has_option(call, "graph")};
    PF_TRY(number_option(call, "repeat", 1, MOST_REPEATS, &plan->repeat));
    return number_option(call, "warmup", 0, MOST_REPEATS, &plan->warmup);
}

static pfat_status enqueue(const timer *self) {
    watch_launch();
    return self->graph ? pfat_graph_launch(self->graph, self->work->stream)
                       : self->work->enqueue(self->work->context);
}

static pfat_status run_and_wait(const timer *self, const char *what, double *out_ms) {
    PF_TRY(pfat_sync(self->work->stream));
    const uint64_t start = pf_now_ns();
    PF_TRY(enqueue(self));
    PF_TRY(pfat_sync(self->work->stream));
    *out_ms = pf_ms_since(start);
    end_watch();
    trace_since(what, start);
    return PFAT_OK;
}

pfat_status run_first(const measurement *work, run_times *times) {
    return run_and_wait(&(timer){.work = work}, "first run", &times->first_ms);
}

static pfat_status prepare(const measurement *work) {
    return work->prepare ? work->prepare(work->context) : PFAT_OK;
}

/* The runs of a batch are enqueued together, so that the device does not wait for the host between them. With
 * nothing to prepare, the mark that ends one run starts the next. `samples` is NULL for a warm-up. */
static pfat_status time_batch(const timer *self, size_t count, pf_buffer *samples) {
    const measurement *work = self->work;
    const size_t stride = work->prepare ? 2 : 1;
    const uint64_t start = pf_now_ns();
    for (size_t i = 0; i < count; i++) {
        PF_TRY(prepare(work));
        if (i == 0 || work->prepare)
            PF_TRY(pfat_event_record(self->marks[i * stride], work->stream));
        PF_TRY(enqueue(self));
        PF_TRY(pfat_event_record(self->marks[(i * stride) + 1], work->stream));
    }
    uint64_t end_ns = 0;
    for (size_t i = 0; i < count; i++) {
        double offset_ms = 0;
        double ms = 0;
        watch_launch();
        PF_TRY(pfat_event_elapsed(self->marks[i * stride], self->marks[(i * stride) + 1], &ms));
        PF_TRY(pfat_event_elapsed(self->marks[0], self->marks[i * stride], &offset_ms));
        /* Rounding could make a span start before the last one ends. */
        const uint64_t begin_ns = (uint64_t)fmax(offset_ms * 1e6, (double)end_ns);
        end_ns = begin_ns + (uint64_t)fmax(ms * 1e6, 0);
        trace_span(TRACK_DEVICE, samples ? work->name : "warm-up", start + begin_ns, end_ns - begin_ns);
        ms /= (double)self->launches;
        if (samples)
            pf_buffer_append(samples, &ms, sizeof ms);
    }
    PF_TRY(pfat_sync(work->stream));
    end_watch();
    return samples ? pf_buffer_status(samples) : PFAT_OK;
}

static pfat_status time_runs(const timer *self, uint64_t count, pf_buffer *samples) {
    for (uint64_t done = 0; done < count; done += BATCH)
        PF_TRY(time_batch(self, pf_min(count - done, BATCH), samples));
    return PFAT_OK;
}

/* How many runs fit in a time. The first run is no guide to that: a driver may compile in it. */
static pfat_status count_runs(const timer *self, double in_ms, double fewest, double most,
                              uint64_t *out_count) {
    double ms = 0;
    PF_TRY(prepare(self->work));
    PF_TRY(run_and_wait(self, "trial run", &ms));
    *out_count = (uint64_t)fmax(fewest, fmin(most, in_ms / ms));
    return PFAT_OK;
}

static pfat_status capture(timer *self) {
    const measurement *work = self->work;
    PF_TRY(count_runs(self, GRAPH_MS, 1, MOST_IN_GRAPH, &self->launches));
    PF_TRY(pfat_capture_begin(work->stream));
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < self->launches && status == PFAT_OK; i++)
        status = work->enqueue(work->context);
    const pfat_status ended = pfat_capture_end(work->stream, &self->graph);
    return status == PFAT_OK ? ended : status;
}

static pfat_status warm_up_and_time(timer *self, run_times *times) {
    const timing_plan *plan = &self->work->plan;
    uint64_t repeat = plan->repeat;
    for (size_t i = 0; i < PF_COUNT(self->marks); i++)
        PF_TRY(pfat_event_create(pfat_stream_device(self->work->stream), &self->marks[i]));
    if (plan->as_graph)
        PF_TRY(capture(self));
    if (repeat == 0)
        PF_TRY(count_runs(self, plan->budget_ms, FEWEST_BY_DEFAULT, MOST_BY_DEFAULT, &repeat));
    PF_TRY(time_runs(self, plan->warmup == DEFAULT_WARMUP ? repeat / 10 : plan->warmup, NULL));
    return time_runs(self, repeat, &times->samples);
}

pfat_status run_timed(const measurement *work, run_times *times) {
    timer self = {.work = work, .launches = 1};
    const pfat_status status = warm_up_and_time(&self, times);
    for (size_t i = 0; i < PF_COUNT(self.marks); i++)
        pfat_event_release(self.marks[i]);
    pfat_graph_release(self.graph);
    return status;
}

static size_t sample_count(const run_times *times) {
    return times->samples.size / sizeof(double);
}

static double sample_at(const run_times *times, size_t index) {
    return ((const double *)times->samples.data)[index];
}

pf_timing summary_of(const run_times *times) {
    pf_buffer sorted = {0};
    pf_buffer_append(&sorted, times->samples.data, times->samples.size);
    const pf_timing summary = pf_timing_of((double *)sorted.data, sorted.size / sizeof(double));
    pf_buffer_free(&sorted);
    return summary;
}

void json_times_members(pf_json *json, const invocation *call, const run_times *times) {
    const pf_timing ms = summary_of(times);
    pf_json_number(json, "first_run_ms", times->first_ms);
    pf_json_timing(json, "run_ms", &ms);
    if (!has_option(call, "samples"))
        return;
    pf_json_line_array(json, "samples_ms");
    for (size_t i = 0; i < sample_count(times); i++)
        pf_json_number(json, NULL, sample_at(times, i));
    pf_json_end(json);
}

void add_times_rows(pf_table *table, const invocation *call, const run_times *times) {
    const pf_timing ms = summary_of(times);
    pf_table_cell(start_row(table, "Run"),
                  "%s, the median of %zu (spread %s, least %s, most %s; first run %s)",
                  pf_time_text(ms.median).text, ms.count, pf_time_text(ms.spread).text,
                  pf_time_text(ms.min).text, pf_time_text(ms.max).text, pf_time_text(times->first_ms).text);
    for (size_t i = 0; i < sample_count(times) && has_option(call, "samples"); i++)
        pf_table_cell(start_row(table, i ? "" : "Samples"), "%.6g ms", sample_at(times, i));
}
