#include "fatbin/util/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct pf_map_slot {
    uint64_t key;
    size_t value_plus_one; /* zero in an empty slot */
};

uint64_t pf_hash(pf_slice bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

static struct pf_map_slot *slot_for(const pf_map *map, uint64_t key) {
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
    for (size_t at = (size_t)(key * golden_ratio >> 32);; at++) {
        struct pf_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->value_plus_one || slot->key == key)
            return slot;
    }
}

size_t pf_map_get(const pf_map *map, uint64_t key) {
    return map->capacity ? slot_for(map, key)->value_plus_one - 1 : SIZE_MAX;
}

static pfat_status grow(pf_map *map) {
    pf_map grown = {.capacity = map->capacity ? 2 * map->capacity : 16, .count = map->count};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return pf_out_of_memory();
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value_plus_one)
            *slot_for(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return PFAT_OK;
}

pfat_status pf_map_put(pf_map *map, uint64_t key, size_t value) {
    if (2 * map->count >= map->capacity)
        PF_TRY(grow(map));
    struct pf_map_slot *slot = slot_for(map, key);
    map->count += !slot->value_plus_one;
    *slot = (struct pf_map_slot){key, value + 1};
    return PFAT_OK;
}

void pf_map_clear(pf_map *map) {
    if (map->slots)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void pf_map_free(pf_map *map) {
    free(map->slots);
    *map = (pf_map){0};
}
