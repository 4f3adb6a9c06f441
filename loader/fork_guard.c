#include "loader/fork_guard.h"

#include "common/error.h"

#include <sys/mman.h>

void pf_fork_guard_init(pf_fork_guard *guard) {
    void *page =
        mmap(NULL, sizeof *guard->marker, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    if (madvise(page, sizeof *guard->marker, MADV_WIPEONFORK) == 0)
        guard->marker = page;
    else
        munmap(page, sizeof *guard->marker);
}

void pf_fork_guard_destroy(pf_fork_guard *guard) {
    if (guard->marker)
        munmap((void *)guard->marker, sizeof *guard->marker);
}

pfat_status pf_fork_guard_arm(pf_fork_guard *guard) {
    if (pf_forked(guard))
        return pf_fail_forked();
    atomic_store(&guard->owner, getpid());
    if (guard->marker)
        atomic_store(guard->marker, true);
    return PFAT_OK;
}

pfat_status pf_fail_forked(void) {
    return pf_fail(PFAT_ERROR_FORKED,
                   "this process was forked after init: a GPU driver does not survive a fork; fork before "
                   "listing or opening devices, or start the child with exec or spawn");
}
