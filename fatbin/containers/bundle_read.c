/* Reading clang offload bundles, plain and compressed. */
#include "fatbin/containers/containers.h"
#include "fatbin/util/damage.h"

#include <string.h>

enum {
    LONGEST_ID = 1024
};

/* An ID is kind-arch-vendor-os-environment-target, but old bundlers left the environment out, and a target
 * may have dashes of its own. */
static pf_slice target_in(pf_slice id) {
    if (pf_slice_starts_with(id, "host-"))
        return pf_slice_of_text("host");
    pf_cursor rest = {.rest = id};
    for (int dashes = 0; dashes < 5 && pf_cursor_has_more(&rest);) {
        if (dashes == 4 && (pf_slice_starts_with(rest.rest, "gfx") || pf_slice_starts_with(rest.rest, "sm_")))
            break;
        dashes += pf_take_integer(&rest, 1) == '-';
    }
    return rest.rest;
}

pfat_status pf_bundle_read_entry(pf_scan *scan, pf_span payload, pf_slice id) {
    if (payload.size <= 1 && pf_slice_starts_with(id, "host-"))
        return PFAT_OK;
    return (pf_slice_starts_with(id, "sycl-") ? pf_sycl_read_entry : pf_scan_entry)(scan, payload, id,
                                                                                    target_in(id));
}

typedef struct walk {
    uint64_t next; /* the offset of the next entry's fields */
    uint64_t end;
    uint64_t payload_bytes;
} walk;

static pfat_status read_next(pf_scan *scan, pf_span bundle, walk *at) {
    uint8_t fields[PF_BUNDLE_ENTRY_SIZE];
    uint8_t id[LONGEST_ID];
    PF_TRY(pf_span_read(bundle, at->next, fields, sizeof fields, "the bundle's table"));
    const uint64_t id_size = pf_u64(fields + 16);
    if (id_size == 0 || id_size > sizeof id)
        return pf_damaged("an entry of the bundle has an ID of %" PRIu64 " bytes", id_size);
    PF_TRY(pf_span_read(bundle, at->next + sizeof fields, id, id_size, "the bundle's table"));
    at->next += sizeof fields + id_size;

    pf_span payload;
    PF_TRY(pf_span_part(bundle, pf_u64(fields), pf_u64(fields + 8), "an entry of the bundle", &payload));
    at->end = pf_max(pf_max(at->end, at->next), pf_u64(fields) + payload.size);
    at->payload_bytes += payload.size;
    if (at->payload_bytes + at->next > bundle.size || (payload.size && pf_u64(fields) < at->next))
        return pf_damaged("the entries of the bundle overlap");
    return pf_bundle_read_entry(scan, payload, pf_slice_until_nul((pf_slice){id, id_size}));
}

pfat_status pf_bundle_read(pf_scan *scan, pf_span span, uint64_t *out_length) {
    uint8_t count[8];
    walk at = {.next = strlen(PF_BUNDLE_MAGIC) + sizeof count};
    PF_TRY(pf_span_read(span, strlen(PF_BUNDLE_MAGIC), count, sizeof count, "the header of a bundle"));
    PF_TRY(pf_check_limit("the number of entries in the bundle", pf_u64(count), PFAT_MAX_IMAGES));
    for (uint64_t i = 0; i < pf_u64(count); i++)
        PF_TRY(read_next(scan, span, &at));
    *out_length = pf_max(at.end, at.next);
    return PFAT_OK;
}

/* Version 1 does not say where it ends. */
static pfat_status measure_stream(pf_block *block) {
    pf_view view;
    const uint64_t longest = block->size + block->size / 8 + 1024;
    PF_TRY(pf_view_open(pf_span_first(block->stored, longest), &view));
    const pfat_status status = pf_stream_length(block->codec, view.bytes, block->size, &block->stored.size);
    pf_view_close(&view);
    return status;
}

static pfat_status read_compressed_header(pf_scan *scan, pf_span span, pf_block *block) {
    uint8_t room[PF_HEAD_SIZE];
    pf_cursor header = {0};
    PF_TRY(pf_read_head(span, room, &header.rest));
    pf_take(&header, strlen(PF_COMPRESSED_BUNDLE_MAGIC));
    const uint64_t version = pf_take_integer(&header, 2);
    const uint64_t method = pf_take_integer(&header, 2);
    if (version > 3 || method > PF_BUNDLE_ZSTD)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the compressed bundle has version %" PRIu64 " and method %" PRIu64
                       ", newer than this polyfat reads; upgrade polyfat, or bundle it uncompressed",
                       version, method);
    const size_t width = version == 3 ? 8 : 4;
    const uint64_t total = version == 1 ? span.size : pf_take_integer(&header, width);
    *block = (pf_block){.codec = method == PF_BUNDLE_ZSTD ? PF_CODEC_ZSTD : PF_CODEC_ZLIB,
                        .size = pf_take_integer(&header, width)};
    pf_take(&header, sizeof(uint64_t)); /* a hash, which LLVM does not check either */
    if (header.failed || version == 0)
        return pf_damaged("the header of the compressed bundle is malformed");
    const uint64_t header_size = (uint64_t)(header.rest.data - room);
    PF_TRY(pf_check_limit("the unpacked size of the compressed bundles",
                          scan->unpacked + pf_min(block->size, INT64_MAX), PFAT_MAX_STREAM_SIZE));
    PF_TRY(pf_span_part(span, header_size, total - header_size, "the compressed bundle", &block->stored));
    return version == 1 ? measure_stream(block) : PFAT_OK;
}

/* The whole bundle is one stream, so it is unpacked now, and stays in memory. */
pfat_status pf_compressed_bundle_read(pf_scan *scan, pf_span span, uint64_t *out_length) {
    pf_block block;
    pfat_bytes bytes;
    pf_span plain;
    PF_TRY(read_compressed_header(scan, span, &block));
    PF_TRY(pf_block_decode(&block, (pf_slice){0}, &bytes));
    PF_TRY(pf_source_adopt(bytes, &plain));
    scan->unpacked += block.size;
    *out_length = block.stored.offset + block.stored.size - span.offset;

    const double outer_share = scan->stored_share;
    scan->stored_share = (double)*out_length / (double)pf_max(block.size, *out_length);
    const pfat_status status = pf_scan_run(scan, plain);
    scan->stored_share = outer_share;
    pf_source_release(plain.source);
    return status;
}
