#include "tools/polyfat/destination.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/values.h"
#include "tools/support/text.h"

static pfat_status mark_unwanted(invocation *call, const pfat_fatbin *fatbin, bool *marks) {
    image_filter filter;
    PF_TRY(read_filter(call, fatbin, &filter));
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        const pfat_image_info info = image_at(fatbin, image);
        marks[image] = !filter_passes(&filter, &info);
    }
    return PFAT_OK;
}

static pfat_status export_images(invocation *call, pfat_fatbin *fatbin) {
    static const char *const format_names[] = {"nvfatbin", "bundle", NULL};
    size_t format = 0;
    size_t filtered_out = 0;
    destination to;
    PF_TRY(choice_option(call, "format", format_names, &format));
    PF_TRY(read_destination(call, &to));
    to.options.format = format == 0 ? PFAT_FORMAT_NVFATBIN : PFAT_FORMAT_BUNDLE;
    if (same_file(operand(call, 0), to.path))
        return pf_fail(
            PFAT_ERROR_INVALID_ARGUMENT,
            "%s: an export leaves images out, so it must not replace its input; give -o another name",
            to.path);
    PF_TRY(remove_marked(call, fatbin, mark_unwanted, &filtered_out));
    if (pfat_fatbin_image_count(fatbin) == 0)
        return no_such_images(call);
    PF_TRY(write_and_report(call, fatbin, &to, NULL, 0));

    const size_t left_out = pfat_fatbin_image_count(fatbin) - to.images;
    if (left_out)
        warn(call, "left out %s that this format cannot hold", pf_count_text(left_out, "image").text);
    return PFAT_OK;
}

static pfat_status export_file(invocation *call) {
    return with_input(call, export_images);
}

const command export_command = {
    .name = "export",
    .synopsis = "FILE --format nvfatbin|bundle -o OUT [--unit NAME]",
    .summary = "Write an NVIDIA fatbin or a clang offload bundle",
    .details = "An NVIDIA fatbin is compressed with zstd, which needs CUDA 12.4 or later; --compress fast\n"
               "gives LZ4, which older drivers take too. A bundle is plain unless it is fast or best.",
    .options =
        (const option_spec[]){
            {.name = "format", .value = "FORMAT", .help = "nvfatbin or bundle", .required = true},
            OPTION_OUTPUT("the file to write", true),
            FILTER_OPTIONS,
            OPTION_DEEP,
            WRITE_OPTIONS,
            {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = export_file,
};
