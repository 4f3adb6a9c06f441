/* Stream capture. The work becomes nodes of a graph, and reaches no driver until that is instantiated. */
#ifndef POLYFAT_COMPAT_CUDART_CAPTURE_H
#define POLYFAT_COMPAT_CUDART_CAPTURE_H

#include "compat/cudart/streams.h"

namespace cudart {

struct Capture {
    std::shared_ptr<Graph> graph = std::make_shared<Graph>();
    std::vector<std::weak_ptr<Stream>> streams; /* the first began it; empty once it has ended */
    std::atomic<bool> invalidated{false};
};

/* Fails, and makes the end of the capture fail too. */
[[noreturn]] void invalidate(Capture &capture, cudaError_t code, const std::string &message);

/* For work in the default stream, which would have to wait for those captures. */
void invalidate_blocking_captures(const Device &device);

/* What waiting for a captured event does. */
void join_capture(const std::shared_ptr<Stream> &stream, const std::shared_ptr<Capture> &capture,
                  const std::vector<cudaGraphNode_t> &after);

/* For a stream that is being destroyed. */
void abandon_capture(Stream &stream);

} // namespace cudart

#endif
