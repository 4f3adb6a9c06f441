/* Removing images. */
#include "common/target_match.h"
#include "fatbin/fatbin.h"

static void drop(pf_record **slot) {
    pf_record_release(*slot);
    *slot = NULL;
}

pfat_status pfat_fatbin_remove_images(pfat_fatbin *fatbin, const size_t *images, size_t count) {
    PF_REQUIRE(fatbin);
    if (count == 0)
        return PFAT_OK;
    PF_REQUIRE(images);
    size_t lowest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        PF_TRY(pf_check_image_number(fatbin, images[i]));
        lowest = pf_min(lowest, images[i]);
    }
    for (size_t i = 0; i < count; i++)
        drop(pf_record_slot(fatbin, images[i]));
    pf_fatbin_renumber(fatbin, pf_unit_of_image(fatbin, lowest), true);
    return PFAT_OK;
}

pfat_status pfat_fatbin_remove_target(pfat_fatbin *fatbin, const char *unit, const char *target,
                                      size_t *out_removed) {
    if (out_removed)
        *out_removed = 0;
    PF_REQUIRE(fatbin);
    PF_REQUIRE(target);
    const size_t first = unit ? pf_unit_number(fatbin, pf_slice_of_text(unit)) : 0;
    if (first == PFAT_NO_INDEX)
        return pf_no_such_unit(fatbin, unit);
    /* An image of an unknown kind may have a target that does not parse. */
    char usual[PFAT_TARGET_SIZE];
    const pfat_status parsed = pfat_target_normalize(target, usual);
    const char *named = parsed == PFAT_OK ? usual : target;

    size_t removed = 0;
    for (size_t number = first; number < (unit ? first + 1 : fatbin->unit_count); number++) {
        const pf_unit *from = &fatbin->units[number];
        for (size_t i = 0; i < from->count; i++) {
            if (pf_target_matches(named, from->records[i]->facts.target)) {
                drop(&from->records[i]);
                removed++;
            }
        }
    }
    if (!removed) {
        PF_TRY(parsed);
        return pf_fail(PFAT_ERROR_NOT_FOUND, "no image has the target %s; `polyfat list` shows their targets",
                       usual);
    }
    pf_fatbin_renumber(fatbin, first, true);
    if (out_removed)
        *out_removed = removed;
    return PFAT_OK;
}
