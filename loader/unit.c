/* Loading one unit into the driver, opening its kernels, and reporting on it. */
#include "common/sized.h"
#include "loader/build.h"
#include "loader/module.h"

#include <stdlib.h>
#include <string.h>

pfat_status pf_unit_init(pfat_module *module, size_t unit) {
    pf_module_unit *self = &module->units[unit];
    PF_TRY(pf_plan_select(&module->plan, unit, &self->selection));
    pthread_mutex_init(&self->lock, NULL);
    const pfat_choice *best = pf_fitting_choice(self->selection, 0);
    self->report = (pfat_unit_report){
        .unit = pf_unit_name(module->fatbin, unit),
        .state = best ? PFAT_UNIT_PENDING : PFAT_UNIT_NO_IMAGE,
        .image = PFAT_NO_INDEX,
        .target = "",
        .log = "",
    };
    if (best)
        pf_report_choice(module->fatbin, best, &self->report);
    return PFAT_OK;
}

void pf_unit_destroy(pfat_module *module, size_t unit) {
    pf_module_unit *self = &module->units[unit];
    const pfat_device *device = module->device;
    for (size_t i = 0; i < self->kernel_count; i++) {
        if (self->kernels[i] && device->ops->kernel_close)
            device->ops->kernel_close(device->native, self->kernels[i]->native);
        free(self->kernels[i]);
    }
    free((void *)self->kernels);
    if (self->report.state == PFAT_UNIT_LOADED)
        device->ops->module_unload(device->native, self->native);
    pf_buffer_free(&self->code);
    for (pf_kept_text *text = self->texts, *next = NULL; text; text = next) {
        next = text->next;
        free(text);
    }
    pfat_selection_release(self->selection);
    pthread_mutex_destroy(&self->lock);
}

/* A copy that lasts as long as the module, or NULL. Equal texts are shared, so retries do not add up. */
static const char *keep_text(pf_module_unit *self, const pf_buffer *buffer) {
    const char *text = pf_buffer_text(buffer);
    if (buffer->failed || !*text)
        return buffer->failed ? NULL : "";
    for (const pf_kept_text *kept = self->texts; kept; kept = kept->next)
        if (strcmp(kept->text, text) == 0)
            return kept->text;
    pf_kept_text *kept = malloc(sizeof *kept + buffer->size + 1);
    if (!kept)
        return NULL;
    memcpy(kept->text, text, buffer->size + 1);
    kept->next = self->texts;
    self->texts = kept;
    return kept->text;
}

static pfat_status give_to_driver(pf_build *build, size_t image, pf_buffer *code) {
    pfat_module *module = build->context;
    pf_module_unit *self = &module->units[build->unit];
    size_t count = 0;
    PF_TRY(pfat_fatbin_image_kernels(module->fatbin, image, &self->signatures, &count));
    pfat_kernel **kernels = (pfat_kernel **)calloc(count + 1, sizeof(pfat_kernel *));
    if (!kernels)
        return pf_out_of_memory();

    const uint64_t start = pf_now_ns();
    const pfat_status status = PF_DRIVE(module->device, module_load, code->data, code->size, &self->native);
    build->report.driver_ms += pf_build_trace(build, "driver", start);
    if (status != PFAT_OK) {
        free((void *)kernels);
        return status;
    }
    self->kernels = kernels;
    self->kernel_count = count;
    self->code = *code;
    *code = (pf_buffer){0};
    return PFAT_OK;
}

static pfat_status load_locked(pfat_module *module, size_t unit) {
    pf_module_unit *self = &module->units[unit];
    if (self->report.state == PFAT_UNIT_LOADED)
        return PFAT_OK;
    pf_build build = {.plan = &module->plan,
                      .fatbin = module->fatbin,
                      .unit = unit,
                      .accept = give_to_driver,
                      .context = module};
    const pfat_status status = pf_build_unit(&build, self->selection);
    if (self->report.state != PFAT_UNIT_NO_IMAGE) {
        self->report = build.report;
        self->report.state = status == PFAT_OK ? PFAT_UNIT_LOADED : PFAT_UNIT_FAILED;
        /* Lacking memory for these does not undo the load: the report falls back on selection's reasons. */
        self->report.reasons = keep_text(self, &build.reasons);
        const char *log = keep_text(self, &build.log);
        self->report.log = log ? log : "";
    }
    pf_build_free(&build);
    return status;
}

pfat_status pf_unit_load(pfat_module *module, size_t unit) {
    pthread_mutex_lock(&module->units[unit].lock);
    const pfat_status status = load_locked(module, unit);
    pthread_mutex_unlock(&module->units[unit].lock);
    return status;
}

pfat_status pfat_module_report(pfat_module *module, size_t unit, pfat_unit_report *report) {
    PF_REQUIRE(module);
    PF_TRY(pf_device_enter(module->device, 0));
    if (unit >= module->unit_count)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "there is no unit %zu, only %zu", unit,
                       module->unit_count);
    pf_module_unit *self = &module->units[unit];
    pthread_mutex_lock(&self->lock);
    if (!self->report.reasons) {
        pf_buffer reasons = {0};
        pf_plan_explain(&module->plan, self->selection, 0, &reasons);
        self->report.reasons = keep_text(self, &reasons);
        pf_buffer_free(&reasons);
    }
    const pfat_unit_report ours = self->report;
    pthread_mutex_unlock(&self->lock);
    return ours.reasons ? PF_WRITE_SIZED(report, &ours) : pf_out_of_memory();
}

static pfat_status check_launchable(const pf_module_unit *self, const pfat_signature *signature,
                                    bool *out_has_local) {
    for (uint32_t i = 0; i < signature->param_count; i++)
        *out_has_local |= signature->params[i].kind == PFAT_PARAM_LOCAL;
    if (signature->param_count > PF_MAX_PARAMS)
        return pf_fail(PFAT_ERROR_LIMIT, "it has %u parameters, and the limit is %d; pass some in a struct",
                       signature->param_count, PF_MAX_PARAMS);
    if (*out_has_local && self->report.kind != PFAT_IMAGE_SPIRV)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "a local pointer parameter works only in SPIR-V; build it for spirv64");
    return PFAT_OK;
}

static pfat_status open_kernel(pfat_module *module, size_t unit, size_t slot) {
    pf_module_unit *self = &module->units[unit];
    const pfat_signature *signature = self->signatures[slot];
    pfat_kernel draft = {.module = module, .device = module->device, .info = PFAT_SIZED(pfat_kernel_info)};
    PF_TRY(check_launchable(self, signature, &draft.has_local_params));
    pfat_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return pf_out_of_memory();
    const pfat_status status =
        PF_DRIVE(module->device, kernel_open, self->native, signature, &draft.info, &draft.native);
    if (status != PFAT_OK) {
        free(kernel);
        return status;
    }
    draft.info.signature = signature;
    draft.info.unit = unit;
    if (signature->max_block_threads && signature->max_block_threads < draft.info.max_block_threads)
        draft.info.max_block_threads = signature->max_block_threads;
    if (signature->required_warp_size)
        draft.info.warp_size = signature->required_warp_size;
    *kernel = draft;
    self->kernels[slot] = kernel;
    return PFAT_OK;
}

static int compare_name(const void *name, const void *signature) {
    return strcmp(name, (*(const pfat_signature *const *)signature)->name);
}

pfat_status pf_unit_kernel(pfat_module *module, size_t unit, const char *name, pfat_kernel **out_kernel) {
    pf_module_unit *self = &module->units[unit];
    const pfat_signature *const *found = NULL;
    if (self->kernel_count)
        found = (const pfat_signature *const *)bsearch(
            name, (const void *)self->signatures, self->kernel_count, sizeof(pfat_signature *), compare_name);
    if (!found)
        return pf_fail(PFAT_ERROR_NO_IMAGE,
                       "kernel \"%s\" is not in %s, the image that unit \"%s\" loaded; build all of a unit's "
                       "images from one source",
                       name, self->report.target, self->report.unit);
    const size_t slot = (size_t)(found - self->signatures);
    pthread_mutex_lock(&self->lock);
    const pfat_status status = self->kernels[slot] ? PFAT_OK : open_kernel(module, unit, slot);
    *out_kernel = self->kernels[slot];
    pthread_mutex_unlock(&self->lock);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "kernel \"%s\"", name);
}
