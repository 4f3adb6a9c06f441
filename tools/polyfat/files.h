/* Opening the files that a command is given. "-" is stdin. */
#ifndef POLYFAT_TOOLS_FILES_H
#define POLYFAT_TOOLS_FILES_H

#include "tools/polyfat/command.h"

#include <polyfat/fatbin.h>

#define OPTION_DEEP {.name = "deep", .help = "in host files, also look outside the usual sections"}

bool is_dash(const char *path);

/* For messages. */
const char *input_name(const char *path);

/* Puts the input's name before the message of a failure, unless it is there already. Gives `status`. */
pfat_status within_input(pfat_status status, const char *path);

/* Fails because the first operand has no images, or none that pass the filter. */
pfat_status no_such_images(const invocation *call);

bool same_file(const char *path, const char *other_path);

/* The same for files that need not exist yet. */
bool same_output(const char *path, const char *other_path);

/* Appends a whole file of any kind, up to a limit. A pipe also has that of PFAT_MAX_STREAM_SIZE. */
pfat_status read_input(const char *path, size_t limit, pf_buffer *out);

/* Heeds --deep. Refuses a host file that --output would overwrite, since its host code would be lost. */
pfat_status open_input(const invocation *call, const char *path, pfat_fatbin **out_fatbin);

/* Opens the first operand, calls `use`, and releases the fatbin. */
pfat_status with_input(invocation *call, pfat_status (*use)(invocation *call, pfat_fatbin *fatbin));

/* The same for a command that may replace its input. Such commands take turns on one file, so that the steps
 * of a parallel build do not undo each other. */
pfat_status with_editable_input(invocation *call, pfat_status (*use)(invocation *call, pfat_fatbin *fatbin));

/* Whether the result goes over the first operand: there is no --output, or it names the same file. */
bool replaces_input(const invocation *call);

/* Waits for the lock of a file that will be changed or created. Gives a descriptor that holds it, or -1 if
 * there can be none. */
int lock_output(const char *path);
void unlock_file(int lock);

/* Locks the operand that the result replaces, if any: the one that --output names, or else the first. */
int lock_replaced_input(const invocation *call);

#endif
