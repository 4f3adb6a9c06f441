/* Waiting for a whole device, which is when its retired modules can be unloaded. */
#include "loader/module.h"

static void destroy_modules(const struct pf_module_list *list) {
    for (pfat_module *module = LIST_FIRST(list), *next = NULL; module; module = next) {
        next = LIST_NEXT(module, link);
        pf_module_destroy(module);
    }
}

void pf_unload_all_modules(pfat_device *device) {
    /* Our own streams finished as they closed. Waiting for the whole device would break others' captures. */
    if (!LIST_EMPTY(&device->modules) && atomic_load(&device->shared_streams)) {
        pf_saved_error saved;
        pf_save_error(&saved);
        (void)device->ops->sync(device->native);
        pf_restore_error(&saved);
    }
    destroy_modules(&device->modules);
}

static bool is_capturing(pfat_device *device) {
    bool capturing = atomic_load(&device->captures) > 0;
    pthread_mutex_lock(&device->lock);
    for (pfat_stream *stream = LIST_FIRST(&device->streams); stream && !capturing;
         stream = LIST_NEXT(stream, link))
        capturing = pf_stream_is_capturing(stream);
    pthread_mutex_unlock(&device->lock);
    return capturing;
}

/* Moves the retired modules that no graph uses from one list to another. */
static void move_unused(pfat_device *device, struct pf_module_list *from, struct pf_module_list *to) {
    pthread_mutex_lock(&device->lock);
    for (pfat_module *module = LIST_FIRST(from), *next = NULL; module; module = next) {
        next = LIST_NEXT(module, link);
        if (module->retired && !module->graphs) {
            LIST_REMOVE(module, link);
            LIST_INSERT_HEAD(to, module, link);
        }
    }
    pthread_mutex_unlock(&device->lock);
}

static pfat_status check_no_capture(pfat_device *device) {
    if (!is_capturing(device))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_BUSY,
                   "%s is busy with a capture, which waiting would break; try again after it ends",
                   device->info->id);
}

pfat_status pfat_device_sync(pfat_device *device) {
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, 0));
    pthread_mutex_lock(&device->capture_lock);
    pfat_status status = check_no_capture(device);
    if (status == PFAT_OK)
        status = pf_device_result(device, device->ops->sync(device->native));
    pthread_mutex_unlock(&device->capture_lock);
    return status;
}

static pfat_status collect(pfat_device *device) {
    PF_TRY(check_no_capture(device));
    /* Taken before the wait: a module retired during it may have work that the wait does not cover. */
    struct pf_module_list unused = {0};
    move_unused(device, &device->modules, &unused);
    if (LIST_EMPTY(&unused))
        return PFAT_OK;
    const pfat_status status = pf_device_result(device, device->ops->sync(device->native));
    if (status != PFAT_OK && status != PFAT_ERROR_DEVICE_LOST && status != PFAT_ERROR_SHUT_DOWN)
        move_unused(device, &unused, &device->modules); /* their work may still be running */
    destroy_modules(&unused);
    return status;
}

pfat_status pfat_device_collect(pfat_device *device) {
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, 0));
    pthread_mutex_lock(&device->capture_lock);
    const pfat_status status = collect(device);
    pthread_mutex_unlock(&device->capture_lock);
    return status;
}
