/* polyfat at run time: open a device, load a fatbin on it, launch its kernels.
 *
 *     pfat_device_open(NULL, "best", NULL, &device);
 *     pfat_module_load(device, bytes, size, NULL, &module);
 *     pfat_module_kernel(module, "scale", &kernel);
 *     PFAT_LAUNCH(kernel, pfat_device_stream(device), pfat_cover(n, 256), data, 2.0f, n);
 *     pfat_sync(pfat_device_stream(device));
 *
 * polyfat/base.h has the conventions. Handles know their device and work from any thread; each keeps its
 * parent alive, so they can be released in any order. No call depends on the caller's current CUDA context or
 * HIP device, or leaves it changed.
 */
#ifndef POLYFAT_H
#define POLYFAT_H

#include <polyfat/base.h>
#include <polyfat/fatbin.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pfat_runtime pfat_runtime;
typedef struct pfat_device pfat_device;
typedef struct pfat_module pfat_module;
typedef struct pfat_kernel pfat_kernel;
typedef struct pfat_stream pfat_stream;
typedef struct pfat_event pfat_event;
typedef struct pfat_graph pfat_graph;

/* An address in device memory. It is the vendor's own pointer: one from cudaMalloc, hipMalloc or a PyTorch
 * tensor can be cast to it and back, and stays its maker's to free. */
typedef uint64_t pfat_ptr;

/* ---- Devices ---- */

typedef enum pfat_device_type {
    PFAT_DEVICE_DISCRETE_GPU = 1,
    PFAT_DEVICE_INTEGRATED_GPU = 2,
    PFAT_DEVICE_CPU = 3
} pfat_device_type;

/* What only some devices can do. Elsewhere the calls return PFAT_ERROR_UNSUPPORTED. */
enum {
    PFAT_CAN_CLUSTERS = 1 << 0,
    PFAT_CAN_TENSOR_MAPS = 1 << 1,
    PFAT_CAN_COOPERATIVE_LAUNCH = 1 << 2,
    PFAT_CAN_EARLY_LAUNCH = 1 << 3,
    PFAT_CAN_GRAPHS = 1 << 4,
    PFAT_CAN_MANAGED_MEMORY = 1 << 5,
    PFAT_CAN_MAPPED_MEMORY = 1 << 6,
    PFAT_CAN_REGISTER_MEMORY = 1 << 7,
    PFAT_CAN_STREAM_ALLOC = 1 << 8,
    PFAT_CAN_GLOBALS = 1 << 9,
    PFAT_CAN_CALLBACKS = 1 << 10,
    PFAT_CAN_OCCUPANCY = 1 << 11,
    PFAT_CAN_FREE_MEMORY = 1 << 12, /* pfat_device_memory */
    PFAT_CAN_WRAP_STREAMS = 1 << 13,
    PFAT_CAN_PREFETCH = 1 << 14 /* the host may then also use managed memory while kernels run */
};

typedef struct pfat_device_info {
    size_t struct_size;
    char id[32];      /* "cuda:0", "hip:1", "cpu:0", "opencl:0" */
    char backend[16]; /* "cuda", "hip", "cpu", "opencl" */
    char name[128];
    char uuid[40]; /* 8-4-4-4-12 hexadecimal digits; "" if the driver gives none */
    char target[PFAT_TARGET_SIZE];
    char driver[64];         /* for people: "CUDA 13.0" */
    uint32_t driver_version; /* as in pfat_profile */
    pfat_device_type type;
    uint64_t capabilities; /* PFAT_CAN_* */
    uint64_t memory_bytes;
    uint64_t l2_bytes;
    uint32_t compute_units;
    uint32_t warp_size;
    uint32_t max_block_threads;
    uint32_t max_shared_bytes; /* of one block */
    uint32_t max_block[3];
    uint32_t max_grid[3];

    /* From here on, zero where the driver does not say. */
    uint64_t memory_bandwidth; /* its peak, in bytes a second */
    uint32_t memory_clock_khz;
    uint32_t memory_bus_bits;
    uint32_t clock_khz;
    uint32_t unit_threads; /* what one compute unit holds at once */
    uint32_t unit_blocks;
    uint32_t unit_shared_bytes;
    uint32_t unit_registers;
    uint32_t pci_domain;
    uint32_t pci_bus;
    uint32_t pci_device;
} pfat_device_info;

typedef struct pfat_device_options {
    size_t struct_size;
    const pfat_fatbin *must_fit; /* take only a device that some unit of this fatbin fits */
    bool require_gpu;
    uint8_t reserved[7]; /* zeros */
} pfat_device_options;

/* Opens "best" (or NULL: discrete GPUs, then integrated ones, then the CPU), the best of one backend ("cuda",
 * "hip", "opencl"), "cpu", an id such as "cuda:0", or a UUID. Naming a backend loads no other. With a NULL
 * runtime the device gets a private one. Within a runtime, one device has one handle. */
PFAT_API pfat_status pfat_device_open(pfat_runtime *runtime, const char *which,
                                      const pfat_device_options *options, pfat_device **out_device);
PFAT_API void pfat_device_retain(pfat_device *device);

/* The last release, its children's included, waits for the device's own stream and unloads retired modules.
 * Free the device's memory before it. */
PFAT_API void pfat_device_release(pfat_device *device);

PFAT_API pfat_status pfat_device_get_info(const pfat_device *device, pfat_device_info *info);

/* Whether the device has all of these PFAT_CAN_* bits. */
PFAT_API bool pfat_device_can(const pfat_device *device, uint64_t capabilities);

/* The device's own stream, and its runtime. Both are borrowed: they last as long as the device. */
PFAT_API pfat_stream *pfat_device_stream(pfat_device *device);
PFAT_API pfat_runtime *pfat_device_runtime(pfat_device *device);

/* What the loader gives to pfat_fatbin_select for this device. Its strings last as long as the device. */
PFAT_API pfat_status pfat_device_profile(pfat_device *device, pfat_profile *profile);

/* Without waiting: PFAT_ERROR_DEVICE_LOST if a kernel has faulted or the device is gone. */
PFAT_API pfat_status pfat_device_check(pfat_device *device);

/* Waits for the work of all the device's streams, other libraries' too. PFAT_ERROR_BUSY while a stream of
 * this device handle is being captured. */
PFAT_API pfat_status pfat_device_sync(pfat_device *device);

/* Waits for the work of retired modules, and unloads those that no graph uses. PFAT_ERROR_BUSY while a stream
 * of this device handle is being captured. Other threads may go on launching. */
PFAT_API pfat_status pfat_device_collect(pfat_device *device);

typedef enum pfat_limit {
    PFAT_LIMIT_STACK = 0,  /* of each thread, which recursion needs */
    PFAT_LIMIT_PRINTF = 1, /* what kernels may print between two synchronisations */
    PFAT_LIMIT_HEAP = 2    /* for malloc in kernels; set it before one that uses it runs */
} pfat_limit;

/* In bytes. A limit that the device does not have is SIZE_MAX, and asking for less than a fixed one changes
 * nothing. They belong to the vendor's context, so they hold for all code in the process. */
PFAT_API pfat_status pfat_device_get_limit(pfat_device *device, pfat_limit limit, size_t *out_bytes);
PFAT_API pfat_status pfat_device_set_limit(pfat_device *device, pfat_limit limit, size_t bytes);

/* ---- Modules ---- */

enum {
    PFAT_LOAD_BORROW = 1 << 0, /* use the caller's bytes in place: they must outlive the module */
    PFAT_LOAD_EAGER = 1 << 1   /* load every unit that fits now, on all cores; fail if one fails */
};

typedef struct pfat_module_options {
    size_t struct_size;
    uint32_t flags;             /* PFAT_LOAD_* */
    pfat_image_kind force_kind; /* as in pfat_profile */
    const char *force_image;
} pfat_module_options;

/* Loads anything that pfat_fatbin_open takes. It fails if no unit fits; each unit is decoded, compiled and
 * given to the driver when it is first needed, and PTX kernel by kernel. If the best image fails, the next is
 * tried. Units that hold only relocatable code are linked together. */
PFAT_API pfat_status pfat_module_load(pfat_device *device, const void *bytes, size_t size,
                                      const pfat_module_options *options, pfat_module **out_module);
PFAT_API pfat_status pfat_module_load_file(pfat_device *device, const char *path,
                                           const pfat_module_options *options, pfat_module **out_module);

/* The module retains the fatbin, which must not be edited while the module lives. */
PFAT_API pfat_status pfat_module_load_fatbin(pfat_device *device, pfat_fatbin *fatbin,
                                             const pfat_module_options *options, pfat_module **out_module);

PFAT_API void pfat_module_retain(pfat_module *module);

/* The last release, its kernels' included, only retires the module: queued launches and graphs still run.
 * pfat_device_collect, or closing the device, unloads it, and only then frees its memory and its file. */
PFAT_API void pfat_module_release(pfat_module *module);

/* Borrowed. Its units and images are numbered as in the reports. */
PFAT_API pfat_fatbin *pfat_module_fatbin(pfat_module *module);

typedef enum pfat_unit_state {
    PFAT_UNIT_NO_IMAGE = 1,
    PFAT_UNIT_PENDING = 2, /* an image fits, and nothing has needed it yet */
    PFAT_UNIT_LOADED = 3,
    PFAT_UNIT_FAILED = 4 /* every image that fits has failed; the next use tries again */
} pfat_unit_state;

/* How a unit was loaded, or will be. Where it loads kernel by kernel, the times add up, and it is a cache hit
 * until one is compiled. The strings last as long as the module, and none is NULL. */
typedef struct pfat_unit_report {
    size_t struct_size;
    const char *unit;
    pfat_unit_state state;
    pfat_image_kind kind;
    size_t image; /* PFAT_NO_INDEX if none fits, or all failed */
    const char *target;
    const char *reasons; /* a line for each image: why it was used, passed over or failed */
    const char *log;     /* what the compilers said */
    uint32_t compilers;  /* PFAT_COMPILER_* that it went through; zero for native code */
    bool cache_hit;
    double decode_ms;  /* reading and checking the image */
    double cache_ms;   /* reading and writing the cache, and waiting for another process's compile */
    double compile_ms; /* in compilers */
    double driver_ms;  /* in the driver's load */
} pfat_unit_report;

PFAT_API pfat_status pfat_module_report(pfat_module *module, size_t unit, pfat_unit_report *report);

/* The address and size of a __device__ or __constant__ variable. `unit` may be NULL if the name is in only
 * one; all units that fit are then loaded to find it. Either result may be NULL. Needs PFAT_CAN_GLOBALS. */
PFAT_API pfat_status pfat_module_global(pfat_module *module, const char *unit, const char *name,
                                        pfat_ptr *out_address, size_t *out_size);

/* ---- Kernels ---- */

/* Finds a kernel in any unit, and loads what it needs. The name is its symbol, or as people write it:
 * "ns::tile<16>", with the parameter types if it is overloaded. PFAT_ERROR_NO_IMAGE if the kernel exists only
 * for other devices; PFAT_ERROR_AMBIGUOUS if the name fits several. The kernel keeps its module loaded. */
PFAT_API pfat_status pfat_module_kernel(pfat_module *module, const char *name, pfat_kernel **out_kernel);

/* The same within one unit; a NULL unit means any. */
PFAT_API pfat_status pfat_module_unit_kernel(pfat_module *module, const char *unit, const char *name,
                                             pfat_kernel **out_kernel);

PFAT_API void pfat_kernel_retain(pfat_kernel *kernel);
PFAT_API void pfat_kernel_release(pfat_kernel *kernel);

typedef struct pfat_kernel_info {
    size_t struct_size;
    const pfat_signature *signature; /* lasts as long as the kernel */
    size_t unit;                     /* for pfat_module_report */
    uint32_t warp_size;
    uint32_t max_block_threads;
    uint32_t static_shared_bytes;
    uint32_t max_dynamic_shared_bytes; /* usable without any further call, past 48 KiB too */
    uint32_t registers;                /* of one thread; zero if the driver does not say */
    uint32_t local_bytes;              /* stack and spills of one thread */
} pfat_kernel_info;

PFAT_API pfat_status pfat_kernel_get_info(const pfat_kernel *kernel, pfat_kernel_info *info);

/* Checks the kernel's parameters against a list such as "f32*, f32, i32": PFAT_ERROR_LAUNCH if they differ.
 * The words are those of pfat_type_name, with "struct:BYTES" for a struct and "local" for shared memory.
 * "void*" stands for any pointer, and "?" for anything. Where a type is not known, only its size and kind are
 * checked. */
PFAT_API pfat_status pfat_kernel_expect(const pfat_kernel *kernel, const char *types);

typedef enum pfat_kernel_attribute {
    PFAT_KERNEL_SHARED_CARVEOUT = 1, /* the percentage of L1 preferred as shared memory; -1 for the default */
    PFAT_KERNEL_LARGE_CLUSTERS = 2   /* 1 allows clusters of more than 8 blocks */
} pfat_kernel_attribute;

PFAT_API pfat_status pfat_kernel_set_attribute(pfat_kernel *kernel, pfat_kernel_attribute attribute,
                                               int value);

/* ---- Launching ---- */

enum {
    /* All blocks are resident at once, so they may synchronise. Needs PFAT_CAN_COOPERATIVE_LAUNCH. */
    PFAT_LAUNCH_COOPERATIVE = 1 << 0,
    /* The kernel may start before the one ahead of it in the stream has ended, and waits for that one's
     * results itself (CUDA's programmatic dependent launch). Needs PFAT_CAN_EARLY_LAUNCH. */
    PFAT_LAUNCH_EARLY = 1 << 1
};

/* Dimensions left out at the end count as 1: {n} is {n, 1, 1}. Any other zero makes the grid empty, and an
 * empty grid does nothing. */
typedef struct pfat_launch_config {
    size_t struct_size;
    uint32_t grid[3]; /* in blocks */
    uint32_t block[3];
    uint32_t cluster[3];   /* in blocks; zeros: none, or what the kernel requires */
    uint32_t shared_bytes; /* dynamic shared memory */
    uint64_t flags;        /* PFAT_LAUNCH_* */
} pfat_launch_config;

/* One argument. For a PFAT_PARAM_LOCAL parameter, `value` is NULL and `size` is the shared memory it gets.
 * If the last parameter is local, its argument may be left out: it then gets the config's shared_bytes. */
typedef struct pfat_arg {
    const void *value;
    size_t size;
} pfat_arg;

/* Checks the arguments and the shape against the kernel, and enqueues it. The arguments are copied before
 * the call returns. It never loads or compiles, and on CUDA and HIP neither allocates nor takes a lock. */
PFAT_API pfat_status pfat_launch(pfat_kernel *kernel, pfat_stream *stream, const pfat_launch_config *config,
                                 const pfat_arg *args, size_t arg_count);

/* How many blocks of this shape the whole device runs at once. The grid is ignored. Needs
 * PFAT_CAN_OCCUPANCY. */
PFAT_API pfat_status pfat_kernel_occupancy(pfat_kernel *kernel, const pfat_launch_config *config,
                                           uint32_t *out_resident_blocks);

/* ---- Memory ----
 * Copies and fills are enqueued. A host buffer must stay valid until its stream is synchronised. A size of
 * zero does nothing, and allocates the null address. Only the cpu backend allows a copy to overlap itself. */

PFAT_API pfat_status pfat_alloc(pfat_device *device, size_t size, pfat_ptr *out_address);

/* Memory that the host may use too, by casting the address. Needs PFAT_CAN_MANAGED_MEMORY. */
PFAT_API pfat_status pfat_alloc_managed(pfat_device *device, size_t size, pfat_ptr *out_address);

/* Moves managed memory to the stream's device, or to the host, in stream order. Needs PFAT_CAN_PREFETCH. */
PFAT_API pfat_status pfat_prefetch(pfat_stream *stream, pfat_ptr address, size_t size, bool to_host);

/* Frees either kind. The work that uses it must have finished. */
PFAT_API pfat_status pfat_free(pfat_device *device, pfat_ptr address);

/* Allocation in stream order. Needs PFAT_CAN_STREAM_ALLOC. */
PFAT_API pfat_status pfat_stream_alloc(pfat_stream *stream, size_t size, pfat_ptr *out_address);
PFAT_API pfat_status pfat_stream_free(pfat_stream *stream, pfat_ptr address);

/* Either result may be NULL. Needs PFAT_CAN_FREE_MEMORY. */
PFAT_API pfat_status pfat_device_memory(pfat_device *device, uint64_t *out_free, uint64_t *out_total);

enum {
    PFAT_HOST_PORTABLE = 1 << 0,      /* pinned for every device of this vendor */
    PFAT_HOST_MAPPED = 1 << 1,        /* kernels can reach it; needs PFAT_CAN_MAPPED_MEMORY */
    PFAT_HOST_WRITE_COMBINED = 1 << 2 /* faster to upload, slow for the host to read; pfat_host_alloc only */
};

/* Pinned host memory, which lets copies overlap with kernels. */
PFAT_API pfat_status pfat_host_alloc(pfat_device *device, size_t size, uint32_t flags, void **out_memory);
PFAT_API pfat_status pfat_host_free(pfat_device *device, void *memory);

/* Pins the caller's own memory, of a size above zero. Needs PFAT_CAN_REGISTER_MEMORY. */
PFAT_API pfat_status pfat_host_register(pfat_device *device, void *memory, size_t size, uint32_t flags);
PFAT_API pfat_status pfat_host_unregister(pfat_device *device, void *memory);

/* Where kernels see host memory that is PFAT_HOST_MAPPED. */
PFAT_API pfat_status pfat_host_address(pfat_device *device, void *memory, pfat_ptr *out_address);

PFAT_API pfat_status pfat_upload(pfat_stream *stream, pfat_ptr to, const void *from, size_t size);
PFAT_API pfat_status pfat_download(pfat_stream *stream, void *to, pfat_ptr from, size_t size);
PFAT_API pfat_status pfat_copy(pfat_stream *stream, pfat_ptr to, pfat_ptr from, size_t size);
PFAT_API pfat_status pfat_memset(pfat_stream *stream, pfat_ptr to, uint8_t value, size_t size);
PFAT_API pfat_status pfat_memset32(pfat_stream *stream, pfat_ptr to, uint32_t value, size_t count);

/* A rectangle of `rows` rows of `row_bytes`. Each side is on the host or on the device: set one of its two
 * addresses. A pitch of zero is row_bytes. */
typedef struct pfat_copy_2d_desc {
    size_t struct_size;
    pfat_ptr to;
    void *to_host;
    size_t to_pitch;
    pfat_ptr from;
    const void *from_host;
    size_t from_pitch;
    size_t row_bytes;
    size_t rows;
} pfat_copy_2d_desc;

PFAT_API pfat_status pfat_copy_2d(pfat_stream *stream, const pfat_copy_2d_desc *desc);

/* Copies between any two devices, after the work already in both streams and before their later work. Across
 * vendors it is staged through the host, and returns when the copy is complete. */
PFAT_API pfat_status pfat_copy_between(pfat_stream *to_stream, pfat_ptr to, pfat_stream *from_stream,
                                       pfat_ptr from, size_t size);

/* ---- Tensor maps (TMA descriptors) ---- */

/* Pass it by value to a __grid_constant__ CUtensorMap parameter. */
typedef struct __attribute__((aligned(64))) pfat_tensor_map {
    uint64_t opaque[16];
} pfat_tensor_map;

/* A tiled view of a tensor. Dimension 0 is contiguous. Elements outside the tensor read as zero. */
typedef struct pfat_tensor_map_desc {
    size_t struct_size;
    pfat_ptr address;            /* a multiple of 16 */
    uint64_t extent[5];          /* in elements */
    uint64_t stride[5];          /* in bytes, multiples of 16; stride[0] is ignored */
    uint32_t box[5];             /* the tile, in elements */
    uint32_t rank;               /* 1 to 5 */
    uint32_t element_bytes;      /* 1, 2, 4 or 8; elements are moved as unsigned integers */
    uint32_t swizzle_bytes;      /* 0, 32, 64 or 128 */
    uint64_t l2_promotion_bytes; /* 0, 64, 128 or 256 */
} pfat_tensor_map_desc;

/* Neither allocates nor touches the device. Needs PFAT_CAN_TENSOR_MAPS. */
PFAT_API pfat_status pfat_tensor_map_encode(pfat_device *device, const pfat_tensor_map_desc *desc,
                                            pfat_tensor_map *out_map);

/* ---- Streams, events and graphs ---- */

/* A stream runs its work in order, and does not wait for the vendor's default stream. */
PFAT_API pfat_status pfat_stream_create(pfat_device *device, pfat_stream **out_stream);

/* Borrows a CUstream, cudaStream_t or hipStream_t (NULL is the default stream) or an in-order
 * cl_command_queue of this device. The caller keeps it alive, and destroys it. Needs PFAT_CAN_WRAP_STREAMS.
 */
PFAT_API pfat_status pfat_stream_wrap(pfat_device *device, void *native, pfat_stream **out_stream);

/* The vendor's handle, borrowed: valid as long as the stream, and not the caller's to destroy. */
PFAT_API void *pfat_stream_native(const pfat_stream *stream);

/* Borrowed. */
PFAT_API pfat_device *pfat_stream_device(const pfat_stream *stream);

PFAT_API void pfat_stream_retain(pfat_stream *stream);

/* The last release of a stream that polyfat created waits for its work. */
PFAT_API void pfat_stream_release(pfat_stream *stream);

/* Waits for the stream's work. A kernel's fault shows here. PFAT_ERROR_BUSY while it is being captured. */
PFAT_API pfat_status pfat_sync(pfat_stream *stream);

/* PFAT_OK if all the work is done, PFAT_ERROR_BUSY if not. */
PFAT_API pfat_status pfat_stream_query(pfat_stream *stream);

/* Makes the stream's later work wait for the event's latest record. Both are of one backend and runtime. */
PFAT_API pfat_status pfat_stream_wait(pfat_stream *stream, pfat_event *event);

/* Calls `function` on a driver's thread, in stream order. It must not call polyfat or the driver. Needs
 * PFAT_CAN_CALLBACKS. */
PFAT_API pfat_status pfat_stream_callback(pfat_stream *stream, void (*function)(void *user), void *user);

PFAT_API pfat_status pfat_event_create(pfat_device *device, pfat_event **out_event);
PFAT_API void pfat_event_retain(pfat_event *event);
PFAT_API void pfat_event_release(pfat_event *event);
PFAT_API pfat_status pfat_event_record(pfat_event *event, pfat_stream *stream);
PFAT_API pfat_status pfat_event_sync(pfat_event *event);

/* PFAT_OK if the event has been reached, PFAT_ERROR_BUSY if not. */
PFAT_API pfat_status pfat_event_query(pfat_event *event);

/* Waits for both events, and gives the device's time between them. */
PFAT_API pfat_status pfat_event_elapsed(pfat_event *start, pfat_event *end, double *out_ms);

/* Between these two calls the stream's work is recorded, not run. The graph keeps the modules of this
 * device that it launches loaded; retain any of another device yourself. Needs PFAT_CAN_GRAPHS. */
PFAT_API pfat_status pfat_capture_begin(pfat_stream *stream);
PFAT_API pfat_status pfat_capture_end(pfat_stream *stream, pfat_graph **out_graph);

/* Whether the stream is being captured, by polyfat or by the owner of a wrapped one. */
PFAT_API bool pfat_stream_is_capturing(const pfat_stream *stream);

PFAT_API pfat_status pfat_graph_launch(pfat_graph *graph, pfat_stream *stream);
PFAT_API void pfat_graph_retain(pfat_graph *graph);

/* Launches already enqueued still run. On HIP, the last release waits for them. */
PFAT_API void pfat_graph_release(pfat_graph *graph);

#ifdef __cplusplus
}
#endif

#include <polyfat/compile.h>
#include <polyfat/launch.h>
#include <polyfat/runtime.h>
#include <polyfat/tuning.h>

#endif
