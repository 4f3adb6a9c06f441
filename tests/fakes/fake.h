/* Fake CUDA and HIP libraries, which put the real backends through misuse checks and faults. They run no GPU
 * code, and never count as hardware. Link test_fakes.
 *
 *     fake_driver *cuda = fake_load(FAKE_CUDA);
 *     options.backends = "cuda", options.cuda_library = cuda->path;
 *     ...
 *     fake_assert_clean(cuda);
 *
 * Device memory is the host's, so a test may cast a pfat_ptr. Copies, fills and callbacks happen at once, or
 * at each launch of the graph that captured them. A launch counts as running until it has been waited for.
 * A module is any ELF of the vendor's; it has every kernel and 64-byte global whose name occurs in its bytes.
 * The fake compilers wrap their input in such an ELF, unless FAKE_REFUSE occurs in it.
 *
 * Use the fields only while no other thread is in the driver. */
#ifndef POLYFAT_TESTS_FAKES_FAKE_H
#define POLYFAT_TESTS_FAKES_FAKE_H

#include <polyfat.h>

#define FAKE_REFUSE "fake_refuse"

typedef enum fake_kind {
    FAKE_CUDA,     /* 13.0; sm_90 and sm_80 */
    FAKE_OLD_CUDA, /* 11.8; the same devices */
    FAKE_HIP,      /* 6.4; gfx942:sramecc+:xnack- and gfx1100 */
    FAKE_OLD_HIP,  /* 5.7, with the old properties and no linker; the same devices */
    FAKE_NEW_HIP,  /* 7.2, where a thread's last error outlasts the calls that succeed */
    FAKE_KIND_COUNT
} fake_kind;

typedef enum fake_object_kind {
    FAKE_CONTEXT, /* one for each retain */
    FAKE_MEMORY,
    FAKE_PINNED,
    FAKE_REGISTERED,
    FAKE_MODULE,
    FAKE_STREAM,
    FAKE_EVENT,
    FAKE_RECORDING,
    FAKE_GRAPH,
    FAKE_LINK,
    FAKE_OBJECT_KIND_COUNT
} fake_object_kind;

enum {
    FAKE_MAX_DEVICES = 4,
    FAKE_MAX_CALL_NAMES = 128,
    FAKE_MAX_OPTIONS = 40,
    FAKE_COMPUTE_UNITS = 10,
    FAKE_THREADS_PER_UNIT = 2048,
    FAKE_STATIC_SHARED_BYTES = 256, /* of every kernel */
    FAKE_GLOBAL_BYTES = 64
};

typedef struct fake_device {
    char target[PFAT_TARGET_SIZE];
    char name[64];
    uint8_t uuid[16];
    size_t memory_bytes;
    bool integrated;
    bool broken; /* every question about it fails */
    int fault;   /* a code such as 700, which all its work then gives */
} fake_device;

typedef struct fake_launch {
    char kernel[128];
    int device;
    void *stream;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t cluster[3];
    uint32_t shared_bytes;
    bool cooperative;
    bool early;
    void **params; /* only inside on_launch, and NULL when a graph replays it */
} fake_launch;

typedef struct fake_call_count {
    const char *name;
    long count;
} fake_call_count;

typedef struct fake_driver {
    const char *path;
    const char *backend; /* "cuda" or "hip" */

    /* ---- Settings ---- */
    int version; /* as the vendor writes it */
    int device_count;
    fake_device devices[FAKE_MAX_DEVICES];
    bool shut_down;       /* every call gives 4 */
    bool hold_work;       /* queries say "not ready" until the work has been waited for */
    bool foreign_capture; /* another library is capturing in the global mode: spoiling that is misuse */

    /* Counts down, and fails the call that reaches zero with 999. Calls that give something back or switch
     * the device are not counted. */
    long fail_countdown;

    /* See fake_fail. */
    const char *failing_names;
    int failing_code;
    long failing_times;

    /* Stands in for the kernel. It runs under the fake's lock. */
    void (*on_launch)(void *user, const fake_launch *launch);
    void *user;

    /* ---- What happened ---- */
    long live[FAKE_OBJECT_KIND_COUNT];
    long launches;
    fake_launch last_launch;
    const char *failed_call; /* the latest that was made to fail */
    unsigned last_flags;     /* of the latest pinned allocation or registration */
    int kernel_attributes[16];
    bool has_jit_option[FAKE_MAX_OPTIONS]; /* of the latest compile, by CUDA's numbers */
    uintptr_t jit_options[FAKE_MAX_OPTIONS];
    fake_call_count calls[FAKE_MAX_CALL_NAMES];
    char misuse[256]; /* the first: a dead or foreign handle, the wrong current device, an early unload */

    /* ---- Actions ---- */
    void (*reset)(void);
    int (*current)(void);             /* this thread's device; -1 for no context */
    void (*set_current)(int ordinal); /* as the host's own code would; -1 for no context */
} fake_driver;

/* What the fake CUDA driver writes in a pfat_tensor_map: its arguments. */
typedef struct fake_tensor_map {
    pfat_ptr address;
    uint64_t extent[5];
    uint64_t stride[4];
    uint32_t box[5];
    uint32_t rank;
    int type;
    int swizzle;
    int promotion;
} fake_tensor_map;

/* Loads a fake, and returns it to its first state: two devices, not initialised, nothing alive. */
fake_driver *fake_load(fake_kind kind);

/* `names` are functions without any _v2, separated by spaces: "cuModuleLoadData hipModuleLoadData". */
long fake_calls(const fake_driver *fake, const char *names);

/* The next `times` calls of those functions give `code`; all of them if it is negative. The toolkit's stub is
 * fake_fail(cuda, "cuInit", 34, -1). */
void fake_fail(fake_driver *fake, const char *names, int code, long times);

/* Fails the test if the driver was misused, or anything is still alive. */
void fake_assert_clean(const fake_driver *fake);

#endif
