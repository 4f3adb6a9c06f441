/* Finding a kernel or a global by name across a module's units. */
#include "loader/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The units to search, and those that had the name. */
typedef struct lookup {
    pfat_module *module;
    const char *name;
    size_t first_unit;
    size_t end_unit;

    size_t matches;
    size_t unit;
    pf_buffer match_names;
} lookup;

static pfat_status begin(lookup *search, const char *unit_name) {
    const pfat_module *module = search->module;
    search->end_unit = module->unit_count;
    if (!unit_name)
        return PFAT_OK;
    for (size_t unit = 0; unit < module->unit_count; unit++) {
        if (strcmp(pf_unit_name(module->fatbin, unit), unit_name) == 0) {
            search->first_unit = unit;
            search->end_unit = unit + 1;
            return PFAT_OK;
        }
    }
    return pf_fail(PFAT_ERROR_NOT_FOUND, "there is no unit \"%s\"; polyfat list shows the units", unit_name);
}

static void add_match(lookup *search, size_t unit) {
    enum {
        UNITS_SHOWN = 8
    };
    const char *name = pf_unit_name(search->module->fatbin, unit);
    if (search->matches < UNITS_SHOWN)
        pf_buffer_printf(&search->match_names, "%s\"%s\"", search->matches ? ", " : "", name);
    else if (search->matches == UNITS_SHOWN)
        pf_buffer_printf(&search->match_names, " and more");
    search->matches++;
    search->unit = unit;
}

static pfat_status finish(lookup *search, pfat_status status) {
    if (status == PFAT_OK && search->matches > 1)
        status = pf_fail(PFAT_ERROR_AMBIGUOUS, "\"%s\" is in %zu units: %s; name the one that you mean",
                         search->name, search->matches, pf_buffer_text(&search->match_names));
    pf_buffer_free(&search->match_names);
    return status;
}

/* Some images, and whether each has the kernel. */
typedef struct survey {
    size_t *images;
    pfat_status *results;
    size_t count;
} survey;

/* Asks about the best image of each unit that fits, or about every image. Free it even after a failure. */
static pfat_status take_survey(const lookup *search, bool every_image, survey *out) {
    const pfat_module *module = search->module;
    const size_t room =
        every_image ? pfat_fatbin_image_count(module->fatbin) : search->end_unit - search->first_unit;
    *out = (survey){calloc(room + 1, sizeof *out->images), calloc(room + 1, sizeof *out->results), 0};
    if (!out->images || !out->results)
        return pf_out_of_memory();
    for (size_t unit = search->first_unit; unit < search->end_unit; unit++) {
        const pfat_choice *choice = NULL;
        for (size_t i = 0; (choice = pfat_selection_choice(module->units[unit].selection, i)); i++)
            if (every_image || (i == 0 && choice->fits))
                out->images[out->count++] = choice->image;
    }
    return pfat_fatbin_find_kernel(module->fatbin, search->name, out->images, out->count, out->results);
}

static void free_survey(survey *done) {
    free(done->images);
    free(done->results);
}

/* A load passes over a damaged image, so the next readable one speaks for the unit. */
static pfat_status ask_other_images(const lookup *search, size_t unit, pfat_status *result) {
    const pfat_choice *choice = NULL;
    for (size_t i = 1; *result != PFAT_OK && *result != PFAT_ERROR_NOT_FOUND; i++) {
        if (*result == PFAT_ERROR_OUT_OF_MEMORY)
            return pf_out_of_memory();
        choice = pf_fitting_choice(search->module->units[unit].selection, i);
        if (!choice)
            break;
        PF_TRY(pfat_fatbin_find_kernel(search->module->fatbin, search->name, &choice->image, 1, result));
    }
    return PFAT_OK;
}

static pfat_status find_units_with_kernel(lookup *search) {
    survey best;
    pfat_status status = take_survey(search, false, &best);
    for (size_t i = 0; status == PFAT_OK && i < best.count; i++) {
        const size_t unit = pf_image_info(search->module->fatbin, best.images[i]).unit;
        status = ask_other_images(search, unit, &best.results[i]);
        if (status == PFAT_OK && best.results[i] == PFAT_OK)
            add_match(search, unit);
    }
    free_survey(&best);
    return status;
}

/* Offers a C++ kernel of that name if there is one, and otherwise the first few names. */
static pfat_status fail_not_found(const lookup *search) {
    enum {
        UNITS_READ = 8,
        NAMES_SHOWN = 8
    };
    char mangled[256];
    (void)snprintf(mangled, sizeof mangled, "%zu%s", strlen(search->name), search->name);
    pf_buffer names = {0};
    size_t shown = 0;
    for (size_t unit = search->first_unit; unit < search->end_unit && unit < search->first_unit + UNITS_READ;
         unit++) {
        const pfat_choice *choice = pfat_selection_choice(search->module->units[unit].selection, 0);
        const pfat_signature *const *kernels = NULL;
        size_t count = 0;
        if (!choice || pfat_fatbin_image_kernels(search->module->fatbin, choice->image, &kernels, &count))
            continue;
        for (size_t i = 0; i < count; i++) {
            if (strncmp(kernels[i]->name, "_Z", 2) == 0 && strstr(kernels[i]->name, mangled)) {
                pf_buffer_free(&names);
                return pf_fail(PFAT_ERROR_NOT_FOUND,
                               "there is no kernel \"%s\", but there is \"%s\"; use that name, or declare "
                               "the kernel extern \"C\"",
                               search->name, kernels[i]->name);
            }
            if (shown < NAMES_SHOWN)
                pf_buffer_printf(&names, "%s%s", shown++ ? ", " : "; the kernels include ", kernels[i]->name);
        }
    }
    pfat_set_error(PFAT_OK, "there is no kernel \"%s\"%s; polyfat kernels lists them all", search->name,
                   pf_buffer_text(&names));
    pf_buffer_free(&names);
    return PFAT_ERROR_NOT_FOUND;
}

static pfat_status fail_elsewhere(const lookup *search, size_t image) {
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

/* Tells a kernel that is built only for other devices, or is in a damaged image, from one that never was. */
static pfat_status explain_absence(const lookup *search) {
    survey all;
    pfat_status status = take_survey(search, true, &all);
    size_t damaged = PFAT_NO_INDEX;
    for (size_t i = 0; status == PFAT_OK && i < all.count; i++) {
        if (all.results[i] == PFAT_OK)
            status = fail_elsewhere(search, all.images[i]);
        else if (all.results[i] == PFAT_ERROR_CORRUPT || all.results[i] == PFAT_ERROR_IO)
            damaged = all.images[i];
    }
    free_survey(&all);
    PF_TRY(status);
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    if (damaged != PFAT_NO_INDEX)
        status = pfat_fatbin_image_kernels(search->module->fatbin, damaged, &kernels, &count);
    if (status != PFAT_OK)
        return pf_fail_within(status, "kernel \"%s\" is in no image that can be read", search->name);
    return fail_not_found(search);
}

pfat_status pfat_module_unit_kernel(pfat_module *module, const char *unit, const char *name,
                                    pfat_kernel **out_kernel) {
    PF_REQUIRE(out_kernel);
    *out_kernel = NULL;
    PF_REQUIRE(module);
    PF_REQUIRE(name);
    PF_TRY(pf_device_enter(module->device, 0));
    lookup search = {.module = module, .name = name};
    PF_TRY(begin(&search, unit));
    PF_TRY(finish(&search, find_units_with_kernel(&search)));
    if (!search.matches)
        return explain_absence(&search);
    PF_TRY(pf_unit_load(module, search.unit));
    PF_TRY(pf_unit_kernel(module, search.unit, name, out_kernel));
    pfat_module_retain(module);
    return PFAT_OK;
}

pfat_status pfat_module_kernel(pfat_module *module, const char *name, pfat_kernel **out_kernel) {
    return pfat_module_unit_kernel(module, NULL, name, out_kernel);
}

static pfat_status find_units_with_global(lookup *search, pfat_ptr *out_address, size_t *out_size) {
    pfat_module *module = search->module;
    const bool only_unit = search->end_unit == search->first_unit + 1;
    for (size_t unit = search->first_unit; unit < search->end_unit; unit++) {
        if (!only_unit && !pf_unit_fits(module, unit))
            continue;
        PF_TRY(pf_unit_load(module, unit));
        pfat_ptr address = 0;
        size_t size = 0;
        const pfat_status status = PF_DRIVE(module->device, module_global, module->units[unit].native,
                                            search->name, &address, &size);
        if (status == PFAT_ERROR_NOT_FOUND)
            continue;
        PF_TRY(status);
        add_match(search, unit);
        *out_address = address;
        *out_size = size;
    }
    if (!search->matches)
        return pf_fail(PFAT_ERROR_NOT_FOUND,
                       "there is no global \"%s\"; declare it extern \"C\" and __device__ or __constant__",
                       search->name);
    return PFAT_OK;
}

pfat_status pfat_module_global(pfat_module *module, const char *unit, const char *name, pfat_ptr *out_address,
                               size_t *out_size) {
    PF_REQUIRE(module);
    PF_REQUIRE(name);
    PF_TRY(pf_device_enter(module->device, PFAT_CAN_GLOBALS));
    lookup search = {.module = module, .name = name};
    pfat_ptr address = 0;
    size_t size = 0;
    PF_TRY(begin(&search, unit));
    PF_TRY(finish(&search, find_units_with_global(&search, &address, &size)));
    if (out_address)
        *out_address = address;
    if (out_size)
        *out_size = size;
    return PFAT_OK;
}
