/* Checking that no byte of a .pfat file escapes the checksums. */
#include "fatbin/pfat/pfat.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>

static int compare_offsets(const void *left, const void *right) {
    const pf_span *a = left;
    const pf_span *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static pfat_status check_coverage(const pfat_fatbin *fatbin, pf_span *spans, size_t count) {
    qsort(spans, count, sizeof *spans, compare_offsets);
    uint64_t covered = fatbin->file.offset + fatbin->data_offset;
    for (size_t i = 0; i < count && spans[i].offset <= covered; i++)
        covered = pf_max(covered, spans[i].offset + spans[i].size);
    if (covered != fatbin->file.offset + fatbin->file.size)
        return pf_damaged("the byte at offset %" PRIu64 " of the .pfat file is under no checksum", covered);
    return PFAT_OK;
}

pfat_status pf_pfat_verify_layout(const pfat_fatbin *fatbin) {
    const pf_block *blocks = (const pf_block *)fatbin->blocks.data;
    const size_t block_count = fatbin->blocks.size / sizeof *blocks;
    for (size_t i = 0; i < block_count; i++) {
        pf_view view;
        PF_TRY(pf_block_view(&blocks[i], &view));
        pf_view_close(&view);
    }
    PF_TRY(pf_name_index_verify(fatbin));

    pf_span *spans = calloc(block_count + fatbin->image_count + 1, sizeof *spans);
    if (!spans)
        return pf_out_of_memory();
    for (size_t i = 0; i < block_count; i++)
        spans[i] = blocks[i].stored;
    for (size_t i = 0; i < fatbin->image_count; i++)
        spans[block_count + i] = (*pf_record_slot(fatbin, i))->payload.stored;
    const pfat_status status = check_coverage(fatbin, spans, block_count + fatbin->image_count);
    free(spans);
    return status;
}
