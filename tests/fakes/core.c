/* A fake driver's state: its calls, the faults injected into them, and its objects. */
#include "tests/fakes/core.h"

#include "tests/fakes/names.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* Before HIP 7, each call replaces the thread's last error, even with success. */
enum {
    STICKY_ERRORS_VERSION = 70000000
};

static void reset(void);

EXPORTED fake_driver fake_state = {.reset = reset};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *call_name;
static pid_t started_by;
static object *objects;
static long serials;
static _Thread_local int capture_mode;
static _Thread_local int last_error;

static void reset(void) {
    static const char *const targets[] = {BY_VENDOR("sm_90", "gfx942:sramecc+:xnack-"),
                                          BY_VENDOR("sm_80", "gfx1100")};
    while (objects)
        destroy_object(objects);
    fake_state = (fake_driver){
        .backend = BY_VENDOR("cuda", "hip"),
        .version = FAKE_VERSION,
        .device_count = 2,
        .reset = reset,
        .current = current_device,
        .set_current = set_current_device,
    };
    for (int i = 0; i < FAKE_MAX_DEVICES; i++) {
        fake_device *device = &fake_state.devices[i];
        snprintf(device->target, sizeof device->target, "%s", targets[i % 2]);
        snprintf(device->name, sizeof device->name, "Fake %s GPU %d", BY_VENDOR("NVIDIA", "AMD"), i);
        memset(device->uuid, BY_VENDOR(0xC0, 0xA0) + i, sizeof device->uuid);
        device->memory_bytes = (size_t)1 << 30;
    }
    started_by = 0;
    capture_mode = last_error = 0;
    set_current_device(BY_VENDOR(-1, 0));
}

/* A program that was pointed at the fake, and never calls fake_load, gets the first state too. */
__attribute__((constructor)) static void load(void) {
    reset();
}

int failure(int code) {
    if (FAKE_VERSION < STICKY_ERRORS_VERSION || code != NOT_READY)
        last_error = code;
    return code;
}

int peek_last_error(void) {
    return last_error;
}

int take_last_error(void) {
    const int code = last_error;
    last_error = SUCCESS;
    return code;
}

int misuse(int code, const char *what) {
    if (!fake_state.misuse[0])
        snprintf(fake_state.misuse, sizeof fake_state.misuse, "%s: %s", call_name, what);
    return failure(code);
}

int *thread_capture_mode(void) {
    return &capture_mode;
}

static void count_call(const char *name) {
    fake_call_count *call = fake_state.calls;
    while (call->name && call->name != name)
        call++;
    call->name = name;
    call->count++;
}

static int injected_fault(const char *name, int flags) {
    int code = SUCCESS;
    if (fake_state.failing_times && fake_is_named(name, fake_state.failing_names)) {
        fake_state.failing_times -= fake_state.failing_times > 0;
        code = fake_state.failing_code;
    } else if (!(flags & INFALLIBLE) && fake_state.fail_countdown > 0) {
        fake_state.fail_countdown--;
        code = fake_state.fail_countdown ? SUCCESS : UNKNOWN;
    }
    if (code)
        fake_state.failed_call = name;
    return code;
}

static int check_state(int flags) {
    if (flags & BEFORE_INIT)
        return SUCCESS;
    if (!started_by)
        return misuse(NOT_INITIALIZED, "the driver was not initialised");
    if (started_by != getpid())
        return BY_VENDOR(NOT_INITIALIZED, misuse(UNKNOWN, "the real runtime hangs in a forked child"));
    if ((flags & UNSAFE) && fake_state.foreign_capture && capture_mode != CAPTURE_MODE_RELAXED)
        return misuse(CAPTURE_UNSUPPORTED, "it spoiled another library's capture");
    if (flags & ANYWHERE)
        return SUCCESS;
    if (current_device() < 0)
        return misuse(INVALID_CONTEXT, "no context is current");
    return flags & INFALLIBLE ? SUCCESS : fake_state.devices[current_device()].fault;
}

int begin_call(const char *name, int flags) {
    pthread_mutex_lock(&lock);
    call_name = name;
    count_call(name);
    if (FAKE_VERSION < STICKY_ERRORS_VERSION)
        last_error = SUCCESS;
    int code = fake_state.shut_down ? DEINITIALIZED : injected_fault(name, flags);
    if (!code)
        code = check_state(flags);
    return code ? failure(code) : SUCCESS;
}

void end_call(const int *begun) {
    (void)begun;
    pthread_mutex_unlock(&lock);
}

int start_driver(void) {
    if (started_by && started_by != getpid())
        return BY_VENDOR(NOT_INITIALIZED, SUCCESS);
    if (fake_state.device_count == 0)
        return failure(BY_VENDOR(NO_DEVICE, FAKE_VERSION < 60000000 ? INVALID_DEVICE : NO_DEVICE));
    started_by = getpid();
    return SUCCESS;
}

object *first_object(void) {
    return objects;
}

object *create_object(fake_object_kind kind, size_t size) {
    object *made = calloc(1, sizeof *made);
    uint8_t *bytes = size ? calloc(size, 1) : NULL;
    if (!made || (size && !bytes))
        abort();
    *made = (object){.next = objects,
                     .kind = kind,
                     .device = current_device(),
                     .serial = ++serials,
                     .handle = made,
                     .bytes = bytes,
                     .size = size};
    objects = made;
    fake_state.live[kind]++;
    return made;
}

void destroy_object(object *doomed) {
    object **link = &objects;
    while (*link != doomed)
        link = &(*link)->next;
    *link = doomed->next;
    fake_state.live[doomed->kind]--;
    while (doomed->kernels) {
        kernel *next = doomed->kernels->next;
        free(doomed->kernels);
        doomed->kernels = next;
    }
    free(doomed->works);
    free(doomed->bytes);
    free(doomed);
}

object *lookup(fake_object_kind kind, const void *handle) {
    object *found = objects;
    while (found && (found->kind != kind || found->handle != handle))
        found = found->next;
    return found;
}

object *find_on(fake_object_kind kind, const void *handle, int device) {
    object *found = lookup(kind, handle);
    if (found && (device == ANY_DEVICE || found->device == device))
        return found;
    misuse(INVALID_HANDLE, found ? "the handle is not the current device's" : "the handle is not alive");
    return NULL;
}

object *find(fake_object_kind kind, const void *handle) {
    static object null_streams[FAKE_MAX_DEVICES];
    if (kind != FAKE_STREAM || handle)
        return find_on(kind, handle, current_device());
    object *stream = &null_streams[current_device()];
    *stream = (object){.kind = FAKE_STREAM, .device = current_device(), .streams = 1};
    return stream;
}

int destroy_handle(fake_object_kind kind, const void *handle) {
    object *doomed = find_on(kind, handle, current_device());
    if (!doomed)
        return INVALID_HANDLE;
    destroy_object(doomed);
    return SUCCESS;
}
