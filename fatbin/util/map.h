/* A hash table from 64-bit keys to numbers. Zero-initialise it. */
#ifndef POLYFAT_FATBIN_UTIL_MAP_H
#define POLYFAT_FATBIN_UTIL_MAP_H

#include "fatbin/util/cursor.h"

typedef struct pf_map {
    struct pf_map_slot *slots;
    size_t capacity;
    size_t count;
} pf_map;

/* XXH3-64: the key for some bytes, and the checksum of the .pfat format. */
uint64_t pf_hash(pf_slice bytes);

/* SIZE_MAX if the key is absent. */
size_t pf_map_get(const pf_map *map, uint64_t key);

/* Cannot fail while the map has held as many keys before. */
pfat_status pf_map_put(pf_map *map, uint64_t key, size_t value);

void pf_map_clear(pf_map *map);
void pf_map_free(pf_map *map);

#endif
