#include "tools/polyfat/session.h"

#include "tools/polyfat/files.h"

#include <string.h>

pfat_runtime_options runtime_options_of(const invocation *call) {
    pfat_runtime_options options = {.struct_size = sizeof options,
                                    .cache_dir = option_value(call, "cache-dir")};
    if (has_option(call, "no-cache"))
        options.cache = PFAT_SWITCH_OFF;
    return options;
}

pfat_status with_session(invocation *call, const char *path, pfat_status (*use)(session *work)) {
    const pfat_runtime_options options = runtime_options_of(call);
    session work = {.call = call};
    pfat_status status = path ? open_input(call, path, &work.fatbin) : PFAT_OK;
    if (status == PFAT_OK)
        status = pfat_runtime_create(&options, &work.runtime);
    if (status == PFAT_OK)
        status = use(&work);
    pfat_runtime_release(work.runtime);
    pfat_fatbin_release(work.fatbin);
    return status;
}

pfat_status list_device_ids(pfat_runtime *runtime, pf_buffer *ids) {
    size_t count = 0;
    PF_TRY(pfat_runtime_device_count(runtime, &count));
    for (size_t i = 0; i < count; i++) {
        pfat_device_info info = PFAT_SIZED(pfat_device_info);
        PF_TRY(pfat_runtime_device_info(runtime, i, &info));
        pf_buffer_printf(ids, "%s%s", i ? " " : "", info.id);
    }
    return pf_buffer_status(ids);
}

pfat_status visit_device_ids(invocation *call, const char *ids, id_visitor *visit, void *context) {
    /* With no device, this gives the library's account of what it tried. */
    if (!strchr(ids, ' '))
        return visit(*ids ? ids : "best", context);

    size_t count = 0;
    size_t failed = 0;
    size_t unfit = 0;
    for (char *rest = strdupa(ids); rest; count++) {
        const char *id = strsep(&rest, " ");
        const pfat_status status = visit(id, context);
        if (call->misused)
            return status;
        if (status != PFAT_OK)
            warn(call, "%s: %s", id, pfat_last_error());
        unfit += status == PFAT_ERROR_NO_IMAGE;
        failed += status != PFAT_ERROR_NO_IMAGE && status != PFAT_OK;
    }
    if (failed)
        return pf_fail(PFAT_ERROR_DRIVER, "it failed on %zu of %zu devices", failed, count);
    return unfit == count ? pf_fail(PFAT_ERROR_NO_IMAGE, "no image fits any device here") : PFAT_OK;
}

typedef struct device_visit {
    session *work;
    device_visitor *visit;
    void *context;
} device_visit;

static pfat_status open_and_visit(const char *which, void *context) {
    const device_visit *self = context;
    pfat_device *device = NULL;
    PF_TRY(pfat_device_open(self->work->runtime, which, NULL, &device));
    const pfat_status status = self->visit(self->work, device, self->context);
    pfat_device_release(device);
    return status;
}

pfat_status visit_devices(session *work, const char *which, device_visitor *visit, void *context) {
    device_visit each = {work, visit, context};
    if (strcmp(which, "all") != 0)
        return open_and_visit(which, &each);
    pf_buffer ids = {0};
    pfat_status status = list_device_ids(work->runtime, &ids);
    if (status == PFAT_OK)
        status = visit_device_ids(work->call, pf_buffer_text(&ids), open_and_visit, &each);
    pf_buffer_free(&ids);
    return status;
}

pfat_device_info device_info_of(const pfat_device *device) {
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    (void)pfat_device_get_info(device, &info);
    return info;
}
