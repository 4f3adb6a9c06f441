/* Timed events. One that was never recorded counts as reached. */
#include "loader/device.h"

#include <stdlib.h>

pfat_status pfat_event_create(pfat_device *device, pfat_event **out_event) {
    PF_REQUIRE(out_event);
    *out_event = NULL;
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, 0));
    pfat_event *event = malloc(sizeof *event);
    if (!event)
        return pf_out_of_memory();
    *event = (pfat_event){.refs = 1, .device = device};
    const pfat_status status = PF_DRIVE(device, event_create, &event->native);
    if (status != PFAT_OK) {
        free(event);
        return status;
    }
    pfat_device_retain(device);
    *out_event = event;
    return PFAT_OK;
}

void pfat_event_retain(pfat_event *event) {
    if (event)
        pf_retain(&event->refs);
}

void pfat_event_release(pfat_event *event) {
    if (!event || pf_device_forked(event->device) || !pf_release(&event->refs))
        return;
    event->device->ops->event_destroy(event->device->native, event->native);
    pf_stream_drop_hold(event->recorder);
    pfat_device_release(event->device);
    free(event);
}

pfat_status pfat_event_record(pfat_event *event, pfat_stream *stream) {
    PF_REQUIRE(event);
    PF_REQUIRE(stream);
    PF_TRY(pf_device_enter(event->device, 0));
    PF_TRY(pf_check_stream(event->device, stream, "the event"));
    PF_TRY(PF_DRIVE(event->device, event_record, event->native, stream->native));
    atomic_store(&event->captured, event->device->ops->proxy_record && pf_stream_is_capturing(stream));
    pf_retain(&stream->holds);
    pf_stream_drop_hold(atomic_exchange(&event->recorder, stream));
    return PFAT_OK;
}

/* Gives the driver's event to wait for in place of this one, or NULL if it was never recorded. */
static pfat_status event_to_await(const pfat_event *event, void **out_native) {
    const pfat_stream *recorder = atomic_load(&event->recorder);
    *out_native = recorder ? event->native : NULL;
    if (!recorder || !recorder->native || !event->device->ops->proxy_record || atomic_load(&event->captured))
        return PFAT_OK;
    void *proxy = atomic_load(&recorder->before_capture);
    if (proxy)
        *out_native = proxy;
    else if (pf_stream_is_capturing(recorder))
        return pf_fail(
            PFAT_ERROR_UNSUPPORTED,
            "the event's stream is being captured, and waiting for the event would spoil that on %s; "
            "wait before the capture, or after it",
            event->device->info->id);
    return PFAT_OK;
}

pfat_status pfat_event_sync(pfat_event *event) {
    PF_REQUIRE(event);
    PF_TRY(pf_device_enter(event->device, 0));
    void *native = NULL;
    PF_TRY(event_to_await(event, &native));
    return native ? PF_DRIVE(event->device, event_sync, native) : PFAT_OK;
}

pfat_status pfat_event_query(pfat_event *event) {
    PF_REQUIRE(event);
    PF_TRY(pf_device_enter(event->device, 0));
    void *native = NULL;
    PF_TRY(event_to_await(event, &native));
    return native ? PF_DRIVE(event->device, event_query, native) : PFAT_OK;
}

pfat_status pfat_stream_wait(pfat_stream *stream, pfat_event *event) {
    PF_REQUIRE(stream);
    PF_REQUIRE(event);
    PF_TRY(pf_device_enter(stream->device, 0));
    if (stream->device->entry->backend != event->device->entry->backend)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "a stream of %s cannot wait for an event of %s, which is of another backend or "
                       "runtime; use pfat_event_sync",
                       stream->device->info->id, event->device->info->id);
    void *native = NULL;
    PF_TRY(event_to_await(event, &native));
    return native ? PF_DRIVE(stream->device, stream_wait, stream->native, native) : PFAT_OK;
}

pfat_status pfat_event_elapsed(pfat_event *start, pfat_event *end, double *out_ms) {
    PF_REQUIRE(start);
    PF_REQUIRE(end);
    PF_REQUIRE(out_ms);
    if (start->device != end->device || !atomic_load(&start->recorder) || !atomic_load(&end->recorder))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: record both events first, on one device", __func__);
    PF_TRY(pfat_event_sync(start));
    PF_TRY(pfat_event_sync(end));
    return PF_DRIVE(start->device, event_elapsed, start->native, end->native, out_ms);
}
