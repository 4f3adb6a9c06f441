/* Inside a fake driver. The same sources make every fake; FAKE_IS_CUDA or FAKE_IS_HIP and FAKE_VERSION
 * choose. They use none of the backends' declarations, so that a wrong name or number there shows in a test.
 */
#ifndef POLYFAT_TESTS_FAKES_CORE_H
#define POLYFAT_TESTS_FAKES_CORE_H

#include "tests/fakes/fake.h"

#include <stdlib.h>
#include <string.h>

#ifdef FAKE_IS_CUDA
#define BY_VENDOR(cuda, hip) cuda
#else
#define BY_VENDOR(cuda, hip) hip
#endif

#define EXPORTED __attribute__((visibility("default")))
#define API(cuda, hip) EXPORTED int BY_VENDOR(cuda, hip)

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    DEINITIALIZED = 4,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    ILLEGAL_STATE = 401,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ALREADY_REGISTERED = 712,
    NOT_REGISTERED = 713,
    COOPERATIVE_TOO_LARGE = 720,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901,
    CAPTURE_ISOLATION = 905,
    UNKNOWN = 999
};

enum {
    CAPTURE_MODE_RELAXED = 2,
    ANY_DEVICE = -1
};

extern fake_driver fake_state;

/* ---- Calls ---- */

enum {
    ON_DEVICE = 0,        /* it needs a current device */
    ANYWHERE = 1 << 0,    /* it needs none */
    INFALLIBLE = 1 << 1,  /* the countdown and a device's fault spare it */
    UNSAFE = 1 << 2,      /* it spoils a capture in the global mode */
    BEFORE_INIT = 1 << 3, /* it works in any state */
};

/* Takes the lock until the function returns, and returns if the call is to fail. */
#define BEGIN(flags)                                                                                         \
    __attribute__((cleanup(end_call))) const int begun = begin_call(__func__, flags);                        \
    if (begun)                                                                                               \
    return begun

int begin_call(const char *name, int flags);
void end_call(const int *begun);
int start_driver(void);

/* Notes a misuse of the call in progress, and gives `code`. */
int misuse(int code, const char *what);

/* Gives `code`, which HIP remembers as the thread's last error. */
int failure(int code);
int peek_last_error(void);
int take_last_error(void);

int *thread_capture_mode(void);

/* The vendor's part: this thread's device, or -1. */
int current_device(void);
void set_current_device(int ordinal);

/* Fails for a device that is absent or broken. */
int check_device(int ordinal);

/* ---- Objects ---- */

typedef struct object object;

typedef struct kernel {
    struct kernel *next;
    object *module;
    int max_dynamic_shared;
    char name[128];
} kernel;

typedef enum work_kind {
    WORK_COPY,
    WORK_FILL,
    WORK_CALLBACK,
    WORK_LAUNCH
} work_kind;

typedef struct work {
    work_kind kind;
    pfat_ptr to;
    pfat_ptr from;
    size_t size;
    uint32_t value;
    size_t width;
    void (*function)(void *);
    void *user;
    long module_serial;
    fake_launch launch;
} work;

struct object {
    object *next;
    fake_object_kind kind;
    int device;
    long serial;
    void *handle; /* the object itself, or for memory its first byte */

    uint8_t *bytes; /* owned */
    size_t size;
    const uint8_t *code; /* a module's: the caller's */
    kernel *kernels;
    char *error_log; /* a link's: the caller's */

    /* One bit for each stream. A stream's and an event's: those that waiting for it finishes. A module's and
     * a graph's: those where it is running. */
    uint64_t streams;
    long recorded_at; /* an event's */
    long recorder;    /* an event's: the serial number of the stream */

    bool captured; /* an event's: it was recorded inside a capture */

    bool capturing;
    bool spoiled;
    bool ended;
    work *works; /* captured */
    size_t work_count;
};

object *first_object(void);
object *create_object(fake_object_kind kind, size_t size);
void destroy_object(object *doomed);

/* NULL if there is none. */
object *lookup(fake_object_kind kind, const void *handle);

/* NULL, after noting the misuse, unless it is alive and belongs to the device. */
object *find_on(fake_object_kind kind, const void *handle, int device);

/* The same for the current device. The null stream is found too. */
object *find(fake_object_kind kind, const void *handle);

int destroy_handle(fake_object_kind kind, const void *handle);

/* ---- Work ---- */

/* Does the work, or captures it. */
int submit(void *stream, const work *item);

/* Waits for all of the current device's streams. */
int finish_device(void);

/* Whether a module or graph has launches that nobody waited for. After a fault, that wait may have failed. */
bool is_running(const object *used);

bool is_device_range(pfat_ptr address, size_t size, int device);
int copy_rectangle(pfat_ptr to, size_t to_pitch, bool to_device, pfat_ptr from, size_t from_pitch,
                   bool from_device, size_t row_bytes, size_t rows, void *stream);

kernel *find_kernel(const void *handle);
int launch_kernel(void *function, fake_launch launch);

int max_shared_bytes(int ordinal);

/* The number in the target: 90 for sm_90, 1100 for gfx1100. */
int target_number(int ordinal);

#endif
