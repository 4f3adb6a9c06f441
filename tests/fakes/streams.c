/* A fake driver's streams, events and graphs. */
#include "tests/fakes/core.h"

static int run_launch(const object *stream, const work *item) {
    object *module = first_object();
    while (module && module->serial != item->module_serial)
        module = module->next;
    if (!module)
        return misuse(INVALID_HANDLE, "the graph's module has been unloaded");
    module->streams |= stream->streams;
    fake_state.launches++;
    fake_state.last_launch = item->launch;
    fake_state.last_launch.stream = stream->handle;
    if (fake_state.on_launch)
        fake_state.on_launch(fake_state.user, &fake_state.last_launch);
    fake_state.last_launch.params = NULL;
    return SUCCESS;
}

static int perform(const object *stream, const work *item) {
    switch (item->kind) {
    case WORK_COPY:
        memmove((void *)item->to, (const void *)item->from, item->size);
        break;
    case WORK_FILL:
        for (size_t at = 0; at < item->size; at += item->width)
            memcpy((void *)(item->to + at), &item->value, item->width);
        break;
    case WORK_CALLBACK:
        item->function(item->user);
        break;
    case WORK_LAUNCH:
        return run_launch(stream, item);
    }
    return SUCCESS;
}

static void append_work(object *list, const work *item) {
    work *works = realloc(list->works, (list->work_count + 1) * sizeof *works);
    if (!works)
        abort();
    list->works = works;
    works[list->work_count] = *item;
    works[list->work_count++].launch.params = NULL;
}

static object *copy_works(fake_object_kind kind, const object *from) {
    object *copy = create_object(kind, 0);
    for (size_t i = 0; i < from->work_count; i++)
        append_work(copy, &from->works[i]);
    return copy;
}

int submit(void *stream, const work *item) {
    object *queue = find(FAKE_STREAM, stream);
    if (!queue)
        return INVALID_HANDLE;
    if (queue->spoiled)
        return failure(CAPTURE_INVALIDATED);
    if (!queue->capturing)
        return perform(queue, item);
    append_work(queue, item);
    return SUCCESS;
}

static bool runs_on_streams(const object *each) {
    return each->kind == FAKE_MODULE || each->kind == FAKE_GRAPH;
}

/* Waits for a stream or an event, or asks about it. */
static int finish(object *awaited, bool wait) {
    if (!awaited)
        return INVALID_HANDLE;
    if (awaited->capturing) {
        awaited->spoiled = true;
        return failure(CAPTURE_UNSUPPORTED);
    }
    for (object *each = first_object(); each; each = each->next)
        if (runs_on_streams(each) && each->device == awaited->device && (each->streams & awaited->streams)) {
            if (!wait && fake_state.hold_work)
                return failure(NOT_READY);
            each->streams &= ~awaited->streams;
        }
    return SUCCESS;
}

int finish_device(void) {
    return finish(&(object){.device = current_device(), .streams = UINT64_MAX}, true);
}

/* HIP spoils the captures of every device. */
API(cuCtxSynchronize, hipDeviceSynchronize)(void) {
    BEGIN(UNSAFE);
    for (object *each = first_object(); each; each = each->next)
        if (each->capturing && BY_VENDOR(each->device == current_device(), true))
            return finish(each, true);
    return finish_device();
}

API(cuStreamCreate, hipStreamCreateWithFlags)(void **out_stream, unsigned flags) {
    BEGIN(ON_DEVICE);
    static unsigned count;
    if (flags != 1)
        return misuse(INVALID_VALUE, "the stream would wait for the default stream");
    object *stream = create_object(FAKE_STREAM, 0);
    stream->streams = (uint64_t)2 << (count++ % 63); /* the lowest bit is the null stream's */
    *out_stream = stream;
    return SUCCESS;
}

API(cuStreamDestroy_v2, hipStreamDestroy)(void *stream) {
    BEGIN(INFALLIBLE);
    return destroy_handle(FAKE_STREAM, stream);
}

API(cuStreamSynchronize, hipStreamSynchronize)(void *stream) {
    BEGIN(UNSAFE);
    return finish(find(FAKE_STREAM, stream), true);
}

API(cuStreamQuery, hipStreamQuery)(void *stream) {
    BEGIN(UNSAFE);
    return finish(find(FAKE_STREAM, stream), false);
}

/* NULL if it has been destroyed. */
static object *recorder_of(const object *event) {
    object *recorder = first_object();
    while (recorder && recorder->serial != event->recorder)
        recorder = recorder->next;
    return recorder;
}

API(cuStreamWaitEvent, hipStreamWaitEvent)(void *stream, void *event, unsigned flags) {
    BEGIN(ON_DEVICE);
    object *waiter = find(FAKE_STREAM, stream);
    const object *awaited = find_on(FAKE_EVENT, event, ANY_DEVICE);
    if (!waiter || !awaited || flags)
        return INVALID_HANDLE;
    const object *recorder = recorder_of(awaited);
    if (recorder && recorder->capturing && !awaited->captured && BY_VENDOR(false, true))
        return failure(CAPTURE_ISOLATION);
    waiter->streams |= awaited->streams;
    return SUCCESS;
}

API(cuLaunchHostFunc, hipLaunchHostFunc)(void *stream, void (*function)(void *), void *user) {
    BEGIN(ON_DEVICE);
    return submit(stream, &(work){.kind = WORK_CALLBACK, .function = function, .user = user});
}

API(cuEventCreate, hipEventCreateWithFlags)(void **out_event, unsigned flags) {
    BEGIN(ON_DEVICE);
    if (flags)
        return misuse(INVALID_VALUE, "the event would not be timed");
    *out_event = create_object(FAKE_EVENT, 0);
    return SUCCESS;
}

API(cuEventDestroy_v2, hipEventDestroy)(void *event) {
    BEGIN(INFALLIBLE);
    return destroy_handle(FAKE_EVENT, event);
}

API(cuEventRecord, hipEventRecord)(void *event, void *stream) {
    BEGIN(ON_DEVICE);
    object *mark = find(FAKE_EVENT, event);
    const object *queue = find(FAKE_STREAM, stream);
    if (!mark || !queue)
        return INVALID_HANDLE;
    mark->streams = queue->streams;
    mark->captured = queue->capturing;
    mark->recorder = queue->serial;
    mark->recorded_at = fake_state.launches;
    return SUCCESS;
}

/* HIP looks at the stream that recorded the event, whatever has become of it. */
static int finish_event(void *event, bool wait) {
    object *mark = find(FAKE_EVENT, event);
    if (BY_VENDOR(true, !mark || !mark->recorder))
        return finish(mark, wait);
    object *recorder = recorder_of(mark);
    if (!recorder)
        return misuse(INVALID_HANDLE, "the event's stream has been destroyed");
    return finish(recorder->capturing ? recorder : mark, wait);
}

API(cuEventSynchronize, hipEventSynchronize)(void *event) {
    BEGIN(UNSAFE);
    return finish_event(event, true);
}

API(cuEventQuery, hipEventQuery)(void *event) {
    BEGIN(UNSAFE);
    return finish_event(event, false);
}

/* Each launch takes a millisecond. */
API(cuEventElapsedTime, hipEventElapsedTime)(float *out_ms, void *start, void *end) {
    BEGIN(ON_DEVICE);
    const object *first = find(FAKE_EVENT, start);
    const object *last = find(FAKE_EVENT, end);
    if (!first || !last || !first->streams || !last->streams)
        return misuse(INVALID_HANDLE, "an event has not been recorded");
    *out_ms = (float)(last->recorded_at - first->recorded_at);
    return SUCCESS;
}

API(cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode)(int *mode) {
    BEGIN(ANYWHERE | INFALLIBLE);
    const int previous = *thread_capture_mode();
    *thread_capture_mode() = *mode;
    *mode = previous;
    return SUCCESS;
}

API(cuStreamBeginCapture_v2, hipStreamBeginCapture)(void *stream, int mode) {
    BEGIN(ON_DEVICE);
    object *queue = find(FAKE_STREAM, stream);
    if (!queue)
        return INVALID_HANDLE;
    if (mode != CAPTURE_MODE_RELAXED)
        return misuse(INVALID_VALUE, "this mode ties the capture to one thread");
    if (!stream || (queue->capturing && !queue->ended))
        return failure(stream ? ILLEGAL_STATE : CAPTURE_UNSUPPORTED);
    queue->capturing = true;
    queue->spoiled = queue->ended = false;
    return SUCCESS;
}

/* A capture ends even if the call is made to fail. On HIP, a spoiled one lasts until another begins. */
API(cuStreamEndCapture, hipStreamEndCapture)(void *stream, void **out_recording) {
    __attribute__((cleanup(end_call))) int result = begin_call(__func__, ON_DEVICE);
    object *queue = lookup(FAKE_STREAM, stream);
    if (!queue || !queue->capturing)
        return result ? result : failure(ILLEGAL_STATE);
    if (!result && queue->spoiled)
        result = failure(CAPTURE_INVALIDATED);
    if (!result)
        *out_recording = copy_works(FAKE_RECORDING, queue);
    queue->capturing = queue->spoiled = queue->ended = BY_VENDOR(false, queue->spoiled);
    queue->work_count = 0;
    return result;
}

API(cuStreamIsCapturing, hipStreamIsCapturing)(void *stream, int *out_status) {
    BEGIN(INFALLIBLE);
    const object *queue = find(FAKE_STREAM, stream);
    if (!queue)
        return INVALID_HANDLE;
    *out_status = queue->capturing + queue->spoiled;
    return SUCCESS;
}

API(cuGraphDestroy, hipGraphDestroy)(void *recording) {
    BEGIN(INFALLIBLE);
    return destroy_handle(FAKE_RECORDING, recording);
}

API(cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags)(void **out_graph, void *recording,
                                                               unsigned long long flags) {
    BEGIN(ON_DEVICE);
    const object *recorded = find(FAKE_RECORDING, recording);
    if (!recorded || flags)
        return INVALID_HANDLE;
    *out_graph = copy_works(FAKE_GRAPH, recorded);
    return SUCCESS;
}

API(cuGraphLaunch, hipGraphLaunch)(void *graph, void *stream) {
    BEGIN(ON_DEVICE);
    object *replayed = find(FAKE_GRAPH, graph);
    object *queue = find(FAKE_STREAM, stream);
    if (!replayed || !queue)
        return INVALID_HANDLE;
    if (BY_VENDOR(queue->capturing, false)) /* HIP runs it at once */
        return finish(queue, true);
    replayed->streams |= queue->streams;
    int result = SUCCESS;
    for (size_t i = 0; i < replayed->work_count && !result; i++)
        result = perform(queue, &replayed->works[i]);
    return result;
}

API(cuGraphExecDestroy, hipGraphExecDestroy)(void *graph) {
    BEGIN(INFALLIBLE);
    const object *doomed = lookup(FAKE_GRAPH, graph);
    if (doomed && is_running(doomed) && BY_VENDOR(false, true))
        misuse(SUCCESS, "the graph is still running");
    return destroy_handle(FAKE_GRAPH, graph);
}

bool is_running(const object *used) {
    return used->streams && !fake_state.failed_call && !fake_state.devices[used->device].fault;
}
