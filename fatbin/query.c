/* The calls that read a fatbin. */
#include "common/sized.h"
#include "fatbin/pfat/pfat.h"

#include <stdlib.h>
#include <string.h>

const char *pfat_format_name(pfat_format format) {
    static const char *const names[] = {"pfat", "nvfatbin", "bundle", "offload", "host", "archive", "image"};
    return (size_t)format < PF_COUNT(names) ? names[format] : NULL;
}

pfat_format pfat_fatbin_format(const pfat_fatbin *fatbin) {
    return fatbin ? fatbin->format : PFAT_FORMAT_PFAT;
}

size_t pfat_fatbin_unit_count(const pfat_fatbin *fatbin) {
    return fatbin ? fatbin->unit_count : 0;
}

size_t pfat_fatbin_image_count(const pfat_fatbin *fatbin) {
    return fatbin ? fatbin->image_count : 0;
}

pfat_status pfat_fatbin_unit_info(const pfat_fatbin *fatbin, size_t unit, pfat_unit_info *info) {
    PF_REQUIRE(fatbin);
    PF_TRY(pf_check_unit_number(fatbin, unit));
    const pf_unit *found = &fatbin->units[unit];
    const pfat_unit_info ours = {
        .name = found->name, .first_image = found->first, .image_count = found->count};
    return PF_WRITE_SIZED(info, &ours);
}

pfat_status pfat_fatbin_image_info(const pfat_fatbin *fatbin, size_t image, pfat_image_info *info) {
    PF_REQUIRE(fatbin);
    PF_TRY(pf_check_image_number(fatbin, image));
    const pf_record *record = *pf_record_slot(fatbin, image);
    const pfat_image_info ours = {.unit = pf_unit_of_image(fatbin, image),
                                  .kind = pf_facts_kind(&record->facts),
                                  .version = record->facts.version,
                                  .target = record->facts.target,
                                  .label = (const char *)record->label.data,
                                  .options = (const char *)record->options.data,
                                  .size = record->listed_size,
                                  .stored_size = record->listed_stored_size,
                                  .flags = record->facts.flags,
                                  .nvidia_kind = pf_record_nvidia_kind(record)};
    return PF_WRITE_SIZED(info, &ours);
}

static pfat_status about_image(pfat_status status, const pfat_fatbin *fatbin, size_t image) {
    return pf_about_image(status, &fatbin->units[pf_unit_of_image(fatbin, image)],
                          *pf_record_slot(fatbin, image));
}

pfat_status pfat_fatbin_read_image(pfat_fatbin *fatbin, size_t image, pfat_bytes *out_bytes) {
    PF_REQUIRE(out_bytes);
    *out_bytes = (pfat_bytes){0};
    PF_REQUIRE(fatbin);
    PF_TRY(pf_check_image_number(fatbin, image));
    pf_contents contents;
    const pfat_status status = pf_record_read(*pf_record_slot(fatbin, image), false, &contents);
    *out_bytes = contents.bytes;
    return about_image(status, fatbin, image);
}

pfat_status pf_read_link_input(pfat_fatbin *fatbin, size_t image, pfat_bytes *out_bytes,
                               pfat_image_kind *out_kind) {
    pf_record *record = *pf_record_slot(fatbin, image);
    const bool opaque = record->facts.flags & PFAT_IMAGE_OPAQUE;
    *out_kind = opaque ? PFAT_IMAGE_OTHER : pf_facts_kind(&record->facts);
    if (!opaque)
        return pfat_fatbin_read_image(fatbin, image, out_bytes);
    pfat_fatbin *alone = NULL;
    PF_TRY(pfat_fatbin_create(&alone));
    pfat_status status = pf_unit_create(alone, pf_slice_of_text(PF_DEFAULT_UNIT));
    if (status == PFAT_OK) {
        pf_retain(&record->refs);
        status = pf_fatbin_append(alone, record);
    }
    const pfat_write_options options = {.struct_size = sizeof options, .format = PFAT_FORMAT_NVFATBIN};
    if (status == PFAT_OK)
        status = pfat_fatbin_write(alone, &options, out_bytes);
    pfat_fatbin_release(alone);
    return status;
}

pfat_status pfat_fatbin_image_digest(pfat_fatbin *fatbin, size_t image, uint8_t out_digest[16]) {
    PF_REQUIRE(fatbin);
    PF_REQUIRE(out_digest);
    PF_TRY(pf_check_image_number(fatbin, image));
    const pf_record *record = *pf_record_slot(fatbin, image);
    pf_digest digest = record->digest;
    const pf_span stored = record->payload.stored;
    const bool in_memory =
        record->payload.codec == PF_CODEC_RAW && !record->payload.part_size && stored.source->bytes;
    if (!record->has_digest && record->checked && in_memory) {
        digest = pf_digest_of(stored.source->bytes + stored.offset, stored.size);
    } else if (!record->has_digest) {
        pfat_bytes bytes;
        PF_TRY(pfat_fatbin_read_image(fatbin, image, &bytes));
        digest = pf_digest_of(bytes.data, bytes.size);
        pfat_bytes_free(&bytes);
    }
    memcpy(out_digest, digest.bytes, sizeof digest.bytes);
    return PFAT_OK;
}

pfat_status pfat_fatbin_image_kernels(pfat_fatbin *fatbin, size_t image,
                                      const pfat_signature *const **out_kernels, size_t *out_count) {
    PF_REQUIRE(out_kernels);
    PF_REQUIRE(out_count);
    *out_kernels = NULL;
    *out_count = 0;
    PF_REQUIRE(fatbin);
    PF_TRY(pf_check_image_number(fatbin, image));
    const pf_kernels *kernels = NULL;
    const pfat_status status = pf_record_kernels(*pf_record_slot(fatbin, image), &kernels);
    if (status != PFAT_OK)
        return about_image(status, fatbin, image);
    *out_kernels = kernels->signatures;
    *out_count = kernels->count;
    return PFAT_OK;
}

static pfat_status find_in_image(pfat_fatbin *fatbin, size_t image, const char *name) {
    const pf_kernels *kernels = NULL;
    const pfat_status status = pf_record_kernels(*pf_record_slot(fatbin, image), &kernels);
    if (status != PFAT_OK)
        return about_image(status, fatbin, image);
    return pf_kernels_find(kernels, pf_slice_of_text(name)) ? PFAT_OK : PFAT_ERROR_NOT_FOUND;
}

static int compare_units(const void *left, const void *right) {
    const size_t a = *(const size_t *)left;
    const size_t b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static bool has_unit(const pf_buffer *units, size_t unit) {
    return units->size && bsearch(&unit, units->data, units->size / sizeof unit, sizeof unit, compare_units);
}

pfat_status pfat_fatbin_find_kernel(pfat_fatbin *fatbin, const char *name, const size_t *images, size_t count,
                                    pfat_status *out_results) {
    PF_REQUIRE(fatbin);
    PF_REQUIRE(name);
    if (count == 0)
        return PFAT_OK;
    PF_REQUIRE(images);
    PF_REQUIRE(out_results);
    for (size_t i = 0; i < count; i++)
        PF_TRY(pf_check_image_number(fatbin, images[i]));

    const bool indexed = pf_has_name_index(fatbin);
    pf_buffer candidates = {0};
    const pfat_status status = indexed ? pf_name_index_find(fatbin, name, &candidates) : PFAT_OK;
    for (size_t i = 0; status == PFAT_OK && i < count; i++) {
        const bool possible = !indexed || has_unit(&candidates, pf_unit_of_image(fatbin, images[i]));
        out_results[i] = possible ? find_in_image(fatbin, images[i], name) : PFAT_ERROR_NOT_FOUND;
    }
    pf_buffer_free(&candidates);
    return status;
}
