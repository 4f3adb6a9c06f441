/* Reading a .pfat file's header and index. */
#include "fatbin/pfat/pfat.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

typedef struct field {
    uint64_t tag;
    pf_cursor value;
    pf_slice whole;
} field;

typedef struct reader {
    pfat_fatbin *fatbin;
    pf_span data;
    pf_buffer unknown_fields; /* of the image being read */
    pf_buffer prefixes; /* a size_t for each image of the unit being read: its prefix, or PFAT_NO_INDEX */
} reader;

static pfat_status malformed(const char *what) {
    return pf_damaged("the index of the .pfat file has a malformed %s", what);
}

static field take_field(pf_cursor *fields) {
    const pf_slice before = fields->rest;
    field taken = {.tag = pf_take_varint(fields)};
    taken.value.rest = pf_take_counted(fields);
    taken.value.failed = fields->failed;
    taken.whole = (pf_slice){before.data, before.size - fields->rest.size};
    return taken;
}

static pfat_status keep_unknown(const field *unknown, pf_buffer *kept) {
    if (unknown->value.failed)
        return malformed("field");
    if (unknown->tag & 1)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the .pfat file has a field (tag %" PRIu64
                       ") that must be understood, and is newer than "
                       "this polyfat; upgrade polyfat",
                       unknown->tag);
    pf_buffer_append(kept, unknown->whole.data, unknown->whole.size);
    return pf_buffer_status(kept);
}

static pf_slice checked_text(pf_cursor *cursor, pf_slice text) {
    cursor->failed |= pf_slice_until_nul(text).size != text.size;
    return text;
}

static pfat_status take_block(const reader *read, pf_cursor *cursor, uint64_t limit, pf_block *block) {
    const uint64_t codec = pf_take_varint(cursor);
    const uint64_t offset = pf_take_varint(cursor);
    const uint64_t stored_size = pf_take_varint(cursor);
    *block = (pf_block){.codec = codec <= PF_CODEC_LZMA2 ? (pf_codec)codec : PF_CODEC_UNKNOWN,
                        .size = pf_take_varint(cursor),
                        .has_checksum = true};
    block->checksum = pf_take_integer(cursor, sizeof block->checksum);
    if (cursor->failed || (codec == PF_CODEC_RAW && stored_size != block->size))
        return malformed("block");
    PF_TRY(pf_check_limit("the size of an image or table", pf_max(block->size, stored_size), limit));
    return pf_span_part(read->data, offset, stored_size, "a block of the .pfat file", &block->stored);
}

static pfat_status read_image_field(reader *read, field *next, pf_record *draft, size_t *prefix) {
    pf_cursor *value = &next->value;
    switch (next->tag) {
    case PF_IMAGE_PREFIX:
        *prefix = pf_take_varint32(value);
        break;
    case PF_IMAGE_TABLE:
        draft->table = pf_take_varint32(value);
        break;
    case PF_IMAGE_LABEL:
        draft->label = checked_text(value, value->rest);
        break;
    case PF_IMAGE_OPTIONS:
        draft->options = checked_text(value, value->rest);
        break;
    case PF_IMAGE_GENERIC_VERSION:
        draft->facts.generic_version = pf_take_varint32(value);
        break;
    case PF_IMAGE_CUDA_MAJOR:
        draft->facts.cuda_major = pf_take_varint32(value);
        break;
    case PF_IMAGE_NVIDIA:
        draft->nvidia_kind = pf_take_varint32(value);
        draft->nvidia_flags = pf_take_varint32(value);
        break;
    case PF_IMAGE_NVIDIA_HEADER:
        draft->nvidia_header = value->rest;
        break;
    case PF_IMAGE_BUNDLE_ID:
        draft->bundle_id = checked_text(value, value->rest);
        break;
    case PF_IMAGE_TUNINGS:
        draft->tunings = value->rest;
        break;
    default:
        return keep_unknown(next, &read->unknown_fields);
    }
    return value->failed ? malformed("image") : PFAT_OK;
}

static pfat_status read_image(reader *read, pf_cursor *cursor) {
    pf_record draft = {.checked = true, .has_digest = true, .table = PFAT_NO_INDEX};
    draft.facts.kind = pf_take_varint32(cursor);
    const pf_slice target = checked_text(cursor, pf_take_counted(cursor));
    draft.facts.version = pf_take_varint32(cursor);
    draft.facts.flags = pf_take_varint32(cursor);
    const pf_slice digest = pf_take(cursor, sizeof draft.digest.bytes);
    if (cursor->failed || target.size >= sizeof draft.facts.target)
        return malformed("image");
    memcpy(draft.facts.target, target.data, target.size);
    memcpy(draft.digest.bytes, digest.data, digest.size);
    PF_TRY(take_block(read, cursor, PFAT_MAX_IMAGE_SIZE, &draft.payload));
    draft.listed_size = draft.payload.size;
    draft.listed_stored_size = draft.payload.stored.size;

    size_t prefix = PFAT_NO_INDEX;
    pf_buffer_truncate(&read->unknown_fields, 0);
    while (pf_cursor_has_more(cursor)) {
        field next = take_field(cursor);
        PF_TRY(read_image_field(read, &next, &draft, &prefix));
    }
    draft.unknown_fields = pf_slice_of_buffer(&read->unknown_fields);
    pf_buffer_append(&read->prefixes, &prefix, sizeof prefix);
    PF_TRY(pf_buffer_status(&read->prefixes));
    pf_record *record = NULL;
    PF_TRY(pf_record_create(&draft, &record));
    return pf_fatbin_append(read->fatbin, record);
}

/* An image may come before its prefix and its tables, so they are joined once the unit has been read. */
static pfat_status link_records(const reader *read, const pf_unit *unit, pf_tables *tables) {
    const size_t *prefixes = (const size_t *)read->prefixes.data;
    for (size_t i = 0; i < unit->count; i++) {
        pf_record *record = unit->records[i];
        if (record->table != PFAT_NO_INDEX) {
            if (!tables)
                return malformed("reference to a kernel table");
            record->tables = pf_tables_retain(tables);
        }
        if (prefixes[i] == PFAT_NO_INDEX)
            continue;
        if (prefixes[i] >= unit->count || prefixes[prefixes[i]] != PFAT_NO_INDEX ||
            record->payload.codec == PF_CODEC_RAW)
            return malformed("prefix");
        record->prefix = unit->records[prefixes[i]];
        pf_retain(&record->prefix->refs);
    }
    return PFAT_OK;
}

static pfat_status take_side_block(reader *read, pf_cursor *cursor, pf_block *block) {
    PF_TRY(take_block(read, cursor, PF_MAX_TABLE_SIZE, block));
    pf_buffer_append(&read->fatbin->blocks, block, sizeof *block);
    return pf_buffer_status(&read->fatbin->blocks);
}

static pfat_status read_unit_fields(reader *read, pf_cursor *cursor, pf_unit *unit, pf_tables **tables) {
    while (pf_cursor_has_more(cursor)) {
        field next = take_field(cursor);
        if (next.tag == PF_UNIT_IMAGE) {
            PF_TRY(read_image(read, &next.value));
        } else if (next.tag != PF_UNIT_TABLES) {
            PF_TRY(keep_unknown(&next, &unit->unknown_fields));
        } else if (*tables) {
            return malformed("unit");
        } else {
            pf_block block;
            PF_TRY(take_side_block(read, &next.value, &block));
            PF_TRY(pf_tables_create(&block, tables));
        }
    }
    return unit->count ? link_records(read, unit, *tables) : malformed("unit");
}

static pfat_status read_unit(reader *read, pf_cursor *cursor) {
    pfat_fatbin *fatbin = read->fatbin;
    const pf_slice name = checked_text(cursor, pf_take_counted(cursor));
    if (cursor->failed || !name.size || pf_unit_number(fatbin, name) != PFAT_NO_INDEX)
        return malformed("unit name");
    PF_TRY(pf_unit_create(fatbin, name));
    pf_buffer_truncate(&read->prefixes, 0);
    pf_tables *tables = NULL;
    const pfat_status status =
        read_unit_fields(read, cursor, &fatbin->units[fatbin->unit_count - 1], &tables);
    pf_tables_release(tables);
    return status;
}

static pfat_status read_buckets(reader *read, pf_cursor *cursor) {
    if (read->fatbin->buckets.size || cursor->failed)
        return malformed("name index");
    while (pf_cursor_has_more(cursor)) {
        pf_block block;
        PF_TRY(take_side_block(read, cursor, &block));
        pf_buffer_append(&read->fatbin->buckets, &block, sizeof block);
    }
    return pf_buffer_status(&read->fatbin->buckets);
}

/* Counted first, so that a file with too many is refused before memory is spent on them. */
static pfat_status check_image_count(pf_slice index) {
    uint64_t count = 0;
    for (pf_cursor units = {.rest = index}; pf_cursor_has_more(&units);) {
        field unit = take_field(&units);
        pf_take_counted(&unit.value);
        while (unit.tag == PF_FILE_UNIT && pf_cursor_has_more(&unit.value))
            count += take_field(&unit.value).tag == PF_UNIT_IMAGE;
    }
    return pf_check_limit("the number of images", count, PFAT_MAX_IMAGES);
}

static pfat_status read_index(reader *read, pf_slice index) {
    PF_TRY(check_image_count(index));
    for (pf_cursor cursor = {.rest = index}; pf_cursor_has_more(&cursor);) {
        field next = take_field(&cursor);
        if (next.tag == PF_FILE_UNIT)
            PF_TRY(read_unit(read, &next.value));
        else if (next.tag == PF_FILE_NAME_INDEX)
            PF_TRY(read_buckets(read, &next.value));
        else
            PF_TRY(keep_unknown(&next, &read->fatbin->unknown_fields));
    }
    return PFAT_OK;
}

static pfat_status check_header(const uint8_t header[PF_PFAT_HEADER_SIZE]) {
    const bool intact = pf_hash((pf_slice){header, PF_PFAT_HEADER_CHECKSUM_AT}) ==
                        pf_u64(header + PF_PFAT_HEADER_CHECKSUM_AT);
    const unsigned major = pf_u16(header + PF_PFAT_MAJOR_AT);
    if (major > PF_PFAT_MAJOR)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the .pfat file has format version %u.%u, and this polyfat reads version %d; upgrade "
                       "polyfat%s",
                       major, pf_u16(header + PF_PFAT_MINOR_AT), PF_PFAT_MAJOR,
                       intact ? "" : ", or get a whole copy if the file is damaged");
    if (!intact || major != PF_PFAT_MAJOR)
        return pf_damaged("the checksum of the .pfat file's header is wrong");
    return pf_check_limit("the size of the index", pf_u32(header + PF_PFAT_INDEX_SIZE_AT), PF_MAX_INDEX_SIZE);
}

pfat_status pf_pfat_read(pfat_fatbin *fatbin, pf_span span) {
    uint8_t header[PF_PFAT_HEADER_SIZE];
    pf_span file;
    pf_span index;
    PF_TRY(pf_span_read(span, 0, header, sizeof header, "the header of a .pfat file"));
    PF_TRY(check_header(header));
    PF_TRY(pf_span_part(span, 0, pf_u64(header + PF_PFAT_FILE_SIZE_AT), "the .pfat file", &file));
    PF_TRY(pf_span_part(file, sizeof header, pf_u32(header + PF_PFAT_INDEX_SIZE_AT), "the index", &index));
    fatbin->file = file;
    fatbin->data_offset = sizeof header + index.size;
    pf_source_retain(file.source);

    pf_view view;
    const pf_block block = {
        .stored = index, .has_checksum = true, .checksum = pf_u64(header + PF_PFAT_INDEX_CHECKSUM_AT)};
    pfat_status status = pf_block_view(&block, &view);
    if (status != PFAT_OK)
        return pf_fail_within(status, "the index of the .pfat file");
    reader read = {.fatbin = fatbin, .data = pf_span_from(file, fatbin->data_offset)};
    status = read_index(&read, view.bytes);
    pf_buffer_free(&read.unknown_fields);
    pf_buffer_free(&read.prefixes);
    pf_view_close(&view);
    return status;
}
