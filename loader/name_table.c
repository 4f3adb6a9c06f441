#include "loader/name_table.h"

#include "fatbin/names.h"
#include "fatbin/pfat/pfat.h"
#include "loader/module.h"

#include <stdlib.h>

/* The hash of a unit whose table could not be read, which is a candidate for every name. */
#define UNREAD UINT64_C(0)

typedef struct entry {
    uint64_t hash;
    size_t unit;
} entry;

static uint64_t hash_of(pf_name_form form, const char *name) {
    return pf_hash(form == PF_BY_SYMBOL ? pf_slice_of_text(name) : pf_base_name(name)) | 1;
}

static pfat_status add_unit(pfat_module *module, pf_name_form form, size_t unit, pf_buffer *entries) {
    const pfat_choice *best = pf_fitting_choice(module->units[unit].selection, 0);
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    if (best && pfat_fatbin_image_kernels(module->fatbin, best->image, &kernels, &count) != PFAT_OK)
        pf_buffer_append(entries, &(entry){UNREAD, unit}, sizeof(entry));
    pf_buffer written = {0};
    for (size_t i = 0; i < count; i++) {
        pf_buffer_truncate(&written, 0);
        if (form == PF_BY_WRITTEN_NAME)
            pf_written_name(kernels[i]->name, &written);
        const char *name = form == PF_BY_SYMBOL ? kernels[i]->name : pf_buffer_text(&written);
        pf_buffer_append(entries, &(entry){hash_of(form, name), unit}, sizeof(entry));
    }
    const bool failed = written.failed || entries->failed;
    pf_buffer_free(&written);
    return failed ? pf_out_of_memory() : PFAT_OK;
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->unit > b->unit) - (a->unit < b->unit);
}

static pfat_status build_table(pfat_module *module, pf_name_form form) {
    pf_buffer *entries = &module->names.entries[form];
    pf_buffer_free(entries);
    for (size_t unit = 0; unit < module->unit_count; unit++)
        PF_TRY(add_unit(module, form, unit, entries));
    if (entries->size)
        qsort(entries->data, entries->size / sizeof(entry), sizeof(entry), compare_entries);
    module->names.built[form] = true;
    return PFAT_OK;
}

static void append_units(const pf_buffer *table, uint64_t hash, pf_buffer *units) {
    const entry *entries = (const entry *)table->data;
    const size_t count = table->size / sizeof *entries;
    size_t first = 0;
    for (size_t end = count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (entries[middle].hash < hash)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < count && entries[i].hash == hash; i++)
        if (i == first || entries[i].unit != entries[i - 1].unit)
            pf_buffer_append(units, &entries[i].unit, sizeof(size_t));
}

pfat_status pf_find_candidate_units(pfat_module *module, pf_name_form form, const char *name,
                                    pf_buffer *units) {
    if (form == PF_BY_SYMBOL && pf_has_name_index(module->fatbin))
        return pf_name_index_find(module->fatbin, name, units);
    pthread_mutex_lock(&module->names.lock);
    const pfat_status status = module->names.built[form] ? PFAT_OK : build_table(module, form);
    pthread_mutex_unlock(&module->names.lock);
    PF_TRY(status);
    pf_buffer written = {0};
    if (form == PF_BY_WRITTEN_NAME && pf_is_mangled(name))
        pf_written_name(name, &written);
    append_units(&module->names.entries[form], hash_of(form, written.size ? pf_buffer_text(&written) : name),
                 units);
    units->failed |= written.failed;
    pf_buffer_free(&written);
    append_units(&module->names.entries[form], UNREAD, units);
    return pf_buffer_status(units);
}

void pf_name_tables_destroy(pf_name_tables *tables) {
    for (size_t form = 0; form < PF_NAME_FORM_COUNT; form++)
        pf_buffer_free(&tables->entries[form]);
    pthread_mutex_destroy(&tables->lock);
}
