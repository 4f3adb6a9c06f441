#include "common/prefix.h"
#include "fatbin/names.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/progress.h"
#include "tools/polyfat/signature.h"
#include "tools/support/text.h"

#include <stdlib.h>
#include <string.h>

/* One kernel in one image. */
typedef struct definition {
    const pfat_signature *signature;
    size_t unit;
    size_t image;
    bool shown;
} definition;

static int by_unit_and_name(const void *left, const void *right) {
    const definition *a = left;
    const definition *b = right;
    if (a->unit != b->unit)
        return a->unit < b->unit ? -1 : 1;
    const int order = strcmp(a->signature->name, b->signature->name);
    return order ? order : (a->image > b->image) - (a->image < b->image);
}

/* Everything is read before anything is printed, so that a damaged image cannot cut the JSON short. */
static pfat_status collect(invocation *call, pfat_fatbin *fatbin, pf_buffer *definitions) {
    image_filter filter;
    PF_TRY(read_filter(call, fatbin, &filter));
    progress_bar bar = progress_start(call, "Reading");
    const size_t image_count = pfat_fatbin_image_count(fatbin);
    size_t unread = 0;
    pfat_status status = PFAT_OK;
    for (size_t image = 0; image < image_count && status == PFAT_OK; image++) {
        const pfat_image_info info = image_at(fatbin, image);
        const pfat_signature *const *kernels = NULL;
        size_t count = 0;
        if (filter_passes(&filter, &info) && info.kind == PFAT_IMAGE_HSACO && info.version == 2)
            unread++;
        else if (filter_passes(&filter, &info) && has_signatures(&info))
            status = pfat_fatbin_image_kernels(fatbin, image, &kernels, &count);
        for (size_t i = 0; i < count && status == PFAT_OK; i++)
            pf_buffer_append(definitions, &(definition){kernels[i], info.unit, image, false},
                             sizeof(definition));
        progress_update(&bar, image + 1, image_count);
    }
    progress_clear(&bar);
    if (unread)
        warn(call, "left out %s of code object version 2, whose kernels polyfat cannot read",
             pf_count_text(unread, "image").text);
    return status == PFAT_OK ? pf_buffer_status(definitions) : status;
}

static void json_definition(pf_json *json, const pfat_fatbin *fatbin, const definition *kernel) {
    const pfat_signature *signature = kernel->signature;
    pf_json_line_object(json, NULL);
    pf_json_string(json, "name", signature->name);
    pf_buffer written = {0};
    const size_t length = pf_written_name(signature->name, &written);
    pf_json_string(json, "declaration", pf_buffer_text(&written));
    pf_buffer_truncate(&written, length);
    pf_json_string(json, "written_name", pf_buffer_text(&written));
    pf_buffer_free(&written);
    json_image_identity(json, fatbin, kernel->image);
    pfat_type *types = types_of(signature);
    pf_json_array(json, "params");
    for (uint32_t i = 0; i < signature->param_count; i++) {
        pf_json_object(json, NULL);
        pf_json_uint(json, "offset", signature->params[i].offset);
        pf_json_uint(json, "size", signature->params[i].size);
        pf_json_string(json, "kind", param_kind_name(signature->params[i].kind));
        if (types && types[i] != PFAT_TYPE_UNKNOWN)
            pf_json_string(json, "type", pfat_type_name(types[i]));
        pf_json_end(json);
    }
    free(types);
    pf_json_end(json);
    json_dimensions(json, "required_block", signature->required_block);
    json_dimensions(json, "required_cluster", signature->required_cluster);
    if (signature->max_block_threads)
        pf_json_uint(json, "max_block_threads", signature->max_block_threads);
    pf_json_end(json);
}

static bool launches_alike(const pfat_signature *a, const pfat_signature *b) {
    return same_arguments(a, b) && !memcmp(a->required_block, b->required_block, sizeof a->required_block) &&
           !memcmp(a->required_cluster, b->required_cluster, sizeof a->required_cluster);
}

static size_t known_facts(const pfat_signature *signature) {
    pfat_type *types = types_of(signature);
    size_t count = 0;
    for (uint32_t i = 0; types && i < signature->param_count; i++)
        count +=
            (size_t)(types[i] >= PFAT_TYPE_POINTER) + (types[i] % PFAT_TYPE_POINTER != PFAT_TYPE_UNKNOWN);
    free(types);
    return count;
}

static void append_requirement(pf_buffer *line, const char *what, const uint32_t dimensions[3]) {
    if (dimensions[0])
        pf_buffer_printf(line, ", %s %ux%ux%u", what, dimensions[0], dimensions[1], dimensions[2]);
}

/* One entry serves all the images of a unit that agree on a kernel. It shows the signature that says most,
 * since a cubin does not tell pointers from values. */
static void print_kernel(const pfat_fatbin *fatbin, definition *first, const definition *end) {
    const pfat_signature *fullest = first->signature;
    pf_buffer targets = {0};
    for (definition *each = first; each < end; each++) {
        if (each->unit != first->unit || strcmp(each->signature->name, first->signature->name) != 0)
            break;
        if (!launches_alike(first->signature, each->signature))
            continue;
        each->shown = true;
        fullest = known_facts(each->signature) > known_facts(fullest) ? each->signature : fullest;
        pf_buffer_printf(&targets, " %s", image_at(fatbin, each->image).target);
    }
    pf_buffer line = {0};
    append_signature(&line, fullest);
    if (pf_starts_with(fullest->name, "_Z"))
        pf_buffer_printf(&targets, "\n    symbol %s", fullest->name);
    append_requirement(&line, "block", fullest->required_block);
    append_requirement(&line, "cluster", fullest->required_cluster);
    say("  %s\n      in%s\n", pf_buffer_text(&line), pf_buffer_text(&targets));
    pf_buffer_free(&line);
    pf_buffer_free(&targets);
}

static void report(const invocation *call, const pfat_fatbin *fatbin, definition *all, size_t count) {
    if (has_option(call, "json")) {
        pf_json json = pf_json_start(stdout);
        pf_json_array(&json, "kernels");
        for (size_t i = 0; i < count; i++)
            json_definition(&json, fatbin, &all[i]);
        pf_json_finish(&json);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || all[i].unit != all[i - 1].unit)
            say("%sunit %s\n", i ? "\n" : "", unit_at(fatbin, all[i].unit).name);
        if (!all[i].shown)
            print_kernel(fatbin, &all[i], all + count);
    }
    if (count == 0)
        say("found no kernels in %s\n", input_name(operand(call, 0)));
}

static pfat_status list_kernels(invocation *call, pfat_fatbin *fatbin) {
    pf_buffer definitions = {0};
    const pfat_status status = collect(call, fatbin, &definitions);
    if (status == PFAT_OK) {
        void *all = definitions.data;
        const size_t count = all ? definitions.size / sizeof(definition) : 0;
        if (count)
            qsort(all, count, sizeof(definition), by_unit_and_name);
        report(call, fatbin, all, count);
    }
    pf_buffer_free(&definitions);
    return status;
}

static pfat_status kernels(invocation *call) {
    return with_input(call, list_kernels);
}

const command kernels_command = {
    .name = "kernels",
    .synopsis = "FILE [--json]",
    .summary = "Show each kernel's signature, and the images that have it",
    .options = (const option_spec[]){OPTION_DEEP, FILTER_OPTIONS, OPTION_JSON, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = kernels,
};
