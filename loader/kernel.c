/* Opening a unit's kernels; their handles and attributes. */
#include "common/sized.h"
#include "fatbin/fatbin.h"
#include "fatbin/tuning.h"
#include "fatbin/types.h"
#include "loader/module.h"

#include <stdlib.h>
#include <string.h>

static pfat_status check_launchable(pfat_image_kind kind, const pfat_signature *signature,
                                    bool *out_has_local) {
    for (uint32_t i = 0; i < signature->param_count; i++)
        *out_has_local |= signature->params[i].kind == PFAT_PARAM_LOCAL;
    if (signature->param_count > PF_MAX_PARAMS)
        return pf_fail(PFAT_ERROR_LIMIT, "it has %u parameters, and the limit is %d; pass some in a struct",
                       signature->param_count, PF_MAX_PARAMS);
    if (*out_has_local && kind != PFAT_IMAGE_SPIRV)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "a local pointer parameter works only in SPIR-V; build it for spirv64");
    return PFAT_OK;
}

/* With the unit's lock. */
static pfat_status open_kernel(pfat_module *module, size_t unit, const pf_part *part,
                               const pfat_signature *signature, pfat_kernel **out_kernel) {
    pf_module_unit *self = &module->units[unit];
    pfat_kernel draft = {.module = module,
                         .device = module->device,
                         .info = PFAT_SIZED(pfat_kernel_info),
                         .image = pf_unit_image(self, part),
                         .next = self->kernels};
    PF_TRY(check_launchable(pf_image_info(module->fatbin, part->image).kind, signature,
                            &draft.has_local_params));
    pfat_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return pf_out_of_memory();
    const pfat_status status =
        PF_DRIVE(module->device, kernel_open, part->native, signature, &draft.info, &draft.native);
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
    self->kernels = kernel;
    PF_TRY(pf_map_put(&self->kernel_of, (uintptr_t)signature, (uintptr_t)kernel));
    *out_kernel = kernel;
    return PFAT_OK;
}

static int compare_name(const void *name, const void *signature) {
    return strcmp(name, (*(const pfat_signature *const *)signature)->name);
}

pfat_status pf_unit_kernel(pfat_module *module, size_t unit, const char *name, pfat_kernel **out_kernel) {
    pf_module_unit *self = &module->units[unit];
    const pf_part *part = NULL;
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    PF_TRY(pf_unit_load_name(module, unit, name, &part));
    if (part)
        PF_TRY(pf_part_kernels(module, unit, part, &kernels, &count));
    const pfat_signature *const *found =
        count ? (const pfat_signature *const *)bsearch(name, (const void *)kernels, count,
                                                       sizeof(pfat_signature *), compare_name)
              : NULL;
    if (!found) {
        const size_t image =
            part ? part->image : pfat_selection_choice(self->selection, self->position)->image;
        return pf_fail(PFAT_ERROR_NO_IMAGE,
                       "kernel \"%s\" is not in %s, the image that unit \"%s\" loaded; build all of a unit's "
                       "images from one source",
                       name, pf_image_info(module->fatbin, image).target, pf_unit_name(module->fatbin, unit));
    }
    pthread_mutex_lock(&self->lock);
    const size_t known = pf_map_get(&self->kernel_of, (uintptr_t)*found);
    *out_kernel = known == SIZE_MAX ? NULL : (pfat_kernel *)known;
    const pfat_status status = *out_kernel ? PFAT_OK : open_kernel(module, unit, part, *found, out_kernel);
    pthread_mutex_unlock(&self->lock);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "kernel \"%s\"", name);
}

void pfat_kernel_retain(pfat_kernel *kernel) {
    if (kernel)
        pfat_module_retain(kernel->module);
}

void pfat_kernel_release(pfat_kernel *kernel) {
    if (kernel)
        pfat_module_release(kernel->module);
}

pfat_status pfat_kernel_get_info(const pfat_kernel *kernel, pfat_kernel_info *info) {
    PF_REQUIRE(kernel);
    return PF_WRITE_SIZED(info, &kernel->info);
}

pfat_status pfat_kernel_expect(const pfat_kernel *kernel, const char *types) {
    PF_REQUIRE(kernel);
    PF_REQUIRE(types);
    pfat_type agreed[PF_MAX_PARAMS];
    return pf_check_types(kernel->info.signature, pf_slice_of_text(types), agreed);
}

pfat_status pfat_kernel_tuning(const pfat_kernel *kernel, pfat_tuning *tuning) {
    PF_REQUIRE(kernel);
    const char *name = kernel->info.signature->name;
    const pf_record *record = *pf_record_slot(kernel->module->fatbin, kernel->image);
    pfat_tuning ours;
    if (!pf_tunings_find(record->tunings, name, kernel->device->info->name, &ours))
        return pf_fail(PFAT_ERROR_NOT_FOUND,
                       "kernel \"%s\" comes from an image that was not tuned for it; 'polyfat tune' adds one",
                       name);
    return PF_WRITE_SIZED(tuning, &ours);
}

pfat_status pfat_kernel_set_attribute(pfat_kernel *kernel, pfat_kernel_attribute attribute, int value) {
    PF_REQUIRE(kernel);
    pfat_device *device = kernel->device;
    const bool large_clusters = attribute == PFAT_KERNEL_LARGE_CLUSTERS;
    PF_TRY(pf_device_enter(device, large_clusters ? PFAT_CAN_CLUSTERS : 0));
    if (!device->ops->kernel_set_attribute || (!large_clusters && attribute != PFAT_KERNEL_SHARED_CARVEOUT))
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "%s has no kernel attribute %d", device->info->id,
                       (int)attribute);
    const int least = large_clusters ? 0 : -1;
    const int most = large_clusters ? 1 : 100;
    if (value < least || value > most)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "kernel attribute %d takes %d to %d, not %d",
                       (int)attribute, least, most, value);
    return PF_DRIVE(device, kernel_set_attribute, kernel->native, attribute, value);
}
