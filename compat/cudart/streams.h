/* Streams. polyfat's are all independent, so the default stream's ordering is made of events: it waits for
 * the blocking streams that have had work since it last did, and each of them waits for it in the same way.
 */
#ifndef POLYFAT_COMPAT_CUDART_STREAMS_H
#define POLYFAT_COMPAT_CUDART_STREAMS_H

#include "compat/cudart/devices.h"
#include "compat/cudart/graphs.h"
#include "compat/cudart/handles.h"

namespace cudart {

struct Capture;
struct StreamOrder;
using Stream = CUstream_st;

} // namespace cudart

struct CUstream_st {
  public:
    CUstream_st(cudart::Device &owner, cudart::StreamOrder &order_of_device, unsigned created_with);

    /* Calls `enqueue` with polyfat's stream, in its place among the device's other streams. */
    template <typename Enqueue> void run(Enqueue &&enqueue) {
        wait_for_others();
        enqueue(native.get());
        note_work();
    }

    /* The same, or in a capture a node that will do so. `enqueue` must own all that it uses. */
    template <typename Enqueue> void submit(cudaGraphNodeType type, Enqueue &&enqueue) {
        if (capture)
            record({type, std::forward<Enqueue>(enqueue), {}});
        else
            run(enqueue);
    }

    /* Adds a node to the capture. */
    void record(cudart::Operation operation);

    /* Fails if the stream is being captured, and invalidates that capture. */
    void refuse_capture(const char *what) const;

    void synchronize();
    bool is_idle();

    /* Makes its later work wait for all that `other` has now. */
    void wait_for(CUstream_st &other);

    bool is_default() const;
    bool is_blocking() const {
        return !(flags & cudaStreamNonBlocking);
    }

    cudart::Device &device;
    cudart::StreamOrder &order;
    const unsigned flags;
    const cudart::OwnedStream native;

    std::shared_ptr<cudart::Capture> capture;
    std::vector<cudaGraphNode_t> last_nodes; /* of that capture: those which its next node follows */

  private:
    void wait_for_others();
    void note_work();

    const cudart::OwnedEvent mark;
    std::atomic<bool> has_new_work{false}; /* which the default stream has not waited for */
    std::atomic<uint64_t> default_work_seen{0};
};

namespace cudart {

/* What a device's streams share. */
struct StreamOrder {
    std::shared_ptr<Stream> default_stream;
    std::mutex lock;                        /* while one stream is made to wait for another */
    std::atomic<uint64_t> default_work{0};  /* counts what the default stream has been given */
    std::atomic<uint64_t> blocking_work{0}; /* and all the blocking streams */
    std::atomic<uint64_t> blocking_work_seen{0};
    std::atomic<int> blocking_captures{0};
};

/* Takes the handles of the default streams too, for the current device. */
std::shared_ptr<Stream> stream_for(cudaStream_t handle);

/* Waits for all its streams. */
void synchronize(Device &device);

/* For a destructor or a reset: says whether that succeeded. */
bool try_to_synchronize(Device &device) noexcept;

void destroy_streams(const Device &device);

} // namespace cudart

#endif
