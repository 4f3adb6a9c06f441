/* The full check of a fatbin. */
#include "common/sized.h"
#include "fatbin/pfat/pfat.h"
#include "fatbin/util/damage.h"
#include "fatbin/util/workers.h"

#include <stdlib.h>

typedef struct verification {
    const pfat_fatbin *fatbin;
    pf_workers workers;
} verification;

/* Only names are compared, since a later release may learn more of a signature than the writer knew. */
static bool same_kernels(pf_slice a, pf_slice b) {
    pf_cursor left = {.rest = a};
    pf_cursor right = {.rest = b};
    while (pf_cursor_has_more(&left) || pf_cursor_has_more(&right))
        if (!pf_slice_equal(pf_table_next_name(&left), pf_table_next_name(&right)))
            return false;
    return true;
}

static pfat_status compare_with_index(const pf_record *record, const pf_contents *contents) {
    const pfat_image_kind kind = pf_facts_kind(&record->facts);
    if (!pf_record_is_inspectable(record))
        return PFAT_OK;
    pf_facts found;
    pf_buffer table = {0};
    pfat_status status = pf_image_inspect(pf_slice_of_bytes(contents->bytes), kind, &found, &table);
    if (status == PFAT_OK)
        status = pf_check_claim(&record->facts, &found);
    if (status == PFAT_OK && !same_kernels(pf_slice_of_buffer(&table), pf_slice_of_buffer(&contents->table)))
        status = pf_damaged("its kernels are not those that the index lists");
    pf_buffer_free(&table);
    return status;
}

static pfat_status verify_record(const pf_record *record) {
    pf_contents contents;
    PF_TRY(pf_record_read(record, true, &contents));
    pf_kernels *kernels = NULL;
    pfat_status status = pf_kernels_parse(pf_slice_of_buffer(&contents.table), &kernels);
    free(kernels);
    if (status == PFAT_OK && record->has_digest)
        status = compare_with_index(record, &contents);
    pf_contents_free(&contents);
    return status;
}

static pfat_status verify_image(void *context, size_t image, pf_compressor *compressor) {
    (void)compressor;
    verification *work = context;
    const pf_record *record = *pf_record_slot(work->fatbin, image);
    const pfat_status status = verify_record(record);
    pf_workers_advance(&work->workers, record->listed_size);
    return pf_about_image(status, &work->fatbin->units[pf_unit_of_image(work->fatbin, image)], record);
}

pfat_status pfat_fatbin_verify(pfat_fatbin *fatbin, const pfat_verify_options *options) {
    PF_REQUIRE(fatbin);
    pfat_verify_options settings;
    PF_TRY(PF_READ_SIZED(&settings, options));
    verification work = {fatbin, {.progress = settings.progress, .context = settings.context}};
    for (size_t image = 0; image < fatbin->image_count; image++)
        work.workers.total += (*pf_record_slot(fatbin, image))->listed_size;
    pfat_status status =
        pf_workers_run(&work.workers, fatbin->image_count, work.workers.total, verify_image, &work);
    if (status == PFAT_OK && fatbin->file.source)
        status = pf_pfat_verify_layout(fatbin);
    return pf_workers_finish(&work.workers, status);
}
