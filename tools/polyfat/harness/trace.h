/* A timeline in the Trace Event Format, which Perfetto and chrome://tracing open. */
#ifndef POLYFAT_TOOLS_HARNESS_TRACE_H
#define POLYFAT_TOOLS_HARNESS_TRACE_H

#include "common/buffer.h"

#include <polyfat.h>

typedef enum trace_track {
    TRACK_HOST = 1,
    TRACK_DEVICE
} trace_track;

/* Until this call, the two that add a span do nothing. */
void begin_trace(void);

/* For a span that ends now, on the host's track; and for any. Times are those of pf_now_ns. */
void trace_since(const char *name, uint64_t start_ns);
void trace_span(trace_track track, const char *name, uint64_t start_ns, uint64_t duration_ns);

/* A runtime's trace callback. */
void trace_step(void *user, const pfat_trace_event *event);

/* Ends the trace, and hands over its spans. */
pf_buffer end_trace(void);

/* Adds one device's spans to a timeline, where they show as a process with two tracks. */
void add_to_timeline(pf_buffer *timeline, const pfat_device_info *device, const pf_buffer *spans);
pfat_status write_timeline(const char *path, const pf_buffer *timeline);

#endif
