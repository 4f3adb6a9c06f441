/* File systems that fail. The linker routes the cache's system calls through the wrappers here. */
#include "tests/cache/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    int countdown;      /* the call that brings it to zero fails */
    const char *always; /* every call of this name fails */
    int error;          /* with this errno, or with none by killing the process */
    bool struck;
    bool no_locks;
} fault;

static bool strikes(const char *call) {
    const bool due = fault.countdown == 1;
    fault.countdown -= fault.countdown > 0;
    if (!due && !(fault.always && strcmp(call, fault.always) == 0))
        return false;
    if (!fault.error)
        (void)raise(SIGKILL);
    fault.struck = true;
    errno = fault.error;
    return true;
}

#define WRAP(type, name, parameters, arguments)                                                              \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters {                                                                          \
        return strikes(#name) ? -1 : __real_##name arguments;                                                \
    }

WRAP(int, openat64, (int dir, const char *name, int flags, mode_t mode), (dir, name, flags, mode))
WRAP(int, renameat, (int dir, const char *name, int to_dir, const char *to), (dir, name, to_dir, to))
WRAP(int, unlinkat, (int dir, const char *name, int flags), (dir, name, flags))
WRAP(int, mkdirat, (int dir, const char *name, mode_t mode), (dir, name, mode))
WRAP(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size < KIB ? size : KIB))
WRAP(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off_t at), (fd, bytes, size, at))

int __real_fcntl64(int fd, int command, void *argument);

int __wrap_fcntl64(int fd, int command, void *argument) {
    errno = ENOLCK;
    return fault.no_locks ? -1 : __real_fcntl64(fd, command, argument);
}

/* A full cache, so that each store evicts too. */
static void fill_up(fixture *self) {
    memset(&fault, 0, sizeof fault);
    self->settings.cache_max_size = 64 * KIB;
    for (unsigned i = 0; i < 12; i++)
        assert_int_equal(load(self, i), COMPILED);
}

static void expect_recovery(fixture *self, unsigned number) {
    memset(&fault, 0, sizeof fault);
    assert_int_not_equal(load(self, number), WRONG_CODE);
    assert_int_equal(load(self, number), HIT);
    assert_int_equal(load(self, number + 1000000), COMPILED);
    const usage used = usage_of(self->dir);
    assert_int_equal(used.litter, 0);
    assert_in_range(used.bytes, 1, self->settings.cache_max_size * 11 / 10);
}

static const int errors[] = {EEXIST, ENOENT, ESTALE, EBUSY, ENOSPC, EDQUOT, EIO, EMFILE};

static void each_call_may_fail_in_turn(void **state) {
    fixture *self = *state;
    fill_up(self);
    unsigned number = 100;
    for (size_t i = 0; i < PF_COUNT(errors); i++) {
        int call = 0;
        for (bool struck = true; struck; number++) {
            fault.countdown = ++call;
            fault.error = errors[i];
            assert_int_equal(load(self, number), COMPILED);
            struck = fault.struck;
            expect_recovery(self, number);
        }
        assert_true(call > 10);
    }
}

static void a_kind_of_call_may_keep_failing(void **state) {
    fixture *self = *state;
    static const char *const calls[] = {"openat64", "renameat", "unlinkat", "mkdirat", "write", "pwrite64"};
    fill_up(self);
    unsigned number = 100;
    for (size_t call = 0; call < PF_COUNT(calls); call++) {
        for (size_t i = 0; i < PF_COUNT(errors); i++) {
            fault.always = calls[call];
            fault.error = errors[i];
            for (int repeat = 0; repeat < 3; repeat++)
                assert_int_equal(load(self, ++number), COMPILED);
            assert_true(fault.struck);
            assert_in_range(usage_of(self->dir).bytes, 1, self->settings.cache_max_size * 11 / 10);
            expect_recovery(self, number);
        }
    }
}

static int fatal_call;

static void load_until_killed(void *context) {
    fault.countdown = fatal_call;
    assert_int_equal(load(context, 100 + (unsigned)fatal_call), COMPILED);
}

static void a_kill_before_each_call_does_no_harm(void **state) {
    fixture *self = *state;
    fill_up(self);
    size_t partial_files = 0;
    for (fatal_call = 1;; fatal_call++) {
        const int status = wait_for_child(start_child(load_until_killed, self));
        if (status == 0)
            break;
        assert_int_equal(status, 128 + SIGKILL);
        partial_files += usage_of(self->dir).litter;
        expect_recovery(self, 100 + (unsigned)fatal_call);
    }
    assert_true(partial_files >= 4); /* some kills did land in the middle of a write */
}

static void a_file_system_without_locks_still_caches(void **state) {
    fixture *self = *state;
    fill_up(self);
    const char *live = text_of("%s/polyfat-partial-live", self->dir);
    const char *dead = text_of("%s/polyfat-partial-dead", self->dir);
    write_file(live, "x", 1);
    write_file(dead, "x", 1);
    require(utimensat(AT_FDCWD, dead, (struct timespec[2]){{.tv_sec = 1}, {.tv_sec = 1}}, 0) == 0);
    fault.no_locks = true;
    assert_int_equal(load(self, 100), COMPILED);
    assert_int_equal(load(self, 100), HIT);
    assert_int_equal(access(live, F_OK), 0);
    assert_int_not_equal(access(dead, F_OK), 0);
    expect_recovery(self, 100);
}

static void load_with_small_files(void *context) {
    fixture *self = context;
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 * KIB, 2 * KIB}) == 0);
    assert_int_equal(load(self, 1), COMPILED);
    assert_contains(self->last_warning, "file size limit");
}

static void a_file_size_limit_does_not_kill_the_process(void **state) {
    assert_int_equal(wait_for_child(start_child(load_with_small_files, *state)), 0);
}

enum {
    CANNOT_MOUNT = 77
};

static void load_on_a_full_disk(void *context) {
    fixture *self = context;
    const char *disk = scratch_dir();
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("tmpfs", disk, "tmpfs", 0, "size=256k,mode=700") != 0)
        _exit(CANNOT_MOUNT);
    become_ordinary_user(disk);
    move_fixture(self, text_of("%s/cache", disk));
    self->code_size = 100 * KIB;
    for (unsigned i = 0; i < 10; i++)
        assert_int_equal(load(self, i), COMPILED);
    assert_contains(self->last_warning, "No space left");
    assert_int_equal(usage_of(self->dir).litter, 0);
    assert_int_equal(load(self, 0), HIT);
    assert_ok(pf_cache_clear(self->cache));
    expect_recovery(self, 9);
}

static void a_really_full_disk_costs_only_the_caching(void **state) {
    const int status = wait_for_child(start_child(load_on_a_full_disk, *state));
    if (status == CANNOT_MOUNT)
        skip_because("mounting a small file system takes root; the other tests inject ENOSPC");
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cache_test(each_call_may_fail_in_turn),
        cache_test(a_kind_of_call_may_keep_failing),
        cache_test(a_kill_before_each_call_does_no_harm),
        cache_test(a_file_system_without_locks_still_caches),
        cache_test(a_file_size_limit_does_not_kill_the_process),
        cache_test(a_really_full_disk_costs_only_the_caching),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
