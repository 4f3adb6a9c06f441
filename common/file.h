/* Whole reads and writes, and files that appear complete or not at all. */
#ifndef POLYFAT_COMMON_FILE_H
#define POLYFAT_COMMON_FILE_H

#include "common/buffer.h"

#include <limits.h>
#include <sys/types.h>

/* PFAT_ERROR_CORRUPT if the file ends first. */
pfat_status pf_read_at(int fd, uint64_t offset, void *bytes, size_t size);

/* Appends all that remains of a file or pipe. PFAT_ERROR_LIMIT if that is more than `limit` bytes. */
pfat_status pf_read_rest(int fd, size_t limit, pf_buffer *out);

/* Appends a whole file, up to the same limit. The message of a failure names it. */
pfat_status pf_read_file(const char *path, size_t limit, pf_buffer *out);

pfat_status pf_write_all(int fd, const void *bytes, size_t size);

/* The name that writing to `path` would create or replace, after any symbolic links. It need not exist.
 * False, with errno set, if the system would not follow them. */
bool pf_follow_links(const char *path, char out_path[PATH_MAX]);

/* As `mkdir -p`. False, with errno set, unless something of that name exists afterwards. */
bool pf_create_folders(const char *path, mode_t mode);

/* A file being written in place of `path`, which keeps its old contents until the commit. A symbolic link is
 * followed, and an existing file's mode is kept. A pipe or device is written directly. */
typedef struct pf_output {
    int fd;
    bool named;      /* whether `temporary` exists yet */
    bool skips_sync; /* the caller may set it: a power cut can then leave the file empty */
    char *path;
    char *temporary; /* NULL when writing directly */
} pf_output;

pfat_status pf_output_open(const char *path, pf_output *output);

/* Publishes the file if `status` is PFAT_OK, and discards it otherwise. Gives the first failure. */
pfat_status pf_output_close(pf_output *output, pfat_status status);

/* All three steps at once. */
pfat_status pf_replace_file(const char *path, const void *bytes, size_t size);

/* A new private folder under $TMPDIR, and its removal with all that it holds. */
pfat_status pf_scratch_create(char out_folder[PATH_MAX]);
void pf_scratch_remove(const char *folder);

/* Writes a file in such a folder, without waiting for the disk. */
pfat_status pf_scratch_write(const char *path, const void *bytes, size_t size);

/* For names that no other thread, process or host will pick. */
uint64_t pf_unique_number(void);

#endif
