#include "fatbin/pfat/encode.h"

#include <stdlib.h>

/* The best level uses LZMA2 where it beats zstd. Below these sizes it does not; above them it needs most of a
 * gigabyte on each core, and a load would take seconds. Its matches are short, so zstd is tried too on what
 * is mostly repetition. */
enum {
    SMALLEST_FOR_LZMA = 8 << 10,
    LARGEST_FOR_LZMA = 64 << 20,
    RATIO_OF_LONG_MATCHES = 32
};

pfat_status pf_encode(pf_compressor *compressor, pf_slice bytes, pf_slice prefix, pfat_compression level,
                      pf_encoded *encoded) {
    *encoded = (pf_encoded){.size = bytes.size};
    if (level == PFAT_COMPRESS_NONE)
        return PFAT_OK;
    PF_TRY(pf_compress_zstd(compressor, bytes, prefix, pf_effort_of(level), &encoded->bytes));
    if (encoded->bytes.size < bytes.size)
        encoded->codec = PF_CODEC_ZSTD;
    else
        pfat_bytes_free(&encoded->bytes);
    return PFAT_OK;
}

static uint64_t key_of(const pf_record *record) {
    return pf_u64(record->digest.bytes);
}

/* An image that has lost its prefix is compressed again, as hard as it was before. */
static void keep_prefix(pf_job *job, pf_job *jobs, const pf_map *possible_prefixes) {
    const size_t found = pf_map_get(possible_prefixes, key_of(job->record->prefix));
    if (found != SIZE_MAX && pf_digest_equal(jobs[found].record->digest, job->record->prefix->digest)) {
        job->prefix = &jobs[found];
    } else {
        job->keeps_encoding = false;
        job->level = PFAT_COMPRESS_BEST;
    }
}

pfat_status pf_plan_jobs(const pf_unit *unit, const pfat_write_options *options, pf_job *jobs) {
    pf_map possible_prefixes = {0};
    pfat_status status = PFAT_OK;
    for (size_t i = 0; status == PFAT_OK && i < unit->count; i++) {
        const pf_record *record = unit->records[i];
        const bool keeps = options->flags & PFAT_WRITE_KEEP_ENCODING && record->has_digest &&
                           record->payload.codec != PF_CODEC_UNKNOWN;
        jobs[i] =
            (pf_job){.unit = unit, .record = record, .keeps_encoding = keeps, .level = options->compression};
        if (keeps && !record->prefix)
            status = pf_map_put(&possible_prefixes, key_of(record), i);
    }
    for (size_t i = 0; status == PFAT_OK && i < unit->count; i++)
        if (jobs[i].keeps_encoding && jobs[i].record->prefix)
            keep_prefix(&jobs[i], jobs, &possible_prefixes);
    pf_map_free(&possible_prefixes);
    return status;
}

typedef struct batch {
    pf_workers *workers;
    pf_job *jobs;
    pf_job **waiting; /* those of the best level, largest first, so that no core starts a long one last */
} batch;

static pfat_status copy_stored(pf_job *job) {
    const pf_record *record = job->record;
    pf_slice table;
    PF_TRY(pf_record_table(record, &table));
    pf_buffer_append(&job->contents.table, table.data, table.size);
    PF_TRY(pf_buffer_status(&job->contents.table));
    job->contents.facts = record->facts;
    job->digest = record->digest;
    job->encoded = (pf_encoded){.codec = record->payload.codec, .size = record->payload.size};
    pf_block undecoded = record->payload;
    undecoded.codec = PF_CODEC_RAW;
    return pf_block_decode(&undecoded, (pf_slice){0}, &job->encoded.bytes);
}

static unsigned stride_bits_of(uint32_t kind) {
    if (kind == PFAT_IMAGE_CUBIN)
        return 4;
    return kind == PFAT_IMAGE_HSACO || kind == PFAT_IMAGE_SPIRV ? 2 : 0;
}

static pfat_status compress_best(pf_job *job, pf_slice bytes, pf_slice prefix, pf_compressor *compressor) {
    pf_encoded dense = {.codec = PF_CODEC_LZMA2, .size = bytes.size};
    PF_TRY(pf_compress_lzma2(bytes, prefix, stride_bits_of(job->record->facts.kind), &dense.bytes));
    if (dense.bytes.size < bytes.size && dense.bytes.size > bytes.size / RATIO_OF_LONG_MATCHES) {
        job->encoded = dense;
        return PFAT_OK;
    }
    const pfat_status status = pf_encode(compressor, bytes, prefix, job->level, &job->encoded);
    if (status == PFAT_OK && dense.bytes.size < job->encoded.bytes.size) {
        pfat_bytes_free(&job->encoded.bytes);
        job->encoded = dense;
    } else {
        pfat_bytes_free(&dense.bytes);
    }
    return status;
}

static pfat_status compress(pf_job *job, pf_compressor *compressor) {
    const pf_slice prefix = job->prefix ? pf_slice_of_bytes(job->prefix->contents.bytes) : (pf_slice){0};
    const pf_slice bytes = pf_slice_of_bytes(job->contents.bytes);
    if (job->level == PFAT_COMPRESS_BEST && bytes.size >= SMALLEST_FOR_LZMA &&
        bytes.size + prefix.size <= LARGEST_FOR_LZMA)
        return compress_best(job, bytes, prefix, compressor);
    return pf_encode(compressor, bytes, prefix, job->level, &job->encoded);
}

static void drop_decoded(pf_job *job) {
    if (job->encoded.codec == PF_CODEC_RAW) {
        job->encoded.bytes = job->contents.bytes;
        job->contents.bytes = (pfat_bytes){0};
        job->prefix = NULL;
    }
    pfat_bytes_free(&job->contents.bytes);
}

static bool waits_for_siblings(const pf_job *job) {
    return !job->keeps_encoding && job->level == PFAT_COMPRESS_BEST;
}

static pfat_status start(pf_job *job, pf_compressor *compressor) {
    if (job->keeps_encoding)
        return copy_stored(job);
    PF_TRY(pf_record_read(job->record, true, &job->contents));
    job->digest = pf_digest_of(job->contents.bytes.data, job->contents.bytes.size);
    if (!waits_for_siblings(job)) {
        PF_TRY(compress(job, compressor));
        drop_decoded(job);
    }
    return PFAT_OK;
}

static pfat_status start_task(void *context, size_t index, pf_compressor *compressor) {
    const batch *work = context;
    pf_job *job = &work->jobs[index];
    const pfat_status status = start(job, compressor);
    pf_workers_advance(work->workers, waits_for_siblings(job) ? 0 : job->record->listed_size);
    return pf_about_image(status, job->unit, job->record);
}

static pfat_status finish_task(void *context, size_t index, pf_compressor *compressor) {
    const batch *work = context;
    pf_job *job = work->waiting[index];
    const pfat_status status = compress(job, compressor);
    pf_workers_advance(work->workers, job->record->listed_size);
    return status;
}

static int largest_first(const void *left, const void *right) {
    const size_t a = (*(pf_job *const *)left)->contents.bytes.size;
    const size_t b = (*(pf_job *const *)right)->contents.bytes.size;
    return (a < b) - (a > b);
}

pfat_status pf_run_jobs(pf_workers *workers, pf_job *jobs, size_t count) {
    batch work = {workers, jobs, (pf_job **)calloc(count + 1, sizeof(pf_job *))};
    if (!work.waiting)
        return pf_out_of_memory();
    uint64_t bytes = 0;
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += jobs[i].record->listed_size;
        if (waits_for_siblings(&jobs[i]))
            work.waiting[waiting++] = &jobs[i];
    }
    pfat_status status = pf_workers_run(workers, count, bytes, start_task, &work);
    if (status == PFAT_OK && waiting)
        status = pf_choose_prefixes(workers, work.waiting, waiting);
    qsort((void *)work.waiting, waiting, sizeof(pf_job *), largest_first);
    if (status == PFAT_OK)
        status = pf_workers_run(workers, waiting, pf_compression_cost(bytes, PFAT_COMPRESS_BEST), finish_task,
                                &work);
    for (size_t i = 0; status == PFAT_OK && i < waiting; i++)
        drop_decoded(work.waiting[i]);
    free((void *)work.waiting);
    return status;
}
