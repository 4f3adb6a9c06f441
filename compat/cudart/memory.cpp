#include "compat/cudart/memory.h"

#include "compat/cudart/streams.h"

#include <algorithm>
#include <map>

namespace cudart {
namespace {

class Allocations {
  public:
    void *add(const Allocation &allocation) {
        const std::lock_guard guard(lock);
        if (allocation.size)
            by_address.insert_or_assign(allocation.address, allocation);
        return as_pointer(allocation.address);
    }

    std::optional<Allocation> holding(uintptr_t address) {
        const std::shared_lock guard(lock);
        const auto found = by_address.lower_bound(address);
        if (found == by_address.end() || address - found->first >= found->second.size)
            return std::nullopt;
        return found->second;
    }

    /* Of two threads that free one address, only one gets true. */
    bool remove(uintptr_t address) {
        const std::lock_guard guard(lock);
        return by_address.erase(address) != 0;
    }

    std::vector<Allocation> on(const Device &device) {
        const std::shared_lock guard(lock);
        std::vector<Allocation> list;
        for (const auto &entry : by_address)
            if (entry.second.device == &device)
                list.push_back(entry.second);
        return list;
    }

  private:
    std::shared_mutex lock;
    std::map<uintptr_t, Allocation, std::greater<>> by_address;
};

Allocation starting_at(const void *address, std::initializer_list<Source> sources,
                       cudaError_t otherwise = cudaErrorInvalidValue) {
    const std::optional<Allocation> found = allocation_at(address);
    if (!found || found->address != as_address(address))
        fail(otherwise, "the address is not the start of an allocation, or has been freed");
    if (std::find(sources.begin(), sources.end(), found->source) == sources.end())
        fail(otherwise, "the address is of another kind of memory");
    return *found;
}

pfat_status release_memory(const Allocation &allocation) {
    pfat_device *device = allocation.device->handle();
    switch (allocation.source) {
    case Source::pinned:
        return pfat_host_free(device, as_pointer(allocation.address));
    case Source::registered:
        return pfat_host_unregister(device, as_pointer(allocation.address));
    case Source::variable:
    case Source::managed_variable:
        return PFAT_OK;
    default:
        return pfat_free(device, allocation.address);
    }
}

/* As in CUDA, the device first finishes its work. */
void free_now(const Allocation &allocation) {
    synchronize(*allocation.device);
    if (singleton<Allocations>().remove(allocation.address))
        check(release_memory(allocation));
}

void *allocate(Device &device, size_t size, Source source) {
    pfat_ptr address = 0;
    check((source == Source::managed ? pfat_alloc_managed : pfat_alloc)(device.handle(), size, &address));
    return singleton<Allocations>().add({address, size, source, &device});
}

size_t product(size_t a, size_t b) {
    size_t result = 0;
    if (__builtin_mul_overflow(a, b, &result))
        fail(cudaErrorMemoryAllocation, "the size does not fit in 64 bits");
    return result;
}

/* With one address space, CUDA lets every device's kernels reach all pinned memory. */
uint32_t pinning_flags(const Device &device) {
    return PFAT_HOST_PORTABLE | (device.can(PFAT_CAN_MAPPED_MEMORY) ? PFAT_HOST_MAPPED : 0);
}

void *mapped_address(const Allocation &allocation, const void *address) {
    pfat_ptr start = 0;
    check(pfat_host_address(allocation.device->handle(), as_pointer(allocation.address), &start));
    return as_pointer(start + (as_address(address) - allocation.address));
}

Allocation holding_managed(const void *address) {
    const std::optional<Allocation> found = allocation_at(address);
    if (!found || found->type() != cudaMemoryTypeManaged)
        fail(cudaErrorInvalidValue, "the memory is not managed");
    return *found;
}

} // namespace

/* When the last graph has gone, the memory is freed if the program has asked for that, and otherwise is the
 * program's to free. */
struct GraphMemory {
    GraphMemory(Device &device, size_t size) : address(allocate(device, size, Source::graph)) {}
    GraphMemory(const GraphMemory &) = delete;
    GraphMemory &operator=(const GraphMemory &) = delete;
    ~GraphMemory() {
        if (freed)
            cudaFree(address);
    }

    void *const address;
    std::atomic<bool> freed{false};
};

namespace {

/* Whether a graph still needs the memory, and so will free it later. */
bool leave_to_graphs(const Allocation &allocation) {
    const std::shared_ptr<GraphMemory> memory = allocation.in_graphs.lock();
    if (memory)
        memory->freed = true;
    return memory != nullptr;
}

Allocation freeable(const void *address) {
    return starting_at(address, {Source::device, Source::pool, Source::graph, Source::managed});
}

} // namespace

cudaMemoryType Allocation::type() const {
    if (source == Source::pinned || source == Source::registered)
        return cudaMemoryTypeHost;
    return source == Source::managed || source == Source::managed_variable ? cudaMemoryTypeManaged
                                                                           : cudaMemoryTypeDevice;
}

std::optional<Allocation> allocation_at(const void *address) {
    return singleton<Allocations>().holding(as_address(address));
}

void note_variable(Device &device, pfat_ptr address, size_t size, bool managed) {
    singleton<Allocations>().add(
        {address, size, managed ? Source::managed_variable : Source::variable, &device});
}

void free_allocations(const Device &device) {
    for (const Allocation &allocation : singleton<Allocations>().on(device))
        if (allocation.source != Source::managed_variable && !leave_to_graphs(allocation) &&
            singleton<Allocations>().remove(allocation.address))
            check(release_memory(allocation));
}

Operation saved_allocation(Device &device, size_t size, void **out_address) {
    const auto memory = std::make_shared<GraphMemory>(device, size);
    at(out_address) =
        singleton<Allocations>().add({as_address(memory->address), size, Source::graph, &device, 0, memory});
    return {cudaGraphNodeTypeMemAlloc, [memory](pfat_stream *) {}, {}};
}

Operation saved_free(void *address) {
    const std::shared_ptr<GraphMemory> memory = starting_at(address, {Source::graph}).in_graphs.lock();
    require(memory != nullptr, "the graph that allocated the memory has been destroyed");
    memory->freed = true;
    return {cudaGraphNodeTypeMemFree, [memory](pfat_stream *) {}, {}};
}

} // namespace cudart

using namespace cudart;

cudaError_t cudaMalloc(void **address, size_t size) {
    return call([&] {
        at(address) = nullptr;
        *address = allocate(current_device(), size, Source::device);
    });
}

cudaError_t cudaMallocManaged(void **address, size_t size, unsigned) {
    return call([&] {
        at(address) = nullptr;
        *address = allocate(current_device(), size, Source::managed);
    });
}

cudaError_t cudaMallocPitch(void **address, size_t *pitch, size_t width, size_t height) {
    return call([&] {
        at(pitch) = product(width / pitch_alignment + (width % pitch_alignment != 0), pitch_alignment);
        at(address) = allocate(current_device(), product(*pitch, height), Source::device);
    });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *address, cudaExtent extent) {
    size_t rows = 0;
    const cudaError_t code = call([&] {
        at(address) = {nullptr, 0, extent.width, extent.height};
        rows = product(extent.height, extent.depth);
    });
    return code ? code : cudaMallocPitch(&address->ptr, &address->pitch, extent.width, rows);
}

cudaError_t cudaFree(void *address) {
    return call([&] {
        if (!address) { /* which programs call to start the device */
            current_device().handle();
            return;
        }
        const Allocation allocation = freeable(address);
        if (!leave_to_graphs(allocation))
            free_now(allocation);
    });
}

cudaError_t cudaMallocAsync(void **address, size_t size, cudaStream_t stream) {
    return call([&] {
        at(address) = nullptr;
        const std::shared_ptr<Stream> queue = stream_for(stream);
        pfat_ptr start = 0;
        if (queue->capture) {
            queue->record(saved_allocation(queue->device, size, address));
            return;
        }
        queue->run([&](pfat_stream *native) { check(pfat_stream_alloc(native, size, &start)); });
        *address = singleton<Allocations>().add({start, size, Source::pool, &queue->device});
    });
}

cudaError_t cudaFreeAsync(void *address, cudaStream_t stream) {
    return call([&] {
        const std::shared_ptr<Stream> queue = stream_for(stream);
        if (!address)
            return;
        const Allocation allocation = freeable(address);
        if (queue->capture) {
            queue->record(saved_free(address));
        } else if (allocation.source == Source::pool && allocation.device == &queue->device) {
            if (singleton<Allocations>().remove(allocation.address))
                queue->run([&](pfat_stream *native) { check(pfat_stream_free(native, allocation.address)); });
        } else if (!leave_to_graphs(allocation)) {
            queue->synchronize();
            free_now(allocation);
        }
    });
}

cudaError_t cudaHostAlloc(void **address, size_t size, unsigned flags) {
    return call([&] {
        Device &device = current_device();
        const uint32_t combined = flags & cudaHostAllocWriteCombined ? PFAT_HOST_WRITE_COMBINED : 0;
        check(pfat_host_alloc(device.handle(), size, pinning_flags(device) | combined, &at(address)));
        singleton<Allocations>().add(
            {as_address(*address), size, Source::pinned, &device, flags | cudaHostAllocMapped});
    });
}

cudaError_t cudaMallocHost(void **address, size_t size) {
    return cudaHostAlloc(address, size, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void *address) {
    return call([&] {
        if (address)
            free_now(starting_at(address, {Source::pinned}));
    });
}

cudaError_t cudaHostRegister(void *address, size_t size, unsigned flags) {
    return call([&] {
        Device &device = current_device();
        if (allocation_at(address))
            fail(cudaErrorHostMemoryAlreadyRegistered, "the memory is pinned already");
        check(pfat_host_register(device.handle(), address, size, pinning_flags(device)));
        singleton<Allocations>().add(
            {as_address(address), size, Source::registered, &device, flags | cudaHostRegisterMapped});
    });
}

cudaError_t cudaHostUnregister(void *address) {
    return call(
        [&] { free_now(starting_at(address, {Source::registered}, cudaErrorHostMemoryNotRegistered)); });
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned) {
    return call([&] {
        const std::optional<Allocation> found = allocation_at(on_host);
        require(found && found->type() != cudaMemoryTypeDevice, "the memory is not pinned");
        at(on_device) = found->type() == cudaMemoryTypeHost ? mapped_address(*found, on_host) : on_host;
    });
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *address) {
    return call([&] {
        const std::optional<Allocation> found = allocation_at(address);
        require(found && found->type() == cudaMemoryTypeHost, "the memory is not pinned");
        at(flags) = found->flags;
    });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
    return call([&] {
        void *const pointer = const_cast<void *>(address);
        at(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, pointer};
        if (const std::optional<Allocation> found = allocation_at(address)) {
            const cudaMemoryType type = found->type();
            *attributes = {type, found->device->ordinal,
                           type == cudaMemoryTypeHost ? mapped_address(*found, address) : pointer,
                           type == cudaMemoryTypeDevice ? nullptr : pointer};
        }
    });
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    return call([&] { check(pfat_device_memory(current_device().handle(), available, total)); });
}

/* Where managed memory does not move on demand, there is nothing to fetch. Only the stream's own device, or
 * the host, can be asked for; the others fetch the pages as they touch them. */
cudaError_t cudaMemPrefetchAsync(const void *address, size_t size, cudaMemLocation location, unsigned,
                                 cudaStream_t stream) {
    return call([&] {
        holding_managed(address);
        const std::shared_ptr<Stream> queue = stream_for(stream);
        const bool to_host = location.type != cudaMemLocationTypeDevice;
        if (queue->device.can(PFAT_CAN_PREFETCH) && !queue->capture &&
            (to_host || &device_at(location.id) == &queue->device))
            queue->run([&](pfat_stream *native) {
                check(pfat_prefetch(native, as_address(address), size, to_host));
            });
    });
}

/* These two are hints about speed, and polyfat takes neither. */
cudaError_t cudaMemAdvise(const void *address, size_t, cudaMemoryAdvise, cudaMemLocation) {
    return call([&] { holding_managed(address); });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *address, size_t, unsigned) {
    return call([&] {
        stream_for(stream);
        holding_managed(address);
    });
}
