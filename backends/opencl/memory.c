/* Allocations, from USM where the device has it and from SVM otherwise, and the sorted list of them. */
#include "backends/opencl/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What CUDA and HIP give, and kernels written for them rely on. */
enum {
    ALIGNMENT = 256
};

typedef enum block_kind {
    BLOCK_DEVICE,
    BLOCK_MANAGED,
    BLOCK_HOST,
    BLOCK_PLAIN_HOST, /* where the device can reach no host memory */
    BLOCK_REGISTERED
} block_kind;

struct pf_cl_block {
    pfat_ptr address;
    size_t size;
    block_kind kind;
    void *base;      /* what the driver gave, which the aligned address may lie past */
    cl_event retire; /* a stream frees the block by reaching this */
};

static void *driver_alloc(const pf_cl_device *device, block_kind kind, size_t size) {
    const pf_cl_api *api = &device->api;
    cl_int code = CL_SUCCESS;
    if (kind == BLOCK_PLAIN_HOST)
        return malloc(size);
    if (!device->traits.uses_usm)
        return api->clSVMAlloc(device->context,
                               CL_MEM_READ_WRITE | (kind == BLOCK_DEVICE ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER),
                               size, 0);
    if (kind == BLOCK_HOST)
        return api->clHostMemAllocINTEL(device->context, NULL, size, 0, &code);
    return (kind == BLOCK_DEVICE ? api->clDeviceMemAllocINTEL : api->clSharedMemAllocINTEL)(
        device->context, device->id, NULL, size, 0, &code);
}

static void driver_free(const pf_cl_device *device, const pf_cl_block *block) {
    if (block->retire)
        (void)device->api.clReleaseEvent(block->retire);
    if (block->kind == BLOCK_REGISTERED)
        return;
    if (block->kind == BLOCK_PLAIN_HOST)
        free(block->base);
    else if (device->traits.uses_usm)
        (void)device->api.clMemFreeINTEL(device->context, block->base);
    else
        device->api.clSVMFree(device->context, block->base);
}

/* How many blocks start at or before the address. */
static size_t rank_of(const pf_cl_device *device, pfat_ptr address) {
    size_t low = 0;
    size_t high = device->block_count;
    while (low < high) {
        const size_t middle = low + ((high - low) / 2);
        if (device->blocks[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The bytes from an address to the end of its block; zero if it is in none. */
static size_t room_after(const pf_cl_device *device, pfat_ptr address) {
    const size_t rank = rank_of(device, address);
    if (rank == 0)
        return 0;
    const uint64_t offset = address - device->blocks[rank - 1].address;
    return offset < device->blocks[rank - 1].size ? device->blocks[rank - 1].size - offset : 0;
}

static bool reserve_block(pf_cl_device *device) {
    if (device->block_count < device->block_capacity)
        return true;
    const size_t capacity = (2 * device->block_capacity) + 16;
    pf_cl_block *blocks = realloc(device->blocks, capacity * sizeof *blocks);
    if (!blocks)
        return false;
    device->blocks = blocks;
    device->block_capacity = capacity;
    return true;
}

static void move_blocks(pf_cl_device *device, size_t to, size_t from) {
    const size_t count = device->block_count - from;
    memmove(device->blocks + to, device->blocks + from, count * sizeof(pf_cl_block));
    device->block_count = to + count;
    device->blocks_changed++;
}

static pfat_status insert_block(pf_cl_device *device, pfat_ptr address, pf_cl_block block) {
    block.address = address;
    const size_t rank = rank_of(device, address);
    if (room_after(device, address) ||
        (rank < device->block_count && device->blocks[rank].address - address < block.size))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "memory at %#" PRIx64 " is already known to this device",
                       address);
    if (!reserve_block(device))
        return pf_out_of_memory();
    move_blocks(device, rank + 1, rank);
    device->blocks[rank] = block;
    return PFAT_OK;
}

static void remove_block(pf_cl_device *device, size_t index) {
    device->retiring_count -= device->blocks[index].retire != NULL;
    driver_free(device, &device->blocks[index]);
    move_blocks(device, index, index + 1);
}

void pf_cl_free_retired(pf_cl_device *device) {
    for (size_t i = device->block_count; device->retiring_count > 0 && i-- > 0;) {
        cl_int status = CL_COMPLETE + 1;
        if (device->blocks[i].retire)
            (void)device->api.clGetEventInfo(device->blocks[i].retire, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                             sizeof status, &status, NULL);
        if (status <= CL_COMPLETE)
            remove_block(device, i);
    }
}

void pf_cl_free_all(pf_cl_device *device) {
    while (device->block_count > 0)
        remove_block(device, device->block_count - 1);
    free(device->blocks);
}

static pfat_status allocate(pf_cl_device *device, block_kind kind, size_t size, pfat_ptr *out_address) {
    pthread_mutex_lock(&device->lock);
    pf_cl_free_retired(device);
    pthread_mutex_unlock(&device->lock);

    /* Drivers refuse to align past their widest type, which has 128 bytes. */
    const pf_cl_block block = {
        .size = size,
        .kind = kind,
        .base =
            size <= device->traits.info.memory_bytes ? driver_alloc(device, kind, size + ALIGNMENT) : NULL,
    };
    if (!block.base)
        return pf_fail(kind >= BLOCK_HOST ? PFAT_ERROR_OUT_OF_MEMORY : PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                       "%s cannot allocate %zu bytes; free some memory or ask for less",
                       device->traits.info.name, size);
    const pfat_ptr address = ((uintptr_t)block.base + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    pthread_mutex_lock(&device->lock);
    const pfat_status status = insert_block(device, address, block);
    pthread_mutex_unlock(&device->lock);
    if (status == PFAT_OK)
        *out_address = address;
    else
        driver_free(device, &block);
    return status;
}

/* Finds the block that starts at `address` and is of kind `first` to `last`, which `maker` gives. */
static pfat_status find_block(const pf_cl_device *device, pfat_ptr address, block_kind first, block_kind last,
                              const char *maker, size_t *out_index) {
    const size_t rank = rank_of(device, address);
    const pf_cl_block *block = rank ? &device->blocks[rank - 1] : NULL;
    if (!block || device->blocks[rank - 1].address != address || block->kind < first || block->kind > last ||
        block->retire)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "%#" PRIx64 " did not come from %s on this device, or has been released already",
                       address, maker);
    *out_index = rank - 1;
    return PFAT_OK;
}

static pfat_status release(pf_cl_device *device, pfat_ptr address, block_kind first, block_kind last,
                           const char *maker) {
    size_t index = 0;
    pthread_mutex_lock(&device->lock);
    const pfat_status status = find_block(device, address, first, last, maker, &index);
    if (status == PFAT_OK)
        remove_block(device, index);
    pthread_mutex_unlock(&device->lock);
    return status;
}

pfat_status pf_cl_alloc(void *handle, size_t size, bool managed, pfat_ptr *out_address) {
    return allocate(handle, managed ? BLOCK_MANAGED : BLOCK_DEVICE, size, out_address);
}

pfat_status pf_cl_free(void *handle, pfat_ptr address) {
    return release(handle, address, BLOCK_DEVICE, BLOCK_MANAGED, "pfat_alloc");
}

pfat_status pf_cl_stream_alloc(void *handle, void *queue, size_t size, pfat_ptr *out_address) {
    pf_cl_device *device = handle;
    pf_cl_stream *stream = NULL;
    pthread_mutex_lock(&device->lock);
    const pfat_status status = pf_cl_stream_find_live(device, queue, "allocating", &stream);
    pthread_mutex_unlock(&device->lock);
    PF_TRY(status);
    return allocate(device, BLOCK_DEVICE, size, out_address);
}

pfat_status pf_cl_stream_free(void *handle, void *queue, pfat_ptr address) {
    pf_cl_device *device = handle;
    size_t index = 0;
    pthread_mutex_lock(&device->lock);
    pfat_status status =
        find_block(device, address, BLOCK_DEVICE, BLOCK_MANAGED, "pfat_stream_alloc", &index);
    if (status == PFAT_OK)
        status = pf_cl_stream_mark(device, queue, "freeing memory", &device->blocks[index].retire);
    device->retiring_count += status == PFAT_OK;
    pthread_mutex_unlock(&device->lock);
    return status;
}

pfat_status pf_cl_host_alloc(void *handle, size_t size, uint32_t flags, void **out_memory) {
    (void)flags;
    pf_cl_device *device = handle;
    pfat_ptr address = 0;
    const bool reachable = device->traits.info.capabilities & PFAT_CAN_MAPPED_MEMORY;
    PF_TRY(allocate(device, reachable ? BLOCK_HOST : BLOCK_PLAIN_HOST, size, &address));
    *out_memory = pf_cl_pointer(address);
    return PFAT_OK;
}

pfat_status pf_cl_host_free(void *handle, void *memory) {
    return release(handle, (uintptr_t)memory, BLOCK_HOST, BLOCK_PLAIN_HOST, "pfat_host_alloc");
}

/* Offered only where the device reaches every host address anyway. */
pfat_status pf_cl_host_register(void *handle, void *memory, size_t size, uint32_t flags) {
    (void)flags;
    pf_cl_device *device = handle;
    pthread_mutex_lock(&device->lock);
    const pfat_status status =
        insert_block(device, (uintptr_t)memory, (pf_cl_block){.size = size, .kind = BLOCK_REGISTERED});
    pthread_mutex_unlock(&device->lock);
    return status;
}

pfat_status pf_cl_host_unregister(void *handle, void *memory) {
    return release(handle, (uintptr_t)memory, BLOCK_REGISTERED, BLOCK_REGISTERED, "pfat_host_register");
}

pfat_status pf_cl_host_address(void *handle, void *memory, pfat_ptr *out_address) {
    pf_cl_device *device = handle;
    pthread_mutex_lock(&device->lock);
    const pfat_status status = pf_cl_check_range(device, (uintptr_t)memory, 1);
    pthread_mutex_unlock(&device->lock);
    if (status == PFAT_OK)
        *out_address = (uintptr_t)memory;
    return status;
}

pfat_status pf_cl_check_range(const pf_cl_device *device, pfat_ptr address, size_t size) {
    const size_t room = room_after(device, address);
    if (room == 0)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "%#" PRIx64 " is not in memory that was allocated or registered on this device",
                       address);
    if (size > room)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "%zu bytes at %#" PRIx64 " run past the end of the allocation, which has %zu left",
                       size, address, room);
    return PFAT_OK;
}

pfat_status pf_cl_declare_allocations(const pf_cl_device *device, cl_kernel kernel) {
    /* The list may hold only what the driver allocated, and may not be empty. */
    pf_buffer list = {0};
    for (size_t i = 0; i < device->block_count; i++)
        if (device->blocks[i].kind <= BLOCK_HOST)
            pf_buffer_append(&list, (const void *)&device->blocks[i].base, sizeof(void *));
    pfat_status status = pf_buffer_status(&list);
    if (status == PFAT_OK && list.size > 0)
        status = pf_cl_check(
            device->api.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, list.size, list.data),
            "declaring the memory that a kernel may reach");
    pf_buffer_free(&list);
    return status;
}
