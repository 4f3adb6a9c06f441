/* An open CPU, and the entries of its pf_device_ops. */
#ifndef POLYFAT_BACKENDS_CPU_DEVICE_H
#define POLYFAT_BACKENDS_CPU_DEVICE_H

#include "backends/cpu/pool.h"
#include "common/host_target.h"
#include "loader/driver.h"

/* A core holds what a GPU's multiprocessor would, so that programs which size their grids by it behave alike.
 */
enum {
    PF_CPU_CORE_BLOCKS = 32,
    PF_CPU_CORE_THREADS = 2048
};

typedef struct pf_cpu_device {
    const pf_host_target *target;
    pf_cpu_pool pool;
    uint64_t memory_bytes;
    const pfat_runtime_options *settings; /* NULL unless PoCL stands in for polyfat-lower */

    pthread_mutex_t lock;    /* guards the rest, and every stream and event */
    pthread_cond_t progress; /* a stream has become idle or reached an event */
    LIST_HEAD(, pf_cpu_stream) streams;
    uint64_t captures; /* how many have begun */
    void *allocations; /* a tsearch tree */
    uint64_t allocated_bytes;

    atomic_bool lost; /* set after `fault`, which then stays */
    char fault[PF_MESSAGE_SIZE / 2];
} pf_cpu_device;

/* As on a GPU, the first fault ends the device's work for good. */
void pf_cpu_lose(pf_cpu_device *device, const char *fault);
pfat_status pf_cpu_check(void *handle);

/* module.c */
pfat_status pf_cpu_module_load(void *handle, const void *code, size_t size, void **out_module);
void pf_cpu_module_unload(void *device, void *handle);
pfat_status pf_cpu_module_global(void *device, void *handle, const char *name, pfat_ptr *out_address,
                                 size_t *out_size);
pfat_status pf_cpu_kernel_open(void *device, void *handle, const pfat_signature *signature,
                               pfat_kernel_info *info, void **out_kernel);

/* launch.c */
pfat_status pf_cpu_kernel_occupancy(void *device, void *kernel, const pf_launch *shape,
                                    uint32_t *out_resident_blocks);
pfat_status pf_cpu_launch(void *device, void *handle, void *stream, const pf_launch *launch);

/* memory.c */
pfat_status pf_cpu_alloc(void *device, size_t size, bool managed, pfat_ptr *out_address);
pfat_status pf_cpu_free(void *device, pfat_ptr address);
pfat_status pf_cpu_stream_alloc(void *device, void *stream, size_t size, pfat_ptr *out_address);
pfat_status pf_cpu_stream_free(void *device, void *stream, pfat_ptr address);
pfat_status pf_cpu_memory(void *handle, uint64_t *out_free, uint64_t *out_total);
pfat_status pf_cpu_host_alloc(void *device, size_t size, uint32_t flags, void **out_memory);
pfat_status pf_cpu_host_free(void *device, void *memory);
pfat_status pf_cpu_host_register(void *device, void *memory, size_t size, uint32_t flags);
pfat_status pf_cpu_host_unregister(void *device, void *memory);
pfat_status pf_cpu_host_address(void *device, void *memory, pfat_ptr *out_address);
pfat_status pf_cpu_copy(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, pfat_ptr from,
                        size_t size);
pfat_status pf_cpu_copy_2d(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, size_t to_pitch,
                           pfat_ptr from, size_t from_pitch, size_t row_bytes, size_t rows);
pfat_status pf_cpu_fill(void *device, void *stream, pfat_ptr to, uint32_t value, size_t width, size_t count);
void pf_cpu_free_all(pf_cpu_device *device);

/* stream.c */
pfat_status pf_cpu_sync(void *handle);
pfat_status pf_cpu_stream_create(void *handle, void **out_stream);
void pf_cpu_stream_destroy(void *handle, void *native);
pfat_status pf_cpu_stream_sync(void *handle, void *native);
pfat_status pf_cpu_stream_query(void *handle, void *native);
pfat_status pf_cpu_stream_callback(void *device, void *stream, void (*function)(void *), void *user);

/* event.c */
pfat_status pf_cpu_event_create(void *device, void **out_event);
void pf_cpu_event_destroy(void *device, void *handle);
pfat_status pf_cpu_event_record(void *handle, void *native, void *stream);
pfat_status pf_cpu_event_sync(void *device, void *handle);
pfat_status pf_cpu_event_query(void *device, void *handle);
pfat_status pf_cpu_event_elapsed(void *device, void *start, void *end, double *out_ms);
pfat_status pf_cpu_stream_wait(void *device, void *stream, void *handle);

/* graph.c */
pfat_status pf_cpu_capture_begin(void *handle, void *native);
pfat_status pf_cpu_capture_end(void *handle, void *native, void **out_graph);
bool pf_cpu_is_capturing(void *handle, void *native);
pfat_status pf_cpu_graph_launch(void *device, void *graph, void *stream);
void pf_cpu_graph_destroy(void *device, void *handle);

#endif
