/* The cache's locks: single bytes of the ledger file, so that there are no lock files to clean up.
 *
 * They are open-file-description locks. Threads exclude each other as processes do, closing some other
 * descriptor releases nothing, and the kernel releases those of a killed process. */
#ifndef POLYFAT_LOADER_CACHE_LOCK_H
#define POLYFAT_LOADER_CACHE_LOCK_H

#include "loader/cache/cache.h"

typedef enum pf_lock_result {
    PF_LOCK_HELD,
    PF_LOCK_BUSY,
    PF_LOCK_UNAVAILABLE /* the file system has no locks */
} pf_lock_result;

/* A new description of the ledger file, or -1. */
int pf_lock_file_open(int folder);

/* Releases the description's locks, even if a forked child shares it. */
void pf_lock_file_close(int file);

/* The right to add and remove entries. */
pf_lock_result pf_lock_for_writing(int file);

/* The right to compile for a key. PF_LOCK_BUSY also when waiting longer would be in vain. */
pf_lock_result pf_lock_for_compiling(int file, const pf_cache_key *key, uint32_t wait_ms);

#endif
