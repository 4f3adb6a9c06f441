/* An open device, its streams and its events. Streams, events, graphs and modules hold references to their
 * device, so releasing the last of them closes it, which closes its own stream and unloads its modules. */
#ifndef POLYFAT_LOADER_DEVICE_H
#define POLYFAT_LOADER_DEVICE_H

#include "loader/runtime.h"

#include <sys/queue.h>

struct pfat_stream {
    pf_refs refs;  /* unused in the device's own stream, whose references are the device's */
    pf_refs holds; /* one for all of `refs`, and one for each event that it was the last to record */
    pfat_device *device;
    void *native;
    bool borrowed;
    uint64_t capture; /* the serial number of its capture, or zero. Under the device's capture_lock */
    void *proxy;      /* see proxy_record in driver.h. Under the same lock */
    _Atomic(void *) before_capture; /* the proxy's event, while the capture lasts */
    LIST_ENTRY(pfat_stream) link;
};

struct pfat_event {
    pf_refs refs;
    pfat_device *device;
    void *native;
    _Atomic(pfat_stream *) recorder; /* held, since HIP's event refers to it; NULL until it is recorded */
    atomic_bool captured; /* it was recorded inside a capture. Known only where there are proxies */
};

struct pfat_device {
    pf_refs refs;
    pfat_runtime *runtime;
    pf_device_entry *entry;
    const pfat_device_info *info;
    const pf_device_ops *ops;
    void *native;
    pf_toolset tools;
    pfat_stream stream;
    atomic_bool lost;
    atomic_bool shared_streams; /* one was borrowed or given out, so our code may run on any stream */

    pthread_mutex_t lock; /* for these two lists, and their modules' retirement */
    LIST_HEAD(pf_module_list, pfat_module) modules;
    LIST_HEAD(, pfat_stream) streams; /* the device's own too */

    /* Held while a capture begins or ends and throughout a collection, whose wait would break a capture.
     * Taken before `lock`. */
    pthread_mutex_t capture_lock;
    atomic_uint captures;
    _Atomic uint64_t latest_capture;
};

/* Gives a reference to the entry's one handle, opening the device if it has none. */
pfat_status pf_device_acquire(pfat_runtime *runtime, pf_device_entry *entry, pfat_device **out_device);

static inline bool pf_device_forked(const pfat_device *device) {
    return pf_forked(&device->runtime->fork_guard);
}

pfat_status pf_fail_incapable(const pfat_device *device, uint64_t capabilities);

/* What every call checks before it touches the driver. */
static inline pfat_status pf_device_enter(const pfat_device *device, uint64_t capabilities) {
    if (pf_device_forked(device))
        return pf_fail_forked();
    return capabilities & ~device->info->capabilities ? pf_fail_incapable(device, capabilities) : PFAT_OK;
}

/* Passes a driver's status on, naming the device in a failure and remembering its loss. */
pfat_status pf_device_failed(pfat_device *device, pfat_status status);

static inline pfat_status pf_device_result(pfat_device *device, pfat_status status) {
    return status == PFAT_OK || status == PFAT_ERROR_BUSY ? status : pf_device_failed(device, status);
}

/* Calls an entry of the device's table. */
#define PF_DRIVE(device, entry, ...)                                                                         \
    pf_device_result(device, (device)->ops->entry((device)->native, __VA_ARGS__))

/* Refuses a stream of another device than that of `what`. */
pfat_status pf_check_stream(const pfat_device *device, const pfat_stream *stream, const char *what);

/* Ends the stream's capture if it has one, waits for it if it is ours, and drops its users' hold. */
void pf_stream_close(pfat_stream *stream);

/* Dropping the last of `holds` destroys the stream. */
void pf_stream_drop_hold(pfat_stream *stream);

/* Ends the stream's capture if it has one, and drops what was recorded. */
void pf_capture_abandon(pfat_stream *stream);

/* Asks the driver, since the owner of a native stream can begin a capture without us. */
bool pf_stream_is_capturing(const pfat_stream *stream);

#endif
