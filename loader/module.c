/* Creating a module, and retiring it. collect.c decides when a retired one is destroyed. */
#include "loader/module.h"

#include "common/sized.h"

#include <stdlib.h>

static pfat_status read_options(const pfat_module_options *given, pfat_module_options *options) {
    PF_TRY(pf_read_sized(options, sizeof *options, given, "pfat_module_options"));
    if (options->flags & ~(uint32_t)(PFAT_LOAD_BORROW | PFAT_LOAD_EAGER))
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "load flags 0x%x are unknown to this polyfat", options->flags);
    return PFAT_OK;
}

void pf_module_destroy(pfat_module *module) {
    for (size_t unit = 0; unit < module->unit_count; unit++)
        pf_unit_destroy(module, unit);
    pf_buffer_free(&module->relocatable.selections);
    pthread_mutex_destroy(&module->relocatable.lock);
    pf_name_tables_destroy(&module->names);
    pfat_fatbin_release(module->fatbin);
    free(module);
}

static pfat_status prepare_units(pfat_module *module, const pfat_module_options *options) {
    PF_TRY(pf_plan_for_device(module->device, module->fatbin, &module->plan));
    module->plan.profile.force_kind = options->force_kind;
    module->plan.profile.force_image = options->force_image;
    bool any_fits = false;
    while (module->unit_count < pfat_fatbin_unit_count(module->fatbin)) {
        PF_TRY(pf_unit_init(module, module->unit_count));
        any_fits |= pf_unit_fits(module, module->unit_count++);
    }
    if (!any_fits)
        PF_TRY(pf_plan_require_fit(&module->plan));
    module->plan.profile.force_image = NULL; /* the caller's string; every selection has been made */
    PF_TRY(pf_buffer_status(&module->relocatable.selections));
    return options->flags & PFAT_LOAD_EAGER ? pf_load_eagerly(module) : PFAT_OK;
}

pfat_status pfat_module_load_fatbin(pfat_device *device, pfat_fatbin *fatbin,
                                    const pfat_module_options *options, pfat_module **out_module) {
    PF_REQUIRE(out_module);
    *out_module = NULL;
    PF_REQUIRE(device);
    PF_REQUIRE(fatbin);
    pfat_module_options ours;
    PF_TRY(read_options(options, &ours));
    pfat_module *module = calloc(1, sizeof *module + pfat_fatbin_unit_count(fatbin) * sizeof(pf_module_unit));
    if (!module)
        return pf_out_of_memory();
    atomic_init(&module->refs, 1);
    pthread_mutex_init(&module->relocatable.lock, NULL);
    pthread_mutex_init(&module->names.lock, NULL);
    module->device = device;
    module->fatbin = fatbin;
    pfat_fatbin_retain(fatbin);
    const pfat_status status = prepare_units(module, &ours);
    if (status != PFAT_OK) {
        pf_module_destroy(module);
        return status;
    }
    pfat_device_retain(device);
    pthread_mutex_lock(&device->lock);
    LIST_INSERT_HEAD(&device->modules, module, link);
    pthread_mutex_unlock(&device->lock);
    *out_module = module;
    return PFAT_OK;
}

pfat_status pfat_module_load(pfat_device *device, const void *bytes, size_t size,
                             const pfat_module_options *options, pfat_module **out_module) {
    PF_REQUIRE(out_module);
    *out_module = NULL;
    PF_REQUIRE(device);
    pfat_module_options ours;
    PF_TRY(read_options(options, &ours));
    const pfat_open_options open = {sizeof open, ours.flags & PFAT_LOAD_BORROW ? PFAT_OPEN_BORROW : 0};
    pfat_fatbin *fatbin = NULL;
    PF_TRY(pfat_fatbin_open(bytes, size, &open, &fatbin));
    const pfat_status status = pfat_module_load_fatbin(device, fatbin, &ours, out_module);
    pfat_fatbin_release(fatbin);
    return status;
}

pfat_status pfat_module_load_file(pfat_device *device, const char *path, const pfat_module_options *options,
                                  pfat_module **out_module) {
    PF_REQUIRE(out_module);
    *out_module = NULL;
    PF_REQUIRE(device);
    pfat_fatbin *fatbin = NULL;
    PF_TRY(pfat_fatbin_open_file(path, NULL, &fatbin));
    const pfat_status status = pfat_module_load_fatbin(device, fatbin, options, out_module);
    pfat_fatbin_release(fatbin);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s", path);
}

pfat_fatbin *pfat_module_fatbin(pfat_module *module) {
    return module ? module->fatbin : NULL;
}

void pfat_module_retain(pfat_module *module) {
    if (module)
        pf_retain(&module->refs);
}

void pfat_module_release(pfat_module *module) {
    if (!module || pf_device_forked(module->device) || !pf_release(&module->refs))
        return;
    pfat_device *device = module->device;
    pthread_mutex_lock(&device->lock);
    module->retired = true;
    pthread_mutex_unlock(&device->lock);
    pfat_device_release(device);
}
