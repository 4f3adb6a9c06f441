#include "compat/cudart/streams.h"

#include "compat/cudart/capture.h"

#include <map>

namespace cudart {
namespace {

class StreamOrders {
  public:
    StreamOrder &of(Device &device) {
        thread_local StreamOrder *latest = nullptr;
        if (latest && &latest->default_stream->device == &device)
            return *latest;
        const std::lock_guard guard(lock);
        StreamOrder &order = orders[&device];
        if (!order.default_stream)
            order.default_stream = std::make_shared<Stream>(device, order, cudaStreamDefault);
        return *(latest = &order);
    }

  private:
    std::mutex lock;
    std::map<const Device *, StreamOrder> orders;
};

std::shared_ptr<Stream> default_stream(Device &device) {
    return singleton<StreamOrders>().of(device).default_stream;
}

Stream *create_stream(Device &device, unsigned flags) {
    require(flags <= cudaStreamNonBlocking, "the stream's flags are unknown");
    return singleton<Handles<Stream>>().add(
        std::make_shared<Stream>(device, singleton<StreamOrders>().of(device), flags));
}

/* cudaStreamPerThread, for each device that the thread has used it on. */
class ThreadStreams {
  public:
    ThreadStreams() = default;
    ThreadStreams(const ThreadStreams &) = delete;
    ThreadStreams &operator=(const ThreadStreams &) = delete;

    ~ThreadStreams() {
        for (const auto &entry : streams)
            if (const std::shared_ptr<Stream> stream = entry.second.lock())
                cudaStreamDestroy(stream.get());
    }

    std::shared_ptr<Stream> on(Device &device) {
        std::weak_ptr<Stream> &stream = streams[&device];
        if (stream.expired())
            stream = singleton<Handles<Stream>>().find(create_stream(device, cudaStreamDefault));
        return stream.lock();
    }

  private:
    std::map<const Device *, std::weak_ptr<Stream>> streams;
};

struct Callback {
    cudaStreamCallback_t function;
    cudaStream_t stream;
    void *user;
};

void run_callback(void *pointer) {
    const std::unique_ptr<Callback> callback(static_cast<Callback *>(pointer));
    callback->function(callback->stream, cudaSuccess, callback->user);
}

} // namespace

std::shared_ptr<Stream> stream_for(cudaStream_t handle) {
    if (!handle || handle == cudaStreamLegacy)
        return default_stream(current_device());
    if (handle != cudaStreamPerThread)
        return singleton<Handles<Stream>>().find(handle);
    thread_local ThreadStreams streams;
    return streams.on(current_device());
}

void synchronize(Device &device) {
    for (const std::shared_ptr<Stream> &stream : singleton<Handles<Stream>>().all())
        if (&stream->device == &device)
            check(pfat_sync(stream->native.get()));
    check(pfat_sync(default_stream(device)->native.get()));
}

bool try_to_synchronize(Device &device) noexcept {
    try {
        synchronize(device);
        return true;
    } catch (...) {
        return false;
    }
}

void destroy_streams(const Device &device) {
    for (const std::shared_ptr<Stream> &stream : singleton<Handles<Stream>>().all())
        if (&stream->device == &device)
            cudaStreamDestroy(stream.get());
}

} // namespace cudart

using namespace cudart;

CUstream_st::CUstream_st(Device &owner, StreamOrder &order_of_device, unsigned created_with)
    : device(owner), order(order_of_device), flags(created_with), native(pfat_stream_create, owner.handle()),
      mark(pfat_event_create, owner.handle()) {}

bool CUstream_st::is_default() const {
    return this == order.default_stream.get();
}

void CUstream_st::wait_for(CUstream_st &other) {
    check(pfat_event_record(other.mark.get(), other.native.get()));
    check(pfat_stream_wait(native.get(), other.mark.get()));
}

/* Each count is read before the wait, and stored after it, so that no thread skips a wait still to come. */
void CUstream_st::wait_for_others() {
    if (!is_default()) {
        const uint64_t work = order.default_work;
        if (is_blocking() && work != default_work_seen) {
            const std::lock_guard guard(order.lock);
            wait_for(*order.default_stream);
            default_work_seen = work;
        }
        return;
    }
    if (order.blocking_captures)
        invalidate_blocking_captures(device);
    const uint64_t work = order.blocking_work;
    if (work == order.blocking_work_seen)
        return;
    const std::vector<std::shared_ptr<Stream>> streams = singleton<Handles<Stream>>().all();
    const std::lock_guard guard(order.lock);
    for (const std::shared_ptr<Stream> &other : streams)
        if (&other->device == &device && other->has_new_work.exchange(false))
            wait_for(*other);
    order.blocking_work_seen = work;
}

void CUstream_st::note_work() {
    if (is_default()) {
        order.default_work++;
    } else if (is_blocking()) {
        has_new_work = true;
        order.blocking_work++;
    }
}

void CUstream_st::synchronize() {
    refuse_capture("waiting for a stream");
    if (is_default())
        wait_for_others();
    check(pfat_sync(native.get()));
}

bool CUstream_st::is_idle() {
    refuse_capture("querying a stream");
    if (is_default())
        wait_for_others();
    return is_done(pfat_stream_query(native.get()));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return call([&] { at(stream) = create_stream(current_device(), flags); });
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

/* There is one priority, and CUDA moves any other into the range. */
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) {
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    for (int *priority : {least, greatest})
        if (priority)
            *priority = 0;
    return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
    return call([&] {
        stream_for(stream);
        at(priority) = 0;
    });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
    return call([&] { at(flags) = stream_for(stream)->flags; });
}

/* It waits while the stream is still listed, so that another thread's wait for the device misses nothing. */
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return call([&] {
        const std::shared_ptr<Stream> leaving = singleton<Handles<Stream>>().find(stream);
        abandon_capture(*leaving);
        const pfat_status status = pfat_sync(leaving->native.get());
        singleton<Handles<Stream>>().remove(stream);
        check(status);
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return call([&] { stream_for(stream)->synchronize(); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    bool idle = true;
    const cudaError_t code = call([&] { idle = stream_for(stream)->is_idle(); });
    return idle ? code : cudaErrorNotReady;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *user) {
    return call([&] { stream_for(stream)->submit(cudaGraphNodeTypeHost, host_call({function, user})); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *user,
                                  unsigned flags) {
    return call([&] {
        require(callback && !flags, "a callback needs a function, and takes no flags");
        const std::shared_ptr<Stream> queue = stream_for(stream);
        queue->refuse_capture("cudaStreamAddCallback");
        auto pending = std::make_unique<Callback>(Callback{callback, stream, user});
        queue->run(
            [&](pfat_stream *native) { check(pfat_stream_callback(native, run_callback, pending.get())); });
        static_cast<void>(
            pending.release()); /* NOLINT(bugprone-unused-return-value): run_callback frees it */
    });
}
