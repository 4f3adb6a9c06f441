#include "tools/polyfat/images.h"
#include "tools/polyfat/inputs.h"

#include <stdlib.h>
#include <string.h>

static pfat_status check_format_holds_all(const pfat_fatbin *fatbin, const destination *to) {
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++)
        if (!pfat_fatbin_can_write(fatbin, image, to->options.format))
            return pf_fail(PFAT_ERROR_UNSUPPORTED,
                           "%s: its format (%s) has no place for %s; give -o OUT to get a .pfat with both",
                           to->path, pfat_format_name(to->options.format), image_at(fatbin, image).target);
    return PFAT_OK;
}

static pfat_status add_to(invocation *call, pfat_fatbin *fatbin) {
    destination to;
    PF_TRY(read_edit_destination(call, operand(call, 0), fatbin, &to));

    /* A copy, since the first edit ends the life of the fatbin's own string. */
    char *default_unit = strdup(pfat_fatbin_unit_count(fatbin) == 1 ? unit_at(fatbin, 0).name : "default");
    if (!default_unit)
        return pf_out_of_memory();
    size_t added = 0;
    const pfat_status status = add_inputs(call, 1, default_unit, fatbin, &added);
    free(default_unit);
    PF_TRY(status);
    PF_TRY(check_format_holds_all(fatbin, &to));
    return write_and_report(call, fatbin, &to, "added", added);
}

static pfat_status add(invocation *call) {
    return with_editable_input(call, add_to);
}

const command add_command = {
    .name = "add",
    .synopsis = "FILE [--unit NAME] [--replace] INPUT...",
    .summary = "Add images or containers to a file",
    .details = "Without --unit, bare images join the file's only unit, or \"default\" if it has several.",
    .options = (const option_spec[]){OPTION_EDIT_OUTPUT, INPUT_OPTIONS, WRITE_OPTIONS, {0}},
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = add,
};
