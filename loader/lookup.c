/* Finding a kernel or a global by name across a module's units. */
#include "fatbin/fatbin.h"
#include "fatbin/names.h"
#include "loader/absence.h"

#include <string.h>

enum {
    MATCHES_SHOWN = 8
};

/* The best matches so far. */
typedef struct matches {
    pf_name_match quality;
    size_t count;
    size_t unit;
    const char *symbol;
    bool symbols_differ;
    pf_buffer units;   /* their names, for a message */
    pf_buffer symbols; /* the same */
} matches;

static pfat_status begin(pf_lookup *search, const char *unit_name) {
    search->end_unit = search->module->unit_count;
    if (!unit_name)
        return PFAT_OK;
    search->first_unit = pf_unit_number(search->module->fatbin, pf_slice_of_text(unit_name));
    search->end_unit = search->first_unit + 1;
    if (search->first_unit == PFAT_NO_INDEX)
        return pf_fail(PFAT_ERROR_NOT_FOUND, "there is no unit \"%s\"; polyfat list shows the units",
                       unit_name);
    return PFAT_OK;
}

static bool has_one_unit(const pf_lookup *search) {
    return search->end_unit == search->first_unit + 1;
}

static void add_match(const pf_lookup *search, matches *found, size_t unit, const char *symbol,
                      pf_name_match quality) {
    if (quality < found->quality)
        return;
    if (quality > found->quality) {
        pf_buffer_truncate(&found->units, 0);
        pf_buffer_truncate(&found->symbols, 0);
        *found = (matches){.quality = quality, .units = found->units, .symbols = found->symbols};
    }
    const char *comma = found->count ? ", " : "";
    if (found->count < MATCHES_SHOWN) {
        pf_buffer_printf(&found->units, "%s\"%s\"", comma, pf_unit_name(search->module->fatbin, unit));
        pf_buffer_printf(&found->symbols, "%s", comma);
        pf_written_name(symbol, &found->symbols);
    } else if (found->count == MATCHES_SHOWN) {
        pf_buffer_printf(&found->units, " and more");
        pf_buffer_printf(&found->symbols, " and more");
    }
    found->symbols_differ |= found->count && strcmp(found->symbol, symbol) != 0;
    found->count++;
    found->unit = unit;
    found->symbol = symbol;
}

static pfat_status finish(const pf_lookup *search, matches *found, pfat_status status) {
    if (status == PFAT_OK && found->count > 1)
        status = pf_fail(PFAT_ERROR_AMBIGUOUS, "\"%s\" %s %zu %s: %s; name the one that you mean",
                         search->name, found->symbols_differ ? "fits" : "is in", found->count,
                         found->symbols_differ ? "kernels" : "units",
                         pf_buffer_text(found->symbols_differ ? &found->symbols : &found->units));
    pf_buffer_free(&found->units);
    pf_buffer_free(&found->symbols);
    return status;
}

static pfat_status match_kernels(const pf_lookup *search, matches *found, size_t unit,
                                 const pfat_signature *const *kernels, size_t count) {
    for (size_t i = 0; i < count; i++) {
        pf_name_match quality = PF_NAME_SAME;
        if (strcmp(search->name, kernels[i]->name) != 0)
            PF_TRY(pf_match_name(search->name, kernels[i]->name, &quality));
        if (quality >= PF_NAME_LOOSE)
            add_match(search, found, unit, kernels[i]->name, quality);
    }
    return PFAT_OK;
}

/* A load passes over a damaged image, so the unit's kernels are those of the next readable one. */
static pfat_status search_unit(const pf_lookup *search, pf_name_form form, size_t unit, matches *found) {
    pfat_fatbin *fatbin = search->module->fatbin;
    const pfat_choice *choice = NULL;
    for (size_t i = 0; (choice = pf_fitting_choice(search->module->units[unit].selection, i)); i++) {
        const pfat_signature *const *kernels = NULL;
        size_t count = 0;
        pfat_status result = PFAT_OK;
        if (form == PF_BY_SYMBOL)
            PF_TRY(pfat_fatbin_find_kernel(fatbin, search->name, &choice->image, 1, &result));
        else
            result = pfat_fatbin_image_kernels(fatbin, choice->image, &kernels, &count);
        if (result == PFAT_OK && form == PF_BY_SYMBOL)
            add_match(search, found, unit, search->name, PF_NAME_SAME);
        if (result == PFAT_OK || result == PFAT_ERROR_NOT_FOUND)
            return match_kernels(search, found, unit, kernels, count);
        if (result == PFAT_ERROR_OUT_OF_MEMORY)
            return pf_out_of_memory();
    }
    return PFAT_OK;
}

static pfat_status search_tables(const pf_lookup *search, pf_name_form form, matches *found) {
    pf_buffer candidates = {0};
    if (has_one_unit(search))
        pf_buffer_append(&candidates, &search->first_unit, sizeof search->first_unit);
    pfat_status status = has_one_unit(search)
                             ? pf_buffer_status(&candidates)
                             : pf_find_candidate_units(search->module, form, search->name, &candidates);
    const size_t *units = (const size_t *)candidates.data;
    for (size_t i = 0; status == PFAT_OK && i < candidates.size / sizeof *units; i++)
        if (!pf_needs_link(search->module->units[units[i]].selection))
            status = search_unit(search, form, units[i], found);
    pf_buffer_free(&candidates);
    return status;
}

/* Looks at a unit that has been linked. `shared` says that the same code has been seen through another unit.
 */
typedef pfat_status linked_visitor(const pf_lookup *search, size_t unit, const pf_part *part, bool shared,
                                   void *context);

/* Relocatable units are searched last, since that takes a link: LTO-IR does not list its kernels. A unit that
 * does not link matters only if the name is in no other. */
static pfat_status search_relocatable(const pf_lookup *search, const matches *found, linked_visitor *visit,
                                      void *context) {
    pfat_module *module = search->module;
    pfat_status failure = PFAT_OK;
    pf_saved_error message;
    const pf_part *seen = NULL;
    for (size_t unit = search->first_unit; unit < search->end_unit && module->relocatable.selections.size;
         unit++) {
        if (!pf_needs_link(module->units[unit].selection))
            continue;
        const pfat_status status = pf_unit_open(module, unit);
        if (status == PFAT_OK) {
            const pf_part *part = module->units[unit].parts;
            PF_TRY(visit(search, unit, part, part == seen, context));
            seen = part;
        } else if (!pf_blames_the_image(status)) {
            return status;
        } else if (failure == PFAT_OK) {
            failure = status;
            pf_save_error(&message);
        }
    }
    if (found->count || failure == PFAT_OK)
        return PFAT_OK;
    pf_restore_error(&message);
    return failure;
}

static pfat_status match_linked_kernels(const pf_lookup *search, size_t unit, const pf_part *part,
                                        bool shared, void *found) {
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    if (!shared || !part->linked)
        PF_TRY(pf_part_kernels(search->module, unit, part, &kernels, &count));
    return match_kernels(search, found, unit, kernels, count);
}

static pfat_status find_kernel(const pf_lookup *search, matches *found) {
    PF_TRY(search_tables(search, PF_BY_SYMBOL, found));
    if (found->count)
        return PFAT_OK;
    PF_TRY(search_tables(search, PF_BY_WRITTEN_NAME, found));
    return search_relocatable(search, found, match_linked_kernels, found);
}

pfat_status pfat_module_unit_kernel(pfat_module *module, const char *unit, const char *name,
                                    pfat_kernel **out_kernel) {
    PF_REQUIRE(out_kernel);
    *out_kernel = NULL;
    PF_REQUIRE(module);
    PF_REQUIRE(name);
    PF_TRY(pf_device_enter(module->device, 0));
    pf_lookup search = {.module = module, .name = name};
    matches found = {0};
    PF_TRY(begin(&search, unit));
    PF_TRY(finish(&search, &found, find_kernel(&search, &found)));
    if (!found.count)
        return pf_explain_absent_kernel(&search);
    PF_TRY(pf_unit_kernel(module, found.unit, found.symbol, out_kernel));
    pfat_module_retain(module);
    return PFAT_OK;
}

pfat_status pfat_module_kernel(pfat_module *module, const char *name, pfat_kernel **out_kernel) {
    return pfat_module_unit_kernel(module, NULL, name, out_kernel);
}

typedef struct global {
    const char *symbol;
    pf_words spellings; /* which the matches point into */
    matches found;
    pfat_ptr address;
    size_t size;
} global;

static pfat_status match_global(const pf_lookup *search, size_t unit, const pf_part *part, bool shared,
                                void *context) {
    global *wanted = context;
    pfat_ptr address = 0;
    size_t size = 0;
    if (!part || shared)
        return PFAT_OK;
    const pfat_status status =
        PF_DRIVE(search->module->device, module_global, part->native, wanted->symbol, &address, &size);
    if (status != PFAT_OK)
        return status == PFAT_ERROR_NOT_FOUND ? PFAT_OK : status;
    add_match(search, &wanted->found, unit, wanted->symbol, PF_NAME_SAME);
    wanted->address = address;
    wanted->size = size;
    return PFAT_OK;
}

static pfat_status match_in_unit(const pf_lookup *search, size_t unit, global *wanted) {
    const pf_part *part = NULL;
    PF_TRY(pf_unit_load_name(search->module, unit, wanted->symbol, &part));
    return match_global(search, unit, part, false, wanted);
}

/* For a static variable, whose symbol depends on the compiler, and for a template's. */
static pfat_status match_other_spellings(const pf_lookup *search, size_t unit, global *wanted) {
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    pfat_bytes image = {0};
    PF_TRY(pfat_module_report(search->module, unit, &report));
    PF_TRY(pfat_fatbin_read_image(search->module->fatbin, report.image, &image));
    const size_t known = wanted->spellings.count;
    pf_words spellings = {0};
    pfat_status status = pf_find_spellings((pf_slice){image.data, image.size}, search->name, &spellings);
    pf_words_add_list(&wanted->spellings, "", pf_words_list(&spellings));
    for (size_t i = known; i < wanted->spellings.count && status == PFAT_OK; i++) {
        wanted->symbol = pf_words_list(&wanted->spellings)[i];
        status = match_in_unit(search, unit, wanted);
    }
    pf_words_free(&spellings);
    pfat_bytes_free(&image);
    return status == PFAT_OK ? pf_words_status(&wanted->spellings) : status;
}

static pfat_status search_units(const pf_lookup *search,
                                pfat_status (*match)(const pf_lookup *, size_t, global *), global *wanted) {
    for (size_t unit = search->first_unit; unit < search->end_unit; unit++)
        if ((has_one_unit(search) || pf_unit_fits(search->module, unit)) &&
            !pf_needs_link(search->module->units[unit].selection))
            PF_TRY(match(search, unit, wanted));
    return PFAT_OK;
}

static pfat_status find_global(const pf_lookup *search, global *wanted) {
    PF_TRY(search_units(search, match_in_unit, wanted));
    if (!wanted->found.count)
        PF_TRY(search_relocatable(search, &wanted->found, match_global, wanted));
    if (!wanted->found.count)
        PF_TRY(search_units(search, match_other_spellings, wanted));
    if (!wanted->found.count)
        return pf_fail(PFAT_ERROR_NOT_FOUND,
                       "there is no global \"%s\"; declare it __device__ or __constant__, and not static",
                       search->name);
    return PFAT_OK;
}

pfat_status pfat_module_global(pfat_module *module, const char *unit, const char *name, pfat_ptr *out_address,
                               size_t *out_size) {
    PF_REQUIRE(module);
    PF_REQUIRE(name);
    PF_TRY(pf_device_enter(module->device, PFAT_CAN_GLOBALS));
    pf_lookup search = {.module = module, .name = name};
    PF_TRY(begin(&search, unit));
    pf_buffer symbol = {0};
    pf_variable_symbol(name, &symbol);
    global wanted = {.symbol = pf_buffer_text(&symbol)};
    const pfat_status status =
        finish(&search, &wanted.found, symbol.failed ? pf_out_of_memory() : find_global(&search, &wanted));
    pf_buffer_free(&symbol);
    pf_words_free(&wanted.spellings);
    PF_TRY(status);
    if (out_address)
        *out_address = wanted.address;
    if (out_size)
        *out_size = wanted.size;
    return PFAT_OK;
}
