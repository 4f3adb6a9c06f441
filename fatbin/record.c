#include "fatbin/record.h"

#include "fatbin/images/images.h"
#include "fatbin/stated_types.h"
#include "fatbin/tuning.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

pfat_status pf_record_table(const pf_record *record, pf_slice *out_table) {
    *out_table = (pf_slice){0};
    return record->tables ? pf_tables_get(record->tables, record->table, out_table) : PFAT_OK;
}

static void copy_slice(pf_slice *slice, uint8_t **room) {
    if (slice->size)
        memcpy(*room, slice->data, slice->size);
    slice->data = *room;
    *room += slice->size + 1;
}

pf_record pf_record_draft(const pf_record *record) {
    /* Not the count and the kernels, which other threads may be changing. */
    const size_t start = offsetof(pf_record, facts);
    pf_record draft = {0};
    memcpy((char *)&draft + start, (const char *)record + start, offsetof(pf_record, kernels) - start);
    return draft;
}

pfat_status pf_record_create(const pf_record *draft, pf_record **out_record) {
    PF_TRY(pf_check_limit("the size of an image", draft->payload.size, PFAT_MAX_IMAGE_SIZE));
    PF_TRY(pf_check_limit("the length of an image's label or options",
                          pf_max(draft->label.size, draft->options.size), PFAT_MAX_TEXT_SIZE));
    PF_TRY(pf_tunings_check(draft->tunings));
    const size_t terminators = 6;
    pf_record *record =
        calloc(1, sizeof *record + draft->label.size + draft->options.size + draft->nvidia_header.size +
                      draft->bundle_id.size + draft->tunings.size + draft->unknown_fields.size + terminators);
    if (!record)
        return pf_out_of_memory();
    *record = *draft;
    atomic_init(&record->refs, 1);

    uint8_t *room = (uint8_t *)(record + 1);
    copy_slice(&record->label, &room);
    copy_slice(&record->options, &room);
    copy_slice(&record->nvidia_header, &room);
    copy_slice(&record->bundle_id, &room);
    copy_slice(&record->tunings, &room);
    copy_slice(&record->unknown_fields, &room);
    pf_source_retain(record->payload.stored.source);
    if (record->prefix)
        pf_retain(&record->prefix->refs);
    if (record->tables)
        pf_tables_retain(record->tables);
    *out_record = record;
    return PFAT_OK;
}

void pf_record_release(pf_record *record) {
    while (record && pf_release(&record->refs)) {
        pf_record *prefix = record->prefix;
        pf_source_release(record->payload.stored.source);
        pf_tables_release(record->tables);
        free(record->kernels);
        free(record);
        record = prefix;
    }
}

uint32_t pf_record_nvidia_kind(const pf_record *record) {
    if (record->nvidia_kind)
        return record->nvidia_kind;
    if (record->facts.kind == PFAT_IMAGE_CUBIN)
        return PF_NVIDIA_CUBIN;
    if (record->facts.kind == PFAT_IMAGE_PTX)
        return PF_NVIDIA_PTX;
    return record->facts.kind == PFAT_IMAGE_LTOIR ? PF_NVIDIA_LTOIR : 0;
}

/* Where the container may differ from the image, the container counts: NVIDIA's packers let an entry name any
 * SM for PTX and any suffix for a cubin, and a bundle knows AMD's SPIR-V even if the generator left no mark.
 */
pfat_status pf_check_claim(const pf_facts *claimed, const pf_facts *found) {
    pf_target listed;
    pf_target built;
    pf_target_try_parse(claimed->target, &listed);
    pf_target_try_parse(found->target, &built);
    if ((found->kind == PFAT_IMAGE_CUBIN && listed.sm != built.sm) ||
        (built.class == PF_TARGET_GFX && strcmp(claimed->target, found->target) != 0))
        return pf_damaged("it is listed for %s but was built for %s", claimed->target, found->target);
    return PFAT_OK;
}

bool pf_record_is_inspectable(const pf_record *record) {
    const pfat_image_kind kind = pf_facts_kind(&record->facts);
    return kind != PFAT_IMAGE_OTHER && kind != PFAT_IMAGE_LTOIR && !(record->facts.flags & PFAT_IMAGE_OPAQUE);
}

static pfat_status check_structure(const pf_record *record, bool with_table, pf_contents *contents) {
    const pfat_image_kind kind = pf_facts_kind(&record->facts);
    if (!pf_record_is_inspectable(record))
        return PFAT_OK;
    pf_facts found;
    PF_TRY(pf_image_inspect(pf_slice_of_bytes(contents->bytes), kind, &found,
                            with_table ? &contents->table : NULL));
    PF_TRY(pf_check_claim(&record->facts, &found));
    if (kind == PFAT_IMAGE_PTX)
        pf_ptx_clean(&contents->bytes);
    contents->facts.version = found.version;
    contents->facts.cuda_major = found.cuda_major;
    contents->facts.flags |= found.flags;
    return PFAT_OK;
}

static pfat_status trim_member(const pf_record *record, pfat_bytes *bytes) {
    pf_source memory = {.fd = -1, .bytes = bytes->data};
    pf_span image = {.source = &memory, .size = bytes->size};
    PF_TRY(pf_trim_padding(pf_facts_kind(&record->facts), &image));
    pf_bytes_shrink(bytes, image.size);
    return PFAT_OK;
}

static pfat_status decode_payload(const pf_record *record, pfat_bytes *out_bytes) {
    pfat_bytes prefix = {0};
    if (record->prefix)
        PF_TRY(pf_block_decode(&record->prefix->payload, (pf_slice){0}, &prefix));
    const pfat_status status = pf_block_decode(&record->payload, pf_slice_of_bytes(prefix), out_bytes);
    pfat_bytes_free(&prefix);
    PF_TRY(status);
    if (record->payload.part_size && pf_record_is_inspectable(record))
        PF_TRY(trim_member(record, out_bytes));
    if (record->has_digest &&
        !pf_digest_equal(pf_digest_of(out_bytes->data, out_bytes->size), record->digest))
        return pf_damaged("the image does not match its digest");
    return PFAT_OK;
}

static pfat_status read_contents(const pf_record *record, bool with_table, pf_contents *contents) {
    PF_TRY(decode_payload(record, &contents->bytes));
    if (!record->checked)
        return check_structure(record, with_table, contents);
    pf_slice table = {0};
    if (with_table)
        PF_TRY(pf_record_table(record, &table));
    if (table.size)
        pf_buffer_append(&contents->table, table.data, table.size);
    return pf_buffer_status(&contents->table);
}

pfat_status pf_record_read(const pf_record *record, bool with_table, pf_contents *contents) {
    *contents = (pf_contents){.facts = record->facts};
    const pfat_status status = read_contents(record, with_table, contents);
    if (status != PFAT_OK)
        pf_contents_free(contents);
    return status;
}

void pf_contents_free(pf_contents *contents) {
    pfat_bytes_free(&contents->bytes);
    pf_buffer_free(&contents->table);
}

static pfat_status parse_kernels(const pf_record *record, pf_kernels **out_kernels) {
    if (record->checked) {
        pf_slice table;
        PF_TRY(pf_record_table(record, &table));
        return pf_kernels_parse(table, out_kernels);
    }
    pf_contents contents;
    PF_TRY(pf_record_read(record, true, &contents));
    const pfat_status status = pf_kernels_parse(pf_slice_of_buffer(&contents.table), out_kernels);
    pf_contents_free(&contents);
    return status;
}

pfat_status pf_record_kernels(pf_record *record, const pf_kernels **out_kernels) {
    pf_kernels *first = atomic_load(&record->kernels);
    if (!first) {
        pf_kernels *ours = NULL;
        PF_TRY(parse_kernels(record, &ours));
        if (atomic_compare_exchange_strong(&record->kernels, &first, ours))
            first = ours;
        else
            free(ours);
    }
    *out_kernels = first;
    return PFAT_OK;
}

pfat_status pf_record_state_types(pf_record *record, const char *declarations, pf_record *draft) {
    if (!record->checked)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "types can be stated only for a bare image or a .pfat; pack the container first");
    const pf_kernels *kernels = NULL;
    PF_TRY(pf_record_kernels(record, &kernels));
    pf_buffer table = {0};
    draft->tables = NULL;
    draft->table = 0;
    pfat_status status = pf_table_with_types(kernels, declarations, &table);
    if (status == PFAT_OK && table.size)
        status = pf_tables_of_one(pf_slice_of_buffer(&table), &draft->tables);
    pf_buffer_free(&table);
    return status;
}

/* Replaces the draft's payload by a copy in memory, clean if it is PTX, where the original will not do: a
 * file could change after it was checked. The caller releases the payload's source either way. */
static pfat_status inspect_bare(pf_record *draft, pfat_image_kind kind, pf_buffer *table) {
    pf_span *stored = &draft->payload.stored;
    pf_view view;
    PF_TRY(pf_view_open(*stored, &view));
    pfat_status status = pf_image_inspect(view.bytes, kind, &draft->facts, table);
    pf_span copy = {0};
    if (status == PFAT_OK && view.owned) {
        status = pf_source_adopt((pfat_bytes){view.owned, view.bytes.size}, &copy);
        view.owned = NULL;
    } else if (status == PFAT_OK && draft->facts.kind == PFAT_IMAGE_PTX) {
        status = pf_source_copy(view.bytes, &copy);
    }
    pf_view_close(&view);
    if (status != PFAT_OK || !copy.source)
        return status;
    if (draft->facts.kind == PFAT_IMAGE_PTX) {
        pfat_bytes text = {copy.source->owned, copy.size};
        pf_ptx_clean(&text);
        copy.size = text.size;
    }
    pf_source_release(stored->source);
    *stored = copy;
    return PFAT_OK;
}

pfat_status pf_record_of_image(pf_span image, pfat_image_kind kind, pf_record **out_record) {
    PF_TRY(pf_check_limit("the size of the image", image.size, PFAT_MAX_IMAGE_SIZE));
    pf_record draft = {
        .facts = {.kind = PFAT_IMAGE_OTHER, .target = "unknown"}, .payload.stored = image, .checked = true};
    pf_buffer table = {0};
    pf_source_retain(image.source);
    pfat_status status = kind == PFAT_IMAGE_OTHER ? PFAT_OK : inspect_bare(&draft, kind, &table);
    if (status == PFAT_OK && table.size)
        status = pf_tables_of_one(pf_slice_of_buffer(&table), &draft.tables);
    draft.payload.size = draft.listed_size = draft.listed_stored_size = draft.payload.stored.size;
    if (status == PFAT_OK)
        status = pf_record_create(&draft, out_record);
    pf_tables_release(draft.tables);
    pf_source_release(draft.payload.stored.source);
    pf_buffer_free(&table);
    return status;
}
