#include "tools/polyfat/files.h"

#include "common/file.h"
#include "common/util.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_dash(const char *path) {
    return strcmp(path, "-") == 0;
}

const char *input_name(const char *path) {
    return is_dash(path) ? "stdin" : path;
}

pfat_status within_input(pfat_status status, const char *path) {
    const char *name = input_name(path);
    const size_t length = strlen(name);
    if (status != PFAT_OK &&
        (strncmp(pfat_last_error(), name, length) != 0 || pfat_last_error()[length] != ':'))
        pf_add_context("%s", name);
    return status;
}

pfat_status no_such_images(const invocation *call) {
    return pf_fail(PFAT_ERROR_NOT_FOUND, "%s has no such images; 'polyfat list' shows what it has",
                   input_name(operand(call, 0)));
}

bool same_file(const char *path, const char *other_path) {
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

pfat_status read_input(const char *path, size_t limit, pf_buffer *out) {
    struct stat file;
    if ((is_dash(path) ? fstat(STDIN_FILENO, &file) : stat(path, &file)) == 0 && !S_ISREG(file.st_mode))
        limit = pf_min(limit, PFAT_MAX_STREAM_SIZE);
    return is_dash(path) ? within_input(pf_read_rest(STDIN_FILENO, limit, out), path)
                         : pf_read_file(path, limit, out);
}

/* The descriptor is read, not /dev/stdin opened: that fails for a socket, and for another user's pipe. */
static pfat_status open_stdin(const pfat_open_options *options, pfat_fatbin **out_fatbin) {
    if (isatty(STDIN_FILENO))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "stdin is a terminal: pipe a file in, or name one");
    pf_buffer bytes = {0};
    pfat_status status = pf_read_rest(STDIN_FILENO, PFAT_MAX_STREAM_SIZE, &bytes);
    if (status == PFAT_OK)
        status = pfat_fatbin_open(pf_buffer_text(&bytes), bytes.size, options, out_fatbin);
    pf_buffer_free(&bytes);
    return within_input(status, "-");
}

pfat_status open_input(const invocation *call, const char *path, pfat_fatbin **out_fatbin) {
    *out_fatbin = NULL;
    const pfat_open_options options = {sizeof options, has_option(call, "deep") ? PFAT_OPEN_DEEP : 0};
    if (is_dash(path))
        return open_stdin(&options, out_fatbin);
    PF_TRY(pfat_fatbin_open_file(path, &options, out_fatbin));

    const pfat_format format = pfat_fatbin_format(*out_fatbin);
    const char *output = option_value(call, "output");
    if (!output || (format != PFAT_FORMAT_HOST && format != PFAT_FORMAT_ARCHIVE) || !same_file(path, output))
        return PFAT_OK;
    pfat_fatbin_release(*out_fatbin);
    *out_fatbin = NULL;
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                   "%s: writing over it would lose its host code; give -o another name", path);
}

pfat_status with_input(invocation *call, pfat_status (*use)(invocation *call, pfat_fatbin *fatbin)) {
    pfat_fatbin *fatbin = NULL;
    PF_TRY(open_input(call, operand(call, 0), &fatbin));
    const pfat_status status = use(call, fatbin);
    pfat_fatbin_release(fatbin);
    return status;
}

/* The lock's last holder may have replaced the file, so the lock counts only if the path still leads to the
 * file that was locked. */
static int lock_file(const char *path) {
    for (;;) {
        struct stat named;
        struct stat locked;
        const int fd =
            stat(path, &named) == 0 && S_ISREG(named.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
        if (fd < 0 || flock(fd, LOCK_EX) != 0 || fstat(fd, &locked) != 0 || stat(path, &named) != 0 ||
            named.st_ino == locked.st_ino)
            return fd;
        close(fd);
    }
}

static bool folder_of_output(const char *path, char out_folder[PATH_MAX], char out_name[PATH_MAX]) {
    if (!pf_follow_links(path, out_folder))
        return false;
    char *name = basename(out_folder);
    memcpy(out_name, name, strlen(name) + 1);
    if (name == out_folder)
        *name++ = '.';
    *name = 0;
    return true;
}

bool same_output(const char *path, const char *other_path) {
    char folders[2][PATH_MAX];
    char names[2][PATH_MAX];
    return same_file(path, other_path) ||
           (folder_of_output(path, folders[0], names[0]) &&
            folder_of_output(other_path, folders[1], names[1]) && strcmp(names[0], names[1]) == 0 &&
            same_file(folders[0], folders[1]));
}

/* The folder's lock stands in for that of a file that is not there. Its last holder may have made the file.
 */
int lock_output(const char *path) {
    char folder[PATH_MAX];
    char name[PATH_MAX];
    if (access(path, F_OK) == 0 || !folder_of_output(path, folder, name))
        return lock_file(path);
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && access(path, F_OK) != 0)
        return fd;
    unlock_file(fd);
    return lock_file(path);
}

void unlock_file(int lock) {
    if (lock >= 0)
        close(lock);
}

bool replaces_input(const invocation *call) {
    const char *output = option_value(call, "output");
    return !output || same_file(operand(call, 0), output);
}

int lock_replaced_input(const invocation *call) {
    const char *output = option_value(call, "output");
    for (size_t i = 0; i < operand_count(call); i++)
        if (!output || same_file(operand(call, i), output))
            return lock_file(operand(call, i));
    return -1;
}

pfat_status with_editable_input(invocation *call, pfat_status (*use)(invocation *call, pfat_fatbin *fatbin)) {
    const int lock = lock_replaced_input(call);
    const pfat_status status = with_input(call, use);
    unlock_file(lock);
    return status;
}
