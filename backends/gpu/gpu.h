/* The mini-driver that CUDA and HIP share. Each vendor supplies a pf_gpu_vendor, and its own few entries of
 * pf_device_ops beside PF_GPU_OPS. */
#ifndef POLYFAT_BACKENDS_GPU_GPU_H
#define POLYFAT_BACKENDS_GPU_GPU_H

#include "backends/gpu/api.h"
#include "common/symbols.h"
#include "compilers/compiler.h"
#include "loader/driver.h"

#include <polyfat/kernel/assert_report.h>
#include <stdatomic.h>

typedef struct pf_gpu_device pf_gpu_device;

/* What a call changed on its thread, to be put back. */
typedef struct pf_gpu_scope {
    bool switched;
    bool host_has_error; /* HIP's last error was set before the call */
    int previous_device;
    int capture_mode;
} pf_gpu_scope;

/* The vendor's numbers for the device attributes that both have. */
typedef struct pf_gpu_attributes {
    int max_block_threads;
    int max_block[3];
    int max_grid[3];
    int max_shared_bytes;
    int warp_size;
    int compute_units;
    int l2_bytes;
    int integrated;
    int mapped_memory;
    int managed_memory;
    int memory_pools;
    int cooperative_launch;
    int concurrent_managed_access;

    /* A driver need not know these; zero where the vendor has none. */
    int memory_clock_khz;
    int memory_bus_bits;
    int clock_khz;
    int unit_threads;
    int unit_blocks;
    int unit_shared_bytes;
    int unit_registers;
    int pci_domain;
    int pci_bus;
    int pci_device;
} pf_gpu_attributes;

/* What one of the vendor's result codes means to a caller. A list of these ends with a zero code. */
typedef struct pf_gpu_meaning {
    int code;
    pfat_status status;
    const char *remedy;
} pf_gpu_meaning;

typedef struct pf_gpu_driver pf_gpu_driver;

typedef struct pf_gpu_vendor {
    const char *title;  /* "NVIDIA driver" */
    const char *oldest; /* the oldest release that works */
    size_t api_size;    /* of the vendor's table, which starts with a pf_gpu_api */
    const pf_symbol *symbols;
    const pf_gpu_meaning *meanings; /* searched before the shared ones */
    pf_gpu_attributes attributes;
    unsigned limit_count;    /* it has the pfat_limits below this, under the same numbers */
    bool graphs_must_finish; /* before they are destroyed */

    /* The vendor's name for a code, or NULL. */
    const char *(*error_name)(const pf_gpu_driver *driver, int code);

    /* Make the device this thread's current one, and undo that, given the result of the call between. */
    int (*enter)(const pf_gpu_device *device, pf_gpu_scope *scope);
    void (*leave)(const pf_gpu_device *device, const pf_gpu_scope *scope, int result);

    /* Take and give back the device's context. NULL if there are no contexts. */
    pfat_status (*retain)(pf_gpu_device *device);
    void (*release)(pf_gpu_device *device);
} pf_gpu_vendor;

struct pf_gpu_driver {
    const pf_gpu_vendor *vendor;
    void *library;
    int version;    /* as the vendor writes it */
    pf_gpu_api api; /* last: the rest of the vendor's table follows it */
};

struct pf_gpu_device {
    const pf_gpu_driver *driver;
    int handle;
    void *context;
    void *probe; /* an idle stream, which shows a fault without touching anyone's work */
    pfat_device_info limits;
    _Atomic(pfat_assert_report *) assertion; /* from the first module that asserts */
};

static inline const pf_gpu_driver *pf_gpu_driver_of(const void *device) {
    return ((const pf_gpu_device *)device)->driver;
}

static inline const pf_gpu_api *pf_gpu(const void *device) {
    return &pf_gpu_driver_of(device)->api;
}

/* ---- Making calls (status.c) ---- */

/* Sets the message for a failed call of the function in `slot`, and gives the nearest status. */
pfat_status pf_gpu_fail(const pf_gpu_driver *driver, const void *slot, int result);

static inline pfat_status pf_gpu_status(const pf_gpu_driver *driver, const void *slot, int result) {
    return result == PF_GPU_SUCCESS ? PFAT_OK : pf_gpu_fail(driver, slot, result);
}

/* The status of a call that needs no current device. `function` is a slot of the driver's table. */
#define PF_GPU_CALL(driver, function, ...)                                                                   \
    pf_gpu_status(driver, (const void *)&(function), (function)(__VA_ARGS__))

/* Make the device current, and exempt the thread from the rules of other threads' captures. */
int pf_gpu_enter(const pf_gpu_device *device, pf_gpu_scope *scope);
int pf_gpu_leave(const pf_gpu_device *device, const pf_gpu_scope *scope, int result);

/* Stores in `result` the vendor's code for a call made on the device. */
#define PF_GPU_RUN(result, device, call)                                                                     \
    do {                                                                                                     \
        pf_gpu_scope scope_;                                                                                 \
        (result) = pf_gpu_enter(device, &scope_);                                                            \
        if ((result) == PF_GPU_SUCCESS)                                                                      \
            (result) = pf_gpu_leave(device, &scope_, call);                                                  \
    } while (0)

/* Returns the status of a call made on the device. */
#define PF_GPU_RETURN(device, function, ...)                                                                 \
    do {                                                                                                     \
        int result_;                                                                                         \
        PF_GPU_RUN(result_, device, (function)(__VA_ARGS__));                                                \
        return pf_gpu_unless_asserted(                                                                       \
            device, pf_gpu_status(pf_gpu_driver_of(device), (const void *)&(function), result_));            \
    } while (0)

/* Calls a function of one handle on the device, and says nothing of a failure. */
void pf_gpu_quietly(const pf_gpu_device *device, int (*function)(void *), void *handle);

/* pf_gpu_status for a call that judges code: any failure but the device's or the process's is `refusal`. */
pfat_status pf_gpu_code_status(const pf_gpu_driver *driver, const void *slot, int result,
                               pfat_status refusal);

/* ---- Assertions (assertion.c) ---- */

/* Tells a module that has just been loaded from `code` where to report, if it asserts. */
pfat_status pf_gpu_watch_assertions(pf_gpu_device *device, void *module, const void *code, size_t size);

/* Gives `status`, unless a kernel's assertion has failed: then PFAT_ERROR_DEVICE_LOST, with its text. HIP
 * itself reports no error after one. */
pfat_status pf_gpu_unless_asserted(const void *device, pfat_status status);

/* ---- Drivers and devices (device.c) ---- */

/* Binds and initialises the library. */
pfat_status pf_gpu_open(const pf_gpu_vendor *vendor, void *library, pf_driver_facts *facts,
                        void **out_driver);
void pf_gpu_close(void *driver);

pfat_status pf_gpu_device_open(void *driver, int ordinal, void **out_device);

/* ---- Describing a device (describe.c) ---- */

/* All but the target, the driver's version and the capabilities that only one vendor has. */
pfat_status pf_gpu_describe(const pf_gpu_driver *driver, int ordinal, pfat_device_info *info,
                            int *out_handle);

/* Adds a PFAT_CAN_* bit to `info` if the device has the attribute. */
pfat_status pf_gpu_add_capability(const pf_gpu_driver *driver, int handle, int attribute, uint64_t capability,
                                  pfat_device_info *info);

/* Only the limits of blocks and grids, the warp size, the compute units and the L2. */
pfat_status pf_gpu_read_limits(const pf_gpu_driver *driver, int handle, pfat_device_info *info);

/* ---- The driver's compiler (link.c) ---- */

/* Inputs, and options in the vendor's form. */
typedef struct pf_gpu_link_job {
    const pf_compile_job *work;
    int (*input_type)(pfat_image_kind kind); /* gives the vendor's number */
    unsigned option_count;
    int *options;
    void **values;
} pf_gpu_link_job;

/* Appends the result to `code`. A refusal is PFAT_ERROR_COMPILE. */
pfat_status pf_gpu_link(const void *device, const pf_gpu_link_job *job, pf_buffer *code);

/* ---- Entries of pf_device_ops, which has their contracts ---- */

void pf_gpu_device_close(void *device);
pfat_status pf_gpu_sync(void *device);
pfat_status pf_gpu_check(void *device);
pfat_status pf_gpu_get_limit(void *device, pfat_limit limit, size_t *out_bytes);
pfat_status pf_gpu_set_limit(void *device, pfat_limit limit, size_t bytes);

pfat_status pf_gpu_module_load(void *device, const void *code, size_t size, void **out_module);
void pf_gpu_module_unload(void *device, void *module);
pfat_status pf_gpu_module_global(void *device, void *module, const char *name, pfat_ptr *out_address,
                                 size_t *out_size);
pfat_status pf_gpu_kernel_open(void *device, void *module, const pfat_signature *signature,
                               pfat_kernel_info *info, void **out_kernel);
pfat_status pf_gpu_kernel_occupancy(void *device, void *kernel, const pf_launch *shape,
                                    uint32_t *out_resident_blocks);
pfat_status pf_gpu_launch(void *device, void *kernel, void *stream, const pf_launch *launch);

/* The vendor's code for a plain launch, on whichever device is current. */
static inline int pf_gpu_launch_here(const pf_gpu_api *api, void *kernel, void *stream,
                                     const pf_launch *launch) {
    return api->launch(kernel, launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0],
                       launch->block[1], launch->block[2], launch->shared_bytes, stream, launch->params,
                       NULL);
}

/* pf_gpu_status for a launch, where an invalid value is the shape's fault. */
pfat_status pf_gpu_launch_status(const void *device, const void *slot, int result);

pfat_status pf_gpu_alloc(void *device, size_t size, bool managed, pfat_ptr *out_address);
pfat_status pf_gpu_free(void *device, pfat_ptr address);
pfat_status pf_gpu_stream_alloc(void *device, void *stream, size_t size, pfat_ptr *out_address);
pfat_status pf_gpu_stream_free(void *device, void *stream, pfat_ptr address);
pfat_status pf_gpu_prefetch(void *device, void *stream, pfat_ptr address, size_t size, bool to_host);
pfat_status pf_gpu_memory(void *device, uint64_t *out_free, uint64_t *out_total);
pfat_status pf_gpu_host_alloc(void *device, size_t size, uint32_t flags, void **out_memory);
pfat_status pf_gpu_host_free(void *device, void *memory);
pfat_status pf_gpu_host_register(void *device, void *memory, size_t size, uint32_t flags);
pfat_status pf_gpu_host_unregister(void *device, void *memory);
pfat_status pf_gpu_host_address(void *device, void *memory, pfat_ptr *out_address);
pfat_status pf_gpu_copy(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, pfat_ptr from,
                        size_t size);
pfat_status pf_gpu_fill(void *device, void *stream, pfat_ptr to, uint32_t value, size_t width, size_t count);

/* copy_2d, one row at a time: the vendors' own calls take no pitch past PF_GPU_MAX_PITCH. */
#define PF_GPU_MAX_PITCH ((size_t)INT32_MAX)
pfat_status pf_gpu_copy_rows(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, size_t to_pitch,
                             pfat_ptr from, size_t from_pitch, size_t row_bytes, size_t rows);

pfat_status pf_gpu_stream_create(void *device, void **out_stream);
void pf_gpu_stream_destroy(void *device, void *stream);
pfat_status pf_gpu_stream_sync(void *device, void *stream);
pfat_status pf_gpu_stream_query(void *device, void *stream);
pfat_status pf_gpu_stream_wait(void *device, void *stream, void *event);
pfat_status pf_gpu_stream_callback(void *device, void *stream, void (*function)(void *), void *user);

/* What stream_check says of another device's stream. */
pfat_status pf_gpu_foreign_stream(void);

pfat_status pf_gpu_event_create(void *device, void **out_event);
void pf_gpu_event_destroy(void *device, void *event);
pfat_status pf_gpu_event_record(void *device, void *event, void *stream);
pfat_status pf_gpu_event_sync(void *device, void *event);
pfat_status pf_gpu_event_query(void *device, void *event);
pfat_status pf_gpu_event_elapsed(void *device, void *start, void *end, double *out_ms);
pfat_status pf_gpu_proxy_record(void *device, void **proxy, void *stream, void **out_event);
void pf_gpu_proxy_destroy(void *device, void *proxy);

pfat_status pf_gpu_capture_begin(void *device, void *stream);
pfat_status pf_gpu_capture_end(void *device, void *stream, void **out_graph);
bool pf_gpu_is_capturing(void *device, void *stream);
pfat_status pf_gpu_graph_launch(void *device, void *graph, void *stream);
void pf_gpu_graph_destroy(void *device, void *graph);

/* The entries that are the same for both vendors. */
#define PF_GPU_OPS                                                                                           \
    .close = pf_gpu_device_close, .check = pf_gpu_check, .get_limit = pf_gpu_get_limit,                      \
    .set_limit = pf_gpu_set_limit, .prefetch = pf_gpu_prefetch, .module_load = pf_gpu_module_load,           \
    .module_unload = pf_gpu_module_unload, .module_global = pf_gpu_module_global, .alloc = pf_gpu_alloc,     \
    .free = pf_gpu_free, .stream_alloc = pf_gpu_stream_alloc, .stream_free = pf_gpu_stream_free,             \
    .memory = pf_gpu_memory, .host_alloc = pf_gpu_host_alloc, .host_free = pf_gpu_host_free,                 \
    .host_register = pf_gpu_host_register, .host_unregister = pf_gpu_host_unregister,                        \
    .host_address = pf_gpu_host_address, .copy = pf_gpu_copy, .fill = pf_gpu_fill,                           \
    .stream_create = pf_gpu_stream_create, .stream_destroy = pf_gpu_stream_destroy,                          \
    .stream_sync = pf_gpu_stream_sync, .stream_query = pf_gpu_stream_query,                                  \
    .stream_wait = pf_gpu_stream_wait, .stream_callback = pf_gpu_stream_callback,                            \
    .event_create = pf_gpu_event_create, .event_destroy = pf_gpu_event_destroy,                              \
    .event_record = pf_gpu_event_record, .event_sync = pf_gpu_event_sync, .event_query = pf_gpu_event_query, \
    .event_elapsed = pf_gpu_event_elapsed, .capture_begin = pf_gpu_capture_begin,                            \
    .capture_end = pf_gpu_capture_end, .is_capturing = pf_gpu_is_capturing,                                  \
    .graph_launch = pf_gpu_graph_launch, .graph_destroy = pf_gpu_graph_destroy

/* A remedy that both vendors' lists of meanings use. */
#define PF_GPU_AFTER_FAULT                                                                                   \
    "a kernel faulted, and the device is unusable until the process ends. Check the pointers and sizes "     \
    "given to earlier launches"

#endif
