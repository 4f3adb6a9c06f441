#include "backends/opencl/stream.h"

#include "backends/opencl/command.h"

#include <stdlib.h>

static pf_cl_stream *lookup(const pf_cl_device *device, const void *queue) {
    pf_cl_stream *stream = device->streams;
    while (stream && stream->queue != queue)
        stream = stream->next;
    return stream;
}

pfat_status pf_cl_stream_find(const pf_cl_device *device, const void *queue, pf_cl_stream **out_stream) {
    *out_stream = lookup(device, queue);
    if (!*out_stream)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "the stream's command queue has been destroyed");
    return PFAT_OK;
}

pfat_status pf_cl_stream_find_live(const pf_cl_device *device, const void *queue, const char *action,
                                   pf_cl_stream **out_stream) {
    PF_TRY(pf_cl_stream_find(device, queue, out_stream));
    if ((*out_stream)->capture)
        return pf_fail(PFAT_ERROR_BUSY,
                       "%s is not possible while an OpenCL stream is captured; end the capture first",
                       action);
    return PFAT_OK;
}

static cl_int execution_status(pf_cl_device *device, cl_event event) {
    cl_int status = CL_COMPLETE;
    if (event)
        (void)device->api.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                         NULL);
    if (status < 0 && device->fault == CL_SUCCESS)
        device->fault = status;
    return status;
}

static pfat_status fault_status(const pf_cl_device *device) {
    if (device->fault == CL_SUCCESS)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_DEVICE_LOST,
                   "a command failed on %s with OpenCL status %d; release the device and open it again",
                   device->traits.info.name, device->fault);
}

pfat_status pf_cl_progress(pf_cl_device *device, cl_event event) {
    const cl_int status = execution_status(device, event);
    PF_TRY(fault_status(device));
    return status == CL_COMPLETE ? PFAT_OK : pf_fail(PFAT_ERROR_BUSY, "the work has not finished");
}

void pf_cl_stream_advance(pf_cl_device *device, pf_cl_stream *stream, cl_event done) {
    if (stream->last) {
        (void)execution_status(device, stream->last);
        (void)device->api.clReleaseEvent(stream->last);
    }
    stream->last = done;
    (void)device->api.clFlush(stream->queue);
}

pfat_status pf_cl_stream_mark(pf_cl_device *device, const void *queue, const char *action,
                              cl_event *out_event) {
    pf_cl_stream *stream = NULL;
    PF_TRY(pf_cl_stream_find_live(device, queue, action, &stream));
    PF_TRY(pf_cl_check(device->api.clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, out_event), action));
    (void)device->api.clRetainEvent(*out_event);
    pf_cl_stream_advance(device, stream, *out_event);
    return PFAT_OK;
}

/* Needs the lock. Takes over the reference to the queue, even when it fails. */
static pfat_status add_stream(pf_cl_device *device, cl_command_queue queue) {
    pf_cl_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        (void)device->api.clReleaseCommandQueue(queue);
        return pf_out_of_memory();
    }
    *stream = (pf_cl_stream){.next = device->streams, .queue = queue};
    device->streams = stream;
    return PFAT_OK;
}

pfat_status pf_cl_stream_create(void *handle, void **out_queue) {
    pf_cl_device *device = handle;
    const cl_ulong properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_int code = CL_SUCCESS;
    cl_command_queue queue =
        device->api.clCreateCommandQueueWithProperties(device->context, device->id, properties, &code);
    PF_TRY(pf_cl_check(code, "creating a command queue"));
    pthread_mutex_lock(&device->lock);
    const pfat_status status = add_stream(device, queue);
    pthread_mutex_unlock(&device->lock);
    *out_queue = status == PFAT_OK ? queue : NULL;
    return status;
}

static bool can_adopt(const pf_cl_device *device, cl_command_queue queue) {
    cl_context context = NULL;
    cl_ulong properties = 0;
    /* Objects of one driver share a dispatch table, and a driver cannot be asked about another's. */
    if (!queue || *(void *const *)queue != *(void *const *)device->context)
        return false;
    (void)device->api.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), (void *)&context,
                                            NULL);
    (void)device->api.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    return context == device->context && !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

/* Nothing tells a backend when a borrowed stream is released, so its queue is kept until the device closes.
 */
pfat_status pf_cl_stream_adopt(void *handle, void *queue) {
    pf_cl_device *device = handle;
    if (!can_adopt(device, queue))
        return pf_fail(
            PFAT_ERROR_INVALID_ARGUMENT,
            "only an in-order queue of this device's own context can be borrowed; CL_QUEUE_CONTEXT "
            "of pfat_stream_native() gives that context");
    pfat_status status = PFAT_OK;
    pthread_mutex_lock(&device->lock);
    if (!lookup(device, queue)) {
        (void)device->api.clRetainCommandQueue(queue);
        status = add_stream(device, queue);
    }
    pthread_mutex_unlock(&device->lock);
    return status;
}

void pf_cl_stream_destroy(void *handle, void *queue) {
    pf_cl_device *device = handle;
    (void)device->api.clFinish(queue);
    pthread_mutex_lock(&device->lock);
    pf_cl_stream **link = &device->streams;
    while (*link && (*link)->queue != queue)
        link = &(*link)->next;
    pf_cl_stream *stream = *link;
    if (stream) {
        *link = stream->next;
        pf_cl_stream_advance(device, stream, NULL);
        pf_cl_free_retired(device, stream);
    }
    pthread_mutex_unlock(&device->lock);
    if (!stream)
        return;
    pf_cl_graph_destroy(device, stream->capture);
    (void)device->api.clReleaseCommandQueue(queue);
    free(stream);
}

pfat_status pf_cl_device_check(void *handle) {
    pf_cl_device *device = handle;
    pthread_mutex_lock(&device->lock);
    for (pf_cl_stream *stream = device->streams; stream; stream = stream->next) {
        (void)execution_status(device, stream->last);
        pf_cl_free_retired(device, stream);
    }
    const pfat_status status = fault_status(device);
    pthread_mutex_unlock(&device->lock);
    return status;
}

pfat_status pf_cl_stream_sync(void *handle, void *queue) {
    pf_cl_device *device = handle;
    pf_cl_stream *stream = NULL;
    pthread_mutex_lock(&device->lock);
    const pfat_status status = pf_cl_stream_find_live(device, queue, "waiting", &stream);
    pthread_mutex_unlock(&device->lock);
    PF_TRY(status);
    const cl_int code = device->api.clFinish(queue);
    PF_TRY(pf_cl_device_check(device));
    return pf_cl_check(code, "waiting for a stream");
}

pfat_status pf_cl_stream_query(void *handle, void *queue) {
    pf_cl_device *device = handle;
    pf_cl_stream *stream = NULL;
    pthread_mutex_lock(&device->lock);
    pfat_status status = pf_cl_stream_find_live(device, queue, "a query", &stream);
    if (status == PFAT_OK)
        status = pf_cl_progress(device, stream->last);
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* Needs the lock. Appends the event of a new marker in each queue: `last` would miss what other code has
 * enqueued there. */
static pfat_status mark_every_queue(const pf_cl_device *device, pf_buffer *markers) {
    for (const pf_cl_stream *stream = device->streams; stream; stream = stream->next) {
        cl_event marker = NULL;
        PF_TRY(pf_cl_check(device->api.clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, &marker),
                           "waiting for the device"));
        pf_buffer_append(markers, (const void *)&marker, sizeof(cl_event));
        if (markers->failed)
            (void)device->api.clReleaseEvent(marker);
    }
    return pf_buffer_status(markers);
}

/* Waits for what is enqueued now. Other threads may go on enqueuing, and creating and destroying streams. */
pfat_status pf_cl_device_sync(void *handle) {
    pf_cl_device *device = handle;
    pf_buffer markers = {0};
    pthread_mutex_lock(&device->lock);
    const pfat_status status = mark_every_queue(device, &markers);
    pthread_mutex_unlock(&device->lock);

    const cl_event *events = (const void *)markers.data;
    for (size_t i = 0; i < markers.size / sizeof(cl_event); i++) {
        (void)device->api.clWaitForEvents(1, &events[i]);
        (void)device->api.clReleaseEvent(events[i]);
    }
    pf_buffer_free(&markers);
    PF_TRY(pf_cl_device_check(device));
    return status;
}
