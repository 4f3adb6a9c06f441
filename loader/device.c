#include "loader/device.h"

#include "common/log.h"
#include "common/sized.h"
#include "loader/module.h"

#include <stdlib.h>

static pfat_status open_parts(pfat_device *device) {
    const pf_backend *backend = device->entry->backend;
    PF_TRY(backend->driver->device_open(backend->state, device->entry->ordinal, &device->native));
    pf_toolset_init(&device->tools, backend->driver->name);
    pfat_status status =
        pf_toolset_open(&device->tools, &device->runtime->settings, device->native, UINT32_MAX);
    if (status == PFAT_OK)
        status = device->ops->stream_create(device->native, &device->stream.native);
    if (status != PFAT_OK) {
        pf_toolset_close(&device->tools);
        device->ops->close(device->native);
    }
    return status;
}

static pfat_status create(pfat_runtime *runtime, pf_device_entry *entry) {
    pfat_device *device = calloc(1, sizeof *device);
    if (!device)
        return pf_out_of_memory();
    device->runtime = runtime;
    device->entry = entry;
    device->info = &entry->info;
    device->ops = entry->backend->driver->ops;
    device->stream.device = device;
    device->stream.holds = 1;
    const pfat_status status = open_parts(device);
    if (status != PFAT_OK) {
        free(device);
        return pf_fail_within(status, "cannot open %s (%s)", entry->info.id, entry->info.name);
    }
    atomic_init(&device->refs, 1);
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->capture_lock, NULL);
    LIST_INSERT_HEAD(&device->streams, &device->stream, link);
    pfat_runtime_retain(runtime);
    entry->handle = device;
    pf_log(&runtime->settings, PFAT_LOG_INFO, "opened %s: %s, a %s, %s, %s", entry->info.id, entry->info.name,
           entry->info.type == PFAT_DEVICE_CPU ? "CPU" : "GPU", entry->info.target, entry->info.driver);
    return PFAT_OK;
}

pfat_status pf_device_acquire(pfat_runtime *runtime, pf_device_entry *entry, pfat_device **out_device) {
    pfat_status status = PFAT_OK;
    pthread_mutex_lock(&entry->lock);
    if (entry->handle)
        pfat_device_retain(entry->handle);
    else
        status = create(runtime, entry);
    *out_device = entry->handle;
    pthread_mutex_unlock(&entry->lock);
    return status;
}

void pfat_device_retain(pfat_device *device) {
    if (device)
        pf_retain(&device->refs);
}

void pfat_device_release(pfat_device *device) {
    if (!device || pf_device_forked(device))
        return;
    /* Under the lock, so that pf_device_acquire never finds a handle that is closing. */
    pfat_runtime *runtime = device->runtime;
    pf_device_entry *entry = device->entry;
    pthread_mutex_lock(&entry->lock);
    const bool last = pf_release(&device->refs);
    if (last)
        entry->handle = NULL;
    pthread_mutex_unlock(&entry->lock);
    if (!last)
        return;

    pf_stream_close(&device->stream);
    pf_unload_all_modules(device);
    pf_toolset_close(&device->tools);
    device->ops->close(device->native);
    pthread_mutex_destroy(&device->capture_lock);
    pthread_mutex_destroy(&device->lock);
    free(device);
    pfat_runtime_release(runtime);
}

pfat_status pfat_device_get_info(const pfat_device *device, pfat_device_info *info) {
    PF_REQUIRE(device);
    return PF_WRITE_SIZED(info, device->info);
}

bool pfat_device_can(const pfat_device *device, uint64_t capabilities) {
    return device && (capabilities & ~device->info->capabilities) == 0;
}

pfat_stream *pfat_device_stream(pfat_device *device) {
    return device ? &device->stream : NULL;
}

pfat_runtime *pfat_device_runtime(pfat_device *device) {
    return device ? device->runtime : NULL;
}

pfat_status pfat_device_check(pfat_device *device) {
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, 0));
    if (atomic_load(&device->lost))
        return pf_fail(PFAT_ERROR_DEVICE_LOST,
                       "%s was lost to an earlier fault; restart the process to use it again",
                       device->info->id);
    return pf_device_result(device, device->ops->check(device->native));
}

pfat_status pf_device_failed(pfat_device *device, pfat_status status) {
    if (status == PFAT_ERROR_DEVICE_LOST && !atomic_exchange(&device->lost, true))
        pf_log(&device->runtime->settings, PFAT_LOG_ERROR, "%s is lost: %s", device->info->id,
               pfat_last_error());
    return pf_fail_within(status, "%s", device->info->id);
}

pfat_status pf_fail_incapable(const pfat_device *device, uint64_t capabilities) {
#define NAMED(capability)                                                                                    \
    {                                                                                                        \
        capability, #capability                                                                              \
    }
    static const struct {
        uint64_t bit;
        const char *name;
    } names[] = {
        NAMED(PFAT_CAN_CLUSTERS),      NAMED(PFAT_CAN_TENSOR_MAPS),     NAMED(PFAT_CAN_COOPERATIVE_LAUNCH),
        NAMED(PFAT_CAN_EARLY_LAUNCH),  NAMED(PFAT_CAN_GRAPHS),          NAMED(PFAT_CAN_MANAGED_MEMORY),
        NAMED(PFAT_CAN_MAPPED_MEMORY), NAMED(PFAT_CAN_REGISTER_MEMORY), NAMED(PFAT_CAN_STREAM_ALLOC),
        NAMED(PFAT_CAN_GLOBALS),       NAMED(PFAT_CAN_CALLBACKS),       NAMED(PFAT_CAN_OCCUPANCY),
        NAMED(PFAT_CAN_FREE_MEMORY),   NAMED(PFAT_CAN_WRAP_STREAMS),    NAMED(PFAT_CAN_PREFETCH),
    };
#undef NAMED
    const char *missing = "this capability";
    for (size_t i = 0; i < PF_COUNT(names); i++)
        if (names[i].bit & capabilities & ~device->info->capabilities)
            missing = names[i].name;
    return pf_fail(PFAT_ERROR_UNSUPPORTED, "%s (%s, %s) lacks %s; ask pfat_device_can first",
                   device->info->id, device->info->name, device->info->driver, missing);
}
