#include "common/file.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/progress.h"
#include "tools/support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    LONGEST_PART = 64, /* three of them, a number and an extension fit any file system's names */
    NAME_SIZE = 240
};

typedef struct output_file {
    size_t image;
    char stem[NAME_SIZE];
    size_t copy; /* from 1, among those with the same stem and kind */
    pfat_image_kind kind;
} output_file;

/* Names come from the file, so only plain characters pass: none can leave the folder, hide, or pass for an
 * option. */
static void append_part(char *stem, const char *part) {
    size_t length = strlen(stem);
    if (*part && length)
        stem[length++] = '.';
    for (size_t i = 0; part[i] && i < LONGEST_PART; i++) {
        const bool plain = isalnum((unsigned char)part[i]) || (i > 0 && strchr("+-.", part[i]));
        stem[length++] = (char)(plain ? part[i] : '_');
    }
    stem[length] = 0;
}

/* Case is ignored, as some file systems ignore it. */
static int by_name(const void *left, const void *right) {
    const output_file *a = left;
    const output_file *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcasecmp(a->stem, b->stem);
}

static int by_image(const void *left, const void *right) {
    const output_file *a = left;
    const output_file *b = right;
    return (a->image > b->image) - (a->image < b->image);
}

static int by_name_then_image(const void *left, const void *right) {
    const int order = by_name(left, right);
    return order ? order : by_image(left, right);
}

static size_t plan_files(const pfat_fatbin *fatbin, const image_filter *filter, output_file *files) {
    size_t count = 0;
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        const pfat_image_info info = image_at(fatbin, image);
        if (!filter_passes(filter, &info))
            continue;
        output_file *file = &files[count++];
        *file = (output_file){.image = image, .copy = 1, .kind = info.kind};
        append_part(file->stem, unit_at(fatbin, info.unit).name);
        append_part(file->stem, info.target);
        append_part(file->stem, info.label);
    }
    qsort(files, count, sizeof *files, by_name_then_image);
    for (size_t i = 1; i < count; i++)
        if (by_name(&files[i - 1], &files[i]) == 0)
            files[i].copy = files[i - 1].copy + 1;
    qsort(files, count, sizeof *files, by_image);
    return count;
}

static const char *extension(pfat_image_kind kind) {
    if (kind == PFAT_IMAGE_OTHER)
        return "bin";
    return kind == PFAT_IMAGE_SPIRV ? "spv" : pfat_image_kind_name(kind);
}

/* No stem has a '~', so a numbered name is never another image's own. */
static const char *path_of(const char *folder, const output_file *file, pf_buffer *path) {
    pf_buffer_truncate(path, 0);
    pf_buffer_printf(path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", file->stem);
    if (file->copy > 1)
        pf_buffer_printf(path, "~%zu", file->copy);
    pf_buffer_printf(path, ".%s", extension(file->kind));
    return pf_buffer_text(path);
}

static pfat_status make_folder(const char *folder) {
    if (!pf_create_folders(folder, 0777))
        return pf_fail_errno("%s: cannot create the folder", folder);
    struct stat found;
    if (stat(folder, &found) != 0 || !S_ISDIR(found.st_mode))
        return pf_fail(PFAT_ERROR_IO, "%s is not a folder; give -o another name", folder);
    return PFAT_OK;
}

/* Syncing each of thousands of files would take minutes, and they can be extracted again. */
static pfat_status write_without_sync(const char *path, pfat_bytes bytes) {
    pf_output output;
    PF_TRY(pf_output_open(path, &output));
    output.skips_sync = true;
    return pf_output_close(&output, pf_write_all(output.fd, bytes.data, bytes.size));
}

static pfat_status write_image(pfat_fatbin *fatbin, size_t image, const char *path) {
    pfat_bytes bytes = {0};
    PF_TRY(pfat_fatbin_read_image(fatbin, image, &bytes));
    const pfat_status status = write_without_sync(path, bytes);
    pfat_bytes_free(&bytes);
    return status;
}

static void report(const invocation *call, const pfat_fatbin *fatbin, const output_file *files, size_t count,
                   uint64_t bytes) {
    const char *folder = option_value(call, "output");
    if (!has_option(call, "json")) {
        if (!has_option(call, "quiet"))
            say("wrote %s, %s, to %s\n", pf_count_text(count, "file").text, pf_size_text(bytes).text, folder);
        return;
    }
    pf_buffer path = {0};
    pf_json json = pf_json_start(stdout);
    pf_json_array(&json, "images");
    for (size_t i = 0; i < count; i++) {
        pf_json_line_object(&json, NULL);
        json_image_members(&json, fatbin, files[i].image);
        pf_json_string(&json, "file", path_of(folder, &files[i], &path));
        pf_json_end(&json);
    }
    pf_json_finish(&json);
    pf_buffer_free(&path);
}

static pfat_status write_files(invocation *call, pfat_fatbin *fatbin, const output_file *files,
                               size_t count) {
    if (count == 0)
        return no_such_images(call);
    const char *folder = option_value(call, "output");
    PF_TRY(make_folder(folder));
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += image_at(fatbin, files[i].image).size;

    progress_bar bar = progress_start(call, "Extracting");
    pf_buffer path = {0};
    pfat_status status = PFAT_OK;
    uint64_t done = 0;
    for (size_t i = 0; i < count && status == PFAT_OK; i++) {
        const char *name = path_of(folder, &files[i], &path);
        status = path.failed ? pf_out_of_memory() : write_image(fatbin, files[i].image, name);
        done += image_at(fatbin, files[i].image).size;
        progress_update(&bar, done, total);
    }
    progress_clear(&bar);
    pf_buffer_free(&path);
    if (status == PFAT_OK)
        report(call, fatbin, files, count, total);
    return status;
}

static pfat_status extract_images(invocation *call, pfat_fatbin *fatbin) {
    image_filter filter;
    PF_TRY(read_filter(call, fatbin, &filter));
    output_file *files = calloc(pfat_fatbin_image_count(fatbin) + 1, sizeof *files);
    if (!files)
        return pf_out_of_memory();
    const pfat_status status = write_files(call, fatbin, files, plan_files(fatbin, &filter, files));
    free(files);
    return status;
}

static pfat_status extract(invocation *call) {
    if (strcmp(option_value(call, "output"), "-") == 0)
        return usage_error(call, "the images go to a folder, not to stdout");
    return with_input(call, extract_images);
}

const command extract_command = {
    .name = "extract",
    .synopsis = "FILE -o DIR",
    .summary = "Write each image to a file of its own",
    .details = "The files are named UNIT.TARGET[.LABEL].EXTENSION, with ~2, ~3 and so on for repeats.",
    .options = (const option_spec[]){{.name = "output",
                                      .letter = 'o',
                                      .value = "DIR",
                                      .help = "the folder, which is made if need be",
                                      .required = true},
                                     FILTER_OPTIONS,
                                     OPTION_DEEP,
                                     OPTION_QUIET,
                                     OPTION_JSON,
                                     {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = extract,
};
