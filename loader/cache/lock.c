#include "loader/cache/lock.h"

#include "common/util.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    WRITING_BYTE = 0,
    WRITING_WAIT_MS = 5000, /* a writer that takes longer has been stopped */
    FIRST_PAUSE_NS = 100 * 1000,
    LONGEST_PAUSE_NS = 5 * 1000 * 1000
};

/* Locks are polled, because only a signal can end a blocking wait, and a library must not use signals. */
typedef struct waiter {
    uint64_t deadline_ns;
    long pause_ns;
} waiter;

static waiter waiter_for(uint32_t wait_ms) {
    return (waiter){pf_now_ns() + ((uint64_t)wait_ms * 1000000), FIRST_PAUSE_NS};
}

static bool pause_before_retry(waiter *self) {
    if (pf_now_ns() >= self->deadline_ns)
        return false;
    (void)nanosleep(&(struct timespec){.tv_nsec = self->pause_ns}, NULL);
    if (self->pause_ns < LONGEST_PAUSE_NS)
        self->pause_ns *= 2;
    return true;
}

static struct flock one_byte(off_t byte) {
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

static pf_lock_result try_lock(int file, off_t byte) {
    struct flock range = one_byte(byte);
    if (fcntl(file, F_OFD_SETLK, &range) == 0)
        return PF_LOCK_HELD;
    return errno == EAGAIN || errno == EACCES || errno == EINTR ? PF_LOCK_BUSY : PF_LOCK_UNAVAILABLE;
}

static bool is_locked(int file, off_t byte) {
    struct flock range = one_byte(byte);
    return fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

int pf_lock_file_open(int folder) {
    return openat(folder, "polyfat-ledger", O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
}

void pf_lock_file_close(int file) {
    struct flock everything = {.l_type = F_UNLCK, .l_whence = SEEK_SET};
    (void)fcntl(file, F_OFD_SETLK, &everything);
    (void)close(file);
}

pf_lock_result pf_lock_for_writing(int file) {
    waiter self = waiter_for(WRITING_WAIT_MS);
    pf_lock_result result = try_lock(file, WRITING_BYTE);
    while (result == PF_LOCK_BUSY && pause_before_retry(&self))
        result = try_lock(file, WRITING_BYTE);
    return result;
}

/* A key owns this byte and the next, far past the end of the file. */
static off_t first_byte_of(const pf_cache_key *key) {
    uint64_t hash = 0;
    memcpy(&hash, pf_digest_of(key, sizeof *key).bytes, sizeof hash);
    return (off_t)(((hash >> 3) + 1) * 2);
}

/* A holder that leaves no entry may have been killed, so one waiter takes over, and marks that on the key's
 * second byte. If it leaves none either, then the code does not compile or cannot be stored: the other
 * waiters stop queueing, or the last of N would wait for N compiles. */
pf_lock_result pf_lock_for_compiling(int file, const pf_cache_key *key, uint32_t wait_ms) {
    const off_t byte = first_byte_of(key);
    pf_lock_result result = try_lock(file, byte);
    if (result != PF_LOCK_BUSY)
        return result;
    bool saw_takeover = false;
    for (waiter self = waiter_for(wait_ms); result == PF_LOCK_BUSY && pause_before_retry(&self);) {
        const bool taken_over = is_locked(file, byte + 1);
        if (saw_takeover && !taken_over)
            return PF_LOCK_BUSY;
        saw_takeover = taken_over;
        result = try_lock(file, byte);
    }
    if (result == PF_LOCK_HELD)
        (void)try_lock(file, byte + 1);
    return result;
}
