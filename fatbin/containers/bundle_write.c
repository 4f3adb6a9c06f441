/* Writing clang offload bundles, plain and compressed. */
#include "fatbin/containers/containers.h"
#include "fatbin/containers/md5.h"
#include "fatbin/util/damage.h"
#include "fatbin/write.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 4096 /* of payloads, and of bundles in a row, as HIP has them */
};

typedef struct entry {
    const pf_record *record; /* NULL for the host's placeholder */
    pf_buffer id;
    pf_contents image;
} entry;

typedef struct bundle {
    pf_writer *writer;
    const pf_unit *unit;
    entry *entries;
    size_t count;
} bundle;

static void put_id(pf_buffer *id, const pf_record *record) {
    if (record->bundle_id.size)
        pf_buffer_append(id, record->bundle_id.data, record->bundle_id.size);
    else if (record->facts.kind == PFAT_IMAGE_HSACO)
        pf_buffer_printf(id, "%s-amdgcn-amd-amdhsa--%s", record->facts.version >= 4 ? "hipv4" : "hip",
                         record->facts.target);
    else
        pf_buffer_printf(id, "hip-spirv64-amd-amdhsa--%s", record->facts.target);
}

static void list_entries(bundle *work) {
    bool has_host = false;
    for (size_t i = 0; i < work->unit->count; i++)
        has_host |= pf_slice_starts_with(work->unit->records[i]->bundle_id, "host-");
    if (!has_host)
        pf_buffer_printf(&work->entries[work->count++].id, "host-x86_64-unknown-linux-gnu-");
    for (size_t i = 0; i < work->unit->count; i++) {
        const pf_record *record = work->unit->records[i];
        if (pf_format_holds(PFAT_FORMAT_BUNDLE, record)) {
            work->entries[work->count].record = record;
            put_id(&work->entries[work->count++].id, record);
        }
    }
}

static pfat_status check_ids(const bundle *work, pf_map *seen) {
    for (const entry *next = work->entries; next < work->entries + work->count; next++) {
        PF_TRY(pf_buffer_status(&next->id));
        const uint64_t key = pf_hash(pf_slice_of_buffer(&next->id));
        if (pf_map_get(seen, key) != SIZE_MAX)
            return pf_fail(PFAT_ERROR_EXISTS,
                           "a bundle holds one image for each target, and unit \"%s\" has two "
                           "for %s; remove one, or move it to another unit",
                           work->unit->name, pf_buffer_text(&next->id));
        PF_TRY(pf_map_put(seen, key, 0));
    }
    return PFAT_OK;
}

static pfat_status read_entry(void *context, size_t index, pf_compressor *compressor) {
    (void)compressor;
    bundle *work = context;
    entry *next = &work->entries[index];
    if (!next->record)
        return PFAT_OK;
    const pfat_status status = pf_record_read(next->record, false, &next->image);
    pf_workers_advance(&work->writer->workers, next->record->listed_size);
    return pf_about_image(status, work->unit, next->record);
}

static void put_table(const bundle *work, pf_buffer *table) {
    pf_buffer_printf(table, PF_BUNDLE_MAGIC);
    pf_put_integer(table, work->count, 8);
    uint64_t end = table->size;
    for (size_t i = 0; i < work->count; i++)
        end += PF_BUNDLE_ENTRY_SIZE + work->entries[i].id.size;
    for (const entry *next = work->entries; next < work->entries + work->count; next++) {
        const uint64_t offset = pf_round_up(end, ALIGNMENT);
        end = offset + next->image.bytes.size;
        pf_put_integer(table, offset, 8);
        pf_put_integer(table, next->image.bytes.size, 8);
        pf_put_integer(table, next->id.size, 8);
        pf_buffer_append(table, next->id.data, next->id.size);
    }
}

static pfat_status write_plain(bundle *work, pf_sink *sink) {
    pf_buffer table = {0};
    put_table(work, &table);
    const pfat_status status =
        table.failed ? pf_out_of_memory() : pf_sink_write(sink, pf_slice_of_buffer(&table));
    pf_buffer_free(&table);
    PF_TRY(status);
    for (entry *next = work->entries; next < work->entries + work->count; next++) {
        PF_TRY(pf_sink_align(sink, ALIGNMENT));
        PF_TRY(pf_sink_write(sink, pf_slice_of_bytes(next->image.bytes)));
        pf_contents_free(&next->image);
    }
    return PFAT_OK;
}

/* Version 3 only where the sizes need it, since HIP 6.3 and earlier refuse it. */
static pfat_status write_packed(pf_sink *sink, pf_slice plain, pf_slice packed) {
    const size_t width = pf_max(plain.size, packed.size + PF_HEAD_SIZE) > UINT32_MAX ? 8 : 4;
    const size_t size = 16 + 2 * width;
    uint8_t header[32] = PF_COMPRESSED_BUNDLE_MAGIC;
    pf_store(header + 4, width == 8 ? 3 : 2, 2);
    pf_store(header + 6, PF_BUNDLE_ZSTD, 2);
    pf_store(header + 8, size + packed.size, width);
    pf_store(header + 8 + width, plain.size, width);
    pf_store(header + 8 + 2 * width, pf_md5_start(plain), 8);
    PF_TRY(pf_sink_write(sink, (pf_slice){header, size}));
    return pf_sink_write(sink, packed);
}

static pfat_status write_compressed(bundle *work) {
    pf_writer *writer = work->writer;
    pf_sink plain = {.fd = -1};
    pfat_bytes packed = {0};
    pfat_status status = write_plain(work, &plain);
    if (status == PFAT_OK)
        status = pf_compress_zstd(&writer->workers.compressors[0], pf_slice_of_buffer(&plain.pending),
                                  (pf_slice){0}, pf_effort_of(writer->options.compression), &packed);
    if (status == PFAT_OK)
        status = write_packed(&writer->sink, pf_slice_of_buffer(&plain.pending), pf_slice_of_bytes(packed));
    pfat_bytes_free(&packed);
    pf_buffer_free(&plain.pending);
    return status;
}

static pfat_status write_bundle(bundle *work, pf_map *seen) {
    pf_writer *writer = work->writer;
    const pfat_compression level = writer->options.compression;
    const bool compressed = level == PFAT_COMPRESS_FAST || level == PFAT_COMPRESS_BEST;
    uint64_t bytes = 0;
    pf_count_held(work->unit, PFAT_FORMAT_BUNDLE, &bytes);
    if (compressed)
        PF_TRY(pf_check_limit("the unpacked size of a compressed bundle", bytes, PFAT_MAX_STREAM_SIZE));
    list_entries(work);
    PF_TRY(check_ids(work, seen));
    PF_TRY(pf_workers_run(&writer->workers, work->count, bytes, read_entry, work));
    PF_TRY(pf_sink_align(&writer->sink, ALIGNMENT));
    return compressed ? write_compressed(work) : write_plain(work, &writer->sink);
}

pfat_status pf_bundle_write(pf_writer *writer, const pf_unit *unit) {
    bundle work = {.writer = writer, .unit = unit, .entries = calloc(unit->count + 1, sizeof(entry))};
    if (!work.entries)
        return pf_out_of_memory();
    pf_map seen = {0};
    const pfat_status status = write_bundle(&work, &seen);
    for (size_t i = 0; i < work.count; i++) {
        pf_buffer_free(&work.entries[i].id);
        pf_contents_free(&work.entries[i].image);
    }
    free(work.entries);
    pf_map_free(&seen);
    return status;
}
