/* LLVM offload binaries. Version 1 holds one image, and version 2 several, with strings that describe each.
 */
#include "fatbin/containers/containers.h"
#include "fatbin/util/damage.h"

enum {
    HEADER_SIZE = 32,
    VERSION_AT = 4,
    TOTAL_SIZE_AT = 8,
    ENTRY_AT = 16,
    ENTRY_COUNT_AT = 24,

    ENTRY_SIZE = 40,
    STRINGS_AT = 8,
    STRING_COUNT_AT = 16,
    IMAGE_AT = 24,
    IMAGE_SIZE_AT = 32,

    MOST_STRINGS = 1024,
    NEWEST_VERSION = 2
};

/* Cuts a string that is too long to be a key or a target. */
static pfat_status read_string(pf_span binary, uint64_t offset, uint8_t room[PF_HEAD_SIZE],
                               pf_slice *out_text) {
    if (offset >= binary.size)
        return pf_damaged("a string of the offload binary lies outside it");
    PF_TRY(pf_read_head(pf_span_from(binary, offset), room, out_text));
    *out_text = pf_slice_until_nul(*out_text);
    return PFAT_OK;
}

static pfat_status read_arch(pf_span binary, uint32_t version, const uint8_t *entry,
                             uint8_t room[PF_HEAD_SIZE], pf_slice *out_arch) {
    uint8_t pair[16];
    const uint64_t stride = version == 1 ? 16 : 24; /* version 2 adds the size of the value */
    pf_span table;
    const uint64_t count = pf_u64(entry + STRING_COUNT_AT);
    PF_TRY(pf_check_limit("the number of strings in the offload binary", count, MOST_STRINGS));
    PF_TRY(pf_span_part(binary, pf_u64(entry + STRINGS_AT), count * stride, "a string table", &table));
    for (uint64_t i = 0; i < count; i++) {
        pf_slice key;
        PF_TRY(pf_span_read(table, i * stride, pair, sizeof pair, "a string table"));
        PF_TRY(read_string(binary, pf_u64(pair), room, &key));
        if (pf_slice_is(key, "arch"))
            return read_string(binary, pf_u64(pair + 8), room, out_arch);
    }
    return PFAT_OK;
}

/* Nothing marks where one source file's binaries end, but the next one's begin with the same target again. */
static bool starts_another_file(const pf_scan *scan, pf_slice arch) {
    const pf_unit *unit = &scan->fatbin->units[scan->fatbin->unit_count - 1];
    pf_facts stated = {0};
    pf_target ours;
    pf_target first;
    pf_take_stated_target(arch, &stated);
    pf_target_try_parse(stated.target, &ours);
    pf_target_try_parse(unit->records[0]->facts.target, &first);
    if (pf_target_is_nvidia(&ours) && pf_target_is_nvidia(&first))
        return ours.sm == first.sm && ours.suffix == first.suffix;
    return pf_slice_is(pf_slice_of_text(stated.target), unit->records[0]->facts.target);
}

static pfat_status read_entry(pf_scan *scan, pf_span binary, uint32_t version, uint64_t offset) {
    pf_span image;
    uint8_t entry[ENTRY_SIZE];
    PF_TRY(pf_span_read(binary, offset, entry, sizeof entry, "the offload binary's entry"));
    PF_TRY(pf_span_part(binary, pf_u64(entry + IMAGE_AT), pf_u64(entry + IMAGE_SIZE_AT),
                        "the offload binary's image", &image));
    if (version > 1 && !image.size) /* it holds only strings */
        return PFAT_OK;
    uint8_t room[PF_HEAD_SIZE];
    pf_slice arch = {0};
    PF_TRY(read_arch(binary, version, entry, room, &arch));
    if (scan->unit_is_open && starts_another_file(scan, arch))
        pf_scan_end_unit(scan);
    return pf_scan_entry(scan, image, (pf_slice){0}, arch);
}

pfat_status pf_offload_read(pf_scan *scan, pf_span span, uint64_t *out_length) {
    uint8_t header[HEADER_SIZE];
    PF_TRY(pf_span_read(span, 0, header, sizeof header, "the header of an offload binary"));
    const uint32_t version = pf_u32(header + VERSION_AT);
    if (version == 0 || version > NEWEST_VERSION)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the offload binary has version %u, and this polyfat reads up to version %d; "
                       "upgrade polyfat, or unpack it with llvm-offload-binary",
                       version, NEWEST_VERSION);
    pf_span binary;
    PF_TRY(pf_span_part(span, 0, pf_u64(header + TOTAL_SIZE_AT), "an offload binary", &binary));
    const uint64_t count = version == 1 ? 1 : pf_u64(header + ENTRY_COUNT_AT);
    if (binary.size < HEADER_SIZE || count > binary.size / ENTRY_SIZE)
        return pf_damaged("the offload binary is too small for its entries");
    *out_length = binary.size;
    for (uint64_t i = 0; i < count; i++)
        PF_TRY(read_entry(scan, binary, version, pf_u64(header + ENTRY_AT) + i * ENTRY_SIZE));
    return PFAT_OK;
}
