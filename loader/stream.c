#include "loader/device.h"

#include <stdlib.h>

static bool is_device_stream(const pfat_stream *stream) {
    return stream == &stream->device->stream;
}

static pfat_status add_stream(pfat_device *device, bool borrowed, void *native, pfat_stream **out_stream) {
    pfat_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return pf_out_of_memory();
    *stream = (pfat_stream){.refs = 1, .holds = 1, .device = device, .native = native, .borrowed = borrowed};
    const pfat_status status = borrowed ? PFAT_OK : PF_DRIVE(device, stream_create, &stream->native);
    if (status != PFAT_OK) {
        free(stream);
        return status;
    }
    pfat_device_retain(device);
    pthread_mutex_lock(&device->lock);
    LIST_INSERT_HEAD(&device->streams, stream, link);
    pthread_mutex_unlock(&device->lock);
    *out_stream = stream;
    return PFAT_OK;
}

pfat_status pfat_stream_create(pfat_device *device, pfat_stream **out_stream) {
    PF_REQUIRE(out_stream);
    *out_stream = NULL;
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, 0));
    return add_stream(device, false, NULL, out_stream);
}

pfat_status pfat_stream_wrap(pfat_device *device, void *native, pfat_stream **out_stream) {
    PF_REQUIRE(out_stream);
    *out_stream = NULL;
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, PFAT_CAN_WRAP_STREAMS));
    if (device->ops->stream_check)
        PF_TRY(PF_DRIVE(device, stream_check, native));
    atomic_store(&device->shared_streams, true);
    return add_stream(device, true, native, out_stream);
}

void *pfat_stream_native(const pfat_stream *stream) {
    if (!stream)
        return NULL;
    atomic_store(&stream->device->shared_streams, true);
    return stream->native;
}

pfat_device *pfat_stream_device(const pfat_stream *stream) {
    return stream ? stream->device : NULL;
}

void pfat_stream_retain(pfat_stream *stream) {
    if (stream)
        pf_retain(is_device_stream(stream) ? &stream->device->refs : &stream->refs);
}

void pf_stream_drop_hold(pfat_stream *stream) {
    if (!stream || !pf_release(&stream->holds))
        return;
    if (stream->proxy)
        stream->device->ops->proxy_destroy(stream->device->native, stream->proxy);
    if (!stream->borrowed)
        stream->device->ops->stream_destroy(stream->device->native, stream->native);
    if (!is_device_stream(stream))
        free(stream);
}

void pf_stream_close(pfat_stream *stream) {
    pfat_device *device = stream->device;
    pf_capture_abandon(stream);
    pthread_mutex_lock(&device->lock);
    LIST_REMOVE(stream, link);
    pthread_mutex_unlock(&device->lock);
    if (!stream->borrowed && atomic_load(&stream->holds) > 1) { /* otherwise destroying it waits */
        pf_saved_error saved;
        pf_save_error(&saved);
        (void)device->ops->stream_sync(device->native, stream->native);
        pf_restore_error(&saved);
    }
    pf_stream_drop_hold(stream);
}

void pfat_stream_release(pfat_stream *stream) {
    if (!stream || pf_device_forked(stream->device))
        return;
    pfat_device *device = stream->device;
    if (!is_device_stream(stream)) {
        if (!pf_release(&stream->refs))
            return;
        pf_stream_close(stream);
    }
    pfat_device_release(device);
}

pfat_status pf_check_stream(const pfat_device *device, const pfat_stream *stream, const char *what) {
    if (stream->device == device)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                   "%s belongs to %s, but the stream to %s%s; use a stream of the same device", what,
                   device->info->id, stream->device->info->id,
                   stream->device->runtime == device->runtime ? "" : " in another runtime");
}

bool pf_stream_is_capturing(const pfat_stream *stream) {
    const pfat_device *device = stream->device;
    return (device->info->capabilities & PFAT_CAN_GRAPHS) &&
           device->ops->is_capturing(device->native, stream->native);
}

bool pfat_stream_is_capturing(const pfat_stream *stream) {
    return stream && !pf_device_forked(stream->device) && pf_stream_is_capturing(stream);
}

/* A GPU's driver would refuse too, but would spoil the capture in doing so. */
static pfat_status enter_to_wait(const pfat_stream *stream) {
    PF_TRY(pf_device_enter(stream->device, 0));
    if ((stream->borrowed || atomic_load(&stream->device->captures)) && pf_stream_is_capturing(stream))
        return pf_fail(PFAT_ERROR_BUSY,
                       "the stream is being captured, so its work does not run; end the capture first");
    return PFAT_OK;
}

pfat_status pfat_sync(pfat_stream *stream) {
    PF_REQUIRE(stream);
    PF_TRY(enter_to_wait(stream));
    return PF_DRIVE(stream->device, stream_sync, stream->native);
}

pfat_status pfat_stream_query(pfat_stream *stream) {
    PF_REQUIRE(stream);
    PF_TRY(enter_to_wait(stream));
    return PF_DRIVE(stream->device, stream_query, stream->native);
}

pfat_status pfat_stream_callback(pfat_stream *stream, void (*function)(void *user), void *user) {
    PF_REQUIRE(stream);
    PF_REQUIRE(function);
    PF_TRY(pf_device_enter(stream->device, PFAT_CAN_CALLBACKS));
    return PF_DRIVE(stream->device, stream_callback, stream->native, function, user);
}
