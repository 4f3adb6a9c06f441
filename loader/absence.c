#include "loader/absence.h"

#include "fatbin/names.h"

#include <stdlib.h>

enum {
    UNITS_READ = 8,
    NAMES_SHOWN = 8
};

static pfat_status fail_elsewhere(const pf_lookup *search, size_t image) {
    const pfat_module *module = search->module;
    const pfat_image_info info = pf_image_info(module->fatbin, image);
    const pfat_selection *selection = module->units[info.unit].selection;
    if (!pf_unit_fits(module, info.unit)) {
        const pfat_status status = pf_plan_fail_unit(&module->plan, info.unit, selection);
        return pf_fail_within(status, "kernel \"%s\"", search->name);
    }
    return pf_fail(PFAT_ERROR_NO_IMAGE,
                   "kernel \"%s\" is in image %s of unit \"%s\", but not in %s, which is the best for %s; "
                   "build all of a unit's images from one source, or force that image",
                   search->name, info.target, pf_unit_name(module->fatbin, info.unit),
                   pf_image_info(module->fatbin, pf_fitting_choice(selection, 0)->image).target,
                   module->device->info->id);
}

/* Some kernels' names for a message: those of the same function, or failing that any. */
typedef struct suggestions {
    pf_buffer names;
    size_t count;
    bool related;
} suggestions;

static void suggest(suggestions *list, const char *symbol, bool related) {
    if (related && !list->related) {
        pf_buffer_truncate(&list->names, 0);
        *list = (suggestions){.names = list->names, .related = true};
    }
    if (related != list->related || list->count++ >= NAMES_SHOWN)
        return;
    pf_buffer_printf(&list->names, "%s",
                     list->count > 1 ? ", "
                     : related       ? "; there is "
                                     : "; the kernels include ");
    pf_written_name(symbol, &list->names);
}

/* Names as people write them are not in the file's index, so only the first units' other images are read for
 * them. */
static pfat_status read_kernel_names(const pf_lookup *search, size_t unit, suggestions *list) {
    const pfat_choice *choice = NULL;
    for (size_t position = 0;
         (choice = pfat_selection_choice(search->module->units[unit].selection, position)); position++) {
        const pfat_signature *const *kernels = NULL;
        size_t count = 0;
        (void)pfat_fatbin_image_kernels(search->module->fatbin, choice->image, &kernels, &count);
        for (size_t i = 0; i < count; i++) {
            pf_name_match match;
            PF_TRY(pf_match_name(search->name, kernels[i]->name, &match));
            if (match >= PF_NAME_LOOSE)
                return fail_elsewhere(search, choice->image);
            if (position == 0)
                suggest(list, kernels[i]->name, match == PF_NAME_RELATED);
        }
    }
    return PFAT_OK;
}

static pfat_status fail_not_found(const pf_lookup *search) {
    suggestions list = {0};
    pfat_status status = PFAT_OK;
    for (size_t unit = search->first_unit;
         unit < search->end_unit && unit < search->first_unit + UNITS_READ && status == PFAT_OK; unit++)
        status = read_kernel_names(search, unit, &list);
    if (status == PFAT_OK && !list.count && search->end_unit - search->first_unit <= UNITS_READ)
        status = pf_fail(PFAT_ERROR_NOT_FOUND, "there is no kernel \"%s\", nor any other", search->name);
    else if (status == PFAT_OK)
        status = pf_fail(PFAT_ERROR_NOT_FOUND, "there is no kernel \"%s\"%s; polyfat kernels lists them all",
                         search->name, pf_buffer_text(&list.names));
    pf_buffer_free(&list.names);
    return status;
}

/* Asks about every image of the units. `out_damaged` gets one that could not be read, if there is any. */
static pfat_status ask_every_image(const pf_lookup *search, size_t *images, pfat_status *results,
                                   size_t *out_damaged) {
    size_t count = 0;
    for (size_t unit = search->first_unit; unit < search->end_unit; unit++) {
        const pfat_choice *choice = NULL;
        for (size_t i = 0; (choice = pfat_selection_choice(search->module->units[unit].selection, i)); i++)
            images[count++] = choice->image;
    }
    PF_TRY(pfat_fatbin_find_kernel(search->module->fatbin, search->name, images, count, results));
    for (size_t i = 0; i < count; i++) {
        if (results[i] == PFAT_OK)
            return fail_elsewhere(search, images[i]);
        if (results[i] == PFAT_ERROR_CORRUPT || results[i] == PFAT_ERROR_IO)
            *out_damaged = images[i];
    }
    return PFAT_OK;
}

pfat_status pf_explain_absent_kernel(const pf_lookup *search) {
    const size_t room = pfat_fatbin_image_count(search->module->fatbin) + 1;
    size_t *images = calloc(room, sizeof *images);
    pfat_status *results = calloc(room, sizeof *results);
    size_t damaged = PFAT_NO_INDEX;
    pfat_status status =
        images && results ? ask_every_image(search, images, results, &damaged) : pf_out_of_memory();
    free(images);
    free(results);
    PF_TRY(status);
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    if (damaged != PFAT_NO_INDEX)
        status = pfat_fatbin_image_kernels(search->module->fatbin, damaged, &kernels, &count);
    if (status != PFAT_OK)
        return pf_fail_within(status, "kernel \"%s\" is in no image that can be read", search->name);
    return fail_not_found(search);
}
