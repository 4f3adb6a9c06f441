/* The table that each backend fills. The loader knows vendors only through it.
 *
 * The loader has already checked arguments, capabilities and fork, has dropped work of size zero, and has
 * refused ranges whose size overflows. A failing entry sets the message (common/error.h) and returns the
 * nearest status. Entries that return nothing are silent and leave the message alone, even after the driver
 * has shut down. Every entry may be called from any thread, and restores whatever current context or device
 * it changes. An entry that belongs to a capability which no device of the backend has may be NULL.
 */
#ifndef POLYFAT_LOADER_DRIVER_H
#define POLYFAT_LOADER_DRIVER_H

#include "common/buffer.h"

#include <polyfat.h>

/* The most parameters that a kernel may have: a launch keeps their addresses on the stack. */
enum {
    PF_MAX_PARAMS = 512
};

typedef enum pf_copy_kind {
    PF_COPY_TO_DEVICE,
    PF_COPY_TO_HOST,
    PF_COPY_ON_DEVICE
} pf_copy_kind;

/* A checked launch. No dimension of the grid or block is zero. */
typedef struct pf_launch {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t cluster[3]; /* all zero, or none */
    uint32_t shared_bytes;
    uint64_t flags; /* PFAT_LAUNCH_* */
    /* One for each parameter of the signature. That of a local parameter points to a uint64_t: its size in
     * bytes if the device takes local parameters, and otherwise its offset in dynamic shared memory. One more
     * points to `shared_bytes`: HIP 5.7 and 6.0 take hidden_dynamic_lds_size for an argument, and read it. */
    void **params;
} pf_launch;

/* What an open device does. `device` and the other untyped handles are the backend's own. */
typedef struct pf_device_ops {
    bool takes_local_params;

    void (*close)(void *device);
    pfat_status (*sync)(void *device);  /* waits for every stream */
    pfat_status (*check)(void *device); /* looks for a fault; never waits, and is safe during a capture */

    /* Both may be NULL. A limit is set only if it is not SIZE_MAX. */
    pfat_status (*get_limit)(void *device, pfat_limit limit, size_t *out_bytes);
    pfat_status (*set_limit)(void *device, pfat_limit limit, size_t bytes);

    /* `code` has been checked: a cubin, a code object, or what the backend's own compiler made. It stays
     * valid until module_unload. A refusal of the code itself is PFAT_ERROR_IMAGE_REJECTED. */
    pfat_status (*module_load)(void *device, const void *code, size_t size, void **out_module);
    void (*module_unload)(void *device, void *module);
    pfat_status (*module_global)(void *device, void *module, const char *name, pfat_ptr *out_address,
                                 size_t *out_size); /* PFAT_ERROR_NOT_FOUND if there is none */

    /* Leaves nothing for the first launch to load, allows all the dynamic shared memory that the device has,
     * and fills `info` from warp_size on. The signature outlives the kernel. */
    pfat_status (*kernel_open)(void *device, void *module, const pfat_signature *signature,
                               pfat_kernel_info *info, void **out_kernel);
    void (*kernel_close)(void *device, void *kernel); /* may be NULL */
    pfat_status (*kernel_set_attribute)(void *device, void *kernel, pfat_kernel_attribute attribute,
                                        int value); /* may be NULL */
    pfat_status (*kernel_occupancy)(void *device, void *kernel, const pf_launch *shape,
                                    uint32_t *out_resident_blocks); /* on the whole device */
    pfat_status (*launch)(void *device, void *kernel, void *stream, const pf_launch *launch);

    pfat_status (*alloc)(void *device, size_t size, bool managed, pfat_ptr *out_address);
    pfat_status (*free)(void *device, pfat_ptr address);
    pfat_status (*stream_alloc)(void *device, void *stream, size_t size, pfat_ptr *out_address);
    pfat_status (*stream_free)(void *device, void *stream, pfat_ptr address);
    pfat_status (*prefetch)(void *device, void *stream, pfat_ptr address, size_t size,
                            bool to_host); /* may be NULL */
    pfat_status (*memory)(void *device, uint64_t *out_free, uint64_t *out_total);
    pfat_status (*host_alloc)(void *device, size_t size, uint32_t flags, void **out_memory);
    pfat_status (*host_free)(void *device, void *memory);
    pfat_status (*host_register)(void *device, void *memory, size_t size, uint32_t flags);
    pfat_status (*host_unregister)(void *device, void *memory);
    pfat_status (*host_address)(void *device, void *memory, pfat_ptr *out_address);

    /* Host addresses are cast to pfat_ptr. */
    pfat_status (*copy)(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, pfat_ptr from,
                        size_t size);
    pfat_status (*copy_2d)(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, size_t to_pitch,
                           pfat_ptr from, size_t from_pitch, size_t row_bytes, size_t rows);
    /* From another device of the same driver. May be NULL: the loader then stages through the host. */
    pfat_status (*copy_peer)(void *device, void *stream, pfat_ptr to, void *from_device, pfat_ptr from,
                             size_t size);
    /* `count` elements of `width` bytes, which is 1 or 4. */
    pfat_status (*fill)(void *device, void *stream, pfat_ptr to, uint32_t value, size_t width, size_t count);
    pfat_status (*tensor_map_encode)(void *device, const pfat_tensor_map_desc *desc,
                                     pfat_tensor_map *out_map);

    /* A stream is the vendor's own handle, so that a borrowed one needs no call. */
    pfat_status (*stream_create)(void *device, void **out_stream);
    void (*stream_destroy)(void *device, void *stream);      /* waits for its work first */
    pfat_status (*stream_check)(void *device, void *stream); /* whether it can be borrowed; may be NULL */
    pfat_status (*stream_sync)(void *device, void *stream);
    pfat_status (*stream_query)(void *device, void *stream); /* PFAT_ERROR_BUSY while work remains */
    pfat_status (*stream_wait)(void *device, void *stream, void *event); /* perhaps another device's event */
    pfat_status (*stream_callback)(void *device, void *stream, void (*function)(void *), void *user);

    /* Events are timed. The loader waits on, queries and times only those that have been recorded. */
    pfat_status (*event_create)(void *device, void **out_event);
    void (*event_destroy)(void *device, void *event);
    pfat_status (*event_record)(void *device, void *event, void *stream);
    pfat_status (*event_sync)(void *device, void *event);
    pfat_status (*event_query)(void *device, void *event);
    pfat_status (*event_elapsed)(void *device, void *start, void *end, double *out_ms);

    /* Only for a driver that cannot use an event while the stream that recorded it is being captured. Gives
     * an event that marks the stream's work so far, and belongs to no stream of the caller's. `*proxy` owns
     * it, starts as NULL, and can be recorded again. */
    pfat_status (*proxy_record)(void *device, void **proxy, void *stream, void **out_event);
    void (*proxy_destroy)(void *device, void *proxy);

    /* A capture forbids nothing to other threads. capture_end ends it even when it fails, and gives a graph
     * that is ready to launch. */
    pfat_status (*capture_begin)(void *device, void *stream);
    pfat_status (*capture_end)(void *device, void *stream, void **out_graph);
    bool (*is_capturing)(void *device, void *stream);
    pfat_status (*graph_launch)(void *device, void *graph, void *stream);
    void (*graph_destroy)(void *device, void *graph); /* its launches may still be running */
} pf_device_ops;

typedef struct pf_driver_facts {
    char library[512]; /* the file that was loaded */
    int device_count;
} pf_driver_facts;

typedef struct pf_driver {
    const char *name;
    bool reopens_after_fork; /* it keeps nothing outside its own state, so a new runtime can open it */

    /* Loads and initialises the vendor's library, and creates no context. `settings` are the runtime's
     * options with the environment and the defaults applied, so no string is empty; they outlive the driver.
     * Fails with PFAT_ERROR_NO_DRIVER or PFAT_ERROR_NO_DEVICE, saying what was tried. */
    pfat_status (*open)(const pfat_runtime_options *settings, pf_driver_facts *facts, void **out_driver);
    void (*close)(void *driver);

    /* Fills all of `info` but its size, id and backend. A failure leaves out this device alone. */
    pfat_status (*describe)(void *driver, int ordinal, pfat_device_info *info);

    pfat_status (*device_open)(void *driver, int ordinal, void **out_device);
    const pf_device_ops *ops;
} pf_driver;

#endif
