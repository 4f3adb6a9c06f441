/* Adding and removing entries within the size limit.
 *
 * The ledger remembers each shard's size and oldest entry, so that a store need not look at every file. It is
 * only a hint: a shard is measured again when something else has changed its folder, when a writer
 * was killed in it, and now and then regardless. A missing or damaged ledger is rebuilt. */
#ifndef POLYFAT_LOADER_CACHE_LEDGER_H
#define POLYFAT_LOADER_CACHE_LEDGER_H

#include "loader/cache/cache.h"

/* Evicts first and writes second, so that the folder stays within `max_size` throughout. */
pfat_status pf_ledger_store(int folder, uint64_t max_size, const pf_cache_key *key, const void *code,
                            size_t size);

pfat_status pf_ledger_clear(int folder);

#endif
