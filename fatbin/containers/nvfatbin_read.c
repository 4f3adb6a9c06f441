#include "fatbin/containers/nvfatbin.h"
#include "fatbin/images/images.h"
#include "fatbin/util/damage.h"

#include <string.h>

enum {
    LARGEST_ENTRY_HEADER = 1 << 20
};

static pfat_status malformed(pf_span entry) {
    return pf_damaged("the NVIDIA fatbin's entry at offset %" PRIu64 " is malformed", entry.offset);
}

static pfat_image_kind kind_of(const pf_nv_entry *entry) {
    switch (entry->kind) {
    case PF_NVIDIA_PTX:
    case PF_NVIDIA_RELOCATABLE_PTX:
        return PFAT_IMAGE_PTX;
    case PF_NVIDIA_CUBIN:
        return PFAT_IMAGE_CUBIN;
    case PF_NVIDIA_LTOIR:
        return PFAT_IMAGE_LTOIR;
    default:
        return PFAT_IMAGE_OTHER;
    }
}

static bool is_compressed(const pf_nv_entry *entry) {
    return entry->flags & (PF_NV_LZ4 | PF_NV_ZSTD);
}

static pf_facts facts_of(const pf_nv_entry *entry) {
    pf_facts facts = {.kind = kind_of(entry)};
    pf_target target = {.class = PF_TARGET_SM, .sm = entry->sm};
    if (entry->flags & (PF_NV_SUFFIX_A | PF_NV_SUFFIX_F))
        target.suffix = entry->flags & PF_NV_SUFFIX_A ? 'a' : 'f';
    if (facts.kind == PFAT_IMAGE_PTX) {
        target.class = PF_TARGET_COMPUTE;
        facts.version = 1000U * entry->code_major + 10U * entry->code_minor;
    } else if (facts.kind == PFAT_IMAGE_LTOIR) {
        target.class = PF_TARGET_LTO;
    }
    pf_target_format(entry->sm >= 10 && entry->sm <= 999 ? &target : &(pf_target){0}, facts.target);
    if (entry->kind == PF_NVIDIA_RELOCATABLE_PTX)
        facts.flags |= PFAT_IMAGE_RELOCATABLE;
    const bool unknown_codec = entry->compressed_size && !is_compressed(entry);
    if (facts.kind == PFAT_IMAGE_OTHER || entry->flags & PF_NV_SCRAMBLED || unknown_codec)
        facts.flags |= PFAT_IMAGE_OPAQUE;
    return facts;
}

static bool take_text(pf_slice header, uint64_t at, uint64_t size, pf_slice *out_text) {
    if (size && !pf_within(at, size, header.size))
        return false;
    *out_text = size ? pf_slice_until_nul((pf_slice){header.data + at, size}) : (pf_slice){0};
    return true;
}

static bool find_options(const pf_nv_entry *entry, pf_slice header, pf_nv_options *out_options) {
    *out_options = (pf_nv_options){0};
    if (entry->options_at && !pf_within(entry->options_at, sizeof *out_options, header.size))
        return false;
    if (entry->options_at)
        memcpy(out_options, header.data + entry->options_at, sizeof *out_options);
    return true;
}

/* A cubin's options are no text, and are made again from the cubin when it is written. */
static bool take_texts(const pf_nv_entry *entry, pf_slice header, pf_record *draft) {
    pf_nv_options options;
    return find_options(entry, header, &options) &&
           take_text(header, entry->identifier_at, entry->identifier_size, &draft->label) &&
           (entry->kind == PF_NVIDIA_CUBIN || entry->kind == PF_NV_GROUP ||
            take_text(header, options.at, options.size, &draft->options));
}

static pfat_status compressed_block(const pf_nv_entry *entry, pf_span payload, pf_block *block) {
    *block = (pf_block){.codec = entry->flags & PF_NV_ZSTD ? PF_CODEC_ZSTD : PF_CODEC_LZ4,
                        .size = entry->decompressed_size};
    return pf_span_part(payload, 0, entry->compressed_size, "a compressed image", &block->stored);
}

static pfat_status describe_payload(const pf_nv_entry *entry, pf_span payload, pf_record *draft) {
    const pfat_image_kind kind = kind_of(entry);
    pf_block *block = &draft->payload;
    block->stored = payload;
    if (!(draft->facts.flags & PFAT_IMAGE_OPAQUE) && is_compressed(entry)) {
        PF_TRY(compressed_block(entry, payload, block));
        draft->listed_size = block->size - (kind == PFAT_IMAGE_PTX && block->size); /* the final NUL */
    } else {
        if (!(draft->facts.flags & PFAT_IMAGE_OPAQUE))
            PF_TRY(pf_trim_padding(kind, &block->stored));
        draft->listed_size = block->size = block->stored.size;
    }
    draft->listed_stored_size = block->stored.size;
    return PFAT_OK;
}

static bool describe_header(const pf_nv_entry *entry, pf_slice header, pf_record *draft) {
    *draft = (pf_record){.facts = facts_of(entry)};
    const uint32_t own_flags = (uint32_t)entry->flags & ~(uint32_t)PF_NV_DERIVED_FLAGS;
    if (draft->facts.flags & PFAT_IMAGE_OPAQUE)
        draft->nvidia_header = header;
    else if (own_flags != PF_NV_USUAL_FLAGS)
        draft->nvidia_flags = own_flags;
    if (pf_record_nvidia_kind(draft) != entry->kind)
        draft->nvidia_kind = entry->kind;
    return take_texts(entry, header, draft);
}

/* Takes a member from the front of its group's table, and gives the header that it would have alone. */
static bool take_member(pf_cursor *table, pf_nv_entry *member, pf_buffer *header) {
    pf_nv_options options;
    if (table->rest.size < sizeof *member)
        return false;
    memcpy(member, table->rest.data, sizeof *member);
    if (!member->kind || member->compressed_size || is_compressed(member) ||
        !find_options(member, table->rest, &options))
        return false;
    const uint64_t texts_end = pf_max((uint64_t)member->identifier_at + member->identifier_size,
                                      (uint64_t)options.at + options.size);
    const uint64_t size = pf_round_up(pf_max(sizeof *member, texts_end + 1), PF_NV_ALIGNMENT);
    const pf_slice stored = pf_take(table, size);
    if (table->failed)
        return false;
    pf_nv_entry alone = *member;
    alone.header_size = (uint32_t)size;
    pf_buffer_truncate(header, 0);
    pf_buffer_append(header, &alone, sizeof alone);
    pf_buffer_append(header, stored.data + sizeof alone, size - sizeof alone);
    return true;
}

/* Each member is a part of the one block, so nothing is decoded before an image is read. */
static pfat_status add_members(pf_scan *scan, pf_span whole, pf_slice headers, pf_block block,
                               pf_buffer *header) {
    pf_cursor table = {.rest = headers};
    const uint64_t count = pf_take_integer(&table, sizeof(uint32_t));
    if (pf_take_integer(&table, sizeof(uint32_t)) != headers.size)
        return malformed(whole);
    for (uint64_t i = 0; i < count; i++) {
        pf_nv_entry member;
        pf_record draft;
        if (!take_member(&table, &member, header) || !member.payload_size ||
            member.header_size < block.part_at + block.part_size ||
            !pf_within(member.header_size, member.payload_size, block.size))
            return malformed(whole);
        PF_TRY(pf_buffer_status(header));
        if (!describe_header(&member, pf_slice_of_buffer(header), &draft))
            return malformed(whole);
        block.part_at = member.header_size;
        block.part_size = draft.listed_size = member.payload_size;
        draft.payload = block;
        draft.listed_stored_size = block.stored.size * block.part_size / block.size;
        PF_TRY(pf_scan_add(scan, &draft));
    }
    return table.failed || table.rest.size ? malformed(whole) : PFAT_OK;
}

static pfat_status add_group(pf_scan *scan, const pf_nv_entry *group, pf_span whole, pf_slice header,
                             pf_span payload) {
    pf_block block;
    PF_TRY(compressed_block(group, payload, &block));
    if (group->options_at < sizeof *group || group->options_at >= header.size)
        return malformed(whole);
    const pf_slice headers = {header.data + group->options_at, header.size - group->options_at};
    pf_buffer member_header = {0};
    const pfat_status status = add_members(scan, whole, headers, block, &member_header);
    pf_buffer_free(&member_header);
    return status;
}

static pfat_status add_entry(pf_scan *scan, const pf_nv_entry *entry, pf_span whole, pf_slice header) {
    pf_span payload;
    PF_TRY(pf_span_part(whole, entry->header_size, entry->payload_size, "an entry of the NVIDIA fatbin",
                        &payload));
    if (entry->kind == PF_NV_GROUP && entry->code_major == 0 && entry->code_minor == PF_NV_GROUP_VERSION &&
        is_compressed(entry) && !(entry->flags & PF_NV_SCRAMBLED))
        return add_group(scan, entry, whole, header, payload);
    pf_record draft;
    if (!describe_header(entry, header, &draft))
        return malformed(whole);
    PF_TRY(describe_payload(entry, payload, &draft));
    return pf_scan_add(scan, &draft);
}

static pfat_status read_entry(pf_scan *scan, pf_span *entries) {
    uint8_t start[256]; /* nearly every header fits, which saves a second read */
    pf_nv_entry entry;
    if (entries->size < sizeof entry)
        return malformed(*entries);
    const size_t start_size = pf_min(entries->size, sizeof start);
    PF_TRY(pf_span_read(*entries, 0, start, start_size, "an entry's header"));
    memcpy(&entry, start, sizeof entry);
    if (!entry.kind || entry.header_size < sizeof entry ||
        entry.header_size > pf_min(entries->size, LARGEST_ENTRY_HEADER))
        return malformed(*entries);

    pf_view header = {.bytes = {start, entry.header_size}};
    if (entry.header_size > start_size)
        PF_TRY(pf_view_open(pf_span_first(*entries, entry.header_size), &header));
    const pfat_status status = add_entry(scan, &entry, *entries, header.bytes);
    pf_view_close(&header);
    *entries = pf_span_from(*entries, entry.header_size + entry.payload_size);
    return status;
}

pfat_status pf_nvfatbin_read(pf_scan *scan, pf_span span, uint64_t *out_length) {
    pf_nv_header header;
    PF_TRY(pf_span_read(span, 0, &header, sizeof header, "the header of an NVIDIA fatbin"));
    if (header.version > 1)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the NVIDIA fatbin has version %u, and this polyfat reads version 1; "
                       "upgrade polyfat",
                       header.version);
    if (header.version == 0 || header.header_size < sizeof header)
        return pf_damaged("the header of the NVIDIA fatbin at offset %" PRIu64 " is malformed", span.offset);
    pf_span entries;
    PF_TRY(pf_span_part(span, header.header_size, header.entries_size, "an NVIDIA fatbin", &entries));
    *out_length = header.header_size + entries.size;
    while (entries.size)
        PF_TRY(read_entry(scan, &entries));
    return PFAT_OK;
}
