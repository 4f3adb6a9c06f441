/* The root object, and the backends that it has looked at. */
#ifndef POLYFAT_LOADER_RUNTIME_H
#define POLYFAT_LOADER_RUNTIME_H

#include "common/util.h"
#include "loader/cache/cache.h"
#include "loader/fork_guard.h"
#include "loader/toolset.h"

#include <pthread.h>

typedef struct pf_backend pf_backend;

/* A device that a driver listed. */
typedef struct pf_device_entry {
    pfat_device_info info;
    pf_backend *backend;
    int ordinal;
    pthread_mutex_t lock;
    pfat_device *handle; /* while it is open; no reference. Under that lock */
} pf_device_entry;

/* Nothing in it changes once `probed` is set. */
struct pf_backend {
    const pf_driver *driver;
    bool probed;
    pfat_status status;
    void *state; /* valid if the status is PFAT_OK */
    pf_driver_facts facts;
    pf_buffer message;
    pf_device_entry *devices;
    size_t device_count;
};

struct pfat_runtime {
    pf_refs refs;
    pfat_runtime_options settings;
    pf_fork_guard fork_guard;
    pf_cache *cache;

    pthread_mutex_t lock; /* for probing */
    pf_backend backends[PF_MAX_DRIVERS];

    pf_toolset tools; /* each is looked for when an image first needs it */
};

/* Loads a backend if that has not been tried. An absent driver is no error: the backend's status has it. */
pfat_status pf_runtime_backend(pfat_runtime *runtime, size_t index, pf_backend **out_backend);
void pf_backend_close(pf_backend *backend);

/* Looks for these of the compilers that need no device, and adds those that are there to a profile. */
pfat_status pf_runtime_add_compilers(pfat_runtime *runtime, uint32_t wanted, pfat_profile *profile);

/* Reports a step that began at `start_ns` and ends now. Gives its length in milliseconds. */
double pf_trace(const pfat_runtime *runtime, const char *step, const char *subject, const char *device,
                uint64_t start_ns);

#endif
