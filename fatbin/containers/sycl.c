/* SYCL's entries in a bundle. A linker joins those of all object files into one section: SPIR-V modules, or
 * zstd frames that each hold one, with zeros between. Only the host's code knows their sizes, so each is
 * measured. */
#include "fatbin/containers/containers.h"
#include "fatbin/images/spirv_words.h"
#include "fatbin/util/damage.h"

#include <zstd.h>

static uint32_t first_word(pf_slice bytes) {
    return bytes.size < 4 ? 0 : pf_u32(bytes.data);
}

static bool starts_module(uint32_t word) {
    return word == PF_SPIRV_MAGIC || word == ZSTD_MAGICNUMBER;
}

/* Neither padding nor a magic number can be the first word of an instruction. */
static size_t spirv_length(pf_slice bytes) {
    size_t length = sizeof(uint32_t) * PF_SPIRV_HEADER_WORDS;
    while (length + 4 <= bytes.size) {
        const uint32_t word = pf_u32(bytes.data + length);
        if (!pf_spirv_length(&word) || starts_module(word))
            break;
        length += sizeof word * pf_spirv_length(&word);
    }
    return pf_min(length, bytes.size);
}

static pfat_status measure(pf_slice bytes, pf_block *block) {
    if (first_word(bytes) == PF_SPIRV_MAGIC) {
        block->size = block->stored.size = spirv_length(bytes);
        return PFAT_OK;
    }
    block->codec = PF_CODEC_ZSTD;
    block->size = ZSTD_getFrameContentSize(bytes.data, bytes.size);
    if (first_word(bytes) != ZSTD_MAGICNUMBER || block->size >= ZSTD_CONTENTSIZE_ERROR)
        return pf_damaged("the bytes at offset %" PRIu64 " start no SYCL module", block->stored.offset);
    return pf_stream_length(PF_CODEC_ZSTD, bytes, block->size, &block->stored.size);
}

/* Each module has kernels of its own, and so is a unit. */
static pfat_status read_modules(pf_scan *scan, pf_span payload, pf_slice bytes, pf_slice id,
                                pf_slice target) {
    for (size_t at = 0; at < bytes.size;) {
        pf_block block = {.stored = pf_span_from(payload, at)};
        PF_TRY(measure((pf_slice){bytes.data + at, bytes.size - at}, &block));
        if (at)
            pf_scan_end_unit(scan);
        PF_TRY(pf_scan_image(scan, &block, id, target));
        for (at += block.stored.size; at < bytes.size && !bytes.data[at];)
            at++;
    }
    return PFAT_OK;
}

pfat_status pf_sycl_read_entry(pf_scan *scan, pf_span payload, pf_slice id, pf_slice target) {
    uint8_t room[PF_HEAD_SIZE];
    pf_slice head;
    PF_TRY(pf_read_head(payload, room, &head));
    if (!starts_module(first_word(head)))
        return pf_scan_entry(scan, payload, id, target);
    pf_view view;
    PF_TRY(pf_check_limit("the size of a SYCL section", payload.size, PFAT_MAX_STREAM_SIZE));
    PF_TRY(pf_view_open(payload, &view));
    const pfat_status status = read_modules(scan, payload, view.bytes, id, target);
    pf_view_close(&view);
    return status;
}
