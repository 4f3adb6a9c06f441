#include "backends/opencl/command.h"

#include <stdlib.h>

static pfat_status check_rows(const pf_cl_device *device, pfat_ptr address, size_t pitch,
                              const pf_cl_copy *copy) {
    return pf_cl_check_range(device, address, pitch * (copy->rows - 1) + copy->row_bytes);
}

/* OpenCL forbids this, but a driver may crash instead of saying so. */
static pfat_status check_apart(const pf_cl_copy *copy) {
    /* Both sides' rows are in ascending order, so they are walked as in a merge. */
    for (size_t to_row = 0, from_row = 0; to_row < copy->rows && from_row < copy->rows;) {
        const pfat_ptr to = copy->to + (to_row * copy->to_pitch);
        const pfat_ptr from = copy->from + (from_row * copy->from_pitch);
        if ((to < from ? from - to : to - from) < copy->row_bytes)
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                           "the copy's source and destination overlap; copy through another buffer");
        to_row += to < from;
        from_row += from < to;
    }
    return PFAT_OK;
}

static pfat_status enqueue_copy(pf_cl_device *device, pf_cl_stream *stream, pf_cl_copy copy) {
    if (copy.kind != PF_COPY_TO_HOST)
        PF_TRY(check_rows(device, copy.to, copy.to_pitch, &copy));
    if (copy.kind != PF_COPY_TO_DEVICE)
        PF_TRY(check_rows(device, copy.from, copy.from_pitch, &copy));
    if (copy.to_pitch == copy.row_bytes && copy.from_pitch == copy.row_bytes) {
        copy.row_bytes *= copy.rows;
        copy.rows = 1;
    }
    PF_TRY(check_apart(&copy));
    /* Neither SVM nor USM has a rectangular copy. */
    for (size_t row = 0; row < copy.rows; row++) {
        cl_event done = NULL;
        const cl_int code =
            (device->traits.uses_usm ? device->api.clEnqueueMemcpyINTEL : device->api.clEnqueueSVMMemcpy)(
                stream->queue, false, pf_cl_pointer(copy.to + (row * copy.to_pitch)),
                pf_cl_pointer(copy.from + (row * copy.from_pitch)), copy.row_bytes, 0, NULL, &done);
        PF_TRY(pf_cl_check(code, "copying memory"));
        pf_cl_stream_advance(device, stream, done);
    }
    return PFAT_OK;
}

static pfat_status enqueue_fill(const pf_cl_device *device, cl_command_queue queue, const pf_cl_fill *fill,
                                cl_event *out_done) {
    const size_t size = fill->width * fill->count;
    PF_TRY(pf_cl_check_range(device, fill->to, size));
    const cl_int code =
        (device->traits.uses_usm ? device->api.clEnqueueMemFillINTEL : device->api.clEnqueueSVMMemFill)(
            queue, pf_cl_pointer(fill->to), &fill->value, fill->width, size, 0, NULL, out_done);
    return pf_cl_check(code, "filling memory");
}

static void run_callback(void *argument) {
    const pf_cl_callback *callback = argument;
    callback->function(callback->user);
}

/* Where the device cannot run host functions, a user event holds the queue while the driver calls back. */
typedef struct gate {
    pf_cl_callback callback;
    cl_event opened;
    cl_int (*set_status)(cl_event, cl_int);
    cl_int (*release)(cl_event);
} gate;

static void open_gate(gate *held) {
    const gate copy = *held;
    free(held);
    (void)copy.set_status(copy.opened, CL_COMPLETE);
    (void)copy.release(copy.opened);
}

static void on_gate_reached(cl_event marker, cl_int status, void *argument) {
    (void)marker;
    gate *held = argument;
    if (status == CL_COMPLETE)
        run_callback(&held->callback);
    open_gate(held);
}

static cl_int enqueue_gate(const pf_cl_device *device, cl_command_queue queue, pf_cl_callback callback,
                           cl_event *out_done) {
    const pf_cl_api *api = &device->api;
    cl_int code = CL_OUT_OF_HOST_MEMORY;
    gate *held = malloc(sizeof *held);
    cl_event opened = held ? api->clCreateUserEvent(device->context, &code) : NULL;
    if (!opened) {
        free(held);
        return code;
    }
    *held = (gate){callback, opened, api->clSetUserEventStatus, api->clReleaseEvent};
    cl_event reached = NULL;
    code = api->clEnqueueMarkerWithWaitList(queue, 0, NULL, &reached);
    if (code == CL_SUCCESS)
        code = api->clEnqueueBarrierWithWaitList(queue, 1, &opened, out_done);
    if (code == CL_SUCCESS)
        code = api->clSetEventCallback(reached, CL_COMPLETE, on_gate_reached, held);
    if (code != CL_SUCCESS)
        open_gate(held);
    if (reached)
        (void)api->clReleaseEvent(reached);
    return code;
}

static pfat_status enqueue_callback(const pf_cl_device *device, cl_command_queue queue,
                                    pf_cl_callback callback, cl_event *out_done) {
    const cl_int code =
        device->traits.native_kernels
            ? device->api.clEnqueueNativeKernel(queue, run_callback, &callback, sizeof callback, 0, NULL,
                                                NULL, 0, NULL, out_done)
            : enqueue_gate(device, queue, callback, out_done);
    return pf_cl_check(code, "enqueuing a host callback");
}

static pfat_status enqueue(pf_cl_device *device, pf_cl_stream *stream, const pf_cl_command *command) {
    cl_event done = NULL;
    pfat_status status = PFAT_OK;
    switch (command->type) {
    case PF_CL_COPY:
        return enqueue_copy(device, stream, command->copy);
    case PF_CL_LAUNCH:
        status = pf_cl_kernel_enqueue(device, command->kernel, stream->queue, &command->launch, &done);
        break;
    case PF_CL_FILL:
        status = enqueue_fill(device, stream->queue, &command->fill, &done);
        break;
    case PF_CL_CALLBACK:
        status = enqueue_callback(device, stream->queue, command->callback, &done);
        break;
    }
    if (done)
        pf_cl_stream_advance(device, stream, done);
    return status;
}

pfat_status pf_cl_submit(pf_cl_device *device, const void *queue, const pf_cl_command *commands,
                         size_t count) {
    pf_cl_stream *stream = NULL;
    pthread_mutex_lock(&device->lock);
    pfat_status status = pf_cl_stream_find(device, queue, &stream);
    for (size_t i = 0; status == PFAT_OK && i < count; i++)
        status = stream->capture ? pf_cl_graph_append(stream->capture, &commands[i])
                                 : enqueue(device, stream, &commands[i]);
    pthread_mutex_unlock(&device->lock);
    return status;
}

pfat_status pf_cl_launch(void *handle, void *kernel, void *queue, const pf_launch *launch) {
    const pf_cl_command command = {.type = PF_CL_LAUNCH, .kernel = kernel, .launch = *launch};
    return pf_cl_submit(handle, queue, &command, 1);
}

pfat_status pf_cl_copy_1d(void *handle, void *queue, pf_copy_kind kind, pfat_ptr to, pfat_ptr from,
                          size_t size) {
    return pf_cl_copy_2d(handle, queue, kind, to, size, from, size, size, 1);
}

pfat_status pf_cl_copy_2d(void *handle, void *queue, pf_copy_kind kind, pfat_ptr to, size_t to_pitch,
                          pfat_ptr from, size_t from_pitch, size_t row_bytes, size_t rows) {
    const pf_cl_command command = {.type = PF_CL_COPY,
                                   .copy = {kind, to, from, to_pitch, from_pitch, row_bytes, rows}};
    return pf_cl_submit(handle, queue, &command, 1);
}

pfat_status pf_cl_fill_memory(void *handle, void *queue, pfat_ptr to, uint32_t value, size_t width,
                              size_t count) {
    const pf_cl_command command = {.type = PF_CL_FILL, .fill = {to, value, width, count}};
    return pf_cl_submit(handle, queue, &command, 1);
}

pfat_status pf_cl_stream_callback(void *handle, void *queue, void (*function)(void *), void *user) {
    const pf_cl_command command = {.type = PF_CL_CALLBACK, .callback = {function, user}};
    return pf_cl_submit(handle, queue, &command, 1);
}
