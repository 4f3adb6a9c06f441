#include "fatbin/pfat/pfat.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>

enum {
    ENTRIES_PER_BUCKET = 256
};

static uint32_t hash_of(pf_slice name) {
    return (uint32_t)(pf_hash(name) >> 32);
}

static size_t bucket_of(uint32_t hash, size_t bucket_count) {
    return (size_t)((uint64_t)hash * bucket_count >> 32);
}

void pf_name_index_add(pf_name_index *index, pf_slice table, size_t unit) {
    for (pf_cursor cursor = {.rest = table}; pf_cursor_has_more(&cursor);) {
        const uint64_t entry = (uint64_t)hash_of(pf_table_next_name(&cursor)) << 32 | unit;
        pf_buffer_append(&index->entries, &entry, sizeof entry);
    }
}

static int compare_entries(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

size_t pf_name_index_sort(pf_name_index *index) {
    uint64_t *entries = (uint64_t *)index->entries.data;
    const size_t count = index->entries.size / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, compare_entries);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || entries[i] != entries[kept - 1])
            entries[kept++] = entries[i];
    pf_buffer_truncate(&index->entries, kept * sizeof *entries);
    return (kept + ENTRIES_PER_BUCKET - 1) / ENTRIES_PER_BUCKET;
}

void pf_name_index_put_bucket(const pf_name_index *index, size_t bucket, size_t bucket_count, size_t *next,
                              pf_buffer *out) {
    const uint64_t *entries = (const uint64_t *)index->entries.data;
    for (; *next < index->entries.size / sizeof *entries; ++*next) {
        const uint32_t hash = (uint32_t)(entries[*next] >> 32);
        if (bucket_of(hash, bucket_count) != bucket)
            break;
        pf_put_integer(out, hash, sizeof hash);
        pf_put_varint(out, (uint32_t)entries[*next]);
    }
}

static size_t count_buckets(const pfat_fatbin *fatbin) {
    return fatbin->buckets.size / sizeof(pf_block);
}

static pfat_status read_bucket(const pfat_fatbin *fatbin, size_t bucket, pfat_bytes *out_bytes) {
    const pfat_status status =
        pf_block_decode((const pf_block *)fatbin->buckets.data + bucket, (pf_slice){0}, out_bytes);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "the index of kernel names");
}

pfat_status pf_name_index_find(const pfat_fatbin *fatbin, const char *name, pf_buffer *units) {
    const uint32_t hash = hash_of(pf_slice_of_text(name));
    pfat_bytes bucket;
    PF_TRY(read_bucket(fatbin, bucket_of(hash, count_buckets(fatbin)), &bucket));
    pf_cursor cursor = {.rest = pf_slice_of_bytes(bucket)};
    for (size_t least = 0; pf_cursor_has_more(&cursor);) {
        const bool match = pf_take_integer(&cursor, sizeof hash) == hash;
        const size_t unit = pf_take_varint(&cursor);
        cursor.failed |= match && (unit < least || unit >= fatbin->unit_count);
        if (match && !cursor.failed) {
            pf_buffer_append(units, &unit, sizeof unit);
            least = unit + 1;
        }
    }
    pfat_bytes_free(&bucket);
    return cursor.failed ? pf_damaged("the index of kernel names is malformed") : pf_buffer_status(units);
}

static pfat_status collect(const pfat_fatbin *fatbin, pf_name_index *index) {
    for (size_t unit = 0; unit < fatbin->unit_count; unit++) {
        for (size_t i = 0; i < fatbin->units[unit].count; i++) {
            pf_slice table;
            PF_TRY(pf_record_table(fatbin->units[unit].records[i], &table));
            pf_name_index_add(index, table, unit);
        }
    }
    pf_name_index_sort(index);
    return pf_buffer_status(&index->entries);
}

static pfat_status compare_bucket(const pfat_fatbin *fatbin, size_t bucket, const pf_buffer *expected) {
    pfat_bytes stored;
    PF_TRY(pf_buffer_status(expected));
    PF_TRY(read_bucket(fatbin, bucket, &stored));
    const bool same = pf_slice_equal(pf_slice_of_bytes(stored), pf_slice_of_buffer(expected));
    pfat_bytes_free(&stored);
    return same ? PFAT_OK : pf_damaged("the index of kernel names disagrees with the kernel tables");
}

pfat_status pf_name_index_verify(const pfat_fatbin *fatbin) {
    pf_name_index index = {0};
    pf_buffer expected = {0};
    pfat_status status = count_buckets(fatbin) ? collect(fatbin, &index) : PFAT_OK;
    for (size_t bucket = 0, next = 0; status == PFAT_OK && bucket < count_buckets(fatbin); bucket++) {
        pf_buffer_truncate(&expected, 0);
        pf_name_index_put_bucket(&index, bucket, count_buckets(fatbin), &next, &expected);
        status = compare_bucket(fatbin, bucket, &expected);
    }
    pf_buffer_free(&expected);
    pf_buffer_free(&index.entries);
    return status;
}
