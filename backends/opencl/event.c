/* Events. An OpenCL event belongs to one command, so each record replaces it with a new marker's. */
#include "backends/opencl/stream.h"

#include <stdlib.h>

typedef struct cl_timer {
    pf_cl_device *device;
    cl_event marker;
} cl_timer;

pfat_status pf_cl_event_create(void *handle, void **out_event) {
    cl_timer *timer = malloc(sizeof *timer);
    if (!timer)
        return pf_out_of_memory();
    *timer = (cl_timer){.device = handle};
    *out_event = timer;
    return PFAT_OK;
}

void pf_cl_event_destroy(void *handle, void *event) {
    const pf_cl_device *device = handle;
    cl_timer *timer = event;
    if (timer->marker)
        (void)device->api.clReleaseEvent(timer->marker);
    free(timer);
}

pfat_status pf_cl_event_record(void *handle, void *event, void *queue) {
    pf_cl_device *device = handle;
    cl_timer *timer = event;
    cl_event marker = NULL;
    pthread_mutex_lock(&device->lock);
    const pfat_status status = pf_cl_stream_mark(device, queue, "recording an event", &marker);
    if (status == PFAT_OK && timer->marker)
        (void)device->api.clReleaseEvent(timer->marker);
    if (status == PFAT_OK)
        timer->marker = marker;
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* Waits for the latest record, and gives its time on the device's clock if `out_ns` is not NULL. */
static pfat_status await(const cl_timer *timer, cl_ulong *out_ns) {
    pf_cl_device *device = timer->device;
    pthread_mutex_lock(&device->lock);
    cl_event marker = timer->marker;
    (void)device->api.clRetainEvent(marker);
    pthread_mutex_unlock(&device->lock);

    pfat_status status = pf_cl_check(device->api.clWaitForEvents(1, &marker), "waiting for an event");
    if (status == PFAT_OK && out_ns)
        status = pf_cl_check(device->api.clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END,
                                                                 sizeof *out_ns, out_ns, NULL),
                             "reading an event's time, which needs a queue with profiling enabled,");
    (void)device->api.clReleaseEvent(marker);
    return status;
}

pfat_status pf_cl_event_sync(void *handle, void *event) {
    (void)handle;
    return await(event, NULL);
}

pfat_status pf_cl_event_query(void *handle, void *event) {
    pf_cl_device *device = handle;
    const cl_timer *timer = event;
    pthread_mutex_lock(&device->lock);
    const pfat_status status = pf_cl_progress(device, timer->marker);
    pthread_mutex_unlock(&device->lock);
    return status;
}

pfat_status pf_cl_event_elapsed(void *handle, void *start, void *end, double *out_ms) {
    (void)handle;
    cl_ulong start_ns = 0;
    cl_ulong end_ns = 0;
    PF_TRY(await(start, &start_ns));
    PF_TRY(await(end, &end_ns));
    *out_ms = (double)(int64_t)(end_ns - start_ns) / 1e6;
    return PFAT_OK;
}

static pfat_status enqueue_wait(pf_cl_device *device, const void *queue, const cl_timer *timer) {
    static const char action[] = "making a stream wait";
    pf_cl_stream *stream = NULL;
    cl_event done = NULL;
    PF_TRY(pf_cl_stream_find_live(device, queue, action, &stream));
    PF_TRY(pf_cl_check(device->api.clEnqueueBarrierWithWaitList(stream->queue, 1, &timer->marker, &done),
                       action));
    pf_cl_stream_advance(device, stream, done);
    return PFAT_OK;
}

pfat_status pf_cl_stream_wait(void *handle, void *queue, void *event) {
    pf_cl_device *device = handle;
    const cl_timer *timer = event;
    /* A queue cannot wait for another context's event, so the host does. */
    if (timer->device != device)
        return await(timer, NULL);
    pthread_mutex_lock(&device->lock);
    const pfat_status status = enqueue_wait(device, queue, timer);
    pthread_mutex_unlock(&device->lock);
    return status;
}
