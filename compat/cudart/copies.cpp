#include "compat/cudart/copies.h"

#include "compat/cudart/memory.h"
#include "compat/cudart/modules.h"
#include "compat/cudart/streams.h"

#include <cstring>

namespace cudart {
namespace {

struct CopySide {
    /* The runtime's own memory is what it is, whatever the copy's kind says. */
    CopySide(const cudaPitchedPtr &memory, cudaPos at, cudaExtent extent, bool said_on_device)
        : pitch(memory.pitch), slice(memory.pitch * memory.ysize),
          start(as_address(memory.ptr) + at.z * slice + at.y * pitch + at.x) {
        require(memory.ptr != nullptr, "an address is NULL");
        if (extent.height * extent.depth > 1 && at.x + extent.width > pitch)
            fail(cudaErrorInvalidPitchValue, "a row is longer than the pitch");
        require(extent.depth == 1 || at.y + extent.height <= memory.ysize,
                "a slice has more rows than its memory");
        const std::optional<Allocation> found = allocation_at(as_pointer(start));
        type = found ? found->type() : said_on_device ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
    }

    bool on_host() const {
        return type == cudaMemoryTypeUnregistered || type == cudaMemoryTypeHost;
    }

    size_t pitch;
    size_t slice;
    pfat_ptr start;
    cudaMemoryType type;
};

struct Copy {
    explicit Copy(const cudaMemcpy3DParms &given)
        : extent(given.extent),
          to(given.dstPtr, given.dstPos, extent,
             given.kind == cudaMemcpyHostToDevice || given.kind == cudaMemcpyDeviceToDevice),
          from(given.srcPtr, given.srcPos, extent,
               given.kind == cudaMemcpyDeviceToHost || given.kind == cudaMemcpyDeviceToDevice) {
        if (static_cast<unsigned>(given.kind) > cudaMemcpyDefault)
            fail(cudaErrorInvalidMemcpyDirection, "the kind of copy is unknown");
    }

    bool within_host() const {
        return to.on_host() && from.on_host();
    }

    void run_on_host() const {
        for (size_t z = 0; z < extent.depth; z++)
            for (size_t y = 0; y < extent.height; y++)
                memmove(as_pointer(to.start + z * to.slice + y * to.pitch),
                        as_pointer(from.start + z * from.slice + y * from.pitch), extent.width);
    }

    void operator()(pfat_stream *stream) const {
        for (size_t z = 0; z < extent.depth; z++)
            check(enqueue_slice(stream, to.start + z * to.slice, from.start + z * from.slice));
    }

    pfat_status enqueue_slice(pfat_stream *stream, pfat_ptr target, pfat_ptr source) const {
        if (extent.height == 1)
            return to.on_host()     ? pfat_download(stream, as_pointer(target), source, extent.width)
                   : from.on_host() ? pfat_upload(stream, target, as_pointer(source), extent.width)
                                    : pfat_copy(stream, target, source, extent.width);
        const pfat_copy_2d_desc rows = {sizeof rows,
                                        to.on_host() ? 0 : target,
                                        to.on_host() ? as_pointer(target) : nullptr,
                                        to.pitch,
                                        from.on_host() ? 0 : source,
                                        from.on_host() ? as_pointer(source) : nullptr,
                                        from.pitch,
                                        extent.width,
                                        extent.height};
        return pfat_copy_2d(stream, &rows);
    }

    cudaExtent extent;
    CopySide to;
    CopySide from;
};

bool is_empty(cudaExtent extent) {
    return !extent.width || !extent.height || !extent.depth;
}

/* A graph's callback reads the copy, so that must outlast the graph's launches. */
Enqueue host_copy_in_graph(const Copy &copy) {
    const std::shared_ptr<Copy> kept(new Copy(copy), [&device = current_device()](const Copy *done) {
        try_to_synchronize(device);
        delete done;
    });
    const auto run = [](void *pointer) { static_cast<const Copy *>(pointer)->run_on_host(); };
    return [kept, run](pfat_stream *stream) { check(pfat_stream_callback(stream, run, kept.get())); };
}

/* Even an asynchronous call is done with pageable memory when it returns. NVIDIA's driver sees to that for
 * an upload, by staging it. A synchronous one waits unless the host can see neither side. */
bool must_wait(const Copy &copy, const Device &device, bool synchronous) {
    if (synchronous)
        return copy.to.type != cudaMemoryTypeDevice || copy.from.type != cudaMemoryTypeDevice;
    return copy.to.type == cudaMemoryTypeUnregistered ||
           (copy.from.type == cudaMemoryTypeUnregistered && !device.is_nvidia());
}

void run_copy(const cudaMemcpy3DParms &parameters, cudaStream_t handle, bool synchronous) {
    const std::shared_ptr<Stream> stream = stream_for(handle);
    if (is_empty(parameters.extent))
        return;
    if (stream->capture) {
        stream->record({cudaGraphNodeTypeMemcpy, saved_copy(parameters), {}});
        return;
    }
    const Copy copy(parameters);
    if (copy.within_host()) {
        stream->run([](pfat_stream *native) { check(pfat_sync(native)); });
        copy.run_on_host();
        return;
    }
    stream->run(copy);
    if (must_wait(copy, stream->device, synchronous))
        stream->synchronize();
}

void *symbol_range(const void *symbol, size_t offset, size_t size) {
    const Variable variable = variable_for(current_device(), symbol);
    require(offset <= variable.size && size <= variable.size - offset,
            "the copy runs past the end of the variable");
    return as_pointer(variable.address + offset);
}

void copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset, cudaMemcpyKind kind,
                    cudaStream_t stream, bool synchronous) {
    if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost)
        fail(cudaErrorInvalidMemcpyDirection, "the variable is on the device");
    run_copy(rows_to_copy(symbol_range(symbol, offset, size), size, from, size, size, 1, kind), stream,
             synchronous);
}

void copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                      cudaStream_t stream, bool synchronous) {
    if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyHostToHost)
        fail(cudaErrorInvalidMemcpyDirection, "the variable is on the device");
    run_copy(rows_to_copy(to, size, symbol_range(symbol, offset, size), size, size, 1, kind), stream,
             synchronous);
}

} // namespace

cudaMemcpy3DParms rows_to_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                               size_t height, cudaMemcpyKind kind) noexcept {
    return {nullptr,
            {},
            {const_cast<void *>(from), from_pitch, width, height},
            nullptr,
            {},
            {to, to_pitch, width, height},
            {width, height, 1},
            kind};
}

Enqueue saved_copy(const cudaMemcpy3DParms &parameters) {
    if (is_empty(parameters.extent))
        return in_sequence({});
    const Copy copy(parameters);
    return copy.within_host() ? host_copy_in_graph(copy) : copy;
}

} // namespace cudart

using namespace cudart;

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) {
    return call([&] { run_copy(at(copy), nullptr, true); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) {
    return call([&] { run_copy(at(copy), stream, false); });
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
    return call(
        [&] { run_copy(rows_to_copy(to, to_pitch, from, from_pitch, width, height, kind), nullptr, true); });
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return call(
        [&] { run_copy(rows_to_copy(to, to_pitch, from, from_pitch, width, height, kind), stream, false); });
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    return cudaMemcpy2D(to, size, from, size, size, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

/* It is ordered with the work of both devices, and of the current one. */
cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size) {
    return call([&] {
        synchronize(device_at(to_device));
        synchronize(device_at(from_device));
        run_copy(rows_to_copy(to, size, from, size, size, 1, cudaMemcpyDeviceToDevice), nullptr, true);
        stream_for(nullptr)->synchronize();
    });
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t size,
                                cudaStream_t stream) {
    return call([&] {
        device_at(to_device);
        device_at(from_device);
        run_copy(rows_to_copy(to, size, from, size, size, 1, cudaMemcpyDeviceToDevice), stream, false);
    });
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
    return call([&] { copy_to_symbol(symbol, from, size, offset, kind, nullptr, true); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
    return call([&] { copy_to_symbol(symbol, from, size, offset, kind, stream, false); });
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
    return call([&] { copy_from_symbol(to, symbol, size, offset, kind, nullptr, true); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
    return call([&] { copy_from_symbol(to, symbol, size, offset, kind, stream, false); });
}
