/* Allocations, from USM where the device has it and from SVM otherwise, and the sorted list of them. */
#include "backends/opencl/stream.h"
#include "common/util.h"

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

/* One allocation of the driver's, from which blocks are cut in turn. */
struct pf_cl_slab {
    void *base;
    block_kind kind;
    pfat_ptr next, end; /* what is left of it */
    size_t blocks;
};

/* A driver may search all its allocations to free one, so once there are many, small blocks share. */
enum {
    MANY_BLOCKS = 256,
    LARGEST_SHARING = 1 << 20,
    BLOCKS_IN_SLAB = 64
};

/* A block that its stream frees by reaching an event. */
struct pf_cl_retirement {
    pf_cl_retirement *next;
    pfat_ptr address;
    cl_event reached;
};

struct pf_cl_block {
    pfat_ptr address;
    size_t size;
    block_kind kind;
    pf_cl_slab *slab; /* NULL if it is registered */
    bool retiring;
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

static void driver_free(const pf_cl_device *device, block_kind kind, void *base) {
    if (kind == BLOCK_PLAIN_HOST)
        free(base);
    else if (device->traits.uses_usm)
        (void)device->api.clMemFreeINTEL(device->context, base);
    else
        device->api.clSVMFree(device->context, base);
}

static void leave_slab(pf_cl_device *device, pf_cl_slab *slab) {
    if (!slab || --slab->blocks)
        return;
    driver_free(device, slab->kind, slab->base);
    if (device->open_slab == slab)
        device->open_slab = NULL;
    free(slab);
}

/* Drivers refuse to align past their widest type, which has 128 bytes. The largest allocation that a device
 * allows has no room for padding, but starts on a page. */
static pf_cl_slab *make_slab(const pf_cl_device *device, block_kind kind, size_t size) {
    const size_t padding = size == device->traits.largest_allocation ? 0 : ALIGNMENT;
    pf_cl_slab *slab = malloc(sizeof *slab);
    void *base = slab ? driver_alloc(device, kind, size + padding) : NULL;
    const pfat_ptr first = pf_round_up((uintptr_t)base, ALIGNMENT);
    if (base && first - (uintptr_t)base <= padding) {
        *slab = (pf_cl_slab){base, kind, first, first + size, 0};
        return slab;
    }
    if (base)
        driver_free(device, kind, base);
    free(slab);
    return NULL;
}

/* NULL for lack of memory. */
static pf_cl_slab *slab_with_room(pf_cl_device *device, block_kind kind, size_t size) {
    if (device->block_count < MANY_BLOCKS || size > LARGEST_SHARING || kind != BLOCK_DEVICE)
        return make_slab(device, kind, size);
    if (!device->open_slab || device->open_slab->end - device->open_slab->next < size)
        device->open_slab = make_slab(device, kind, BLOCKS_IN_SLAB * size);
    return device->open_slab ? device->open_slab : make_slab(device, kind, size);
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
    leave_slab(device, device->blocks[index].slab);
    move_blocks(device, index, index + 1);
}

/* A stream reaches its events in order, so only its oldest needs asking about. */
void pf_cl_free_retired(pf_cl_device *device, pf_cl_stream *stream) {
    for (pf_cl_retirement *oldest; (oldest = stream->oldest_retirement);) {
        cl_int status = CL_COMPLETE;
        (void)device->api.clGetEventInfo(oldest->reached, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                         &status, NULL);
        if (status > CL_COMPLETE)
            return;
        (void)device->api.clReleaseEvent(oldest->reached);
        remove_block(device, rank_of(device, oldest->address) - 1);
        stream->oldest_retirement = oldest->next;
        free(oldest);
    }
}

void pf_cl_free_all(pf_cl_device *device) {
    while (device->block_count > 0)
        remove_block(device, device->block_count - 1);
    free(device->blocks);
}

static pfat_status allocate_locked(pf_cl_device *device, block_kind kind, size_t size,
                                   pfat_ptr *out_address) {
    for (pf_cl_stream *stream = device->streams; stream; stream = stream->next)
        pf_cl_free_retired(device, stream);
    pf_cl_slab *slab = size <= device->traits.info.memory_bytes
                           ? slab_with_room(device, kind, pf_round_up(size, ALIGNMENT))
                           : NULL;
    const pfat_status exhausted =
        kind >= BLOCK_HOST ? PFAT_ERROR_OUT_OF_MEMORY : PFAT_ERROR_OUT_OF_DEVICE_MEMORY;
    if (!slab && size > device->traits.largest_allocation)
        return pf_fail(exhausted,
                       "%s cannot allocate %zu bytes: it gives at most %" PRIu64
                       " bytes at once, however much is free",
                       device->traits.info.name, size, device->traits.largest_allocation);
    if (!slab)
        return pf_fail(exhausted, "%s cannot allocate %zu bytes; free some memory or ask for less",
                       device->traits.info.name, size);
    const pfat_ptr address = slab->next;
    slab->next += pf_round_up(size, ALIGNMENT);
    slab->blocks++;
    const pfat_status status =
        insert_block(device, address, (pf_cl_block){.size = size, .kind = kind, .slab = slab});
    if (status == PFAT_OK)
        *out_address = address;
    else
        leave_slab(device, slab);
    return status;
}

static pfat_status allocate(pf_cl_device *device, block_kind kind, size_t size, pfat_ptr *out_address) {
    pthread_mutex_lock(&device->lock);
    const pfat_status status = allocate_locked(device, kind, size, out_address);
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* Finds the block that starts at `address` and is of kind `first` to `last`, which `maker` gives. */
static pfat_status find_block(const pf_cl_device *device, pfat_ptr address, block_kind first, block_kind last,
                              const char *maker, size_t *out_index) {
    const size_t rank = rank_of(device, address);
    const pf_cl_block *block = rank ? &device->blocks[rank - 1] : NULL;
    if (!block || device->blocks[rank - 1].address != address || block->kind < first || block->kind > last ||
        block->retiring)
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

static pfat_status retire(pf_cl_device *device, void *queue, pf_cl_retirement *retirement) {
    size_t index = 0;
    pf_cl_stream *stream = NULL;
    PF_TRY(find_block(device, retirement->address, BLOCK_DEVICE, BLOCK_MANAGED, "pfat_stream_alloc", &index));
    PF_TRY(pf_cl_stream_find(device, queue, &stream));
    PF_TRY(pf_cl_stream_mark(device, queue, "freeing memory", &retirement->reached));
    device->blocks[index].retiring = true;
    *(stream->oldest_retirement ? &stream->newest_retirement->next : &stream->oldest_retirement) = retirement;
    stream->newest_retirement = retirement;
    return PFAT_OK;
}

pfat_status pf_cl_stream_free(void *handle, void *queue, pfat_ptr address) {
    pf_cl_device *device = handle;
    pf_cl_retirement *retirement = malloc(sizeof *retirement);
    if (!retirement)
        return pf_out_of_memory();
    *retirement = (pf_cl_retirement){.address = address};
    pthread_mutex_lock(&device->lock);
    const pfat_status status = retire(device, queue, retirement);
    pthread_mutex_unlock(&device->lock);
    if (status != PFAT_OK)
        free(retirement);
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
        if (device->blocks[i].kind <= BLOCK_HOST &&
            (i == 0 || device->blocks[i].slab != device->blocks[i - 1].slab))
            pf_buffer_append(&list, (const void *)&device->blocks[i].slab->base, sizeof(void *));
    pfat_status status = pf_buffer_status(&list);
    if (status == PFAT_OK && list.size > 0)
        status = pf_cl_check(
            device->api.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, list.size, list.data),
            "declaring the memory that a kernel may reach");
    pf_buffer_free(&list);
    return status;
}
