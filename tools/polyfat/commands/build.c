#include "common/file.h"
#include "compilers/depfile.h"
#include "tools/polyfat/advice.h"
#include "tools/polyfat/build_plan.h"
#include "tools/polyfat/coverage.h"
#include "tools/polyfat/destination.h"
#include "tools/polyfat/embed.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/interrupts.h"

static pfat_status check_kernels(const invocation *call, pfat_fatbin *fatbin, size_t unit) {
    const pfat_unit_info range = unit_at(fatbin, unit);
    size_t count = 0;
    for (size_t image = range.first_image; !count && image < range.first_image + range.image_count; image++) {
        const pfat_signature *const *kernels = NULL;
        PF_TRY(pfat_fatbin_image_kernels(fatbin, image, &kernels, &count));
    }
    if (!count)
        warn(call,
             "unit '%s' has no kernels. A template needs an instantiation, such as \"template __global__ "
             "void tile<16>(float *);\", and a file of __device__ functions needs --link",
             range.name);
    return warn_if_kernels_differ(call, fatbin, unit,
                                  "Look for a kernel or a type that depends on the target.");
}

static pfat_status write_depfile(const build_plan *plan, const char *path, const char *output) {
    pf_words files = {0};
    gather_dependencies(plan, &files);
    pf_buffer text = {0};
    pf_depfile_format(output, &files, &text);
    const pfat_status status = text.failed || files.pointers.failed
                                   ? pf_out_of_memory()
                                   : pf_replace_file(path, text.data, text.size);
    pf_buffer_free(&text);
    pf_words_free(&files);
    return status;
}

static pfat_status write_output(const build_plan *plan, pfat_fatbin *fatbin, destination *to) {
    const char *symbol = option_value(plan->call, "embed");
    if (!symbol && !has_option(plan->call, "bare"))
        return write_fatbin(plan->call, fatbin, to);
    count_contents(fatbin, to);
    pfat_bytes bytes = {0};
    PF_TRY(symbol ? pfat_fatbin_write(fatbin, &to->options, &bytes)
                  : pfat_fatbin_read_image(fatbin, 0, &bytes));
    to->options.format = symbol ? PFAT_FORMAT_HOST : PFAT_FORMAT_IMAGE;
    const pfat_status status =
        symbol ? write_embedded(to->path, symbol, bytes) : pf_replace_file(to->path, bytes.data, bytes.size);
    pfat_bytes_free(&bytes);
    return status;
}

static pfat_status report(const invocation *call, const pfat_fatbin *fatbin, const destination *to) {
    if (has_option(call, "json")) {
        pf_json json = pf_json_start(stdout);
        json_written(&json, to);
        const pfat_status status = json_coverage(&json, fatbin);
        pf_json_finish(&json);
        return status;
    }
    if (!wants_text(call, to))
        return PFAT_OK;
    say_written(to);
    return say_coverage(fatbin);
}

static pfat_status check_output_form(invocation *call, const build_plan *plan, const destination *to) {
    const char *symbol = option_value(call, "embed");
    const bool bare = has_option(call, "bare");
    if (bare && (symbol || plan->step_count != 1))
        return usage_error(call, "--bare writes one image: give one unit and one target, and no --embed");
    if (!bare && has_option(call, "types"))
        return usage_error(call, "--types goes with --bare; any other output holds the types itself");
    if ((bare || symbol) && to->is_stdout)
        return usage_error(call, "--%s needs a file as OUT", bare ? "bare" : "embed");
    if (pf_is_source_name(to->path))
        return usage_error(call, "OUT has the name of a source: %s", to->path);
    return symbol ? check_embed_name(call, symbol) : PFAT_OK;
}

static pfat_status build_into(invocation *call, build_plan *plan, pfat_fatbin *fatbin) {
    destination to;
    PF_TRY(read_destination(call, &to));
    PF_TRY(check_output_form(call, plan, &to));
    plan->steps->job.skip_types = has_option(call, "bare") && !has_option(call, "types");
    defer_interrupts();
    const pfat_status status = run_build(plan, to.options.threads);
    resume_interrupts();
    PF_TRY(status);
    PF_TRY(gather_images(plan, fatbin));
    for (size_t unit = 0; unit < pfat_fatbin_unit_count(fatbin); unit++)
        PF_TRY(check_kernels(call, fatbin, unit));
    if (has_option(call, "depfile"))
        PF_TRY(write_depfile(plan, option_value(call, "depfile"), to.path));
    if (has_option(call, "types"))
        PF_TRY(pf_replace_file(option_value(call, "types"), pf_buffer_text(&plan->steps->job.types),
                               plan->steps->job.types.size));
    PF_TRY(write_output(plan, fatbin, &to));
    return report(call, fatbin, &to);
}

static pfat_status build(invocation *call) {
    build_plan plan;
    pfat_fatbin *fatbin = NULL;
    pfat_status status = open_build(call, &plan);
    if (status == PFAT_OK)
        status = plan_build(&plan);
    if (status == PFAT_OK)
        status = pfat_fatbin_create(&fatbin);
    if (status == PFAT_OK)
        status = build_into(call, &plan, fatbin);
    pfat_fatbin_release(fatbin);
    free_build(&plan);
    return status;
}

const command build_command = {
    .name = "build",
    .synopsis = "SOURCE... -o OUT [--for TARGET...] [-D NAME=VALUE] [-I DIR] [--link] [--embed NAME]",
    .summary = "Compile .cu, .hip and .cl files for many devices, into one .pfat file",
    .details = "Each source becomes a unit. Without --for, the targets are the common GPUs that have a\n"
               "compiler here; the word \"default\" stands for those.\n\n"
               "  polyfat build scale.cu -o scale.pfat --for h100 rtx4090 mi300x cpu",
    .options =
        (const option_spec[]){
            OPTION_OUTPUT("the file to write", true),
            {.name = "for",
             .value = "TARGET",
             .help = "a target, a GPU, nvidia, amd, cpu or default; may repeat"},
            SOURCE_OPTIONS,
            {.name = "link", .help = "link the sources into one unit"},
            {.name = "unit", .value = "NAME", .help = "the name of the one unit (default: its source's)"},
            {.name = "embed", .value = "NAME", .help = "write an object file, and NAME.h beside it"},
            {.name = "bare", .help = "write the one image itself"},
            {.name = "types", .value = "FILE", .help = "with --bare: write the parameter types, for pack"},
            {.name = "depfile", .value = "FILE", .help = "list the files that were read, for Make or Ninja"},
            {.name = "skip-unavailable", .help = "leave out targets that have no compiler here"},
            {.name = "nvcc", .value = "PATH", .help = "the nvcc to use, or OFF"},
            {.name = "clang", .value = "PATH", .help = "the clang to use, or OFF"},
            {.name = "lower", .value = "PATH", .help = "the polyfat-lower to use, or OFF"},
            {.name = "headers", .value = "DIR", .help = "the folder that holds polyfat/kernel.h"},
            {.name = "launcher",
             .value = "WORD",
             .help = "run the compilers through this, such as ccache; may repeat"},
            WRITE_OPTIONS,
            {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = build,
};
