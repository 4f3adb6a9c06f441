#include "compat/cudart/fills.h"

#include "compat/cudart/memory.h"
#include "compat/cudart/streams.h"

#include <algorithm>

namespace cudart {
namespace {

/* Repeats the first of `count` rows. Each copy doubles those that are done, so there are few. */
void repeat_row(pfat_stream *stream, pfat_ptr first, size_t bytes, size_t pitch, size_t count) {
    for (size_t done = 1; done < count; done *= 2) {
        const size_t rows = std::min(done, count - done);
        const pfat_copy_2d_desc copy = {
            sizeof copy, first + done * pitch, nullptr, pitch, first, nullptr, pitch, bytes, rows};
        check(bytes == pitch ? pfat_copy(stream, copy.to, first, rows * bytes) : pfat_copy_2d(stream, &copy));
    }
}

void fill_row(pfat_stream *stream, pfat_ptr to, unsigned value, size_t element_size, size_t count) {
    if (element_size == 4) {
        check(pfat_memset32(stream, to, value, count));
    } else if (element_size == 1) {
        check(pfat_memset(stream, to, static_cast<uint8_t>(value), count));
    } else {
        check(pfat_memset(stream, to, static_cast<uint8_t>(value), 1));
        check(pfat_memset(stream, to + 1, static_cast<uint8_t>(value >> 8), 1));
        repeat_row(stream, to, 2, 2, count);
    }
}

void run_fill(cudaPitchedPtr to, int byte, cudaExtent extent, cudaStream_t handle, bool synchronous) {
    const std::shared_ptr<Stream> stream = stream_for(handle);
    require(extent.depth <= 1 || extent.height <= to.ysize, "a slice has more rows than its memory");
    if (extent.height == to.ysize)
        extent = {extent.width, extent.height * extent.depth, 1};
    for (size_t z = 0; z < extent.depth; z++)
        stream->submit(cudaGraphNodeTypeMemset,
                       saved_fill({as_pointer(as_address(to.ptr) + z * to.pitch * to.ysize), to.pitch,
                                   static_cast<unsigned>(byte), 1, extent.width, extent.height}));
    const std::optional<Allocation> found = synchronous ? allocation_at(to.ptr) : std::nullopt;
    if (found && found->type() != cudaMemoryTypeDevice) /* the host may look at once */
        stream->synchronize();
}

} // namespace

Enqueue saved_fill(const cudaMemsetParams &fill) {
    require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4,
            "an element has 1, 2 or 4 bytes");
    const size_t row_bytes = fill.width * fill.elementSize;
    require(fill.height <= 1 || row_bytes <= fill.pitch, "a row is longer than the pitch");
    if (!fill.width || !fill.height)
        return in_sequence({});
    return [fill, row_bytes](pfat_stream *stream) {
        const bool gapless = row_bytes == fill.pitch;
        fill_row(stream, as_address(fill.dst), fill.value, fill.elementSize,
                 fill.width * (gapless ? fill.height : 1));
        if (!gapless)
            repeat_row(stream, as_address(fill.dst), row_bytes, fill.pitch, fill.height);
    };
}

} // namespace cudart

using namespace cudart;

cudaError_t cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent extent) {
    return call([&] { run_fill(to, byte, extent, nullptr, true); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int byte, cudaExtent extent, cudaStream_t stream) {
    return call([&] { run_fill(to, byte, extent, stream, false); });
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height) {
    return cudaMemset3D({to, pitch, width, height}, byte, {width, height, 1});
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream) {
    return cudaMemset3DAsync({to, pitch, width, height}, byte, {width, height, 1}, stream);
}

cudaError_t cudaMemset(void *to, int byte, size_t size) {
    return cudaMemset2D(to, size, byte, size, 1);
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream) {
    return cudaMemset2DAsync(to, size, byte, size, 1, stream);
}
