/* A fake driver's memory, which is the host's. */
#include "tests/fakes/core.h"

static size_t free_bytes(void) {
    size_t bytes = fake_state.devices[current_device()].memory_bytes;
    for (const object *each = first_object(); each; each = each->next)
        if (each->kind == FAKE_MEMORY && each->device == current_device())
            bytes -= each->size;
    return bytes;
}

static int allocate(fake_object_kind kind, size_t size, void *out_address) {
    enum {
        ALIGNMENT = 256
    };
    if (size == 0)
        return misuse(INVALID_VALUE, "the size is zero");
    if (size > free_bytes())
        return failure(OUT_OF_MEMORY);
    object *memory = create_object(kind, size + ALIGNMENT);
    memory->size = size;
    memory->handle = memory->bytes + (ALIGNMENT - (uintptr_t)memory->bytes % ALIGNMENT);
    memcpy(out_address, (const void *)&memory->handle, sizeof memory->handle);
    return SUCCESS;
}

static bool holds(const object *memory, const void *start, pfat_ptr address, size_t size) {
    const pfat_ptr offset = address - (pfat_ptr)start;
    return start && offset <= memory->size && size <= memory->size - offset;
}

bool is_device_range(pfat_ptr address, size_t size, int device) {
    for (const object *each = first_object(); each; each = each->next) {
        const bool on_device = device == ANY_DEVICE || each->device == device;
        if ((each->kind == FAKE_MEMORY && on_device) || each->kind == FAKE_PINNED ||
            each->kind == FAKE_REGISTERED) {
            if (holds(each, each->handle, address, size))
                return true;
        } else if (each->kind == FAKE_MODULE && on_device && address >= (pfat_ptr)each->bytes &&
                   address + size <= (pfat_ptr)each->bytes + FAKE_GLOBAL_BYTES) {
            return true;
        }
    }
    return false;
}

/* A caller's bad address is an error that the real drivers report too, not a misuse by polyfat. */
static int free_memory(fake_object_kind kind, const void *address) {
    return lookup(kind, address) ? destroy_handle(kind, address) : failure(INVALID_VALUE);
}

API(cuMemAlloc_v2, hipMalloc)(pfat_ptr *out_address, size_t size) {
    BEGIN(UNSAFE);
    return allocate(FAKE_MEMORY, size, out_address);
}

API(cuMemAllocManaged, hipMallocManaged)(pfat_ptr *out_address, size_t size, unsigned flags) {
    BEGIN(UNSAFE);
    return flags == 1 ? allocate(FAKE_MEMORY, size, out_address)
                      : misuse(INVALID_VALUE, "not attached globally");
}

/* HIP waits for the device first. */
API(cuMemFree_v2, hipFree)(pfat_ptr address) {
    BEGIN(UNSAFE | INFALLIBLE);
    if (BY_VENDOR(false, true))
        finish_device();
    return free_memory(FAKE_MEMORY, (void *)address);
}

API(cuMemAllocAsync, hipMallocAsync)(pfat_ptr *out_address, size_t size, void *stream) {
    BEGIN(ON_DEVICE);
    return find(FAKE_STREAM, stream) ? allocate(FAKE_MEMORY, size, out_address) : INVALID_HANDLE;
}

API(cuMemFreeAsync, hipFreeAsync)(pfat_ptr address, void *stream) {
    BEGIN(INFALLIBLE);
    return find(FAKE_STREAM, stream) ? free_memory(FAKE_MEMORY, (void *)address) : INVALID_HANDLE;
}

API(cuMemGetInfo_v2, hipMemGetInfo)(size_t *out_free, size_t *out_total) {
    BEGIN(ON_DEVICE);
    *out_free = free_bytes();
    *out_total = fake_state.devices[current_device()].memory_bytes;
    return SUCCESS;
}

API(cuMemHostAlloc, hipHostMalloc)(void **out_memory, size_t size, unsigned flags) {
    BEGIN(UNSAFE);
    fake_state.last_flags = flags;
    return allocate(FAKE_PINNED, size, (void *)out_memory);
}

API(cuMemFreeHost, hipHostFree)(void *memory) {
    BEGIN(UNSAFE | INFALLIBLE);
    return free_memory(FAKE_PINNED, memory);
}

API(cuMemHostRegister_v2, hipHostRegister)(void *memory, size_t size, unsigned flags) {
    BEGIN(UNSAFE);
    if (lookup(FAKE_REGISTERED, memory))
        return failure(ALREADY_REGISTERED);
    fake_state.last_flags = flags;
    object *range = create_object(FAKE_REGISTERED, 0);
    range->handle = memory;
    range->size = size;
    return SUCCESS;
}

API(cuMemHostUnregister, hipHostUnregister)(void *memory) {
    BEGIN(UNSAFE | INFALLIBLE);
    return lookup(FAKE_REGISTERED, memory) ? destroy_handle(FAKE_REGISTERED, memory)
                                           : failure(NOT_REGISTERED);
}

API(cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer)(pfat_ptr *out_address, void *memory,
                                                           unsigned flags) {
    BEGIN(ON_DEVICE);
    if (flags || !is_device_range((pfat_ptr)memory, 1, current_device()))
        return failure(INVALID_VALUE);
    *out_address = (pfat_ptr)memory;
    return SUCCESS;
}

int copy_rectangle(pfat_ptr to, size_t to_pitch, bool to_device, pfat_ptr from, size_t from_pitch,
                   bool from_device, size_t row_bytes, size_t rows, void *stream) {
    const int source = BY_VENDOR(current_device(), ANY_DEVICE);
    if (to_pitch > INT32_MAX || from_pitch > INT32_MAX)
        return misuse(INVALID_VALUE, "the pitch is too large");
    int result = SUCCESS;
    for (size_t row = 0; row < rows && !result; row++, to += to_pitch, from += from_pitch) {
        if ((to_device && !is_device_range(to, row_bytes, current_device())) ||
            (from_device && !is_device_range(from, row_bytes, source)))
            return failure(INVALID_VALUE);
        result = submit(stream, &(work){.kind = WORK_COPY, .to = to, .from = from, .size = row_bytes});
    }
    return result;
}

API(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync)(pfat_ptr to, pfat_ptr from, size_t size, void *stream) {
    BEGIN(ON_DEVICE);
    return copy_rectangle(to, 0, true, from, 0, false, size, 1, stream);
}

API(cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync)(pfat_ptr to, pfat_ptr from, size_t size, void *stream) {
    BEGIN(ON_DEVICE);
    return copy_rectangle(to, 0, false, from, 0, true, size, 1, stream);
}

API(cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync)(pfat_ptr to, pfat_ptr from, size_t size, void *stream) {
    BEGIN(ON_DEVICE);
    return copy_rectangle(to, 0, true, from, 0, true, size, 1, stream);
}

static int fill(pfat_ptr to, uint32_t value, size_t width, size_t count, void *stream) {
    if (to % width || !is_device_range(to, width * count, current_device()))
        return failure(INVALID_VALUE);
    return submit(
        stream, &(work){.kind = WORK_FILL, .to = to, .value = value, .width = width, .size = width * count});
}

API(cuMemsetD8Async, hipMemsetD8Async)(pfat_ptr to, unsigned char value, size_t count, void *stream) {
    BEGIN(ON_DEVICE);
    return fill(to, value, 1, count, stream);
}

API(cuMemsetD32Async, hipMemsetD32Async)(pfat_ptr to, unsigned value, size_t count, void *stream) {
    BEGIN(ON_DEVICE);
    return fill(to, value, 4, count, stream);
}
