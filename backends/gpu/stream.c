/* Streams and events. */
#include "backends/gpu/gpu.h"

#include <stdlib.h>

pfat_status pf_gpu_stream_create(void *device, void **out_stream) {
    PF_GPU_RETURN(device, pf_gpu(device)->stream_create, out_stream, PF_GPU_STREAM_NON_BLOCKING);
}

void pf_gpu_stream_destroy(void *device, void *stream) {
    pf_gpu_quietly(device, pf_gpu(device)->stream_sync, stream);
    pf_gpu_quietly(device, pf_gpu(device)->stream_destroy, stream);
}

pfat_status pf_gpu_stream_sync(void *device, void *stream) {
    PF_GPU_RETURN(device, pf_gpu(device)->stream_sync, stream);
}

pfat_status pf_gpu_stream_query(void *device, void *stream) {
    PF_GPU_RETURN(device, pf_gpu(device)->stream_query, stream);
}

pfat_status pf_gpu_stream_wait(void *device, void *stream, void *event) {
    PF_GPU_RETURN(device, pf_gpu(device)->stream_wait, stream, event, 0);
}

pfat_status pf_gpu_stream_callback(void *device, void *stream, void (*function)(void *), void *user) {
    PF_GPU_RETURN(device, pf_gpu(device)->stream_callback, stream, function, user);
}

pfat_status pf_gpu_foreign_stream(void) {
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                   "the stream belongs to another device or context. Wrap it with the device that made it");
}

pfat_status pf_gpu_event_create(void *device, void **out_event) {
    PF_GPU_RETURN(device, pf_gpu(device)->event_create, out_event, PF_GPU_EVENT_DEFAULT);
}

void pf_gpu_event_destroy(void *device, void *event) {
    pf_gpu_quietly(device, pf_gpu(device)->event_destroy, event);
}

pfat_status pf_gpu_event_record(void *device, void *event, void *stream) {
    PF_GPU_RETURN(device, pf_gpu(device)->event_record, event, stream);
}

pfat_status pf_gpu_event_sync(void *device, void *event) {
    PF_GPU_RETURN(device, pf_gpu(device)->event_sync, event);
}

pfat_status pf_gpu_event_query(void *device, void *event) {
    PF_GPU_RETURN(device, pf_gpu(device)->event_query, event);
}

pfat_status pf_gpu_event_elapsed(void *device, void *start, void *end, double *out_ms) {
    const pf_gpu_api *api = pf_gpu(device);
    float ms = 0;
    int result;
    PF_GPU_RUN(result, device, api->event_elapsed(&ms, start, end));
    *out_ms = ms;
    return pf_gpu_status(pf_gpu_driver_of(device), (const void *)&api->event_elapsed, result);
}

/* A HIP event goes on referring to the stream that recorded it, which its user may release or capture. So the
 * one that is waited for is recorded in a private stream, which has waited for the user's. */
typedef struct event_proxy {
    void *stream;
    void *in_users_stream;
    void *in_own_stream;
} event_proxy;

pfat_status pf_gpu_proxy_record(void *device, void **proxy, void *stream, void **out_event) {
    if (!*proxy)
        *proxy = calloc(1, sizeof(event_proxy));
    event_proxy *self = *proxy;
    if (!self)
        return pf_out_of_memory();
    if (!self->stream)
        PF_TRY(pf_gpu_stream_create(device, &self->stream));
    if (!self->in_users_stream)
        PF_TRY(pf_gpu_event_create(device, &self->in_users_stream));
    if (!self->in_own_stream)
        PF_TRY(pf_gpu_event_create(device, &self->in_own_stream));
    PF_TRY(pf_gpu_event_record(device, self->in_users_stream, stream));
    PF_TRY(pf_gpu_stream_wait(device, self->stream, self->in_users_stream));
    PF_TRY(pf_gpu_event_record(device, self->in_own_stream, self->stream));
    *out_event = self->in_own_stream;
    return PFAT_OK;
}

void pf_gpu_proxy_destroy(void *device, void *proxy) {
    event_proxy *self = proxy;
    if (self->stream)
        pf_gpu_stream_destroy(device, self->stream);
    if (self->in_users_stream)
        pf_gpu_event_destroy(device, self->in_users_stream);
    if (self->in_own_stream)
        pf_gpu_event_destroy(device, self->in_own_stream);
    free(self);
}
