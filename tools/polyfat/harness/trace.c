#include "tools/polyfat/harness/trace.h"

#include "common/file.h"
#include "common/util.h"
#include "tools/support/json.h"

#include <pthread.h>
#include <stdlib.h>

/* With no track, it names the device of the spans that follow. */
typedef struct span {
    char name[176];
    trace_track track;
    uint64_t start_ns;
    uint64_t duration_ns;
} span;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool tracing;
static pf_buffer recorded;

void begin_trace(void) {
    tracing = true;
}

pf_buffer end_trace(void) {
    const pf_buffer spans = recorded;
    tracing = false;
    recorded = (pf_buffer){0};
    return spans;
}

void trace_span(trace_track track, const char *name, uint64_t start_ns, uint64_t duration_ns) {
    if (!tracing)
        return;
    span next = {.track = track, .start_ns = start_ns, .duration_ns = duration_ns};
    snprintf(next.name, sizeof next.name, "%s", name);
    pthread_mutex_lock(&lock);
    pf_buffer_append(&recorded, &next, sizeof next);
    pthread_mutex_unlock(&lock);
}

void trace_since(const char *name, uint64_t start_ns) {
    trace_span(TRACK_HOST, name, start_ns, pf_now_ns() - start_ns);
}

void trace_step(void *user, const pfat_trace_event *event) {
    (void)user;
    trace_span(TRACK_HOST, event->step, event->start_ns, event->duration_ns);
}

void add_to_timeline(pf_buffer *timeline, const pfat_device_info *device, const pf_buffer *spans) {
    span heading = {0};
    snprintf(heading.name, sizeof heading.name, "%s, %s", device->id, device->name);
    pf_buffer_append(timeline, &heading, sizeof heading);
    pf_buffer_append(timeline, spans->data, spans->size);
}

static void begin_event(pf_json *json, const char *phase, const char *name, size_t process, size_t track) {
    pf_json_line_object(json, NULL);
    pf_json_string(json, "ph", phase);
    pf_json_string(json, "name", name);
    pf_json_uint(json, "pid", process);
    pf_json_uint(json, "tid", (process * 10) + track);
}

static void json_name(pf_json *json, const char *what, const char *name, size_t process, size_t track) {
    begin_event(json, "M", what, process, track);
    pf_json_object(json, "args");
    pf_json_string(json, "name", name);
    pf_json_end(json);
    pf_json_end(json);
}

static void json_timeline(FILE *out, const span *spans, size_t count) {
    enum {
        DIGITS = 15
    };
    uint64_t origin_ns = UINT64_MAX;
    for (const span *each = spans; each < spans + count; each++)
        origin_ns = each->track && each->start_ns < origin_ns ? each->start_ns : origin_ns;
    pf_json json = pf_json_start(out);
    pf_json_array(&json, "traceEvents");
    size_t process = 0;
    for (const span *each = spans; each < spans + count; each++) {
        if (!each->track) {
            json_name(&json, "process_name", each->name, ++process, TRACK_HOST);
            json_name(&json, "thread_name", "host", process, TRACK_HOST);
            json_name(&json, "thread_name", "device", process, TRACK_DEVICE);
            continue;
        }
        begin_event(&json, "X", each->name, process, each->track);
        pf_json_digits(&json, "ts", (double)(each->start_ns - origin_ns) / 1e3, DIGITS);
        pf_json_digits(&json, "dur", (double)each->duration_ns / 1e3, DIGITS);
        pf_json_end(&json);
    }
    pf_json_finish(&json);
}

pfat_status write_timeline(const char *path, const pf_buffer *timeline) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = timeline->failed ? NULL : open_memstream(&text, &size);
    if (!out)
        return pf_out_of_memory();
    json_timeline(out, (const span *)timeline->data, timeline->size / sizeof(span));
    const pfat_status status = fclose(out) == 0 ? pf_replace_file(path, text, size) : pf_out_of_memory();
    free(text);
    return status;
}
