#include "fatbin/fatbin.h"

#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

pfat_status pfat_fatbin_create(pfat_fatbin **out_fatbin) {
    PF_REQUIRE(out_fatbin);
    *out_fatbin = calloc(1, sizeof **out_fatbin);
    if (!*out_fatbin)
        return pf_out_of_memory();
    atomic_init(&(*out_fatbin)->refs, 1);
    return PFAT_OK;
}

void pfat_fatbin_retain(pfat_fatbin *fatbin) {
    if (fatbin)
        pf_retain(&fatbin->refs);
}

static void free_unit(pf_unit *unit) {
    for (size_t i = 0; i < unit->count; i++)
        pf_record_release(unit->records[i]);
    free((void *)unit->records);
    free(unit->name);
    pf_map_free(&unit->duplicate_keys);
    pf_buffer_free(&unit->unknown_fields);
}

static void forget_file(pfat_fatbin *fatbin) {
    pf_source_release(fatbin->file.source);
    fatbin->file = (pf_span){0};
    pf_buffer_free(&fatbin->blocks);
    pf_buffer_free(&fatbin->buckets);
}

void pfat_fatbin_release(pfat_fatbin *fatbin) {
    if (!fatbin || !pf_release(&fatbin->refs))
        return;
    pf_fatbin_truncate(fatbin, 0);
    forget_file(fatbin);
    free(fatbin->units);
    pf_map_free(&fatbin->unit_numbers);
    pf_buffer_free(&fatbin->unknown_fields);
    free(fatbin);
}

/* The map may still have the numbers of units that were dropped. */
size_t pf_unit_number(const pfat_fatbin *fatbin, pf_slice name) {
    const size_t unit = pf_map_get(&fatbin->unit_numbers, pf_hash(name));
    return unit < fatbin->unit_count && pf_slice_is(name, fatbin->units[unit].name) ? unit : PFAT_NO_INDEX;
}

pfat_status pf_no_such_unit(const pfat_fatbin *fatbin, const char *name) {
    return pf_fail(PFAT_ERROR_NOT_FOUND, "none of the %zu units is named \"%s\"; `polyfat list` shows them",
                   fatbin->unit_count, name);
}

/* A name that is a number becomes another number, and any other name gains one. */
void pf_make_unit_name_unique(const pfat_fatbin *fatbin, pf_buffer *name) {
    const size_t stem = strspn(pf_buffer_text(name), "0123456789") == name->size ? 0 : name->size;
    for (size_t number = fatbin->unit_count;
         !name->failed && pf_unit_number(fatbin, pf_slice_of_buffer(name)) != PFAT_NO_INDEX; number++) {
        pf_buffer_truncate(name, stem);
        pf_buffer_printf(name, "%s%zu", stem ? "." : "", number);
    }
}

pfat_status pf_unit_create(pfat_fatbin *fatbin, pf_slice name) {
    PF_TRY(pf_check_limit("the length of a unit's name", name.size, PFAT_MAX_TEXT_SIZE));
    if (fatbin->unit_count == fatbin->unit_capacity) {
        const size_t capacity = 2 * fatbin->unit_capacity + 4;
        pf_unit *units = realloc(fatbin->units, capacity * sizeof *units);
        if (!units)
            return pf_out_of_memory();
        fatbin->units = units;
        fatbin->unit_capacity = capacity;
    }
    PF_TRY(pf_map_put(&fatbin->unit_numbers, pf_hash(name), fatbin->unit_count));
    char *copy = calloc(name.size + 1, 1);
    if (!copy)
        return pf_out_of_memory();
    memcpy(copy, name.data, name.size);
    fatbin->units[fatbin->unit_count++] = (pf_unit){.name = copy, .first = fatbin->image_count};
    return PFAT_OK;
}

pfat_status pf_unit_reserve(pf_unit *unit, size_t extra) {
    if (extra <= unit->capacity - unit->count)
        return PFAT_OK;
    const size_t capacity = pf_max(2 * unit->capacity, unit->count + extra);
    pf_record **records = (pf_record **)realloc((void *)unit->records, capacity * sizeof(pf_record *));
    if (!records)
        return pf_out_of_memory();
    unit->records = records;
    unit->capacity = capacity;
    return PFAT_OK;
}

pfat_status pf_fatbin_append(pfat_fatbin *fatbin, pf_record *record) {
    pf_unit *unit = &fatbin->units[fatbin->unit_count - 1];
    pfat_status status = pf_check_limit("the number of images", fatbin->image_count + 1, PFAT_MAX_IMAGES);
    if (status == PFAT_OK)
        status = pf_unit_reserve(unit, 1);
    if (status != PFAT_OK) {
        pf_record_release(record);
        return status;
    }
    unit->records[unit->count++] = record;
    fatbin->image_count++;
    return PFAT_OK;
}

void pf_fatbin_truncate(pfat_fatbin *fatbin, size_t unit_count) {
    while (fatbin->unit_count > unit_count) {
        pf_unit *unit = &fatbin->units[--fatbin->unit_count];
        fatbin->image_count -= unit->count;
        free_unit(unit);
    }
}

static void close_gaps(pf_unit *unit) {
    size_t kept = 0;
    for (size_t i = 0; i < unit->count; i++)
        if (unit->records[i])
            unit->records[kept++] = unit->records[i];
    unit->keyed = kept == unit->count ? unit->keyed : 0;
    unit->count = kept;
}

void pf_fatbin_renumber(pfat_fatbin *fatbin, size_t first_changed, bool has_gaps) {
    forget_file(fatbin);
    if (first_changed >= fatbin->unit_count)
        return;
    size_t kept = first_changed;
    fatbin->image_count = fatbin->units[kept].first;
    for (size_t i = first_changed; i < fatbin->unit_count; i++) {
        pf_unit unit = fatbin->units[i];
        if (has_gaps)
            close_gaps(&unit);
        unit.first = fatbin->image_count;
        fatbin->image_count += unit.count;
        if (unit.count)
            fatbin->units[kept++] = unit;
        else
            free_unit(&unit);
    }
    if (kept == fatbin->unit_count)
        return;
    fatbin->unit_count = kept;
    pf_map_clear(&fatbin->unit_numbers);
    for (size_t i = 0; i < kept; i++)
        (void)pf_map_put(&fatbin->unit_numbers, pf_hash(pf_slice_of_text(fatbin->units[i].name)), i);
}

size_t pf_unit_of_image(const pfat_fatbin *fatbin, size_t image) {
    size_t low = 0;
    for (size_t high = fatbin->unit_count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (fatbin->units[middle].first <= image)
            low = middle;
        else
            high = middle;
    }
    return low;
}

pf_record **pf_record_slot(const pfat_fatbin *fatbin, size_t image) {
    const pf_unit *unit = &fatbin->units[pf_unit_of_image(fatbin, image)];
    return &unit->records[image - unit->first];
}

static pfat_status check_number(const char *what, size_t number, size_t count) {
    if (number < count)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "there is no %s %zu: the fatbin has %zu, numbered from 0",
                   what, number, count);
}

pfat_status pf_check_image_number(const pfat_fatbin *fatbin, size_t image) {
    return check_number("image", image, fatbin->image_count);
}

pfat_status pf_check_unit_number(const pfat_fatbin *fatbin, size_t unit) {
    return check_number("unit", unit, fatbin->unit_count);
}

pfat_status pf_about_image(pfat_status status, const pf_unit *unit, const pf_record *record) {
    if (status != PFAT_OK)
        pf_add_context("the %s image for %s in unit \"%.200s\"",
                       pfat_image_kind_name(pf_facts_kind(&record->facts)), record->facts.target, unit->name);
    return status;
}
