#include "tests/fuzz/reseal.h"

#include "common/digest.h"
#include "fatbin/util/map.h"

#include <string.h>

enum {
    HEADER_SIZE = 40
};

/* The cursors run over bytes that the caller lets us change. */
static void overwrite(pf_slice place, const void *bytes) {
    memcpy((uint8_t *)place.data, bytes, place.size);
}

/* Gives the bytes of a raw block. */
static pf_slice reseal_block(pf_cursor *cursor, pf_slice data) {
    const uint64_t codec = pf_take_varint(cursor);
    pf_cursor blocks = {.rest = data};
    pf_take(&blocks, pf_take_varint(cursor));
    const pf_slice stored = pf_take(&blocks, pf_take_varint(cursor));
    pf_take_varint(cursor);
    uint8_t checksum[8];
    pf_store(checksum, pf_hash(stored), sizeof checksum);
    const pf_slice place = pf_take(cursor, sizeof checksum);
    if (place.size)
        overwrite(place, checksum);
    return codec == 0 ? stored : (pf_slice){0};
}

static void reseal_image(pf_cursor *image, pf_slice data) {
    pf_take_varint(image);
    pf_take_counted(image);
    pf_take_varint(image);
    pf_take_varint(image);
    const pf_slice place = pf_take(image, sizeof(pf_digest));
    const pf_slice raw = reseal_block(image, data);
    const pf_digest digest = pf_digest_of(raw.data, raw.size);
    if (place.size && raw.size)
        overwrite(place, digest.bytes);
}

static void reseal_unit(pf_cursor *unit, pf_slice data) {
    pf_take_counted(unit);
    while (pf_cursor_has_more(unit)) {
        const uint64_t tag = pf_take_varint(unit);
        pf_cursor value = {.rest = pf_take_counted(unit)};
        if (tag == 1)
            reseal_image(&value, data);
        else if (tag == 2)
            reseal_block(&value, data);
    }
}

void reseal_pfat(uint8_t *bytes, size_t size) {
    static const uint8_t magic[] = {0x89, 'P', 'F', 'A', 'T', '\r', '\n', 0x1A};
    if (size < HEADER_SIZE)
        return;
    pf_cursor file = {.rest = {bytes + HEADER_SIZE, size - HEADER_SIZE}};
    const pf_slice index = pf_take(&file, pf_u32(bytes + 12));
    for (pf_cursor fields = {.rest = index}; pf_cursor_has_more(&fields);) {
        const uint64_t tag = pf_take_varint(&fields);
        pf_cursor value = {.rest = pf_take_counted(&fields)};
        if (tag == 1)
            reseal_unit(&value, file.rest);
        while (tag == 2 && pf_cursor_has_more(&value))
            reseal_block(&value, file.rest);
    }
    memcpy(bytes, magic, sizeof magic);
    pf_store(bytes + 16, size, 8);
    pf_store(bytes + 24, pf_hash(index), 8);
    pf_store(bytes + 32, pf_hash((pf_slice){bytes, 32}), 8);
}
