/* One file of the cache: SHARD/WORK-COMPILER.bin, a header that covers every byte, then the code. */
#ifndef POLYFAT_LOADER_CACHE_ENTRY_H
#define POLYFAT_LOADER_CACHE_ENTRY_H

#include "loader/cache/cache.h"

#include <sys/stat.h>

enum {
    PF_CACHE_SHARDS = 64,
    PF_ENTRY_NAME_SIZE = 80,
    PF_ENTRY_HEADER_SIZE = 64
};

/* A path within the cache folder. */
typedef struct pf_entry_name {
    char text[PF_ENTRY_NAME_SIZE];
} pf_entry_name;

unsigned pf_shard_of(const pf_cache_key *key);
pf_entry_name pf_shard_name(unsigned shard);
pf_entry_name pf_entry_name_of(const pf_cache_key *key);

/* Visits a shard's entries until `visit` gives false. Files of any other name are not the cache's. Says
 * whether the shard could be listed. */
typedef bool pf_entry_visitor(void *context, const pf_cache_key *key, const struct stat *status);
bool pf_shard_visit(int folder, unsigned shard, pf_entry_visitor *visit, void *context);

/* Reads an entry into the empty `code`. PFAT_ERROR_NOT_FOUND, with no message, if it cannot be opened. */
pfat_status pf_entry_read(int folder, const pf_cache_key *key, pf_buffer *code);

/* An entry's time of change is the time of its last use. */
void pf_entry_touch(int folder, const pf_cache_key *key);

/* Writes a temporary file, and renames it. */
pfat_status pf_entry_write(int folder, const pf_cache_key *key, const void *code, size_t size);

/* Removes the temporary files of killed writers. Unless `no_writers`, recent ones are spared. */
void pf_entry_sweep(int folder, bool no_writers);

#endif
