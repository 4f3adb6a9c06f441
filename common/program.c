#include "common/program.h"

#include "common/file.h"
#include "common/util.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STREAM_COUNT = 3,
    MAX_OUTPUT = 1 << 30,
    MAX_ERRORS = 16 << 20,
    POLL_NS = 2000000
};

/* Past the standard streams, whose numbers a daemon may have left free. */
static pfat_status open_memory_file(int *out_fd) {
    const int fd = memfd_create("polyfat", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    *out_fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, STREAM_COUNT);
    const pfat_status status = *out_fd < 0 ? pf_fail_errno("cannot create a file in memory") : PFAT_OK;
    if (fd >= 0)
        close(fd);
    return status;
}

static pfat_status rewind_file(int fd) {
    return lseek(fd, 0, SEEK_SET) == 0 ? PFAT_OK : pf_fail_errno("cannot rewind a file in memory");
}

static int prepare_files(posix_spawn_file_actions_t *actions, const int streams[STREAM_COUNT]) {
    int error = 0;
    for (int i = 0; i < STREAM_COUNT && !error; i++)
        error = posix_spawn_file_actions_adddup2(actions, streams[i], i);
#if __GLIBC_PREREQ(2, 34)
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(actions, STREAM_COUNT);
#endif
    return error;
}

/* The child starts with default signals, whatever the host blocks or ignores. */
static pfat_status spawn(const pf_program_job *job, const int streams[STREAM_COUNT], pid_t *out_child) {
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                  (job->timeout_ms ? POSIX_SPAWN_SETPGROUP : 0)));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = prepare_files(&actions, streams);
    if (!error)
        error =
            posix_spawn(out_child, job->argv[0], &actions, &attributes, (char *const *)job->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = error;
    return error ? pf_fail_errno("cannot start %s", job->argv[0]) : PFAT_OK;
}

static bool is_larger(int fd, off_t limit) {
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_size > limit;
}

static bool is_flooded(const int streams[STREAM_COUNT]) {
    return is_larger(streams[STDOUT_FILENO], MAX_OUTPUT) || is_larger(streams[STDERR_FILENO], MAX_ERRORS);
}

static pf_program_result stop(const pf_program_job *job, pid_t child, pf_program_end reason) {
    kill(job->timeout_ms ? -child : child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return (pf_program_result){.end = reason};
}

/* Polls, because no way of blocking on one child has a time limit, works on every kernel and leaves the
 * host's signals alone. */
static pf_program_result await(const pf_program_job *job, pid_t child, const int streams[STREAM_COUNT]) {
    const uint64_t deadline = pf_now_ns() + ((uint64_t)job->timeout_ms * 1000000U);
    for (;;) {
        int status = 0;
        const pid_t ended = waitpid(child, &status, WNOHANG);
        if (ended < 0)
            return (pf_program_result){.end = PF_PROGRAM_REAPED};
        if (ended == child && WIFSIGNALED(status))
            return (pf_program_result){PF_PROGRAM_SIGNALED, WTERMSIG(status)};
        if (ended == child)
            return (pf_program_result){PF_PROGRAM_EXITED, WEXITSTATUS(status)};
        if (job->timeout_ms && pf_now_ns() > deadline)
            return stop(job, child, PF_PROGRAM_TIMED_OUT);
        if (is_flooded(streams))
            return stop(job, child, PF_PROGRAM_FLOODED);
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
}

/* A child of the program may outlive it, and nothing would watch what that one writes. */
static void forbid_growth(const int streams[STREAM_COUNT]) {
    for (int i = 0; i < STREAM_COUNT; i++)
        (void)fcntl(streams[i], F_ADD_SEALS, F_SEAL_GROW);
}

static pfat_status collect(int fd, size_t limit, pf_buffer *out) {
    PF_TRY(rewind_file(fd));
    return pf_read_rest(fd, limit, out);
}

static pfat_status run_with(const pf_program_job *job, int streams[STREAM_COUNT], pf_buffer *output,
                            pf_buffer *errors, pf_program_result *result) {
    for (int i = 0; i < STREAM_COUNT; i++)
        PF_TRY(open_memory_file(&streams[i]));
    PF_TRY(pf_write_all(streams[STDIN_FILENO], job->input, job->input_size));
    PF_TRY(rewind_file(streams[STDIN_FILENO]));
    pid_t child = 0;
    PF_TRY(spawn(job, streams, &child));
    *result = await(job, child, streams);
    forbid_growth(streams);
    if (is_flooded(streams)) {
        result->end = PF_PROGRAM_FLOODED;
        return PFAT_OK;
    }
    PF_TRY(collect(streams[STDOUT_FILENO], MAX_OUTPUT, output));
    return collect(streams[STDERR_FILENO], MAX_ERRORS, errors);
}

pfat_status pf_program_run(const pf_program_job *job, pf_buffer *output, pf_buffer *errors,
                           pf_program_result *result) {
    int streams[STREAM_COUNT] = {-1, -1, -1};
    const pfat_status status = run_with(job, streams, output, errors, result);
    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return status;
}

bool pf_is_program(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

bool pf_find_on_path(const char *name, char out_path[PATH_MAX]) {
    for (const char *folder = secure_getenv("PATH"); folder && *folder;) {
        const size_t length = strcspn(folder, ":");
        if (folder[0] == '/' &&
            snprintf(out_path, PATH_MAX, "%.*s/%s", (int)length, folder, name) < PATH_MAX &&
            pf_is_program(out_path))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}
