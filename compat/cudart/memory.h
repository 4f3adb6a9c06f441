/* The memory that the runtime has given out, by which it knows what a pointer is. */
#ifndef POLYFAT_COMPAT_CUDART_MEMORY_H
#define POLYFAT_COMPAT_CUDART_MEMORY_H

#include "compat/cudart/devices.h"
#include "compat/cudart/graphs.h"

#include <optional>

namespace cudart {

struct GraphMemory;

constexpr size_t pitch_alignment = 512;

/* Where the memory came from, which says how it is freed. */
enum class Source {
    device,
    pool,
    graph,
    managed,
    pinned,
    registered,
    variable,
    managed_variable
};

struct Allocation {
    uintptr_t address;
    size_t size;
    Source source;
    Device *device;
    unsigned flags = 0; /* of pinned memory */
    std::weak_ptr<GraphMemory> in_graphs = {};

    cudaMemoryType type() const;
};

/* That which holds the address. */
std::optional<Allocation> allocation_at(const void *address);

/* Lists the memory of a module's variable, until a reset. */
void note_variable(Device &device, pfat_ptr address, size_t size, bool managed);

void free_allocations(const Device &device);

/* The nodes that allocate and free. The memory is taken at once, and kept while a graph has either node. */
Operation saved_allocation(Device &device, size_t size, void **out_address);
Operation saved_free(void *address);

inline pfat_ptr as_address(const void *pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

inline void *as_pointer(pfat_ptr address) {
    return reinterpret_cast<void *>(address);
}

} // namespace cudart

#endif
