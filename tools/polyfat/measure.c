#include "tools/polyfat/measure.h"

#include "common/util.h"
#include "tools/polyfat/machine.h"
#include "tools/polyfat/values.h"
#include "tools/support/text.h"

#include <stdlib.h>

enum {
    BATCH = 25,
    TIME_TO_SPEND_MS = 1000,
    FEWEST_BY_DEFAULT = 3,
    MOST_BY_DEFAULT = 100,
    MOST_REPEATS = 10000000
};

pfat_status read_repeat(invocation *call, uint64_t *repeat) {
    return number_option(call, "repeat", 1, MOST_REPEATS, repeat);
}

static pfat_status run_and_wait(const measurement *work, double *out_ms) {
    PF_TRY(pfat_sync(work->stream));
    const uint64_t start = pf_now_ns();
    PF_TRY(work->enqueue(work->context));
    PF_TRY(pfat_sync(work->stream));
    *out_ms = pf_ms_since(start);
    return PFAT_OK;
}

pfat_status run_first(measurement *work) {
    return run_and_wait(work, &work->first_ms);
}

/* The runs of a batch are enqueued together, so that the device does not wait for the host between them. */
static pfat_status time_batch(measurement *work, pfat_event **marks, size_t count, double *samples) {
    PF_TRY(pfat_event_record(marks[0], work->stream));
    for (size_t i = 0; i < count; i++) {
        PF_TRY(work->enqueue(work->context));
        PF_TRY(pfat_event_record(marks[i + 1], work->stream));
    }
    PF_TRY(pfat_sync(work->stream));
    for (size_t i = 0; i < count; i++)
        PF_TRY(pfat_event_elapsed(marks[i], marks[i + 1], &samples[i]));
    return PFAT_OK;
}

/* The first run is no guide to the others: a driver may compile in it. */
static pfat_status choose_repeat(measurement *work) {
    double ms = 0;
    PF_TRY(run_and_wait(work, &ms));
    work->repeat =
        ms * MOST_BY_DEFAULT <= TIME_TO_SPEND_MS ? MOST_BY_DEFAULT : (uint64_t)(TIME_TO_SPEND_MS / ms);
    if (work->repeat < FEWEST_BY_DEFAULT)
        work->repeat = FEWEST_BY_DEFAULT;
    return PFAT_OK;
}

pfat_status run_timed(measurement *work) {
    if (work->repeat == 0)
        PF_TRY(choose_repeat(work));
    const size_t count = work->repeat;
    double *samples = calloc(count, sizeof *samples);
    pfat_event *marks[BATCH + 1] = {0};
    pfat_status status = samples ? PFAT_OK : pf_out_of_memory();
    for (size_t i = 0; i <= BATCH && i <= count && status == PFAT_OK; i++)
        status = pfat_event_create(pfat_stream_device(work->stream), &marks[i]);
    for (size_t done = 0; done < count && status == PFAT_OK; done += BATCH)
        status = time_batch(work, marks, count - done < BATCH ? count - done : BATCH, samples + done);
    if (status == PFAT_OK)
        work->ms = pf_timing_of(samples, count);
    for (size_t i = 0; i <= BATCH; i++)
        pfat_event_release(marks[i]);
    free(samples);
    return status;
}

void json_measurement_members(pf_json *json, const measurement *work) {
    pf_json_number(json, "first_run_ms", work->first_ms);
    pf_json_timing(json, "run_ms", &work->ms);
}

void add_measurement_row(pf_table *table, const measurement *work) {
    const pf_timing *ms = &work->ms;
    pf_table_cell(start_row(table, "Run"),
                  "%s, the median of %zu (spread %s, least %s, most %s; first run %s)",
                  pf_time_text(ms->median).text, ms->count, pf_time_text(ms->spread).text,
                  pf_time_text(ms->min).text, pf_time_text(ms->max).text, pf_time_text(work->first_ms).text);
}
