#include "common/program.h"

#include "common/file.h"
#include "common/util.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STREAM_COUNT = 3,
    MAX_OUTPUT = 1 << 30,
    MAX_ERRORS = 16 << 20,
    POLL_NS = 1000000
};

/* The program's descriptors: its standard streams, and the reading end of the pipe that ends it with the
 * host. Then that pipe's writing end, which only the host holds. */
enum {
    LIFELINE = STREAM_COUNT,
    HOST_END,
    FILE_COUNT
};

static atomic_bool cancelled;

void pf_programs_cancel(void) {
    atomic_store(&cancelled, true);
}

/* Moves a descriptor past the numbers that the program gets, which a daemon may have left free. */
static int move_up(int fd) {
    const int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FILE_COUNT);
    if (fd >= 0)
        close(fd);
    return moved;
}

static pfat_status open_files(int files[FILE_COUNT]) {
    int ends[2] = {-1, -1};
    bool opened = pipe2(ends, O_CLOEXEC) == 0;
    files[LIFELINE] = move_up(ends[0]);
    files[HOST_END] = move_up(ends[1]);
    for (int i = 0; i < STREAM_COUNT; i++)
        files[i] = move_up(memfd_create("polyfat", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    for (int i = 0; i < FILE_COUNT; i++)
        opened &= files[i] >= 0;
    return opened ? PFAT_OK : pf_fail_errno("cannot create the files to run a program");
}

/* The program inherits the reading end of a pipe that nobody writes to. When the host dies the other end
 * closes, and the kernel reports that event with SIGKILL to the program's process group. Unlike
 * PR_SET_PDEATHSIG, this reaches the program's children too, and needs no code between fork and exec. */
static void arm_lifeline(int lifeline, pid_t group) {
    if (fcntl(lifeline, F_SETOWN, -group) == 0 && fcntl(lifeline, F_SETSIG, SIGKILL) == 0)
        (void)fcntl(lifeline, F_SETFL, O_ASYNC);
}

static pfat_status rewind_file(int fd) {
    return lseek(fd, 0, SEEK_SET) == 0 ? PFAT_OK : pf_fail_errno("cannot rewind a file in memory");
}

static int prepare_files(posix_spawn_file_actions_t *actions, const int files[FILE_COUNT]) {
    int error = 0;
    for (int i = 0; i <= LIFELINE && !error; i++)
        error = posix_spawn_file_actions_adddup2(actions, files[i], i);
#if __GLIBC_PREREQ(2, 34)
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(actions, LIFELINE + 1);
#endif
    return error;
}

static void list_environment(const char *variable, pf_buffer *list) {
    const size_t name_length = variable ? strcspn(variable, "=") + 1 : 0;
    for (char **entry = environ; entry && *entry; entry++)
        if (!variable || strncmp(*entry, variable, name_length) != 0)
            pf_buffer_append(list, (const void *)entry, sizeof *entry);
    const char *const ending[] = {variable, NULL};
    pf_buffer_append(list, (const void *)ending, sizeof ending);
}

/* The child starts with default signals, whatever the host blocks or ignores. */
static pfat_status spawn(const pf_program_job *job, const int files[FILE_COUNT], pid_t *out_child) {
    pf_buffer environment = {0};
    list_environment(job->variable, &environment);
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = environment.failed ? ENOMEM : prepare_files(&actions, files);
    if (!error)
        error = posix_spawn(out_child, job->argv[0], &actions, &attributes, (char *const *)job->argv,
                            (char *const *)environment.data);
    pf_buffer_free(&environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = error;
    return error ? pf_fail_errno("cannot start %s", job->argv[0]) : PFAT_OK;
}

static bool is_larger(int fd, off_t limit) {
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_size > limit;
}

static bool is_flooded(const int files[FILE_COUNT]) {
    return is_larger(files[STDOUT_FILENO], MAX_OUTPUT) || is_larger(files[STDERR_FILENO], MAX_ERRORS);
}

/* Ends the child's whole group, before waiting frees the child's number for another process. */
static pf_program_result stop(pid_t child, pf_program_end reason, int code) {
    kill(-child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return (pf_program_result){reason, code};
}

/* Polls, because no way of blocking on one child has a time limit, works on every kernel and leaves the
 * host's signals alone. */
static pf_program_result await(const pf_program_job *job, pid_t child, const int files[FILE_COUNT]) {
    const uint64_t deadline = pf_now_ns() + ((uint64_t)job->timeout_ms * 1000000U);
    for (;;) {
        siginfo_t ended = {0};
        if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) < 0)
            return (pf_program_result){.end = PF_PROGRAM_REAPED}; /* closing the lifeline ends its children */
        if (ended.si_pid == child)
            return stop(child, ended.si_code == CLD_EXITED ? PF_PROGRAM_EXITED : PF_PROGRAM_SIGNALED,
                        ended.si_status);
        if (atomic_load(&cancelled))
            return stop(child, PF_PROGRAM_CANCELLED, 0);
        if (job->timeout_ms && pf_now_ns() > deadline)
            return stop(child, PF_PROGRAM_TIMED_OUT, 0);
        if (is_flooded(files))
            return stop(child, PF_PROGRAM_FLOODED, 0);
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
}

/* A child that has left the program's group outlives it, and nothing would watch what that one writes. */
static void forbid_growth(const int files[FILE_COUNT]) {
    for (int i = 0; i < STREAM_COUNT; i++)
        (void)fcntl(files[i], F_ADD_SEALS, F_SEAL_GROW);
}

static pfat_status collect(int fd, size_t limit, pf_buffer *out) {
    PF_TRY(rewind_file(fd));
    return pf_read_rest(fd, limit, out);
}

static pfat_status run_with(const pf_program_job *job, int files[FILE_COUNT], pf_buffer *output,
                            pf_buffer *errors, pf_program_result *result) {
    PF_TRY(open_files(files));
    PF_TRY(pf_write_all(files[STDIN_FILENO], job->input, job->input_size));
    PF_TRY(rewind_file(files[STDIN_FILENO]));
    pid_t child = 0;
    PF_TRY(spawn(job, files, &child));
    arm_lifeline(files[LIFELINE], child);
    *result = await(job, child, files);
    forbid_growth(files);
    if (is_flooded(files)) {
        result->end = PF_PROGRAM_FLOODED;
        return PFAT_OK;
    }
    PF_TRY(collect(files[STDOUT_FILENO], MAX_OUTPUT, output));
    return collect(files[STDERR_FILENO], MAX_ERRORS, errors);
}

pfat_status pf_program_run(const pf_program_job *job, pf_buffer *output, pf_buffer *errors,
                           pf_program_result *result) {
    int files[FILE_COUNT];
    const pfat_status status = run_with(job, files, output, errors, result);
    for (int i = FILE_COUNT; i-- > 0;)
        if (files[i] >= 0)
            close(files[i]);
    return status;
}
