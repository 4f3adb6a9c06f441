#include "fatbin/containers/nvfatbin.h"
#include "fatbin/images/elf_file.h"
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
    const bool unknown_codec = entry->compressed_size && !(entry->flags & (PF_NV_LZ4 | PF_NV_ZSTD));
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

/* A cubin's options are no text, and are made again from the cubin when it is written. */
static bool take_texts(const pf_nv_entry *entry, pf_slice header, pf_record *draft) {
    pf_nv_options options = {0};
    if (entry->options_at) {
        if (!pf_within(entry->options_at, sizeof options, header.size))
            return false;
        memcpy(&options, header.data + entry->options_at, sizeof options);
    }
    return take_text(header, entry->identifier_at, entry->identifier_size, &draft->label) &&
           (entry->kind == PF_NVIDIA_CUBIN || take_text(header, options.at, options.size, &draft->options));
}

/* Where a cubin's tables end, and, if that is short of `enough`, its sections too. */
static pfat_status measure_cubin(pf_span cubin, uint64_t enough, uint64_t *out_end) {
    GElf_Ehdr header;
    PF_TRY(pf_span_read(cubin, 0, &header, sizeof header, "a cubin's header"));
    *out_end = pf_max(header.e_shoff + header.e_shnum * sizeof(GElf_Shdr),
                      header.e_phoff + header.e_phnum * sizeof(GElf_Phdr));
    for (size_t i = header.e_shnum; i-- && *out_end < enough;) {
        GElf_Shdr section;
        PF_TRY(pf_span_read(cubin, header.e_shoff + i * sizeof section, &section, sizeof section,
                            "a cubin's table"));
        if (pf_elf_has_contents(&header, &section))
            *out_end = pf_max(*out_end, section.sh_offset + section.sh_size);
    }
    return PFAT_OK;
}

/* The length of a raw payload before its padding is not stored. Damage is left for the reader to report. */
static pfat_status trim_padding(pfat_image_kind kind, pf_span *payload) {
    uint8_t tail[2 * PF_NV_ALIGNMENT];
    if (payload->size < sizeof(GElf_Ehdr) || (kind != PFAT_IMAGE_CUBIN && kind != PFAT_IMAGE_PTX))
        return PFAT_OK;
    PF_TRY(pf_span_read(*payload, payload->size - sizeof tail, tail, sizeof tail, "padding"));
    uint64_t end = payload->size;
    for (size_t i = sizeof tail; i && !tail[i - 1]; i--)
        end--;
    if (kind == PFAT_IMAGE_CUBIN) {
        const uint64_t least = end;
        const pfat_status status = measure_cubin(*payload, payload->size, &end);
        if (status != PFAT_OK || end < least || end + PF_NV_ALIGNMENT <= payload->size)
            return pf_blames_input(status) ? PFAT_OK : status;
    }
    *payload = pf_span_first(*payload, end);
    return PFAT_OK;
}

static pfat_status describe_payload(const pf_nv_entry *entry, pf_span payload, pf_record *draft) {
    const pfat_image_kind kind = kind_of(entry);
    pf_block *block = &draft->payload;
    block->stored = payload;
    if (!(draft->facts.flags & PFAT_IMAGE_OPAQUE) && entry->flags & (PF_NV_LZ4 | PF_NV_ZSTD)) {
        block->codec = entry->flags & PF_NV_ZSTD ? PF_CODEC_ZSTD : PF_CODEC_LZ4;
        block->size = entry->decompressed_size;
        PF_TRY(pf_span_part(payload, 0, entry->compressed_size, "a compressed image", &block->stored));
        draft->listed_size = block->size - (kind == PFAT_IMAGE_PTX && block->size); /* the final NUL */
    } else {
        if (!(draft->facts.flags & PFAT_IMAGE_OPAQUE))
            PF_TRY(trim_padding(kind, &block->stored));
        draft->listed_size = block->size = block->stored.size;
    }
    draft->listed_stored_size = block->stored.size;
    return PFAT_OK;
}

static pfat_status add_entry(pf_scan *scan, const pf_nv_entry *entry, pf_span whole, pf_slice header) {
    pf_record draft = {.facts = facts_of(entry)};
    if (!take_texts(entry, header, &draft))
        return malformed(whole);
    const uint32_t own_flags = (uint32_t)entry->flags & ~(uint32_t)PF_NV_DERIVED_FLAGS;
    if (draft.facts.flags & PFAT_IMAGE_OPAQUE)
        draft.nvidia_header = header;
    else if (own_flags != PF_NV_USUAL_FLAGS)
        draft.nvidia_flags = own_flags;
    if (pf_record_nvidia_kind(&draft) != entry->kind)
        draft.nvidia_kind = entry->kind;
    pf_span payload;
    PF_TRY(pf_span_part(whole, entry->header_size, entry->payload_size, "an entry of the NVIDIA fatbin",
                        &payload));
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
