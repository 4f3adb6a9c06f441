#include "fatbin/unit_tables.h"

#include "fatbin/util/damage.h"

#include <stdlib.h>

typedef struct decoded_tables {
    pfat_bytes bytes;
    size_t count;
    pf_slice tables[];
} decoded_tables;

struct pf_tables {
    pf_refs refs;
    pf_block block;
    _Atomic(decoded_tables *) decoded;
};

pfat_status pf_tables_create(const pf_block *block, pf_tables **out_tables) {
    pf_tables *tables = malloc(sizeof *tables);
    if (!tables)
        return pf_out_of_memory();
    *tables = (pf_tables){.refs = 1, .block = *block};
    pf_source_retain(block->stored.source);
    *out_tables = tables;
    return PFAT_OK;
}

pfat_status pf_tables_of_one(pf_slice table, pf_tables **out_tables) {
    pf_buffer bytes = {0};
    pf_put_counted(&bytes, table);
    if (bytes.failed) {
        pf_buffer_free(&bytes);
        return pf_out_of_memory();
    }
    pf_block block = {.size = bytes.size};
    PF_TRY(pf_source_adopt(pf_buffer_take(&bytes), &block.stored));
    const pfat_status status = pf_tables_create(&block, out_tables);
    pf_source_release(block.stored.source);
    return status;
}

pf_tables *pf_tables_retain(pf_tables *tables) {
    pf_retain(&tables->refs);
    return tables;
}

static void free_decoded(decoded_tables *decoded) {
    if (decoded)
        pfat_bytes_free(&decoded->bytes);
    free(decoded);
}

void pf_tables_release(pf_tables *tables) {
    if (!tables || !pf_release(&tables->refs))
        return;
    free_decoded(tables->decoded);
    pf_source_release(tables->block.stored.source);
    free(tables);
}

static pfat_status split_tables(pfat_bytes bytes, decoded_tables **out_decoded) {
    size_t count = 0;
    pf_cursor cursor = {.rest = pf_slice_of_bytes(bytes)};
    for (; pf_cursor_has_more(&cursor); count++)
        pf_take_counted(&cursor);
    if (cursor.failed || count > PFAT_MAX_IMAGES)
        return pf_damaged("a unit's kernel tables are malformed");
    decoded_tables *decoded = malloc(sizeof *decoded + count * sizeof(pf_slice));
    if (!decoded)
        return pf_out_of_memory();
    *decoded = (decoded_tables){bytes, count};
    cursor.rest = pf_slice_of_bytes(bytes);
    for (size_t i = 0; i < count; i++)
        decoded->tables[i] = pf_take_counted(&cursor);
    *out_decoded = decoded;
    return PFAT_OK;
}

/* Threads that race here each decode, and all use the first result. */
static pfat_status decode_tables(pf_tables *tables, const decoded_tables **out_decoded) {
    decoded_tables *first = atomic_load(&tables->decoded);
    if (!first) {
        pfat_bytes bytes;
        decoded_tables *ours = NULL;
        PF_TRY(pf_block_decode(&tables->block, (pf_slice){0}, &bytes));
        const pfat_status status = split_tables(bytes, &ours);
        if (status != PFAT_OK) {
            pfat_bytes_free(&bytes);
            return status;
        }
        if (atomic_compare_exchange_strong(&tables->decoded, &first, ours))
            first = ours;
        else
            free_decoded(ours);
    }
    *out_decoded = first;
    return PFAT_OK;
}

pfat_status pf_tables_get(pf_tables *tables, size_t number, pf_slice *out_table) {
    const decoded_tables *decoded = NULL;
    PF_TRY(decode_tables(tables, &decoded));
    if (number >= decoded->count)
        return pf_damaged("the image's kernel table does not exist");
    *out_table = decoded->tables[number];
    return PFAT_OK;
}
