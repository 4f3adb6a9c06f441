#include "tools/polyfat/files.h"
#include "tools/polyfat/progress.h"
#include "tools/support/json.h"
#include "tools/support/text.h"

static pfat_status check(invocation *call, pfat_fatbin *fatbin) {
    progress_bar bar = progress_start(call, "Checking");
    const pfat_verify_options options = {sizeof options, progress_update, &bar};
    const pfat_status status = pfat_fatbin_verify(fatbin, &options);
    progress_clear(&bar);
    if (status != PFAT_OK)
        return within_input(status, operand(call, 0));

    const pfat_format format = pfat_fatbin_format(fatbin);
    const size_t units = pfat_fatbin_unit_count(fatbin);
    const size_t images = pfat_fatbin_image_count(fatbin);
    if (has_option(call, "json")) {
        pf_json json = pf_json_start(stdout);
        pf_json_bool(&json, "ok", true);
        pf_json_string(&json, "format", pfat_format_name(format));
        pf_json_uint(&json, "unit_count", units);
        pf_json_uint(&json, "image_count", images);
        pf_json_end(&json);
    } else if (!has_option(call, "quiet")) {
        say("%s: OK, %s in %s, checked by %s\n", input_name(operand(call, 0)),
            pf_count_text(images, "image").text, pf_count_text(units, "unit").text,
            format == PFAT_FORMAT_PFAT ? "checksum and structure" : "structure (only a .pfat has checksums)");
    }
    return PFAT_OK;
}

static pfat_status verify(invocation *call) {
    const pfat_status status = with_input(call, check);
    if (status != PFAT_OK && has_option(call, "json")) {
        pf_json json = pf_json_start(stdout);
        pf_json_bool(&json, "ok", false);
        pf_json_string(&json, "error", pfat_last_error());
        pf_json_end(&json);
    }
    return status;
}

const command verify_command = {
    .name = "verify",
    .synopsis = "FILE [--json]",
    .summary = "Check every image and checksum of a file",
    .options = (const option_spec[]){OPTION_DEEP, OPTION_QUIET, OPTION_JSON, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = verify,
};
