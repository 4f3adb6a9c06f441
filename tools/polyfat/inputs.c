#include "tools/polyfat/inputs.h"

#include "common/file.h"
#include "tools/polyfat/advice.h"
#include "tools/polyfat/images.h"

#include <stdlib.h>
#include <string.h>

typedef struct input {
    const char *path;
    pfat_add_options options;
    bool bare;
} input;

/* Where an option's value goes, or NULL if it does not describe an input. */
static const char **field_for(const argument *given, pfat_add_options *options) {
    if (is_option(given, "unit"))
        return &options->unit;
    if (is_option(given, "label"))
        return &options->label;
    if (is_option(given, "target"))
        return &options->target;
    if (is_option(given, "types")) /* the name of their file, until it is read */
        return &options->types;
    return is_option(given, "jit-options") ? &options->options : NULL;
}

/* An option after the last input is taken where it can mean only one thing, as in "add F a.ptx --unit k". */
static pfat_status apply_trailing(invocation *call, const argument *given, input *inputs, size_t count) {
    if (option_count(call, given->option) > 1 || (count > 1 && !is_option(given, "unit")))
        return usage_error(call, "--%s %s has no input after it; put it before the input that it describes",
                           given->option, given->value);
    for (size_t i = 0; i < count; i++)
        *field_for(given, &inputs[i].options) = given->value;
    return PFAT_OK;
}

static pfat_status describe_inputs(invocation *call, size_t first_operand, input *inputs, size_t count) {
    const uint64_t flags = has_option(call, "replace") ? PFAT_ADD_REPLACE : 0;
    pfat_add_options next = {.struct_size = sizeof next, .flags = flags};
    size_t operands = 0;
    for (const argument *given = call->arguments; given < call->arguments + call->count; given++) {
        const char **field = field_for(given, &next);
        if (field && operands == first_operand + count) {
            PF_TRY(apply_trailing(call, given, inputs, count));
        } else if (field) {
            *field = given->value;
        } else if (!given->option && operands++ >= first_operand) {
            inputs[operands - 1 - first_operand] = (input){.path = given->value, .options = next};
            next = (pfat_add_options){.struct_size = sizeof next, .flags = flags, .unit = next.unit};
        }
    }
    return PFAT_OK;
}

static pfat_status add_with_types(pfat_fatbin *fatbin, pfat_fatbin *other, pfat_add_options options) {
    pf_buffer types = {0};
    pfat_status status = options.types ? pf_read_file(options.types, PFAT_MAX_IMAGE_SIZE, &types) : PFAT_OK;
    if (status == PFAT_OK && strlen(pf_buffer_text(&types)) < types.size)
        status = pf_fail(PFAT_ERROR_FORMAT, "%s is UTF-16 or no text; save it as UTF-8", options.types);
    options.types = pf_buffer_text(&types);
    if (status == PFAT_OK)
        status = pfat_fatbin_add_fatbin(fatbin, other, &options);
    pf_buffer_free(&types);
    return status;
}

static pfat_status add_input(invocation *call, input *from, const char *default_unit, pfat_fatbin *fatbin,
                             size_t *added) {
    pfat_fatbin *other = NULL;
    PF_TRY(open_input(call, from->path, &other));
    const size_t count = pfat_fatbin_image_count(other);
    from->bare = pfat_fatbin_format(other) == PFAT_FORMAT_IMAGE;
    if (from->bare && !from->options.unit)
        from->options.unit = default_unit;
    if (count == 0)
        warn(call, "%s holds no images", input_name(from->path));
    const pfat_status status = add_with_types(fatbin, other, from->options);
    pfat_fatbin_release(other);
    *added += count;
    if (status == PFAT_ERROR_EXISTS)
        return pf_fail(status, "%s: %s\n  The options for that are --unit, --label and --replace.",
                       input_name(from->path), pfat_last_error());
    return within_input(status, from->path);
}

/* A container's units are as their maker built them, and comparing them would decode a whole library. */
static pfat_status check_units(invocation *call, const input *inputs, size_t count, pfat_fatbin *fatbin) {
    for (size_t unit = 0; unit < pfat_fatbin_unit_count(fatbin); unit++) {
        const char *name = unit_at(fatbin, unit).name;
        bool has_bare_input = false;
        for (size_t i = 0; i < count && !has_bare_input; i++)
            has_bare_input = inputs[i].bare && strcmp(inputs[i].options.unit, name) == 0;
        if (has_bare_input)
            PF_TRY(warn_if_kernels_differ(
                call, fatbin, unit, "If these come from different sources, give each a --unit of its own."));
    }
    return PFAT_OK;
}

pfat_status add_inputs(invocation *call, size_t first_operand, const char *default_unit, pfat_fatbin *fatbin,
                       size_t *out_added) {
    const size_t count = operand_count(call) - first_operand;
    input *inputs = calloc(count, sizeof *inputs);
    if (!inputs)
        return pf_out_of_memory();
    *out_added = 0;
    pfat_status status = describe_inputs(call, first_operand, inputs, count);
    for (size_t i = 0; i < count && status == PFAT_OK; i++)
        status = add_input(call, &inputs[i], default_unit, fatbin, out_added);
    if (status == PFAT_OK)
        status = check_units(call, inputs, count, fatbin);
    free(inputs);
    return status;
}
