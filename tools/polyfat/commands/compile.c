#include "tools/polyfat/destination.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/precompile.h"
#include "tools/polyfat/session.h"

/* The results are gathered apart, since adding one would change what the next target chooses. */
static pfat_status add_native_code(session *work, const target_list *targets, jit_counts *counts) {
    pfat_fatbin *results = NULL;
    PF_TRY(pfat_fatbin_create(&results));
    pfat_status status = precompile(work, targets, results, counts);
    const pfat_add_options options = {.struct_size = sizeof options, .flags = PFAT_ADD_KEEP_DUPLICATE};
    if (status == PFAT_OK)
        status = pfat_fatbin_add_fatbin(work->fatbin, results, &options);
    pfat_fatbin_release(results);
    return status;
}

static pfat_status compile_file(session *work) {
    invocation *call = work->call;
    target_list targets;
    destination to;
    jit_counts counts = {0};
    PF_TRY(read_described_devices(call, work->fatbin, true, &targets));
    PF_TRY(read_edit_destination(call, work->fatbin, &to));
    PF_TRY(add_native_code(work, &targets, &counts));
    PF_TRY(write_fatbin(call, work->fatbin, &to));
    if (has_option(call, "json")) {
        pf_json json = pf_json_start(stdout);
        json_jit_counts(&json, &counts);
        json_written(&json, &to);
        pf_json_end(&json);
    } else if (wants_text(call, &to)) {
        say_jit_counts(&counts);
        say_written(&to);
    }
    return PFAT_OK;
}

static pfat_status compile(invocation *call) {
    const int lock = lock_replaced_input(call);
    const pfat_status status = with_session(call, operand(call, 0), compile_file);
    unlock_file(lock);
    return status;
}

const command compile_command = {
    .name = "compile",
    .synopsis = "FILE --for TARGET... -o OUT",
    .summary = "Run the JIT ahead of time, with no GPU",
    .details = "OUT gets all of FILE, and native code for each unit that had none for a target. PTX needs\n"
               "nvJitLink, and spirv64 needs polyfat-lower; 'polyfat devices' shows which are here.",
    .options = (const option_spec[]){OPTION_FOR(true),
                                     OPTION_OUTPUT("the .pfat to write", true),
                                     OPTION_DRIVER,
                                     FORCE_OPTIONS,
                                     OPTION_CACHE_DIR,
                                     OPTION_NO_CACHE,
                                     WRITE_OPTIONS,
                                     {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = compile,
};
