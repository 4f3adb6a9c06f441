/* Loading drivers, and listing their devices. */
#include "common/log.h"
#include "common/sized.h"
#include "loader/runtime.h"
#include "loader/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The process in which each driver was initialised. This describes the process, not a runtime: a new runtime
 * in a forked child would otherwise walk into the parent's dead driver, and some then hang. */
static _Atomic pid_t initialised_in[PF_MAX_DRIVERS];

size_t pfat_backend_count(void) {
    size_t count = 0;
    while (pf_drivers[count])
        count++;
    return count;
}

static pfat_status open_driver(const pfat_runtime_options *settings, size_t index, pf_backend *backend) {
    if (!pf_settings_allow_backend(settings, backend->driver->name))
        return pf_fail(PFAT_ERROR_NO_DRIVER, "turned off by POLYFAT_BACKENDS or the backends option");
    const pid_t owner = atomic_load(&initialised_in[index]);
    if (owner && owner != getpid() && !backend->driver->reopens_after_fork)
        return pf_fail_forked();
    PF_TRY(backend->driver->open(settings, &backend->facts, &backend->state));
    atomic_store(&initialised_in[index], getpid());
    return PFAT_OK;
}

static pfat_status list_devices(pf_backend *backend) {
    backend->devices = calloc((size_t)backend->facts.device_count + 1, sizeof *backend->devices);
    if (!backend->devices)
        return pf_out_of_memory();
    const char *name = backend->driver->name;
    for (int ordinal = 0; ordinal < backend->facts.device_count; ordinal++) {
        pf_device_entry entry = {.info = PFAT_SIZED(pfat_device_info),
                                 .backend = backend,
                                 .ordinal = ordinal,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
        const pfat_status status = backend->driver->describe(backend->state, ordinal, &entry.info);
        if (status == PFAT_ERROR_OUT_OF_MEMORY)
            return status;
        if (status != PFAT_OK) {
            pf_buffer_printf(&backend->message, "%s%s:%d is left out: %s", backend->message.size ? "\n" : "",
                             name, ordinal, pfat_last_error());
            continue;
        }
        entry.info.struct_size = sizeof entry.info;
        (void)snprintf(entry.info.id, sizeof entry.info.id, "%s:%d", name, ordinal);
        (void)snprintf(entry.info.backend, sizeof entry.info.backend, "%s", name);
        backend->devices[backend->device_count++] = entry;
    }
    return PFAT_OK;
}

/* Fails only for lack of memory, which says nothing of the driver: the next call then tries again. */
static pfat_status probe(const pfat_runtime_options *settings, size_t index, pf_backend *backend) {
    backend->driver = pf_drivers[index];
    backend->status = open_driver(settings, index, backend);
    pfat_status status = backend->status == PFAT_ERROR_OUT_OF_MEMORY ? backend->status : PFAT_OK;
    if (backend->status == PFAT_OK)
        status = list_devices(backend);
    else
        pf_buffer_printf(&backend->message, "%s", pfat_last_error());
    if (status == PFAT_OK)
        status = pf_buffer_status(&backend->message);
    if (status != PFAT_OK) {
        pf_backend_close(backend);
        return status;
    }
    backend->probed = true;
    pf_log(settings, PFAT_LOG_INFO, "%s: %zu devices%s%s", backend->driver->name, backend->device_count,
           backend->message.size ? "; " : "", pf_buffer_text(&backend->message));
    return PFAT_OK;
}

pfat_status pf_runtime_backend(pfat_runtime *runtime, size_t index, pf_backend **out_backend) {
    PF_TRY(pf_fork_guard_arm(&runtime->fork_guard));
    pf_backend *backend = &runtime->backends[index];
    pthread_mutex_lock(&runtime->lock);
    const pfat_status status = backend->probed ? PFAT_OK : probe(&runtime->settings, index, backend);
    pthread_mutex_unlock(&runtime->lock);
    *out_backend = backend;
    return status;
}

void pf_backend_close(pf_backend *backend) {
    if (backend->driver && backend->status == PFAT_OK)
        backend->driver->close(backend->state);
    pf_buffer_free(&backend->message);
    free(backend->devices);
    *backend = (pf_backend){0};
}

pfat_status pfat_runtime_backend_info(pfat_runtime *runtime, size_t index, pfat_backend_info *info) {
    PF_REQUIRE(runtime);
    if (index >= pfat_backend_count())
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "there is no backend %zu, only %zu", index,
                       pfat_backend_count());
    pf_backend *backend = NULL;
    PF_TRY(pf_runtime_backend(runtime, index, &backend));
    const pfat_backend_info ours = {
        .name = backend->driver->name,
        .library = backend->facts.library,
        .message = pf_buffer_text(&backend->message),
        .device_count = backend->device_count,
        .status = backend->status,
    };
    return PF_WRITE_SIZED(info, &ours);
}

/* A GPU that its own driver lists may be listed by OpenCL too. */
static bool listed_earlier(const pfat_runtime *runtime, const pf_device_entry *entry) {
    for (const pf_backend *backend = runtime->backends; entry->info.uuid[0] && backend < entry->backend;
         backend++)
        for (size_t i = 0; i < backend->device_count; i++)
            if (strcmp(backend->devices[i].info.uuid, entry->info.uuid) == 0)
                return true;
    return false;
}

/* Counts the devices, best first, and gives the one at `wanted`. */
static pfat_status walk_devices(pfat_runtime *runtime, size_t wanted, const pf_device_entry **out_entry,
                                size_t *out_count) {
    *out_count = 0;
    for (pfat_device_type type = PFAT_DEVICE_DISCRETE_GPU; type <= PFAT_DEVICE_CPU; type++) {
        for (size_t index = 0; pf_drivers[index]; index++) {
            pf_backend *backend = NULL;
            PF_TRY(pf_runtime_backend(runtime, index, &backend));
            if (backend->status == PFAT_ERROR_FORKED) /* a list without its GPUs would hide the cause */
                return pf_fail_forked();
            for (size_t i = 0; i < backend->device_count; i++) {
                const pf_device_entry *entry = &backend->devices[i];
                if (entry->info.type == type && !listed_earlier(runtime, entry) && (*out_count)++ == wanted)
                    *out_entry = entry;
            }
        }
    }
    return PFAT_OK;
}

pfat_status pfat_runtime_device_count(pfat_runtime *runtime, size_t *out_count) {
    PF_REQUIRE(runtime);
    PF_REQUIRE(out_count);
    const pf_device_entry *none = NULL;
    return walk_devices(runtime, PFAT_NO_INDEX, &none, out_count);
}

pfat_status pfat_runtime_device_info(pfat_runtime *runtime, size_t index, pfat_device_info *info) {
    PF_REQUIRE(runtime);
    const pf_device_entry *entry = NULL;
    size_t count = 0;
    PF_TRY(walk_devices(runtime, index, &entry, &count));
    if (!entry)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "there is no device %zu, only %zu", index, count);
    return PF_WRITE_SIZED(info, &entry->info);
}
