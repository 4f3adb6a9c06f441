/* An open OpenCL device, and the entries of its pf_device_ops, grouped by the file that has them. */
#ifndef POLYFAT_BACKENDS_OPENCL_DEVICE_H
#define POLYFAT_BACKENDS_OPENCL_DEVICE_H

#include "backends/opencl/traits.h"
#include "compilers/compiler.h"
#include "loader/driver.h"

#include <pthread.h>

typedef struct pf_cl_stream pf_cl_stream;
typedef struct pf_cl_block pf_cl_block;
typedef struct pf_cl_slab pf_cl_slab;
typedef struct pf_cl_retirement pf_cl_retirement;
typedef struct pf_cl_kernel pf_cl_kernel;
typedef struct pf_cl_graph pf_cl_graph;

typedef struct pf_cl_device {
    pf_cl_api api;
    pf_cl_traits traits;
    cl_device_id id;
    cl_context context;

    /* Guards all that follows, each kernel's arguments until it is enqueued, and each event's latest record.
     * It is never held while waiting for the device. */
    pthread_mutex_t lock;
    pf_cl_stream *streams;
    pf_cl_block *blocks; /* the allocations, by ascending address */
    size_t block_count;
    size_t block_capacity;
    pf_cl_slab *open_slab; /* where the next small block may go */
    uint64_t blocks_changed;
    cl_int fault; /* the status of the first command that failed */
} pf_cl_device;

extern const pf_driver pf_opencl_driver;
extern const pf_compiler pf_opencl_compiler;

static inline void *pf_cl_pointer(pfat_ptr address) {
    return (void *)(uintptr_t)address;
}

/* ---- memory.c ---- */

pfat_status pf_cl_alloc(void *handle, size_t size, bool managed, pfat_ptr *out_address);
pfat_status pf_cl_free(void *handle, pfat_ptr address);
pfat_status pf_cl_stream_alloc(void *handle, void *queue, size_t size, pfat_ptr *out_address);
pfat_status pf_cl_stream_free(void *handle, void *queue, pfat_ptr address);
pfat_status pf_cl_host_alloc(void *handle, size_t size, uint32_t flags, void **out_memory);
pfat_status pf_cl_host_free(void *handle, void *memory);
pfat_status pf_cl_host_register(void *handle, void *memory, size_t size, uint32_t flags);
pfat_status pf_cl_host_unregister(void *handle, void *memory);
pfat_status pf_cl_host_address(void *handle, void *memory, pfat_ptr *out_address);

/* These need the lock. On a CPU a wrong address is a crash, so every copy and fill is checked first. */
pfat_status pf_cl_check_range(const pf_cl_device *device, pfat_ptr address, size_t size);
pfat_status pf_cl_declare_allocations(const pf_cl_device *device, cl_kernel kernel);
void pf_cl_free_retired(pf_cl_device *device, pf_cl_stream *stream);

void pf_cl_free_all(pf_cl_device *device);

/* ---- kernel.c ---- */

pfat_status pf_cl_kernel_open(void *handle, void *program, const pfat_signature *signature,
                              pfat_kernel_info *info, void **out_kernel);
void pf_cl_kernel_retain(pf_cl_kernel *kernel);
void pf_cl_kernel_release(void *handle, void *kernel);

/* A copy of a launch's arguments in one allocation, for free(); or NULL. */
void **pf_cl_kernel_copy_arguments(const pf_cl_kernel *kernel, void *const *arguments);

/* Needs the lock. */
pfat_status pf_cl_kernel_enqueue(pf_cl_device *device, pf_cl_kernel *kernel, cl_command_queue queue,
                                 const pf_launch *launch, cl_event *out_done);

/* ---- program.c ---- */

pfat_status pf_cl_module_load(void *handle, const void *code, size_t size, void **out_program);
void pf_cl_module_unload(void *handle, void *program);

/* ---- event.c ---- */

pfat_status pf_cl_event_create(void *handle, void **out_event);
void pf_cl_event_destroy(void *handle, void *event);
pfat_status pf_cl_event_record(void *handle, void *event, void *queue);
pfat_status pf_cl_event_sync(void *handle, void *event);
pfat_status pf_cl_event_query(void *handle, void *event);
pfat_status pf_cl_event_elapsed(void *handle, void *start, void *end, double *out_ms);
pfat_status pf_cl_stream_wait(void *handle, void *queue, void *event);

#endif
