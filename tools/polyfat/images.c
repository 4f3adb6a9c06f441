#include "tools/polyfat/images.h"

#include "common/buffer.h"
#include "common/target_match.h"
#include "tools/polyfat/signature.h"
#include "tools/polyfat/values.h"

#include <stdlib.h>
#include <string.h>

enum {
    UNITS_TO_NAME = 8
};

pfat_image_info image_at(const pfat_fatbin *fatbin, size_t image) {
    pfat_image_info info = {.struct_size = sizeof info, .target = "", .label = "", .options = ""};
    (void)pfat_fatbin_image_info(fatbin, image, &info);
    return info;
}

pfat_unit_info unit_at(const pfat_fatbin *fatbin, size_t unit) {
    pfat_unit_info info = {.struct_size = sizeof info, .name = ""};
    (void)pfat_fatbin_unit_info(fatbin, unit, &info);
    return info;
}

bool tuning_at(const pfat_fatbin *fatbin, size_t image, size_t index, pfat_tuning *tuning) {
    *tuning = (pfat_tuning)PFAT_SIZED(pfat_tuning);
    return pfat_fatbin_image_tuning(fatbin, image, index, tuning) == PFAT_OK;
}

bool is_tuned(const pfat_fatbin *fatbin, size_t image) {
    pfat_tuning tuning;
    return tuning_at(fatbin, image, 0, &tuning);
}

pfat_status find_unit(const pfat_fatbin *fatbin, const char *name, size_t *out_unit) {
    const size_t count = pfat_fatbin_unit_count(fatbin);
    for (*out_unit = 0; *out_unit < count; ++*out_unit)
        if (strcmp(unit_at(fatbin, *out_unit).name, name) == 0)
            return PFAT_OK;

    pf_buffer names = {0};
    for (size_t unit = 0; unit < count && unit < UNITS_TO_NAME; unit++)
        pf_buffer_printf(&names, "%s'%s'", unit ? ", " : "", unit_at(fatbin, unit).name);
    if (count > UNITS_TO_NAME)
        pf_buffer_printf(&names, " and %zu more", count - UNITS_TO_NAME);
    const pfat_status status = pf_fail(PFAT_ERROR_NOT_FOUND, "there is no unit '%s'; the file has %s", name,
                                       count ? pf_buffer_text(&names) : "none");
    pf_buffer_free(&names);
    return status;
}

void json_image_identity(pf_json *json, const pfat_fatbin *fatbin, size_t image) {
    const pfat_image_info info = image_at(fatbin, image);
    pf_json_string(json, "unit", unit_at(fatbin, info.unit).name);
    pf_json_string(json, "kind", pfat_image_kind_name(info.kind));
    pf_json_string(json, "target", info.target);
    pf_json_string(json, "label", info.label);
}

static void json_tunings(pf_json *json, const pfat_fatbin *fatbin, size_t image) {
    pfat_tuning tuning;
    pf_json_array(json, "tunings");
    for (size_t i = 0; tuning_at(fatbin, image, i, &tuning); i++) {
        pf_json_object(json, NULL);
        pf_json_string(json, "model", tuning.model);
        pf_json_string(json, "kernel", tuning.kernel);
        pf_json_string(json, "defines", tuning.defines);
        json_dimensions(json, "grid", tuning.grid);
        json_dimensions(json, "block", tuning.block);
        json_dimensions(json, "cluster", tuning.cluster);
        pf_json_uint(json, "shared_bytes", tuning.shared_bytes);
        pf_json_uint(json, "run_ns", tuning.run_ns);
        pf_json_end(json);
    }
    pf_json_end(json);
}

void json_image_members(pf_json *json, const pfat_fatbin *fatbin, size_t image) {
    const pfat_image_info info = image_at(fatbin, image);
    json_image_identity(json, fatbin, image);
    pf_json_uint(json, "size", info.size);
    pf_json_uint(json, "stored_size", info.stored_size);
    if (*info.options)
        pf_json_string(json, "options", info.options);
    if (info.flags & PFAT_IMAGE_RELOCATABLE)
        pf_json_bool(json, "relocatable", true);
    if (is_tuned(fatbin, image))
        json_tunings(json, fatbin, image);
}

void json_image(pf_json *json, const char *key, const pfat_fatbin *fatbin, size_t image) {
    if (image == PFAT_NO_INDEX) {
        pf_json_string(json, key, NULL);
        return;
    }
    pf_json_line_object(json, key);
    json_image_members(json, fatbin, image);
    pf_json_end(json);
}

pfat_status read_unit_and_kind(invocation *call, const pfat_fatbin *fatbin, image_filter *filter) {
    *filter = (image_filter){.unit = PFAT_NO_INDEX};
    if (option_count(call, "unit") > 1 || option_count(call, "kind") > 1)
        return usage_error(call, "--unit and --kind may each be given once");
    PF_TRY(kind_option(call, &filter->kind));
    return has_option(call, "unit") ? find_unit(fatbin, option_value(call, "unit"), &filter->unit) : PFAT_OK;
}

pfat_status read_filter(invocation *call, const pfat_fatbin *fatbin, image_filter *filter) {
    PF_TRY(read_unit_and_kind(call, fatbin, filter));
    if (option_count(call, "target") > 1)
        return usage_error(call, "--target may be given once");
    const char *target = option_value(call, "target");
    return target ? parse_target(call, target, filter->target) : PFAT_OK;
}

bool filter_passes(const image_filter *filter, const pfat_image_info *image) {
    return (filter->unit == PFAT_NO_INDEX || filter->unit == image->unit) &&
           (filter->kind == PFAT_IMAGE_ANY || filter->kind == image->kind) &&
           (!*filter->target || pf_target_matches(filter->target, image->target));
}

pfat_status remove_marked(invocation *call, pfat_fatbin *fatbin, image_marker *mark, size_t *out_removed) {
    const size_t count = pfat_fatbin_image_count(fatbin);
    bool *marks = calloc(count + 1, sizeof *marks);
    size_t *numbers = calloc(count + 1, sizeof *numbers);
    pfat_status status = marks && numbers ? mark(call, fatbin, marks) : pf_out_of_memory();
    *out_removed = 0;
    for (size_t image = 0; image < count && status == PFAT_OK; image++)
        if (marks[image])
            numbers[(*out_removed)++] = image;
    if (status == PFAT_OK)
        status = pfat_fatbin_remove_images(fatbin, numbers, *out_removed);
    free(numbers);
    free(marks);
    return status;
}

bool has_signatures(const pfat_image_info *image) {
    return image->kind != PFAT_IMAGE_LTOIR && image->kind != PFAT_IMAGE_OTHER &&
           !(image->flags & PFAT_IMAGE_OPAQUE);
}
