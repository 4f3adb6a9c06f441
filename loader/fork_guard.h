/* Notices a fork, after which a driver's threads and mappings are gone and our locks may be held for ever.
 * It uses no pthread_atfork handler, which would outlive an unloaded plugin. */
#ifndef POLYFAT_LOADER_FORK_GUARD_H
#define POLYFAT_LOADER_FORK_GUARD_H

#include <polyfat/base.h>

#include <stdatomic.h>
#include <unistd.h>

typedef struct pf_fork_guard {
    _Atomic pid_t owner; /* the process that armed it; zero before that */
    atomic_bool *marker; /* in a page that a fork zeroes, which saves a system call; NULL if there is none */
} pf_fork_guard;

void pf_fork_guard_init(pf_fork_guard *guard);
void pf_fork_guard_destroy(pf_fork_guard *guard);

/* Call it before touching a driver. PFAT_ERROR_FORKED if a parent process did so already. */
pfat_status pf_fork_guard_arm(pf_fork_guard *guard);

static inline bool pf_forked(const pf_fork_guard *guard) {
    if (guard->marker && atomic_load_explicit(guard->marker, memory_order_relaxed))
        return false;
    const pid_t owner = atomic_load(&guard->owner);
    return owner && owner != getpid();
}

pfat_status pf_fail_forked(void);

#endif
