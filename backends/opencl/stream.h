/* Streams: in-order command queues, and what is remembered about each. */
#ifndef POLYFAT_BACKENDS_OPENCL_STREAM_H
#define POLYFAT_BACKENDS_OPENCL_STREAM_H

#include "backends/opencl/device.h"

struct pf_cl_stream {
    pf_cl_stream *next;
    cl_command_queue queue;
    cl_event last;        /* of the latest command, since OpenCL cannot say whether a queue is idle */
    pf_cl_graph *capture; /* NULL unless commands are being recorded */
    pf_cl_retirement *oldest_retirement, *newest_retirement;
};

pfat_status pf_cl_stream_create(void *handle, void **out_queue);
void pf_cl_stream_destroy(void *handle, void *queue);
pfat_status pf_cl_stream_adopt(void *handle, void *queue);
pfat_status pf_cl_stream_sync(void *handle, void *queue);
pfat_status pf_cl_stream_query(void *handle, void *queue);
pfat_status pf_cl_device_sync(void *handle);
pfat_status pf_cl_device_check(void *handle);

/* All that follow need the lock. */

pfat_status pf_cl_stream_find(const pf_cl_device *device, const void *queue, pf_cl_stream **out_stream);

/* The same for an `action` that cannot be part of a graph: it fails during a capture. */
pfat_status pf_cl_stream_find_live(const pf_cl_device *device, const void *queue, const char *action,
                                   pf_cl_stream **out_stream);

/* Takes over the event of a command that has just been enqueued, and makes the queue start on it. */
void pf_cl_stream_advance(pf_cl_device *device, pf_cl_stream *stream, cl_event done);

/* Enqueues a marker, and gives a reference to its event. */
pfat_status pf_cl_stream_mark(pf_cl_device *device, const void *queue, const char *action,
                              cl_event *out_event);

/* PFAT_OK if the command is complete or `event` is NULL, PFAT_ERROR_BUSY if not, or PFAT_ERROR_DEVICE_LOST.
 */
pfat_status pf_cl_progress(pf_cl_device *device, cl_event event);

#endif
