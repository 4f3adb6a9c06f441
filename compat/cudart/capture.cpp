#include "compat/cudart/capture.h"

#include <algorithm>
#include <set>

namespace cudart {
namespace {

void enter_capture(const std::shared_ptr<Stream> &stream, const std::shared_ptr<Capture> &capture) {
    if (stream->is_default())
        fail(cudaErrorStreamCaptureUnsupported, "the default stream cannot be captured");
    capture->streams.push_back(stream);
    stream->capture = capture;
    stream->order.blocking_captures += stream->is_blocking();
}

void leave_capture(Stream &stream) {
    stream.capture.reset();
    stream.last_nodes.clear();
    stream.order.blocking_captures -= stream.is_blocking();
}

void end_capture(Capture &capture) {
    for (const std::weak_ptr<Stream> &member : capture.streams)
        if (const std::shared_ptr<Stream> stream = member.lock())
            leave_capture(*stream);
    capture.streams.clear();
}

bool began(const Stream &stream) {
    return stream.capture->streams.front().lock().get() == &stream;
}

size_t count_with_ancestors(std::vector<cudaGraphNode_t> nodes) {
    std::set<cudaGraphNode_t> seen;
    while (!nodes.empty()) {
        cudaGraphNode_t node = nodes.back();
        nodes.pop_back();
        if (seen.insert(node).second)
            nodes.insert(nodes.end(), node->after.begin(), node->after.end());
    }
    return seen.size();
}

void refuse_if_invalidated(const Capture &capture) {
    if (capture.invalidated)
        fail(cudaErrorStreamCaptureInvalidated, "an earlier call failed during the capture");
}

} // namespace

void invalidate(Capture &capture, cudaError_t code, const std::string &message) {
    capture.invalidated = true;
    fail(code, message);
}

void invalidate_blocking_captures(const Device &device) {
    for (const std::shared_ptr<Stream> &stream : singleton<Handles<Stream>>().all())
        if (&stream->device == &device && stream->is_blocking() && stream->capture)
            stream->capture->invalidated = true;
    fail(cudaErrorStreamCaptureImplicit, "the default stream would wait for a stream that is being captured");
}

void join_capture(const std::shared_ptr<Stream> &stream, const std::shared_ptr<Capture> &capture,
                  const std::vector<cudaGraphNode_t> &after) {
    require(!capture->streams.empty(), "the event was recorded in a capture that has ended");
    if (!stream->capture)
        enter_capture(stream, capture);
    else if (stream->capture != capture)
        invalidate(*stream->capture, cudaErrorStreamCaptureMerge,
                   "the event was recorded in another capture");
    std::vector<cudaGraphNode_t> &last = stream->last_nodes;
    for (cudaGraphNode_t node : after)
        if (std::find(last.begin(), last.end(), node) == last.end())
            last.push_back(node);
}

void abandon_capture(Stream &stream) {
    const std::shared_ptr<Capture> capture = stream.capture;
    if (capture && began(stream))
        end_capture(*capture);
    else if (capture)
        leave_capture(stream);
}

} // namespace cudart

using namespace cudart;

void CUstream_st::record(Operation operation) {
    refuse_if_invalidated(*capture);
    last_nodes = {capture->graph->add(std::move(operation), last_nodes)};
}

void CUstream_st::refuse_capture(const char *what) const {
    if (capture)
        invalidate(*capture, cudaErrorStreamCaptureUnsupported, std::string(what) + " cannot be captured");
}

/* Every mode is the relaxed one. */
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    return call([&] {
        const std::shared_ptr<Stream> origin = stream_for(stream);
        if (origin->capture)
            fail(cudaErrorIllegalState, "the stream is being captured already");
        enter_capture(origin, std::make_shared<Capture>());
    });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    return call([&] {
        at(graph) = nullptr;
        const std::shared_ptr<Stream> origin = stream_for(stream);
        const std::shared_ptr<Capture> capture = origin->capture;
        if (!capture)
            fail(cudaErrorIllegalState, "the stream is not being captured");
        if (!began(*origin))
            fail(cudaErrorStreamCaptureUnmatched, "the capture began in another stream");
        const bool joined = count_with_ancestors(origin->last_nodes) == capture->graph->nodes.size();
        end_capture(*capture);
        refuse_if_invalidated(*capture);
        if (!joined)
            fail(cudaErrorStreamCaptureUnjoined,
                 "another stream has captured work that this one has not waited for");
        *graph = singleton<Handles<Graph>>().add(capture->graph);
    });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
    return call([&] {
        const std::shared_ptr<Capture> capture = stream_for(stream)->capture;
        at(status) = !capture               ? cudaStreamCaptureStatusNone
                     : capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                            : cudaStreamCaptureStatusActive;
    });
}
