/* Opening the fatbins that a command is given, and writing the one that it makes. "-" is stdin or stdout. */
#ifndef POLYFAT_TOOLS_FILES_H
#define POLYFAT_TOOLS_FILES_H

#include "tools/polyfat/command.h"
#include "tools/support/json.h"

#include <polyfat/fatbin.h>

#define OPTION_DEEP {.name = "deep", .help = "in host files, also look outside the usual sections"}
#define OPTION_QUIET {.name = "quiet", .letter = 'q', .help = "print only warnings and errors"}
#define OPTION_OUTPUT(description, is_required)                                                              \
    {.name = "output", .letter = 'o', .value = "OUT", .help = (description), .required = (is_required)}
#define OPTION_EDIT_OUTPUT OPTION_OUTPUT("leave FILE alone, and write the result to this .pfat", false)
#define WRITE_OPTIONS                                                                                        \
    {.name = "compress", .value = "LEVEL", .help = "none, fast, default or best"},                           \
        {.name = "jobs", .letter = 'j', .value = "N", .help = "work on N threads (default: all cores)"},     \
        OPTION_QUIET, OPTION_JSON

/* For messages. */
const char *input_name(const char *path);

/* Puts the input's name before the message of a failure, unless it is there already. Gives `status`. */
pfat_status within_input(pfat_status status, const char *path);

/* Fails because the first operand has no images, or none that pass the filter. */
pfat_status no_such_images(const invocation *call);

bool same_file(const char *path, const char *other_path);

/* Appends a whole file of any kind, up to a limit. A pipe also has that of PFAT_MAX_STREAM_SIZE. */
pfat_status read_input(const char *path, size_t limit, pf_buffer *out);

/* Heeds --deep. Refuses a host file that --output would overwrite, since its host code would be lost. */
pfat_status open_input(const invocation *call, const char *path, pfat_fatbin **out_fatbin);

/* Opens the first operand, calls `use`, and releases the fatbin. */
pfat_status with_input(invocation *call, pfat_status (*use)(invocation *call, pfat_fatbin *fatbin));

/* The same for a command that may replace its input. Such commands take turns on one file, so that the steps
 * of a parallel build do not undo each other. */
pfat_status with_editable_input(invocation *call, pfat_status (*use)(invocation *call, pfat_fatbin *fatbin));

/* Takes such a turn. Gives a descriptor that holds the lock, or -1 if there can be none. */
int lock_file(const char *path);

/* A file to write, and then what went into it. */
typedef struct destination {
    const char *path;
    pfat_write_options options;
    bool is_stdout;
    bool in_place;
    size_t units;
    size_t images;
    uint64_t image_bytes;
    uint64_t file_bytes;
} destination;

/* From --output and the WRITE_OPTIONS. The format is .pfat. */
pfat_status read_destination(invocation *call, destination *to);

/* The same for a command that edits its first operand. Unless --output names another file, it is replaced in
 * its own format. */
pfat_status read_edit_destination(invocation *call, const pfat_fatbin *fatbin, destination *to);

/* Sets the counts of what the format can hold, as writing does. */
void count_contents(const pfat_fatbin *fatbin, destination *to);

/* Writes atomically, with a progress bar. Refuses an edit in place that would leave an image out. */
pfat_status write_fatbin(const invocation *call, pfat_fatbin *fatbin, destination *to);

/* What was written, as members of an open object, or as a line. */
void json_written(pf_json *json, const destination *to);
void say_written(const destination *to);

/* Whether to report in words: not with --json or --quiet, nor when the file itself goes to stdout. */
bool wants_text(const invocation *call, const destination *to);

/* write_fatbin, then the report. `change` is "added", "removed" or NULL, and `changed` counts its images. */
pfat_status write_and_report(const invocation *call, pfat_fatbin *fatbin, destination *to, const char *change,
                             size_t changed);

#endif
