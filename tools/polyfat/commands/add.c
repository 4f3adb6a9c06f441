#include "tools/polyfat/destination.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/inputs.h"

#include <stdlib.h>
#include <string.h>

static pfat_status add_to(invocation *call, pfat_fatbin *fatbin) {
    destination to;
    PF_TRY(read_edit_destination(call, fatbin, &to));

    /* A copy, since the first edit ends the life of the fatbin's own string. */
    char *default_unit = strdup(pfat_fatbin_unit_count(fatbin) == 1 ? unit_at(fatbin, 0).name : "default");
    if (!default_unit)
        return pf_out_of_memory();
    size_t added = 0;
    const pfat_status status = add_inputs(call, 1, default_unit, fatbin, &added);
    free(default_unit);
    PF_TRY(status);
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
