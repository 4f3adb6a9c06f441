#include "backends/cpu/stream.h"

#include <stdlib.h>

/* One record of an event. Waits keep the record that they saw. */
typedef struct record {
    pf_refs refs;
    uint64_t reached_ns; /* zero until then */
    uint64_t capture;    /* the number of the capture that it is part of, or zero */
} record;

typedef struct event {
    record *latest;
} event;

typedef struct record_command {
    pf_cpu_command command;
    record *record;
} record_command;

static void release_record(record *held) {
    if (held && pf_release(&held->refs))
        free(held);
}

static void release_command(pf_cpu_command *command) {
    release_record(((record_command *)command)->record);
}

static record *latest_record(pf_cpu_device *device, const event *of) {
    pthread_mutex_lock(&device->lock);
    record *latest = of->latest;
    pf_retain(&latest->refs);
    pthread_mutex_unlock(&device->lock);
    return latest;
}

pfat_status pf_cpu_event_create(void *device, void **out_event) {
    (void)device;
    *out_event = calloc(1, sizeof(event));
    return *out_event ? PFAT_OK : pf_out_of_memory();
}

void pf_cpu_event_destroy(void *device, void *handle) {
    (void)device;
    release_record(((event *)handle)->latest);
    free(handle);
}

static pfat_status submit(pf_cpu_stream *stream, void (*run)(pf_cpu_device *, const pf_cpu_command *),
                          record *subject) {
    record_command *command = malloc(sizeof *command);
    if (!command)
        return pf_out_of_memory();
    pf_retain(&subject->refs);
    *command = (record_command){{.run = run, .release = release_command}, subject};
    return pf_cpu_submit(stream, &command->command);
}

static void run_record(pf_cpu_device *device, const pf_cpu_command *command) {
    const uint64_t now = pf_now_ns();
    pthread_mutex_lock(&device->lock);
    ((const record_command *)command)->record->reached_ns = now;
    pthread_cond_broadcast(&device->progress);
    pthread_mutex_unlock(&device->lock);
}

pfat_status pf_cpu_event_record(void *handle, void *native, void *stream) {
    pf_cpu_device *device = handle;
    record *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return pf_out_of_memory();
    pthread_mutex_lock(&device->lock);
    const pf_cpu_graph *graph = ((pf_cpu_stream *)stream)->capturing;
    *fresh = (record){.refs = 1, .capture = graph ? graph->capture : 0};
    pthread_mutex_unlock(&device->lock);
    const pfat_status status = fresh->capture ? PFAT_OK : submit(stream, run_record, fresh);
    record *dropped = fresh;
    if (status == PFAT_OK) {
        pthread_mutex_lock(&device->lock);
        dropped = ((event *)native)->latest;
        ((event *)native)->latest = fresh;
        pthread_mutex_unlock(&device->lock);
    }
    release_record(dropped);
    return status;
}

static uint64_t reached_at(pf_cpu_device *device, const record *awaited, bool wait) {
    pthread_mutex_lock(&device->lock);
    while (wait && !awaited->reached_ns && !atomic_load(&device->lost))
        pthread_cond_wait(&device->progress, &device->lock);
    const uint64_t time = awaited->reached_ns;
    pthread_mutex_unlock(&device->lock);
    return time;
}

static pfat_status time_of(pf_cpu_device *device, const event *subject, bool wait, uint64_t *out_ns) {
    record *latest = latest_record(device, subject);
    const bool captured = latest->capture != 0;
    *out_ns = reached_at(device, latest, wait && !captured);
    release_record(latest);
    PF_TRY(pf_cpu_check(device));
    if (captured)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "the event was recorded in a capture, where it only orders streams; "
                       "record it outside the capture");
    return *out_ns ? PFAT_OK : pf_fail(PFAT_ERROR_BUSY, "the event has not been reached");
}

pfat_status pf_cpu_event_sync(void *device, void *handle) {
    uint64_t time = 0;
    return time_of(device, handle, true, &time);
}

pfat_status pf_cpu_event_query(void *device, void *handle) {
    uint64_t time = 0;
    return time_of(device, handle, false, &time);
}

pfat_status pf_cpu_event_elapsed(void *device, void *start, void *end, double *out_ms) {
    uint64_t times[2];
    PF_TRY(time_of(device, start, true, &times[0]));
    PF_TRY(time_of(device, end, true, &times[1]));
    *out_ms = (double)(int64_t)(times[1] - times[0]) / 1e6;
    return PFAT_OK;
}

static void run_wait(pf_cpu_device *device, const pf_cpu_command *command) {
    reached_at(device, ((const record_command *)command)->record, true);
}

/* As in CUDA, waiting for a captured event makes the stream part of that capture. */
static pfat_status join_capture(pf_cpu_device *device, pf_cpu_stream *stream, uint64_t capture) {
    pthread_mutex_lock(&device->lock);
    const pf_cpu_stream *member = LIST_FIRST(&device->streams);
    while (member && !(member->capturing && member->capturing->capture == capture))
        member = LIST_NEXT(member, link);
    const bool joins = member && (!stream->capturing || stream->capturing == member->capturing);
    if (joins)
        stream->capturing = member->capturing;
    pthread_mutex_unlock(&device->lock);
    return joins
               ? PFAT_OK
               : pf_fail(
                     PFAT_ERROR_INVALID_ARGUMENT,
                     "the event was recorded in a capture that has ended, or in another than this stream's");
}

pfat_status pf_cpu_stream_wait(void *device, void *stream, void *handle) {
    record *latest = latest_record(device, handle);
    const pfat_status status =
        latest->capture ? join_capture(device, stream, latest->capture) : submit(stream, run_wait, latest);
    release_record(latest);
    return status;
}
