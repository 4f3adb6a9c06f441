/* The disk cache of compiled code. Every failure is a miss, and leaves pfat_last_error() alone. All calls may
 * run on several threads at once. */
#ifndef POLYFAT_LOADER_CACHE_H
#define POLYFAT_LOADER_CACHE_H

#include "common/buffer.h"
#include "common/digest.h"

#include <polyfat.h>

typedef struct pf_cache pf_cache;

typedef struct pf_cache_key {
    pf_digest work;     /* the image, its options and the target */
    pf_digest compiler; /* the compilers' identities. In a read-only folder, any will do */
} pf_cache_key;

/* Called with an entry that passed its checks, which it may take. Returns false to try the next one. */
typedef bool pf_cache_accept(void *context, pf_buffer *code);

/* `settings` have the environment and the defaults applied, except that cache_dir may be NULL; they outlive
 * the cache. Creates nothing on disk. Fails only for lack of memory. */
pfat_status pf_cache_open(const pfat_runtime_options *settings, pf_cache **out_cache);
void pf_cache_close(pf_cache *cache);

/* Each offers entries until one is accepted, and says whether one was. Neither takes a lock. */
bool pf_cache_find_read_only(pf_cache *cache, const pf_cache_key *key, pf_cache_accept *accept,
                             void *context);
bool pf_cache_find(pf_cache *cache, const pf_cache_key *key, pf_cache_accept *accept, void *context);

/* Waits up to cache_wait_ms to become the key's only compiler. Gives -1 if it did not. Either way, look for
 * the entry again, and compile if there is none. */
int pf_cache_lock(pf_cache *cache, const pf_cache_key *key);
void pf_cache_unlock(int lock);

/* Looks in the read-only folders and then the user's own. After a miss, if `out_lock` is given, it locks the
 * key and looks again, since the lock's last holder may have stored the entry. Unlock `*out_lock` in any
 * case. */
bool pf_cache_search(pf_cache *cache, const pf_cache_key *key, pf_cache_accept *accept, void *context,
                     int *out_lock);

/* Publishes an entry, replacing any other of that key, and keeps the folder within its size. */
void pf_cache_store(pf_cache *cache, const pf_cache_key *key, const void *code, size_t size);

/* For pfat_cache_get_info. */
pfat_cache_info pf_cache_describe(pf_cache *cache);

/* Unlike the calls above, it reports its failures. */
pfat_status pf_cache_clear(pf_cache *cache);

#endif
