#include "loader/cache/folder.h"

#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHOOSE_ANOTHER "set POLYFAT_CACHE_DIR to a folder of your own"

static const char *explain_errno(void) {
    switch (errno) {
    case EACCES:
    case EPERM:
        return "permission to use the folder is denied; " CHOOSE_ANOTHER;
    case EROFS:
        return "the folder is on a read-only file system; " CHOOSE_ANOTHER;
    case ENOSPC:
    case EDQUOT:
        return "the disk is full; free some space";
    case ENOTDIR:
        return "the path leads through a file; " CHOOSE_ANOTHER;
    default:
        return "the folder cannot be opened; " CHOOSE_ANOTHER;
    }
}

static bool is_ours_or_roots(const struct stat *status) {
    return status->st_uid == geteuid() || status->st_uid == 0;
}

/* The XDG specification says to ignore a relative path. */
static const char *absolute_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

const char *pf_folder_locate(const char *chosen, pf_buffer *path) {
    if (chosen && chosen[0]) {
        char here[PATH_MAX];
        if (chosen[0] != '/' && getcwd(here, sizeof here))
            pf_buffer_printf(path, "%s/", here);
        pf_buffer_printf(path, "%s", chosen);
        return NULL;
    }
    const char *xdg = absolute_variable("XDG_CACHE_HOME");
    const char *base = xdg ? xdg : absolute_variable("HOME");
    if (!base)
        return "neither XDG_CACHE_HOME nor HOME is an absolute path; " CHOOSE_ANOTHER;
    /* Under `sudo -E`, root would leave folders in the user's home that the user cannot write. */
    struct stat status;
    if (stat(base, &status) == 0 && !is_ours_or_roots(&status))
        return "the home folder belongs to another user; " CHOOSE_ANOTHER;
    pf_buffer_printf(path, "%s%s/polyfat", base, xdg ? "" : "/.cache");
    return NULL;
}

static const char *why_untrusted(int folder, pf_folder_use use) {
    struct stat status;
    if (fstat(folder, &status) != 0)
        return explain_errno();
    if (use == PF_FOLDER_SHARED)
        return status.st_mode & S_IWOTH ? "anyone can write to the folder; run chmod o-w on it" : NULL;
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        return "others can write to the folder; run chmod 700 on it, or " CHOOSE_ANOTHER;
    return is_ours_or_roots(&status) ? NULL : "the folder belongs to another user; " CHOOSE_ANOTHER;
}

int pf_folder_open(const char *path, pf_folder_use use, const char **problem) {
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int folder = open(path, flags);
    if (folder < 0 && errno == ENOENT && use == PF_FOLDER_WRITE && pf_create_folders(path, 0700))
        folder = open(path, flags);
    if (folder < 0) {
        if (errno == EACCES && use == PF_FOLDER_SHARED)
            *problem = "permission to read the folder is denied; run chmod -R a+rX on it";
        else
            *problem = errno == ENOENT && use != PF_FOLDER_WRITE ? NULL : explain_errno();
        return -1;
    }
    *problem = why_untrusted(folder, use);
    if (!*problem)
        return folder;
    (void)close(folder);
    return -1;
}

const char *pf_folder_problem(const char *path) {
    const char *problem = NULL;
    const int folder = pf_folder_open(path, PF_FOLDER_READ, &problem);
    if (folder >= 0)
        (void)close(folder);
    if (problem)
        return problem;
    char nearest[PATH_MAX];
    (void)snprintf(nearest, sizeof nearest, "%s", path); /* open took it, so it fits */
    while (access(nearest[0] ? nearest : "/", W_OK | X_OK) != 0) {
        char *slash = strrchr(nearest, '/');
        if (errno != ENOENT || !slash)
            return explain_errno();
        *slash = 0;
    }
    return NULL;
}

DIR *pf_folder_list(int folder, const char *name) {
    const int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !listing)
        (void)close(fd);
    return listing;
}
