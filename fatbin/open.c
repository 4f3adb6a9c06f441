/* Opening bytes and files, by their content. */
#include "common/sized.h"
#include "fatbin/pfat/pfat.h"
#include "fatbin/scan.h"
#include "fatbin/util/damage.h"

static pfat_status read_pfat(pfat_fatbin *fatbin, pf_span whole) {
    PF_TRY(pf_pfat_read(fatbin, whole));
    if (fatbin->file.size != whole.size)
        return pf_damaged("the .pfat file should have %" PRIu64 " bytes, and has %" PRIu64, fatbin->file.size,
                          whole.size);
    return PFAT_OK;
}

static pfat_status read_bare_image(pfat_fatbin *fatbin, pf_span whole) {
    pf_record *record = NULL;
    fatbin->format = PFAT_FORMAT_IMAGE;
    PF_TRY(pf_unit_create(fatbin, pf_slice_of_text(PF_DEFAULT_UNIT)));
    PF_TRY(pf_record_of_image(whole, PFAT_IMAGE_ANY, &record));
    return pf_fatbin_append(fatbin, record);
}

static pfat_status read_containers(pf_scan *scan, pf_span whole) {
    PF_TRY(pf_scan_run(scan, whole));
    if (scan->fatbin->image_count || scan->fatbin->format < PFAT_FORMAT_HOST)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_FORMAT, "it is a host file with no device code %s",
                   scan->deep ? "anywhere; check that it is the right file"
                              : "in the usual sections; a deep search (--deep) looks in the others");
}

/* A deep search also looks through files of no known format, such as another system's libraries. */
static pfat_status read_unknown(pf_scan *scan, pf_span whole, pf_slice head) {
    scan->fatbin->format = PFAT_FORMAT_HOST;
    if (scan->deep)
        PF_TRY(pf_scan_deep(scan, whole));
    if (scan->fatbin->image_count)
        return PFAT_OK;
    return pf_is_truncated_magic(head) ? pf_damaged("the input ends after %zu bytes", head.size)
                                       : pf_unrecognised(head);
}

static pfat_status read_any(pfat_fatbin *fatbin, pf_span whole, uint64_t flags) {
    uint8_t room[PF_HEAD_SIZE];
    pf_slice head;
    PF_TRY(pf_read_head(whole, room, &head));
    pf_scan scan = {.fatbin = fatbin, .deep = flags & PFAT_OPEN_DEEP};
    const pf_container *container = pf_container_of(head);
    if (container) {
        fatbin->format = container->format;
        return container->format == PFAT_FORMAT_PFAT ? read_pfat(fatbin, whole)
                                                     : read_containers(&scan, whole);
    }
    return pf_image_sniff(head) == PFAT_IMAGE_OTHER ? read_unknown(&scan, whole, head)
                                                    : read_bare_image(fatbin, whole);
}

/* Takes over the reference to the source. */
static pfat_status open_source(pf_span whole, uint64_t flags, pfat_fatbin **out_fatbin) {
    pfat_status status = pfat_fatbin_create(out_fatbin);
    if (status == PFAT_OK)
        status = read_any(*out_fatbin, whole, flags);
    pf_source_release(whole.source);
    if (status != PFAT_OK) {
        pfat_fatbin_release(*out_fatbin);
        *out_fatbin = NULL;
    }
    return status;
}

pfat_status pfat_fatbin_open(const void *bytes, size_t size, const pfat_open_options *options,
                             pfat_fatbin **out_fatbin) {
    PF_REQUIRE(out_fatbin);
    *out_fatbin = NULL;
    if (size)
        PF_REQUIRE(bytes);
    pfat_open_options settings;
    PF_TRY(PF_READ_SIZED(&settings, options));
    PF_TRY(pf_check_flags(settings.flags, PFAT_OPEN_BORROW | PFAT_OPEN_DEEP));
    pf_span whole;
    const pf_slice input = {bytes, size};
    PF_TRY(settings.flags & PFAT_OPEN_BORROW ? pf_source_borrow(input, &whole)
                                             : pf_source_copy(input, &whole));
    return open_source(whole, settings.flags, out_fatbin);
}

pfat_status pfat_fatbin_open_file(const char *path, const pfat_open_options *options,
                                  pfat_fatbin **out_fatbin) {
    PF_REQUIRE(out_fatbin);
    *out_fatbin = NULL;
    PF_REQUIRE(path);
    pfat_open_options settings;
    PF_TRY(PF_READ_SIZED(&settings, options));
    PF_TRY(pf_check_flags(settings.flags, PFAT_OPEN_BORROW | PFAT_OPEN_DEEP));
    pf_span whole;
    pfat_status status = pf_source_open(path, &whole);
    if (status == PFAT_OK)
        status = open_source(whole, settings.flags, out_fatbin);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s", path);
}
