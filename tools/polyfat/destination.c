#include "tools/polyfat/destination.h"

#include "common/file.h"
#include "common/util.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/progress.h"
#include "tools/polyfat/values.h"
#include "tools/support/text.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_JOBS = 1024
};

static pfat_status read_write_options(invocation *call, const char *path, destination *to) {
    static const char *const level_names[] = {"none", "fast", "default", "best", NULL};
    static const pfat_compression levels[] = {PFAT_COMPRESS_NONE, PFAT_COMPRESS_FAST, PFAT_COMPRESS_DEFAULT,
                                              PFAT_COMPRESS_BEST};
    size_t level = 2;
    uint64_t jobs = 0;
    PF_TRY(choice_option(call, "compress", level_names, &level));
    PF_TRY(number_option(call, "jobs", 1, MAX_JOBS, &jobs));
    *to = (destination){
        .path = path,
        .options = {.struct_size = sizeof to->options, .compression = levels[level], .threads = jobs},
        .is_stdout = is_dash(path) || strcmp(path, "/dev/stdout") == 0};
    if (to->is_stdout && has_option(call, "json"))
        return usage_error(call, "the file and the JSON cannot both go to stdout");
    if (to->is_stdout && isatty(STDOUT_FILENO))
        return usage_error(call, "stdout is a terminal: redirect it, or give -o a file");
    return PFAT_OK;
}

pfat_status read_destination(invocation *call, destination *to) {
    return read_write_options(call, option_value(call, "output"), to);
}

static pfat_status check_editable(const char *path, pfat_format format) {
    struct stat file;
    if (is_dash(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "%s cannot be edited in place; give -o OUT", input_name(path));
    if (format != PFAT_FORMAT_PFAT && format != PFAT_FORMAT_NVFATBIN && format != PFAT_FORMAT_BUNDLE)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "%s: polyfat only reads this format (%s); give -o OUT, another file, to get a .pfat",
                       path, pfat_format_name(format));
    return PFAT_OK;
}

pfat_status read_edit_destination(invocation *call, const pfat_fatbin *fatbin, destination *to) {
    const char *path = operand(call, 0);
    const char *output = option_value(call, "output");
    PF_TRY(read_write_options(call, output ? output : path, to));
    to->in_place = replaces_input(call);
    if (to->in_place) {
        to->options.format = pfat_fatbin_format(fatbin);
        PF_TRY(check_editable(path, to->options.format));
    }
    if (has_option(call, "compress"))
        return PFAT_OK;
    to->options.flags |= PFAT_WRITE_KEEP_ENCODING;
    /* An edit must not shut out a driver that loaded the file before, and all of them take LZ4. */
    if (to->options.format == PFAT_FORMAT_NVFATBIN)
        to->options.compression = PFAT_COMPRESS_FAST;
    return PFAT_OK;
}

/* Not only what was added may lack a place: a vendor's file can hold another vendor's container. */
static pfat_status check_format_holds_all(const pfat_fatbin *fatbin, const destination *to) {
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++)
        if (!pfat_fatbin_can_write(fatbin, image, to->options.format))
            return pf_fail(PFAT_ERROR_UNSUPPORTED,
                           "%s: its format (%s) has no place for %s, so nothing was changed; give -o OUT, "
                           "another file, to get a .pfat with everything",
                           to->path, pfat_format_name(to->options.format), image_at(fatbin, image).target);
    return PFAT_OK;
}

void count_contents(const pfat_fatbin *fatbin, destination *to) {
    size_t last_unit = PFAT_NO_INDEX;
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        const pfat_image_info info = image_at(fatbin, image);
        if (!pfat_fatbin_can_write(fatbin, image, to->options.format))
            continue;
        to->units += info.unit != last_unit;
        to->images++;
        to->image_bytes += info.size;
        last_unit = info.unit;
    }
}

static pfat_status write_to_stdout(pfat_fatbin *fatbin, const pfat_write_options *options) {
    pfat_bytes bytes = {0};
    PF_TRY(pfat_fatbin_write(fatbin, options, &bytes));
    const pfat_status status = pf_write_all(STDOUT_FILENO, bytes.data, bytes.size);
    pfat_bytes_free(&bytes);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "stdout");
}

static void warn_of_vendor_limits(const invocation *call, const pfat_fatbin *fatbin, const destination *to) {
    if (to->units > 1)
        warn(call, "%zu units went in back to back, and a driver loads only the first; %s", to->units,
             to->in_place ? "'polyfat add --unit 0' adds to that one" : "--unit names one");
    size_t stripped = 0;
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        const pfat_image_info info = image_at(fatbin, image);
        if (is_tuned(fatbin, image) && pfat_fatbin_can_write(fatbin, image, to->options.format))
            warn(call, "the tuned image for %s may need its own launch shape, which only a .pfat holds",
                 info.target);
        stripped +=
            (*info.label || *info.options) && pfat_fatbin_can_write(fatbin, image, PFAT_FORMAT_BUNDLE);
    }
    if (stripped && to->options.format == PFAT_FORMAT_BUNDLE)
        warn(call, "left out the label or compiler options of %s, since a bundle holds none",
             pf_count_text(stripped, "image").text);
}

static bool has_a_host_files_name(const char *path) {
    static const char *const patterns[] = {"*.so", "*.so.[0-9]*", "*.a", "*.o", "*.dll"};
    for (size_t i = 0; i < PF_COUNT(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

pfat_status write_fatbin(const invocation *call, pfat_fatbin *fatbin, destination *to) {
    if (to->in_place)
        PF_TRY(check_format_holds_all(fatbin, to));
    count_contents(fatbin, to);
    progress_bar bar = progress_start(call, "Writing");
    pfat_write_options options = to->options;
    options.progress = progress_update;
    options.context = &bar;
    const pfat_status status =
        to->is_stdout ? write_to_stdout(fatbin, &options) : pfat_fatbin_save(fatbin, to->path, &options);
    progress_clear(&bar);
    if (status == PFAT_OK && options.format != PFAT_FORMAT_PFAT)
        warn_of_vendor_limits(call, fatbin, to);
    if (status == PFAT_OK && has_a_host_files_name(to->path))
        warn(call, "%s holds only device code, in spite of its name; no linker can use it", to->path);

    struct stat file;
    if (status == PFAT_OK && !to->is_stdout && stat(to->path, &file) == 0)
        to->file_bytes = (uint64_t)file.st_size;
    return status;
}

void json_written(pf_json *json, const destination *to) {
    pf_json_string(json, "output", to->path);
    pf_json_string(json, "format", pfat_format_name(to->options.format));
    pf_json_uint(json, "unit_count", to->units);
    pf_json_uint(json, "image_count", to->images);
    pf_json_uint(json, "size", to->image_bytes);
    pf_json_uint(json, "file_size", to->file_bytes);
}

void say_written(const destination *to) {
    say("%s: %s in %s, %s of code", to->path, pf_count_text(to->images, "image").text,
        pf_count_text(to->units, "unit").text, pf_size_text(to->image_bytes).text);
    if (to->file_bytes)
        say(" in a file of %s", pf_size_text(to->file_bytes).text);
    say("\n");
}

bool wants_text(const invocation *call, const destination *to) {
    return !to->is_stdout && !has_option(call, "quiet") && !has_option(call, "json");
}

pfat_status write_and_report(const invocation *call, pfat_fatbin *fatbin, destination *to, const char *change,
                             size_t changed) {
    PF_TRY(write_fatbin(call, fatbin, to));
    if (has_option(call, "json")) {
        pf_json json = pf_json_start(stdout);
        if (change)
            pf_json_uint(&json, change, changed);
        json_written(&json, to);
        pf_json_end(&json);
    } else if (wants_text(call, to)) {
        if (change)
            say("%s %s\n", change, pf_count_text(changed, "image").text);
        say_written(to);
    }
    return PFAT_OK;
}
