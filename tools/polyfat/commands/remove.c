#include "tools/polyfat/destination.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/targets.h"

/* Marks the images that pass the filter, of which there must be some. */
static pfat_status mark(const pfat_fatbin *fatbin, const image_filter *filter, bool *marks) {
    bool found = false;
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        const pfat_image_info info = image_at(fatbin, image);
        if (filter_passes(filter, &info))
            found = marks[image] = true;
    }
    if (found)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_NOT_FOUND,
                   "no such image%s%s, so nothing was changed; 'polyfat list' shows them",
                   *filter->target ? " is for " : " is there", filter->target);
}

static pfat_status mark_named(invocation *call, const pfat_fatbin *fatbin, bool *marks) {
    image_filter filter;
    target_list targets;
    PF_TRY(read_targets(call, "target", false, &targets));
    PF_TRY(read_unit_and_kind(call, fatbin, &filter));
    if (targets.count == 0)
        return mark(fatbin, &filter, marks);
    for (size_t i = 0; i < targets.count; i++) {
        snprintf(filter.target, sizeof filter.target, "%s", targets.names[i]);
        PF_TRY(mark(fatbin, &filter, marks));
    }
    return PFAT_OK;
}

static pfat_status remove_from(invocation *call, pfat_fatbin *fatbin) {
    destination to;
    size_t removed = 0;
    PF_TRY(read_edit_destination(call, fatbin, &to));
    PF_TRY(remove_marked(call, fatbin, mark_named, &removed));
    if (pfat_fatbin_image_count(fatbin) == 0)
        warn(call, "no images are left");
    return write_and_report(call, fatbin, &to, "removed", removed);
}

static pfat_status remove_images(invocation *call) {
    if (!has_option(call, "target") && !has_option(call, "unit") && !has_option(call, "kind"))
        return usage_error(call, "say what to remove, with --target, --unit or --kind");
    return with_editable_input(call, remove_from);
}

const command remove_command = {
    .name = "remove",
    .synopsis = "FILE --target TARGET [--unit NAME]",
    .summary = "Remove images from a file",
    .details = "An image goes if it matches all of --target, --unit and --kind that are given. --target may\n"
               "repeat, and gfx90a also stands for its xnack and sramecc forms.",
    .options = (const option_spec[]){FILTER_OPTIONS, OPTION_EDIT_OUTPUT, WRITE_OPTIONS, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = remove_images,
};
