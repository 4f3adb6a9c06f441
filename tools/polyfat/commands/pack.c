#include "tools/polyfat/advice.h"
#include "tools/polyfat/destination.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/inputs.h"

static pfat_status pack_into(invocation *call, pfat_fatbin *fatbin) {
    destination to;
    size_t added = 0;
    PF_TRY(read_destination(call, &to));
    PF_TRY(add_inputs(call, 0, "default", fatbin, &added));
    warn_unless_forward_compatible(call, fatbin);
    return write_and_report(call, fatbin, &to, NULL, 0);
}

static pfat_status pack(invocation *call) {
    pfat_fatbin *fatbin = NULL;
    PF_TRY(pfat_fatbin_create(&fatbin));
    const int lock = lock_replaced_input(call);
    const pfat_status status = pack_into(call, fatbin);
    unlock_file(lock);
    pfat_fatbin_release(fatbin);
    return status;
}

const command pack_command = {
    .name = "pack",
    .synopsis = "-o OUT [--compress LEVEL] [--unit NAME] INPUT...",
    .summary = "Pack images and containers into one .pfat file",
    .details = "Bare images (cubin, PTX, AMD code object, SPIR-V, LTO-IR) become alternatives in the\n"
               "current unit, which is \"default\" until --unit names another. Containers and host\n"
               "libraries keep their units.",
    .options =
        (const option_spec[]){OPTION_OUTPUT("the file to write", true), INPUT_OPTIONS, WRITE_OPTIONS, {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = pack,
};
