#include "common/file.h"

#include "common/environment.h"
#include "common/util.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

pfat_status pf_read_at(int fd, uint64_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(fd, (uint8_t *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return pf_fail(PFAT_ERROR_CORRUPT,
                           "the file ends before byte %" PRIu64 ": it was cut short; get a whole copy",
                           offset + size);
        if (got < 0 && errno != EINTR)
            return pf_fail_errno("cannot read");
        done += got > 0 ? (size_t)got : 0;
    }
    return PFAT_OK;
}

/* After a failed read or write. Another program may have made a pipe that we share non-blocking. */
static bool should_retry(int fd, short readiness) {
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = fd, .events = readiness}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

static bool is_known_to_exceed(int fd, size_t limit) {
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || (uint64_t)file.st_size <= limit)
        return false;
    const off_t left = file.st_size - lseek(fd, 0, SEEK_CUR);
    return left > 0 && (uint64_t)left > limit;
}

pfat_status pf_read_rest(int fd, size_t limit, pf_buffer *out) {
    enum {
        CHUNK = 1 << 16
    };
    const bool too_long = is_known_to_exceed(fd, limit);
    for (const size_t start = out->size; !too_long && out->size - start <= limit;) {
        const size_t before = out->size;
        void *room = pf_buffer_extend(out, CHUNK);
        if (!room)
            return pf_out_of_memory();
        const ssize_t got = read(fd, room, CHUNK);
        pf_buffer_truncate(out, before + (got > 0 ? (size_t)got : 0));
        if (got == 0)
            return PFAT_OK;
        if (got < 0 && !should_retry(fd, POLLIN))
            return pf_fail_errno("cannot read");
    }
    return pf_fail(PFAT_ERROR_LIMIT, "the input is longer than the limit of %zu bytes", limit);
}

pfat_status pf_read_file(const char *path, size_t limit, pf_buffer *out) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pf_fail_errno("cannot open %s", path);
    const pfat_status status = pf_read_rest(fd, limit, out);
    close(fd);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s", path);
}

pfat_status pf_write_all(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t put = write(fd, (const uint8_t *)bytes + done, size - done);
        if (put < 0 && !should_retry(fd, POLLOUT))
            return pf_fail_errno("cannot write");
        done += put > 0 ? (size_t)put : 0;
    }
    return PFAT_OK;
}

pfat_status pf_scratch_create(char out_folder[PATH_MAX]) {
    const char *parent = pf_environment("TMPDIR");
    parent = parent ? parent : "/tmp";
    (void)snprintf(out_folder, PATH_MAX, "%s/polyfat-XXXXXX", parent);
    return mkdtemp(out_folder) ? PFAT_OK
                               : pf_fail_errno("cannot create a folder in %s (TMPDIR names another)", parent);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place) {
    (void)file, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

void pf_scratch_remove(const char *folder) {
    enum {
        OPEN_FOLDERS = 8
    };
    (void)nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

pfat_status pf_scratch_write(const char *path, const void *bytes, size_t size) {
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return pf_fail_errno("cannot create %s", path);
    const pfat_status status = pf_write_all(fd, bytes, size);
    close(fd);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s", path);
}

uint64_t pf_unique_number(void) {
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) != sizeof number)
        number = pf_now_ns() ^ ((uint64_t)gettid() << 40);
    return number;
}

bool pf_create_folders(const char *path, mode_t mode) {
    char partial[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(partial, sizeof partial, "%s", path) >= PATH_MAX)
        return false;
    for (char *slash = strchr(partial + (*path == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        if (access(partial, F_OK) != 0 && mkdir(partial, mode) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return mkdir(path, mode) == 0 || errno == EEXIST;
}

/* stat comes first, since it heeds fs.protected_symlinks and readlink does not. */
bool pf_follow_links(const char *path, char out_path[PATH_MAX]) {
    enum {
        MAX_LINKS = 40 /* as in the kernel */
    };
    struct stat file;
    if (stat(path, &file) == 0)
        return realpath(path, out_path) != NULL;
    if (errno != ENOENT)
        return false;
    (void)snprintf(out_path, PATH_MAX, "%s", path);
    for (int links = 0; links <= MAX_LINKS; links++) {
        char target[PATH_MAX];
        const ssize_t length = readlink(out_path, target, sizeof target);
        if (length <= 0)
            return true;
        char *name = *target == '/' ? out_path : basename(out_path);
        const int room = (int)(out_path + PATH_MAX - name);
        errno = ENAMETOOLONG;
        if (snprintf(name, (size_t)room, "%.*s", (int)length, target) >= room)
            return false;
    }
    errno = ELOOP;
    return false;
}

/* A file with no name vanishes if the process is killed. It can be named later only through /proc, and not
 * every file system has such files. */
static int open_unnamed(const char *path, int folder_length) {
    char folder[PATH_MAX];
    const int length = snprintf(folder, sizeof folder, "%.*s.", folder_length, path);
    if (length >= PATH_MAX || access("/proc/self/fd", X_OK) != 0)
        return -1;
    return open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
}

static pfat_status give_name(pf_output *output) {
    char link[32];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", output->fd);
    output->named = linkat(AT_FDCWD, link, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0;
    return output->named ? PFAT_OK : pf_fail_errno("cannot create it");
}

/* The temporary file sits beside the final one, since a rename cannot cross file systems. Its name is short,
 * so that it fits wherever the final name does. */
static pfat_status open_temporary(pf_output *output) {
    const char *slash = strrchr(output->path, '/');
    const int folder_length = slash ? (int)(slash + 1 - output->path) : 0;
    pf_buffer name = {0};
    pf_buffer_printf(&name, "%.*s.polyfat-%016" PRIx64 ".tmp", folder_length, output->path,
                     pf_unique_number());
    PF_TRY(pf_buffer_status(&name));
    output->temporary = pf_buffer_take(&name).data;
    output->fd = open_unnamed(output->path, folder_length);
    if (output->fd >= 0)
        return PFAT_OK;
    output->fd = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    output->named = output->fd >= 0;
    return output->fd < 0 ? pf_fail_errno("cannot create it") : PFAT_OK;
}

/* Only root may give a file away, and others may give it only to a group of their own. */
static void keep_ownership(int fd, const struct stat *old) {
    if (fchown(fd, old->st_uid, old->st_gid) != 0)
        (void)!fchown(fd, (uid_t)-1, old->st_gid);
    (void)fchmod(fd, old->st_mode & 0777);
}

pfat_status pf_output_open(const char *path, pf_output *output) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const bool direct = exists && !S_ISREG(old.st_mode);
    char followed[PATH_MAX];
    *output = (pf_output){.fd = -1};
    if (!direct && !pf_follow_links(path, followed))
        return pf_fail_errno("%s: cannot create it", path);
    output->path = strdup(direct ? path : followed);
    if (!output->path)
        return pf_out_of_memory();

    pfat_status status = PFAT_OK;
    if (direct) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
        status = output->fd < 0 ? pf_fail_errno("cannot write to it") : PFAT_OK;
    } else {
        status = open_temporary(output);
        if (status == PFAT_OK && exists)
            keep_ownership(output->fd, &old);
    }
    return status == PFAT_OK ? PFAT_OK : pf_output_close(output, status);
}

pfat_status pf_output_close(pf_output *output, pfat_status status) {
    const bool created = output->temporary && output->fd >= 0;
    if (status == PFAT_OK && created && !output->skips_sync && fsync(output->fd) != 0)
        status = pf_fail_errno("cannot write");
    if (status == PFAT_OK && created && !output->named)
        status = give_name(output);
    if (output->fd >= 0 && close(output->fd) != 0 && status == PFAT_OK)
        status = pf_fail_errno("cannot write");
    if (status == PFAT_OK && created && rename(output->temporary, output->path) != 0)
        status = pf_fail_errno("cannot replace it");
    if (status != PFAT_OK) {
        if (output->named)
            (void)unlink(output->temporary);
        pf_add_context("%s", output->path);
    }
    free(output->temporary);
    free(output->path);
    *output = (pf_output){.fd = -1};
    return status;
}

pfat_status pf_replace_file(const char *path, const void *bytes, size_t size) {
    pf_output output;
    PF_TRY(pf_output_open(path, &output));
    return pf_output_close(&output, pf_write_all(output.fd, bytes, size));
}
