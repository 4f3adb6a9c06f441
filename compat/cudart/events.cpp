#include "compat/cudart/capture.h"

struct CUevent_st {
    CUevent_st(cudart::Device &owner, unsigned created_with)
        : device(owner), flags(created_with), native(pfat_event_create, owner.handle()) {}

    cudart::Device &device;
    const unsigned flags;
    const cudart::OwnedEvent native;
    std::atomic<bool> recorded{false};

    /* If its latest record was in a capture. */
    std::shared_ptr<cudart::Capture> capture;
    std::vector<cudaGraphNode_t> last_nodes;
};

namespace cudart {
namespace {

using Event = CUevent_st;

std::shared_ptr<Event> event_outside_capture(cudaEvent_t handle) {
    std::shared_ptr<Event> event = singleton<Handles<Event>>().find(handle);
    if (event->capture)
        fail(cudaErrorCapturedEvent,
             "the event was last recorded in a capture, where it only orders streams");
    return event;
}

std::shared_ptr<Event> timed_event(cudaEvent_t handle) {
    std::shared_ptr<Event> event = event_outside_capture(handle);
    if (!event->recorded || event->flags & cudaEventDisableTiming)
        fail(cudaErrorInvalidResourceHandle,
             "the event has not been recorded, or was created without timing");
    return event;
}

void refuse_external(unsigned flags) {
    if (flags)
        check(
            pfat_set_error(PFAT_ERROR_UNSUPPORTED, "events that are external to a graph are not supported"));
}

} // namespace
} // namespace cudart

using namespace cudart;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    return call([&] {
        at(event) = singleton<Handles<Event>>().add(std::make_shared<Event>(current_device(), flags));
    });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return call([&] { singleton<Handles<Event>>().remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    return call([&] {
        refuse_external(flags);
        const std::shared_ptr<Event> mark = singleton<Handles<Event>>().find(event);
        const std::shared_ptr<Stream> queue = stream_for(stream);
        if (&mark->device != &queue->device)
            fail(cudaErrorInvalidResourceHandle, "the event and the stream are of different devices");
        if (mark->capture || queue->capture) {
            mark->capture = queue->capture;
            mark->last_nodes = queue->last_nodes;
        }
        if (queue->capture)
            return;
        queue->run([&](pfat_stream *native) { check(pfat_event_record(mark->native.get(), native)); });
        mark->recorded = true;
    });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return call([&] {
        refuse_external(flags);
        const std::shared_ptr<Event> mark = singleton<Handles<Event>>().find(event);
        const std::shared_ptr<Stream> queue = stream_for(stream);
        if (mark->capture)
            join_capture(queue, mark->capture, mark->last_nodes);
        else if (queue->capture && mark->recorded)
            invalidate(*queue->capture, cudaErrorStreamCaptureIsolation,
                       "a capture can wait only for events that were recorded inside it");
        else if (mark->recorded)
            queue->run([&](pfat_stream *native) { check(pfat_stream_wait(native, mark->native.get())); });
    });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return call([&] { check(pfat_event_sync(event_outside_capture(event)->native.get())); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    bool reached = true;
    const cudaError_t code =
        call([&] { reached = is_done(pfat_event_query(event_outside_capture(event)->native.get())); });
    return reached ? code : cudaErrorNotReady;
}

/* It waits for both, where CUDA would say that they are not ready. */
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return call([&] {
        double elapsed = 0;
        check(pfat_event_elapsed(timed_event(start)->native.get(), timed_event(end)->native.get(), &elapsed));
        at(milliseconds) = static_cast<float>(elapsed);
    });
}
