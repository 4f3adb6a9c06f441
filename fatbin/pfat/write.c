/* Writing a .pfat file. The index comes first in the file and is known last, so the blocks wait in a spool.
 */
#include "fatbin/pfat/encode.h"
#include "fatbin/pfat/pfat.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

/* Images are decoded a batch at a time. A batch ends with a unit if it can, to keep siblings together. */
enum {
    BATCH_BYTES = 128 << 20,
    LARGEST_BATCH = 1 << 30
};

typedef struct file {
    pf_writer *writer;
    pf_job *jobs;
    size_t job_count;
    pf_sink data;
    pf_map stored; /* half of a stored block's digest, to its position in `placements` */
    pf_buffer placements;
    pf_name_index names;
    pf_buffer index;
} file;

typedef struct placement {
    pf_digest digest;
    uint64_t offset;
} placement;

/* Bytes that were stored before are shared. */
static pfat_status place(file *out, pf_slice bytes, uint64_t *out_offset) {
    const placement fresh = {pf_digest_of(bytes.data, bytes.size), out->data.size};
    const size_t position = pf_map_get(&out->stored, pf_u64(fresh.digest.bytes));
    const placement *earlier = (const placement *)out->placements.data;
    if (earlier && position != SIZE_MAX && pf_digest_equal(earlier[position].digest, fresh.digest)) {
        *out_offset = earlier[position].offset;
        return PFAT_OK;
    }
    *out_offset = fresh.offset;
    pf_buffer_append(&out->placements, &fresh, sizeof fresh);
    PF_TRY(pf_buffer_status(&out->placements));
    PF_TRY(pf_map_put(&out->stored, pf_u64(fresh.digest.bytes), out->placements.size / sizeof fresh - 1));
    return pf_sink_write(&out->data, bytes);
}

/* Stores a block, and appends its description to `block`. */
static pfat_status store(file *out, pf_slice stored, pf_codec codec, uint64_t size, pf_buffer *block) {
    uint64_t offset = 0;
    PF_TRY(place(out, stored, &offset));
    pf_put_varint(block, codec);
    pf_put_varint(block, offset);
    pf_put_varint(block, stored.size);
    pf_put_varint(block, size);
    pf_put_integer(block, pf_hash(stored), sizeof(uint64_t));
    return pf_buffer_status(block);
}

static size_t batch_size(const pf_job *jobs, size_t left) {
    uint64_t bytes = jobs[0].record->listed_size;
    size_t count = 1;
    for (; count < left; count++) {
        const uint64_t with_next = bytes + jobs[count].record->listed_size;
        if (with_next > (jobs[count].unit == jobs[count - 1].unit ? LARGEST_BATCH : BATCH_BYTES))
            break;
        bytes = with_next;
    }
    return count;
}

static pfat_status store_payloads(file *out) {
    for (pf_job *job = out->jobs, *end = job + out->job_count; job < end;) {
        const size_t count = batch_size(job, (size_t)(end - job));
        PF_TRY(pf_run_jobs(&out->writer->workers, job, count));
        for (const pf_job *batch_end = job + count; job < batch_end; job++) {
            pf_encoded *encoded = &job->encoded;
            PF_TRY(store(out, pf_slice_of_bytes(encoded->bytes), encoded->codec, encoded->size, &job->block));
            pfat_bytes_free(&encoded->bytes);
        }
    }
    return PFAT_OK;
}

/* Appends a field whose value was built in `value`, and empties that. */
static void put_field(pf_buffer *fields, uint64_t tag, pf_buffer *value) {
    pf_put_varint(fields, tag);
    pf_put_counted(fields, pf_slice_of_buffer(value));
    fields->failed |= value->failed;
    pf_buffer_free(value);
}

static void put_number_field(pf_buffer *fields, uint64_t tag, uint64_t number) {
    pf_buffer value = {0};
    pf_put_varint(&value, number);
    put_field(fields, tag, &value);
}

static void put_unless_empty(pf_buffer *fields, uint64_t tag, pf_slice value) {
    if (value.size) {
        pf_put_varint(fields, tag);
        pf_put_counted(fields, value);
    }
}

static void put_image(pf_buffer *unit, const pf_job *job, const pf_job *first_of_unit, size_t table) {
    const pf_record *record = job->record;
    const pf_facts *facts = &job->contents.facts;
    pf_buffer image = {0};
    pf_put_varint(&image, facts->kind);
    pf_put_counted(&image, pf_slice_of_text(facts->target));
    pf_put_varint(&image, facts->version);
    pf_put_varint(&image, facts->flags);
    pf_buffer_append(&image, job->digest.bytes, sizeof job->digest.bytes);
    pf_buffer_append(&image, job->block.data, job->block.size);

    if (job->prefix)
        put_number_field(&image, PF_IMAGE_PREFIX, (uint64_t)(job->prefix - first_of_unit));
    if (table != PFAT_NO_INDEX)
        put_number_field(&image, PF_IMAGE_TABLE, table);
    put_unless_empty(&image, PF_IMAGE_LABEL, record->label);
    put_unless_empty(&image, PF_IMAGE_OPTIONS, record->options);
    if (facts->generic_version)
        put_number_field(&image, PF_IMAGE_GENERIC_VERSION, facts->generic_version);
    if (record->nvidia_kind || record->nvidia_flags) {
        pf_buffer value = {0};
        pf_put_varint(&value, record->nvidia_kind);
        pf_put_varint(&value, record->nvidia_flags);
        put_field(&image, PF_IMAGE_NVIDIA, &value);
    }
    put_unless_empty(&image, PF_IMAGE_NVIDIA_HEADER, record->nvidia_header);
    put_unless_empty(&image, PF_IMAGE_BUNDLE_ID, record->bundle_id);
    if (facts->cuda_major)
        put_number_field(&image, PF_IMAGE_CUDA_MAJOR, facts->cuda_major);
    put_unless_empty(&image, PF_IMAGE_TUNINGS, record->tunings);
    pf_buffer_append(&image, record->unknown_fields.data, record->unknown_fields.size);
    put_field(unit, PF_UNIT_IMAGE, &image);
}

/* A unit's images mostly have the same kernels, so each distinct table is stored once. */
typedef struct table_set {
    pf_buffer bytes;
    pf_map numbers; /* by the table's hash */
} table_set;

static pfat_status number_table(file *out, table_set *tables, const pf_job *job, size_t *out_number) {
    const pf_slice table = pf_slice_of_buffer(&job->contents.table);
    *out_number = table.size ? pf_map_get(&tables->numbers, pf_hash(table)) : PFAT_NO_INDEX;
    if (!table.size || *out_number != SIZE_MAX)
        return PFAT_OK;
    *out_number = tables->numbers.count;
    pf_put_counted(&tables->bytes, table);
    /* With one unit there is nothing to narrow down. */
    if (out->writer->unit_count > 1)
        pf_name_index_add(&out->names, table, (size_t)(job->unit - out->writer->units));
    return pf_map_put(&tables->numbers, pf_hash(table), *out_number);
}

static pfat_status put_tables(file *out, const pf_buffer *tables, pf_buffer *unit) {
    PF_TRY(pf_buffer_status(tables));
    PF_TRY(pf_check_limit("the size of a unit's kernel tables", tables->size, PF_MAX_TABLE_SIZE));
    if (!tables->size)
        return PFAT_OK;
    pf_encoded encoded;
    PF_TRY(pf_encode(&out->writer->workers.compressors[0], pf_slice_of_buffer(tables), (pf_slice){0},
                     out->writer->options.compression, &encoded));
    const pf_slice stored =
        encoded.codec == PF_CODEC_RAW ? pf_slice_of_buffer(tables) : pf_slice_of_bytes(encoded.bytes);
    pf_buffer block = {0};
    const pfat_status status = store(out, stored, encoded.codec, encoded.size, &block);
    put_field(unit, PF_UNIT_TABLES, &block);
    pfat_bytes_free(&encoded.bytes);
    return status;
}

static pfat_status put_unit(file *out, const pf_job *jobs) {
    const pf_unit *unit = jobs->unit;
    pf_buffer fields = {0};
    table_set tables = {0};
    pf_put_counted(&fields, pf_slice_of_text(unit->name));
    pfat_status status = PFAT_OK;
    for (size_t i = 0; status == PFAT_OK && i < unit->count; i++) {
        size_t table = 0;
        status = number_table(out, &tables, &jobs[i], &table);
        put_image(&fields, &jobs[i], jobs, table);
    }
    if (status == PFAT_OK)
        status = put_tables(out, &tables.bytes, &fields);
    pf_buffer_append(&fields, unit->unknown_fields.data, unit->unknown_fields.size);
    put_field(&out->index, PF_FILE_UNIT, &fields);
    pf_buffer_free(&tables.bytes);
    pf_map_free(&tables.numbers);
    return status;
}

static pfat_status put_name_index(file *out) {
    PF_TRY(pf_buffer_status(&out->names.entries));
    const size_t count = pf_name_index_sort(&out->names);
    if (!count)
        return PFAT_OK;
    pf_buffer blocks = {0};
    pf_buffer bucket = {0};
    pfat_status status = PFAT_OK;
    for (size_t i = 0, next = 0; status == PFAT_OK && i < count; i++) {
        pf_buffer_truncate(&bucket, 0);
        pf_name_index_put_bucket(&out->names, i, count, &next, &bucket);
        status = bucket.failed ? pf_out_of_memory()
                               : store(out, pf_slice_of_buffer(&bucket), PF_CODEC_RAW, bucket.size, &blocks);
    }
    put_field(&out->index, PF_FILE_NAME_INDEX, &blocks);
    pf_buffer_free(&bucket);
    return status;
}

static pfat_status emit(file *out) {
    const pf_slice index = pf_slice_of_buffer(&out->index);
    PF_TRY(pf_buffer_status(&out->index));
    PF_TRY(pf_check_limit("the size of the index", index.size, PF_MAX_INDEX_SIZE));
    uint8_t header[PF_PFAT_HEADER_SIZE] = PF_PFAT_MAGIC;
    pf_store(header + PF_PFAT_MAJOR_AT, PF_PFAT_MAJOR, 2);
    pf_store(header + PF_PFAT_MINOR_AT, PF_PFAT_MINOR, 2);
    pf_store(header + PF_PFAT_INDEX_SIZE_AT, index.size, 4);
    pf_store(header + PF_PFAT_FILE_SIZE_AT, sizeof header + index.size + out->data.size, 8);
    pf_store(header + PF_PFAT_INDEX_CHECKSUM_AT, pf_hash(index), 8);
    pf_store(header + PF_PFAT_HEADER_CHECKSUM_AT, pf_hash((pf_slice){header, PF_PFAT_HEADER_CHECKSUM_AT}), 8);
    PF_TRY(pf_sink_write(&out->writer->sink, (pf_slice){header, sizeof header}));
    PF_TRY(pf_sink_write(&out->writer->sink, index));
    return pf_spool_drain(&out->data, &out->writer->sink);
}

static pfat_status write_file(file *out) {
    const pf_writer *writer = out->writer;
    for (size_t unit = 0, at = 0; unit < writer->unit_count; at += writer->units[unit++].count)
        PF_TRY(pf_plan_jobs(&writer->units[unit], &writer->options, out->jobs + at));
    PF_TRY(store_payloads(out));
    for (size_t at = 0; at < out->job_count; at += out->jobs[at].unit->count)
        PF_TRY(put_unit(out, out->jobs + at));
    PF_TRY(put_name_index(out));
    pf_buffer_append(&out->index, writer->fatbin->unknown_fields.data, writer->fatbin->unknown_fields.size);
    return emit(out);
}

pfat_status pf_pfat_write(pf_writer *writer) {
    file out = {.writer = writer, .data = pf_spool_for(&writer->sink)};
    for (size_t i = 0; i < writer->unit_count; i++)
        out.job_count += writer->units[i].count;
    out.jobs = calloc(out.job_count + 1, sizeof *out.jobs);
    if (!out.jobs)
        return pf_out_of_memory();
    const pfat_status status = write_file(&out);
    for (size_t i = 0; i < out.job_count; i++) {
        pf_contents_free(&out.jobs[i].contents);
        pfat_bytes_free(&out.jobs[i].encoded.bytes);
        pf_buffer_free(&out.jobs[i].block);
    }
    free(out.jobs);
    pf_spool_free(&out.data);
    pf_map_free(&out.stored);
    pf_buffer_free(&out.placements);
    pf_buffer_free(&out.names.entries);
    pf_buffer_free(&out.index);
    return status;
}
