/* Removing images. */
#include "fatbin/fatbin.h"

#include <string.h>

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
    pf_fatbin_settle(fatbin, pf_unit_of_image(fatbin, lowest));
    return PFAT_OK;
}

/* An image of an unknown kind may have a target that does not parse, so the spelling is tried first. */
static bool matches(const char *spelling, const pf_target *wanted, const char *target) {
    pf_target own;
    if (strcmp(spelling, target) == 0)
        return true;
    return pf_target_try_parse(target, &own) && own.class == wanted->class && own.sm == wanted->sm &&
           own.suffix == wanted->suffix && strcmp(own.processor, wanted->processor) == 0 &&
           (wanted->xnack == PF_FEATURE_ANY || wanted->xnack == own.xnack) &&
           (wanted->sramecc == PF_FEATURE_ANY || wanted->sramecc == own.sramecc);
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
    pf_target wanted;
    pf_target_try_parse(target, &wanted);

    size_t removed = 0;
    for (size_t number = first; number < (unit ? first + 1 : fatbin->unit_count); number++) {
        const pf_unit *from = &fatbin->units[number];
        for (size_t i = 0; i < from->count; i++) {
            if (matches(target, &wanted, from->records[i]->facts.target)) {
                drop(&from->records[i]);
                removed++;
            }
        }
    }
    if (!removed) {
        char usual[PFAT_TARGET_SIZE];
        PF_TRY(pfat_target_normalize(target, usual));
        return pf_fail(PFAT_ERROR_NOT_FOUND, "no image has the target %s; `polyfat list` shows their targets",
                       usual);
    }
    pf_fatbin_settle(fatbin, first);
    if (out_removed)
        *out_removed = removed;
    return PFAT_OK;
}
