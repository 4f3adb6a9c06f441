/* Adding images. Everything that can fail is done before the first record moves in. */
#include "common/sized.h"
#include "fatbin/fatbin.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

typedef struct incoming_record {
    size_t unit;
    pf_record *record;
    bool may_be_duplicate;
} incoming_record;

typedef struct addition {
    pfat_fatbin *fatbin;
    pfat_add_options options;
    size_t old_unit_count;
    incoming_record *incoming; /* those of one unit are consecutive */
    size_t count;
} addition;

static bool are_duplicates(const pf_record *a, const pf_record *b) {
    return pf_slice_equal(a->label, b->label) && a->facts.kind == b->facts.kind &&
           strcmp(a->facts.target, b->facts.target) == 0 &&
           pf_record_nvidia_kind(a) == pf_record_nvidia_kind(b) &&
           (a->facts.kind != PFAT_IMAGE_PTX || a->facts.version == b->facts.version);
}

/* Duplicates have the same key. */
static uint64_t duplicate_key(const pf_record *record) {
    return pf_hash(record->label) + 3 * pf_hash(pf_slice_of_text(record->facts.target));
}

static pfat_status update_keys(pf_unit *unit) {
    for (; unit->keyed < unit->count; unit->keyed++)
        PF_TRY(pf_map_put(&unit->duplicate_keys, duplicate_key(unit->records[unit->keyed]), 0));
    return PFAT_OK;
}

/* An NVIDIA target may be stated as "90" or "sm_90" whatever the kind, as NVIDIA's own packer takes it. The
 * image cannot tell the "f" of a cubin for certain, nor anything of the kinds that polyfat does not read. */
static pfat_status apply_target(const char *spelling, pf_facts *facts) {
    pf_target stated;
    pf_target own;
    PF_TRY(pf_target_parse(spelling, &stated));
    pf_target_try_parse(facts->target, &own);
    if (stated.class == PF_TARGET_SM && facts->kind == PFAT_IMAGE_PTX)
        stated.class = PF_TARGET_COMPUTE;
    if (pf_target_is_nvidia(&stated) && facts->kind == PFAT_IMAGE_LTOIR)
        stated.class = PF_TARGET_LTO;
    char text[PFAT_TARGET_SIZE];
    pf_target_format(&stated, text);

    const bool adds_suffix =
        stated.class == own.class && stated.sm == own.sm && stated.sm && !own.suffix &&
        (facts->kind == PFAT_IMAGE_LTOIR || (own.class == PF_TARGET_SM && stated.suffix == 'f'));
    if (own.class != PF_TARGET_UNKNOWN && !adds_suffix && strcmp(text, facts->target) != 0)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "the image was built for %s, not for %s as stated; state its own target, or none",
                       facts->target, text);
    memcpy(facts->target, text, sizeof text);
    return PFAT_OK;
}

/* Gives a reference to the record, or to a copy with the changes that the options ask for. */
static pfat_status adapt(pf_record *record, const pfat_add_options *options, pf_record **out_record) {
    const pfat_image_kind kind = pf_facts_kind(&record->facts);
    if (options->kind != PFAT_IMAGE_ANY && options->kind != kind)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "the image is of kind \"%s\", not \"%s\" as stated; state its own kind, or none",
                       pfat_image_kind_name(kind), pfat_image_kind_name(options->kind));
    const bool has_types = options->types && *options->types;
    if (!has_types && !options->target && !options->label && !options->options && !options->nvidia_kind) {
        pf_retain(&record->refs);
        *out_record = record;
        return PFAT_OK;
    }
    pf_record draft = pf_record_draft(record);
    if (options->target)
        PF_TRY(apply_target(options->target, &draft.facts));
    if (options->label)
        draft.label = pf_slice_of_text(options->label);
    if (options->options)
        draft.options = pf_slice_of_text(options->options);
    const bool relocatable_ptx = kind == PFAT_IMAGE_PTX && record->facts.flags & PFAT_IMAGE_RELOCATABLE;
    if (options->nvidia_kind &&
        (kind == PFAT_IMAGE_OTHER || (relocatable_ptx && options->nvidia_kind == PF_NVIDIA_RELOCATABLE_PTX)))
        draft.nvidia_kind = options->nvidia_kind;
    if (has_types)
        PF_TRY(pf_record_state_types(record, options->types, &draft));
    const pfat_status status = pf_record_create(&draft, out_record);
    if (has_types)
        pf_tables_release(draft.tables);
    return status;
}

static void name_unit(const addition *work, const pfat_fatbin *other, size_t unit, pf_buffer *name) {
    const pfat_add_options *options = &work->options;
    if (other->format == PFAT_FORMAT_IMAGE || options->flags & PFAT_ADD_MERGE_UNITS) {
        pf_buffer_printf(name, "%s", options->unit ? options->unit : PF_DEFAULT_UNIT);
    } else if (other->format == PFAT_FORMAT_PFAT || (!options->unit && options->flags & PFAT_ADD_REPLACE)) {
        pf_buffer_printf(name, "%s", other->units[unit].name);
    } else if (options->unit) {
        pf_buffer_printf(name, "%s", options->unit);
        if (other->unit_count > 1)
            pf_buffer_printf(name, ".%zu", unit);
    } else {
        pf_buffer_printf(name, "%s", other->units[unit].name);
        pf_make_unit_name_unique(work->fatbin, name);
    }
}

static pfat_status find_or_create_unit(addition *work, const pfat_fatbin *other, size_t unit,
                                       size_t *out_unit) {
    pf_buffer name = {0};
    name_unit(work, other, unit, &name);
    pfat_status status = pf_buffer_status(&name);
    *out_unit = pf_unit_number(work->fatbin, pf_slice_of_buffer(&name));
    if (status == PFAT_OK && *out_unit == PFAT_NO_INDEX) {
        *out_unit = work->fatbin->unit_count;
        status = pf_unit_create(work->fatbin, pf_slice_of_buffer(&name));
        const pf_buffer *fields = &other->units[unit].unknown_fields;
        if (status == PFAT_OK && fields->size) {
            pf_buffer_append(&work->fatbin->units[*out_unit].unknown_fields, fields->data, fields->size);
            status = pf_buffer_status(&work->fatbin->units[*out_unit].unknown_fields);
        }
    }
    pf_buffer_free(&name);
    return status;
}

static pfat_status refuse_duplicate(const pf_unit *unit, const pf_record *record) {
    for (size_t i = 0; i < unit->count; i++)
        if (are_duplicates(unit->records[i], record))
            return pf_fail(
                PFAT_ERROR_EXISTS,
                "unit \"%s\" already has a %s image for %s; ask to replace it, or give the new one "
                "another unit or a label",
                unit->name, pfat_image_kind_name(pf_facts_kind(&record->facts)), record->facts.target);
    return PFAT_OK;
}

static pfat_status prepare(addition *work, const pfat_fatbin *other) {
    const size_t unit_count = other->unit_count;
    size_t incoming_for_unit = 0;
    for (size_t from = 0; from < unit_count; from++) {
        size_t to = 0;
        PF_TRY(find_or_create_unit(work, other, from, &to));
        const size_t count = other->units[from].count;
        const bool same_unit = work->count && work->incoming[work->count - 1].unit == to;
        incoming_for_unit = count + (same_unit ? incoming_for_unit : 0);
        pf_unit *unit = &work->fatbin->units[to];
        PF_TRY(pf_unit_reserve(unit, incoming_for_unit));
        PF_TRY(update_keys(unit));
        for (size_t i = 0; i < count; i++) {
            pf_record *record = NULL;
            PF_TRY(adapt(other->units[from].records[i], &work->options, &record));
            const bool known = pf_map_get(&unit->duplicate_keys, duplicate_key(record)) != SIZE_MAX;
            work->incoming[work->count++] = (incoming_record){to, record, known};
            if (known && !(work->options.flags & (PFAT_ADD_REPLACE | PFAT_ADD_KEEP_DUPLICATE)))
                PF_TRY(refuse_duplicate(unit, record));
        }
    }
    return PFAT_OK;
}

/* The record takes the place of its first duplicate among those that were there before. A record of this
 * same addition is never replaced, so that a container's own duplicates are all added. */
static void replace(const incoming_record *first_of_unit, const incoming_record *next, pf_unit *unit,
                    size_t old_count) {
    pf_record **place = NULL;
    for (size_t i = 0; i < old_count; i++) {
        pf_record **slot = &unit->records[i];
        if (!*slot || !are_duplicates(*slot, next->record))
            continue;
        bool is_new = false;
        for (const incoming_record *earlier = first_of_unit; earlier < next; earlier++)
            is_new |= earlier->record == *slot;
        if (is_new)
            break;
        pf_record_release(*slot);
        *slot = NULL;
        place = place ? place : slot;
    }
    *(place ? place : &unit->records[unit->count++]) = next->record;
}

static void commit(addition *work) {
    size_t first_changed = work->old_unit_count;
    const incoming_record *first_of_unit = NULL;
    size_t old_count = 0;
    bool has_gaps = false;
    for (const incoming_record *next = work->incoming; next < work->incoming + work->count; next++) {
        pf_unit *unit = &work->fatbin->units[next->unit];
        if (!first_of_unit || first_of_unit->unit != next->unit) {
            first_of_unit = next;
            old_count = work->options.flags & PFAT_ADD_REPLACE ? unit->count : 0;
        }
        const size_t compared = next->may_be_duplicate ? old_count : 0;
        replace(first_of_unit, next, unit, compared);
        has_gaps |= compared > 0;
        first_changed = pf_min(first_changed, next->unit);
    }
    pf_fatbin_renumber(work->fatbin, first_changed, has_gaps);
}

static pfat_status keep_unknown_fields(pfat_fatbin *fatbin, const pfat_fatbin *other) {
    if (fatbin->unknown_fields.size || !other->unknown_fields.size)
        return PFAT_OK;
    pf_buffer copy = {0};
    pf_buffer_append(&copy, other->unknown_fields.data, other->unknown_fields.size);
    PF_TRY(pf_buffer_status(&copy));
    fatbin->unknown_fields = copy;
    return PFAT_OK;
}

static pfat_status add_all(pfat_fatbin *fatbin, const pfat_fatbin *other, const pfat_add_options *options) {
    PF_TRY(pf_check_limit("the number of images", fatbin->image_count + other->image_count, PFAT_MAX_IMAGES));
    addition work = {.fatbin = fatbin, .options = *options, .old_unit_count = fatbin->unit_count};
    work.incoming = calloc(other->image_count + 1, sizeof *work.incoming);
    if (!work.incoming)
        return pf_out_of_memory();
    pfat_status status = prepare(&work, other);
    if (status == PFAT_OK)
        status = keep_unknown_fields(fatbin, other);
    if (status == PFAT_OK) {
        commit(&work);
    } else {
        for (size_t i = 0; i < work.count; i++)
            pf_record_release(work.incoming[i].record);
        pf_fatbin_truncate(fatbin, work.old_unit_count);
    }
    free(work.incoming);
    return status;
}

static pfat_status check_options(const pfat_add_options *options) {
    const uint64_t on_duplicate = PFAT_ADD_REPLACE | PFAT_ADD_KEEP_DUPLICATE;
    PF_TRY(pf_check_flags(options->flags, on_duplicate | PFAT_ADD_MERGE_UNITS));
    if ((options->flags & on_duplicate) == on_duplicate)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "a duplicate cannot be both replaced and kept; drop one flag");
    if (options->unit && !*options->unit)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "the unit's name is empty; give a name, or none");
    if ((size_t)options->kind > PFAT_IMAGE_HOST || options->nvidia_kind > UINT16_MAX)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "the stated kind is none that exists; use a PFAT_IMAGE_*");
    return PFAT_OK;
}

pfat_status pfat_fatbin_add_fatbin(pfat_fatbin *fatbin, pfat_fatbin *other, const pfat_add_options *options) {
    PF_REQUIRE(fatbin);
    PF_REQUIRE(other);
    pfat_add_options settings;
    PF_TRY(PF_READ_SIZED(&settings, options));
    PF_TRY(check_options(&settings));
    return add_all(fatbin, other, &settings);
}

/* LTO-IR may also be plain LLVM bitcode, which says nothing of itself that polyfat reads. */
static bool is_bitcode(pf_slice bytes) {
    return pf_slice_starts_with(bytes, "BC\xC0\xDE") || pf_slice_starts_with(bytes, "\xDE\xC0\x17\x0B");
}

static pfat_status open_unread(pf_slice bytes, pfat_image_kind kind, pfat_fatbin *other) {
    pf_span copy;
    pf_record *record = NULL;
    PF_TRY(pf_check_limit("the size of the image", bytes.size, PFAT_MAX_IMAGE_SIZE));
    PF_TRY(pf_unit_create(other, pf_slice_of_text(PF_DEFAULT_UNIT)));
    PF_TRY(pf_source_copy(bytes, &copy));
    const pfat_status status = pf_record_of_image(copy, PFAT_IMAGE_OTHER, &record);
    pf_source_release(copy.source);
    PF_TRY(status);
    record->facts.kind = kind;
    other->format = PFAT_FORMAT_IMAGE;
    return pf_fatbin_append(other, record);
}

pfat_status pfat_fatbin_add(pfat_fatbin *fatbin, const void *bytes, size_t size,
                            const pfat_add_options *options) {
    PF_REQUIRE(fatbin);
    if (size)
        PF_REQUIRE(bytes);
    pfat_add_options settings;
    PF_TRY(PF_READ_SIZED(&settings, options));
    PF_TRY(check_options(&settings));
    const pf_slice input = {bytes, size};
    const bool unread = size && (settings.kind == PFAT_IMAGE_OTHER ||
                                 (settings.kind == PFAT_IMAGE_LTOIR && is_bitcode(input)));
    pfat_fatbin *other = NULL;
    PF_TRY(unread ? pfat_fatbin_create(&other) : pfat_fatbin_open(bytes, size, NULL, &other));
    pfat_status status = unread ? open_unread(input, settings.kind, other) : PFAT_OK;
    if (status == PFAT_OK)
        status = add_all(fatbin, other, &settings);
    pfat_fatbin_release(other);
    return status;
}
