/* Writing the fatbin that a command makes, and reporting it. "-" is stdout. */
#ifndef POLYFAT_TOOLS_DESTINATION_H
#define POLYFAT_TOOLS_DESTINATION_H

#include "tools/polyfat/command.h"
#include "tools/support/json.h"

#include <polyfat/fatbin.h>

#define OPTION_OUTPUT(description, is_required)                                                              \
    {.name = "output", .letter = 'o', .value = "OUT", .help = (description), .required = (is_required)}
#define OPTION_EDIT_OUTPUT OPTION_OUTPUT("leave FILE alone, and write the result to this .pfat", false)
#define WRITE_OPTIONS                                                                                        \
    {.name = "compress", .value = "LEVEL", .help = "none, fast, default or best"},                           \
        {.name = "jobs", .letter = 'j', .value = "N", .help = "work on N threads (default: all cores)"},     \
        OPTION_QUIET, OPTION_JSON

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
