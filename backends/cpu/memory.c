/* Every kind of memory is the process's own, and kernels reach all of it. */
#include "backends/cpu/stream.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 256 /* as CUDA's */
};

/* The header at the start of each block of memory. */
typedef struct allocation {
    uintptr_t address;
    size_t size;
} allocation;

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right) {
    const allocation *a = left;
    const allocation *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

/* A GPU rounds sizes up too, and programs that run a little past an end get away with it there. */
static pfat_status allocate(pf_cpu_device *device, size_t size, pfat_status failure, pfat_ptr *out_address) {
    allocation *block =
        size <= device->memory_bytes ? calloc(1, sizeof *block + size + 2 * (size_t)ALIGNMENT) : NULL;
    bool listed = false;
    if (block) {
        *block = (allocation){pf_round_up((uintptr_t)(block + 1), ALIGNMENT), size};
        pthread_mutex_lock(&device->lock);
        listed = size <= device->memory_bytes - device->allocated_bytes &&
                 tsearch(block, &device->allocations, compare);
        device->allocated_bytes += listed ? size : 0;
        pthread_mutex_unlock(&device->lock);
    }
    if (!listed) {
        free(block);
        return pf_fail(failure, "cannot allocate %zu bytes: the machine is out of memory", size);
    }
    *out_address = block->address;
    return PFAT_OK;
}

/* Takes it off the list, and leaves the caller to free it. */
static pfat_status withdraw(pf_cpu_device *device, pfat_ptr address, allocation **out_block) {
    const allocation key = {(uintptr_t)address, 1};
    pthread_mutex_lock(&device->lock);
    allocation *const *found = (allocation *const *)tfind(&key, &device->allocations, compare);
    *out_block = found && (*found)->address == address ? *found : NULL;
    if (*out_block) {
        device->allocated_bytes -= (*out_block)->size;
        tdelete(&key, &device->allocations, compare);
    }
    pthread_mutex_unlock(&device->lock);
    return *out_block ? PFAT_OK
                      : pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                                "0x%llx is not an allocation of this device, or was freed before",
                                (unsigned long long)address);
}

pfat_status pf_cpu_alloc(void *device, size_t size, bool managed, pfat_ptr *out_address) {
    (void)managed;
    PF_TRY(pf_cpu_check(device));
    return allocate(device, size, PFAT_ERROR_OUT_OF_DEVICE_MEMORY, out_address);
}

pfat_status pf_cpu_free(void *device, pfat_ptr address) {
    allocation *block = NULL;
    PF_TRY(withdraw(device, address, &block));
    free(block);
    return PFAT_OK;
}

void pf_cpu_free_all(pf_cpu_device *device) {
    tdestroy(device->allocations, free);
}

pfat_status pf_cpu_stream_alloc(void *device, void *stream, size_t size, pfat_ptr *out_address) {
    (void)stream;
    return pf_cpu_alloc(device, size, false, out_address);
}

/* The memory goes with the command: after the work before it or, in a graph, with the graph. */
typedef struct late_free {
    pf_cpu_command command;
    allocation *block;
} late_free;

static void release_block(pf_cpu_command *command) {
    free(((late_free *)command)->block);
}

pfat_status pf_cpu_stream_free(void *device, void *stream, pfat_ptr address) {
    late_free *command = malloc(sizeof *command);
    if (!command)
        return pf_out_of_memory();
    *command = (late_free){.command.release = release_block};
    const pfat_status status = withdraw(device, address, &command->block);
    if (status == PFAT_OK)
        return pf_cpu_submit(stream, &command->command);
    free(command);
    return status;
}

pfat_status pf_cpu_memory(void *handle, uint64_t *out_free, uint64_t *out_total) {
    pf_cpu_device *device = handle;
    pthread_mutex_lock(&device->lock);
    *out_free = device->memory_bytes - device->allocated_bytes;
    pthread_mutex_unlock(&device->lock);
    *out_total = device->memory_bytes;
    return PFAT_OK;
}

pfat_status pf_cpu_host_alloc(void *device, size_t size, uint32_t flags, void **out_memory) {
    (void)flags;
    pfat_ptr address = 0;
    PF_TRY(allocate(device, size, PFAT_ERROR_OUT_OF_MEMORY, &address));
    *out_memory = (void *)(uintptr_t)address;
    return PFAT_OK;
}

pfat_status pf_cpu_host_free(void *device, void *memory) {
    return pf_cpu_free(device, (uintptr_t)memory);
}

pfat_status pf_cpu_host_register(void *device, void *memory, size_t size, uint32_t flags) {
    (void)memory;
    (void)size;
    (void)flags;
    return pf_cpu_check(device);
}

pfat_status pf_cpu_host_unregister(void *device, void *memory) {
    (void)memory;
    return pf_cpu_check(device);
}

pfat_status pf_cpu_host_address(void *device, void *memory, pfat_ptr *out_address) {
    *out_address = (uintptr_t)memory;
    return pf_cpu_check(device);
}

/* A wrong address would crash the host. One that is not the driver's own must at least be mapped. */
static pfat_status check_rows(pf_cpu_device *device, pfat_ptr address, size_t pitch, size_t row_bytes,
                              size_t rows) {
    const size_t size = pitch * (rows - 1) + row_bytes;
    const allocation key = {(uintptr_t)address, 1};
    pthread_mutex_lock(&device->lock);
    allocation *const *found = (allocation *const *)tfind(&key, &device->allocations, compare);
    const size_t room = found ? (*found)->address + (*found)->size - address : 0;
    pthread_mutex_unlock(&device->lock);
    if (room && size > room)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "%zu bytes at 0x%llx run past the end of the allocation, which has %zu left", size,
                       (unsigned long long)address, room);
    const size_t in_page = address % (size_t)getpagesize();
    if (!room &&
        (size > PTRDIFF_MAX || msync((void *)(uintptr_t)(address - in_page), in_page + size, MS_ASYNC) != 0))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "%zu bytes at 0x%llx are not in memory that this process has", size,
                       (unsigned long long)address);
    return PFAT_OK;
}

typedef struct copy {
    pf_cpu_command command;
    uint8_t *to;
    const uint8_t *from;
    size_t to_pitch;
    size_t from_pitch;
    size_t row_bytes;
    size_t rows;
} copy;

static void move_row_if(const copy *job, size_t row, bool moves_up) {
    uint8_t *to = job->to + row * job->to_pitch;
    const uint8_t *from = job->from + row * job->from_pitch;
    if (((uintptr_t)to > (uintptr_t)from) == moves_up)
        memmove(to, from, job->row_bytes);
}

/* The rectangles may overlap, and with unequal pitches some rows may move down while others move up. In this
 * order no row is overwritten before it has moved. */
static void run_copy(pf_cpu_device *device, const pf_cpu_command *command) {
    (void)device;
    const copy *job = (const copy *)command;
    for (size_t row = 0; row < job->rows; row++)
        move_row_if(job, row, false);
    for (size_t row = job->rows; row-- > 0;)
        move_row_if(job, row, true);
}

pfat_status pf_cpu_copy_2d(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, size_t to_pitch,
                           pfat_ptr from, size_t from_pitch, size_t row_bytes, size_t rows) {
    (void)kind;
    PF_TRY(check_rows(device, to, to_pitch, row_bytes, rows));
    PF_TRY(check_rows(device, from, from_pitch, row_bytes, rows));
    copy *job = malloc(sizeof *job);
    if (!job)
        return pf_out_of_memory();
    *job = (copy){{.run = run_copy},
                  (uint8_t *)(uintptr_t)to,
                  (const uint8_t *)(uintptr_t)from,
                  to_pitch,
                  from_pitch,
                  row_bytes,
                  rows};
    return pf_cpu_submit(stream, &job->command);
}

pfat_status pf_cpu_copy(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, pfat_ptr from,
                        size_t size) {
    return pf_cpu_copy_2d(device, stream, kind, to, size, from, size, size, 1);
}

typedef struct fill {
    pf_cpu_command command;
    uint8_t *to;
    uint32_t value;
    size_t width;
    size_t count;
} fill;

static void run_fill(pf_cpu_device *device, const pf_cpu_command *command) {
    (void)device;
    const fill job = *(const fill *)command;
    if (job.width == 1 || job.value == (job.value & UINT8_MAX) * 0x01010101U)
        memset(job.to, (int)(job.value & UINT8_MAX), job.width * job.count);
    else
        for (size_t i = 0; i < job.count; i++)
            memcpy(job.to + i * sizeof job.value, &job.value, sizeof job.value);
}

pfat_status pf_cpu_fill(void *device, void *stream, pfat_ptr to, uint32_t value, size_t width, size_t count) {
    PF_TRY(check_rows(device, to, width, width, count));
    fill *job = malloc(sizeof *job);
    if (!job)
        return pf_out_of_memory();
    *job = (fill){{.run = run_fill}, (uint8_t *)(uintptr_t)to, value, width, count};
    return pf_cpu_submit(stream, &job->command);
}
