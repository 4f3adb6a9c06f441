#include "tools/polyfat/destination.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/targets.h"

static pfat_status unmark_chosen(const pfat_fatbin *fatbin, const pfat_profile *profile, bool *marks) {
    bool any_fits = false;
    for (size_t unit = 0; unit < pfat_fatbin_unit_count(fatbin); unit++) {
        pfat_selection *selection = NULL;
        PF_TRY(pfat_fatbin_select(fatbin, unit, profile, &selection));
        /* A target does not tell the model, so every tuned image that fits may be some device's choice. */
        const pfat_choice *choice = NULL;
        for (size_t i = 0; (choice = pfat_selection_choice(selection, i)) && choice->fits; i++) {
            marks[choice->image] &= i > 0 && !is_tuned(fatbin, choice->image);
            any_fits = true;
        }
        pfat_selection_release(selection);
    }
    if (any_fits)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_NO_IMAGE,
                   "no image fits %s, so nothing was changed; 'polyfat explain FILE --for %s' says why",
                   profile->target, profile->target);
}

static pfat_status mark_unchosen(invocation *call, const pfat_fatbin *fatbin, bool *marks) {
    target_list targets;
    PF_TRY(read_described_devices(call, fatbin, true, &targets));
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++)
        marks[image] = true;
    for (size_t i = 0; i < targets.count; i++) {
        /* The result is for other machines, so what is installed on this one must not matter. */
        pfat_profile profile = described_profile(&targets, i);
        profile.compilers |= lowering_compilers();
        PF_TRY(unmark_chosen(fatbin, &profile, marks));
    }
    return PFAT_OK;
}

static pfat_status prune_images(invocation *call, pfat_fatbin *fatbin) {
    destination to;
    size_t removed = 0;
    const size_t units_before = pfat_fatbin_unit_count(fatbin);
    PF_TRY(read_edit_destination(call, fatbin, &to));
    PF_TRY(remove_marked(call, fatbin, mark_unchosen, &removed));
    const size_t units_lost = units_before - pfat_fatbin_unit_count(fatbin);
    if (units_lost)
        warn(call, "dropping %zu of %zu units, in which nothing fits these devices", units_lost,
             units_before);
    return write_and_report(call, fatbin, &to, "removed", removed);
}

static pfat_status prune(invocation *call) {
    return with_editable_input(call, prune_images);
}

const command prune_command = {
    .name = "prune",
    .synopsis = "FILE --for TARGET... [-o OUT]",
    .summary = "Keep only the images that some devices would choose",
    .options =
        (const option_spec[]){
            OPTION_FOR(true), OPTION_DRIVER, OPTION_EDIT_OUTPUT, OPTION_DEEP, WRITE_OPTIONS, {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = prune,
};
