/* Streams, events and graphs. */
#include "python/core/core.h"

static PyObject *is_done(pfat_status status) {
    return status == PFAT_OK || status == PFAT_ERROR_BUSY ? PyBool_FromLong(status == PFAT_OK)
                                                          : raise_error(status);
}

FUNCTION(stream_create) {
    pfat_device *device;
    PARSE("O&", as_device, &device);
    pfat_stream *stream;
    return new_stream(WITHOUT_GIL(pfat_stream_create(device, &stream)), &stream);
}

FUNCTION(stream_wrap) {
    pfat_device *device;
    unsigned long long native;
    PARSE("O&K", as_device, &device, &native);
    pfat_stream *stream;
    return new_stream(pfat_stream_wrap(device, (void *)(uintptr_t)native, &stream), &stream);
}

FUNCTION(stream_native) {
    pfat_stream *stream;
    PARSE("O&", as_stream, &stream);
    return PyLong_FromVoidPtr(pfat_stream_native(stream));
}

FUNCTION(stream_sync) {
    pfat_stream *stream;
    PARSE("O&", as_stream, &stream);
    return none_or_error(WITHOUT_GIL(pfat_sync(stream)));
}

FUNCTION(stream_query) {
    pfat_stream *stream;
    PARSE("O&", as_stream, &stream);
    return is_done(pfat_stream_query(stream));
}

FUNCTION(stream_wait) {
    pfat_stream *stream;
    pfat_event *event;
    PARSE("O&O&", as_stream, &stream, as_event, &event);
    return none_or_error(WITHOUT_GIL(pfat_stream_wait(stream, event)));
}

FUNCTION(stream_is_capturing) {
    pfat_stream *stream;
    PARSE("O&", as_stream, &stream);
    return PyBool_FromLong(pfat_stream_is_capturing(stream));
}

FUNCTION(event_create) {
    pfat_device *device;
    PARSE("O&", as_device, &device);
    pfat_event *event;
    return new_event(pfat_event_create(device, &event), &event);
}

FUNCTION(event_record) {
    pfat_event *event;
    pfat_stream *stream;
    PARSE("O&O&", as_event, &event, as_stream, &stream);
    return none_or_error(WITHOUT_GIL(pfat_event_record(event, stream)));
}

FUNCTION(event_sync) {
    pfat_event *event;
    PARSE("O&", as_event, &event);
    return none_or_error(WITHOUT_GIL(pfat_event_sync(event)));
}

FUNCTION(event_query) {
    pfat_event *event;
    PARSE("O&", as_event, &event);
    return is_done(pfat_event_query(event));
}

FUNCTION(event_elapsed) {
    pfat_event *start;
    pfat_event *end;
    PARSE("O&O&", as_event, &start, as_event, &end);
    double ms = 0;
    const pfat_status status = WITHOUT_GIL(pfat_event_elapsed(start, end, &ms));
    return status == PFAT_OK ? PyFloat_FromDouble(ms) : raise_error(status);
}

FUNCTION(capture_begin) {
    pfat_stream *stream;
    PARSE("O&", as_stream, &stream);
    return none_or_error(WITHOUT_GIL(pfat_capture_begin(stream)));
}

FUNCTION(capture_end) {
    pfat_stream *stream;
    PARSE("O&", as_stream, &stream);
    pfat_graph *graph;
    return new_graph(WITHOUT_GIL(pfat_capture_end(stream, &graph)), &graph);
}

FUNCTION(graph_launch) {
    pfat_graph *graph;
    pfat_stream *stream;
    PARSE("O&O&", as_graph, &graph, as_stream, &stream);
    return none_or_error(WITHOUT_GIL(pfat_graph_launch(graph, stream)));
}

PyMethodDef stream_functions[] = {
    ENTRY(stream_create), ENTRY(stream_wrap), ENTRY(stream_native),       ENTRY(stream_sync),
    ENTRY(stream_query),  ENTRY(stream_wait), ENTRY(stream_is_capturing), ENTRY(event_create),
    ENTRY(event_record),  ENTRY(event_sync),  ENTRY(event_query),         ENTRY(event_elapsed),
    ENTRY(capture_begin), ENTRY(capture_end), ENTRY(graph_launch),        {0}};
