#include "fatbin/containers/nvfatbin.h"
#include "fatbin/images/images.h"
#include "fatbin/util/damage.h"
#include "fatbin/write.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

typedef struct container {
    pf_writer *writer;
    const pf_unit *unit;
    pf_buffer *entries; /* one for each image; empty for those left out */
    atomic_uint_least64_t size;
} container;

static void pad(pf_buffer *out) {
    pf_put_zeros(out, pf_round_up(out->size, PF_NV_ALIGNMENT) - out->size);
}

static uint64_t flags_of(const pf_record *record, const pf_target *target, uint64_t asked) {
    static const struct {
        uint64_t option;
        uint64_t clears;
        uint64_t sets;
    } effects[] = {{PFAT_WRITE_NVIDIA_DEBUG, 0, PF_NV_DEBUG},
                   {PFAT_WRITE_NVIDIA_32_BIT, PF_NV_64_BIT, 0},
                   {PFAT_WRITE_NVIDIA_CUDA, 0, PF_NV_CUDA},
                   {PFAT_WRITE_NVIDIA_OPENCL, 0, PF_NV_OPENCL},
                   {PFAT_WRITE_NVIDIA_WINDOWS, PF_NV_LINUX | PF_NV_MAC, PF_NV_WINDOWS},
                   {PFAT_WRITE_NVIDIA_MAC, PF_NV_LINUX | PF_NV_WINDOWS, PF_NV_MAC}};
    uint64_t flags = record->nvidia_flags ? record->nvidia_flags : PF_NV_USUAL_FLAGS;
    for (size_t i = 0; i < PF_COUNT(effects); i++)
        if (asked & effects[i].option)
            flags = (flags & ~effects[i].clears) | effects[i].sets;
    if (target->suffix)
        flags |= target->suffix == 'a' ? PF_NV_SUFFIX_A : PF_NV_SUFFIX_F;
    if (record->facts.kind == PFAT_IMAGE_CUBIN && target->sm >= 100)
        flags |= PF_NV_BLACKWELL_CUBIN;
    return flags;
}

static void set_code_version(const pf_contents *image, pf_nv_entry *entry) {
    const uint8_t *bytes = image->bytes.data;
    if (image->facts.kind == PFAT_IMAGE_PTX) {
        entry->code_major = (uint16_t)(image->facts.version / 1000);
        entry->code_minor = (uint16_t)(image->facts.version % 1000 / 10);
    } else if (image->facts.kind == PFAT_IMAGE_CUBIN && image->bytes.size >= EI_NIDENT) {
        entry->code_major = 1;
        entry->code_minor = bytes[EI_ABIVERSION];
    } else if (pf_image_sniff(pf_slice_of_bytes(image->bytes)) == PFAT_IMAGE_LTOIR &&
               image->bytes.size >= 6) {
        entry->code_major = bytes[4];
        entry->code_minor = bytes[5];
    }
}

/* NVIDIA's tools put a zero before a cubin's options, and leave it out of the size. */
static void put_options(pf_buffer *out, pf_nv_entry *entry, pf_slice options, size_t leading_zeros) {
    entry->options_at = (uint32_t)out->size;
    const pf_nv_options place = {(uint32_t)(out->size + sizeof place), (uint32_t)options.size};
    pf_buffer_append(out, &place, sizeof place);
    pf_put_zeros(out, leading_zeros);
    pf_buffer_append(out, options.data, options.size);
    pf_put_zeros(out, 1);
    pad(out);
}

static pfat_status put_extras(pf_buffer *out, pf_nv_entry *entry, const pf_record *record, pf_slice image) {
    if (record->label.size) {
        entry->identifier_at = (uint32_t)out->size;
        entry->identifier_size = (uint32_t)record->label.size;
        pf_buffer_append(out, record->label.data, record->label.size + 1);
        pad(out);
    }
    pf_slice compat = {0};
    if (entry->flags & PF_NV_BLACKWELL_CUBIN)
        PF_TRY(pf_cubin_compat(image, &compat));
    if (compat.size)
        put_options(out, entry, compat, 1);
    else if (record->facts.kind != PFAT_IMAGE_CUBIN &&
             (record->facts.kind != PFAT_IMAGE_OTHER || record->options.size))
        put_options(out, entry, record->options, 0);
    return PFAT_OK;
}

static pfat_status put_payload(pf_buffer *out, pf_nv_entry *entry, pf_slice payload, pfat_compression level,
                               pf_compressor *compressor) {
    pfat_bytes packed = {0};
    if (level == PFAT_COMPRESS_FAST)
        PF_TRY(pf_compress_lz4(payload, &packed));
    else if (level != PFAT_COMPRESS_NONE)
        PF_TRY(pf_compress_zstd(compressor, payload, (pf_slice){0}, pf_effort_of(level), &packed));
    if (packed.size && packed.size < payload.size) {
        entry->flags |= level == PFAT_COMPRESS_FAST ? PF_NV_LZ4 : PF_NV_ZSTD;
        entry->compressed_size = (uint32_t)packed.size;
        entry->decompressed_size = payload.size;
        payload = pf_slice_of_bytes(packed);
    }
    entry->header_size = (uint32_t)out->size;
    pf_buffer_append(out, payload.data, payload.size);
    pad(out);
    entry->payload_size = out->size - entry->header_size;
    pfat_bytes_free(&packed);
    return pf_buffer_status(out);
}

static pfat_status put_entry(pf_buffer *out, const pf_record *record, const pf_contents *image,
                             const pfat_write_options *options, pf_compressor *compressor) {
    const uint32_t kind = record->facts.kind;
    pf_target target;
    if (!pf_target_try_parse(record->facts.target, &target) && kind == PFAT_IMAGE_LTOIR)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "an NVIDIA fatbin needs its target; state one when adding it");
    pf_nv_entry entry = {.kind = (uint16_t)pf_record_nvidia_kind(record),
                         .version = PF_NV_ENTRY_VERSION,
                         .sm = target.sm,
                         .flags = flags_of(record, &target, options->flags)};
    set_code_version(image, &entry);
    pf_put_zeros(out, sizeof entry);
    PF_TRY(put_extras(out, &entry, record, pf_slice_of_bytes(image->bytes)));

    const bool stays_raw = kind == PFAT_IMAGE_OTHER ||
                           (kind == PFAT_IMAGE_CUBIN && options->flags & PFAT_WRITE_NVIDIA_RAW_CUBINS);
    const pf_slice payload = {image->bytes.data,
                              image->bytes.size + (kind == PFAT_IMAGE_PTX)}; /* with its NUL */
    PF_TRY(
        put_payload(out, &entry, payload, stays_raw ? PFAT_COMPRESS_NONE : options->compression, compressor));
    memcpy(out->data, &entry, sizeof entry);
    return PFAT_OK;
}

static pfat_status put_opaque_entry(pf_buffer *out, pf_slice header, pfat_bytes payload) {
    pf_nv_entry entry = {0};
    memcpy(&entry, header.data, pf_min(header.size, sizeof entry));
    if (header.size < sizeof entry || entry.header_size != header.size || entry.payload_size != payload.size)
        return pf_damaged("its NVIDIA header does not describe it");
    pf_buffer_append(out, header.data, header.size);
    pf_buffer_append(out, payload.data, payload.size);
    return pf_buffer_status(out);
}

/* The driver reads a fatbin's size as a signed 32-bit number. */
static pfat_status check_size(uint64_t size) {
    if (size <= INT32_MAX)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_LIMIT,
                   "an NVIDIA fatbin cannot reach 2 GiB; compress it, remove some images, or "
                   "keep it as a .pfat file");
}

static pfat_status build_entry(void *context, size_t index, pf_compressor *compressor) {
    container *work = context;
    const pf_record *record = work->unit->records[index];
    if (!pf_format_holds(PFAT_FORMAT_NVFATBIN, record))
        return PFAT_OK;
    pf_buffer *out = &work->entries[index];
    pf_contents image;
    pfat_status status = pf_record_read(record, false, &image);
    if (status == PFAT_OK)
        status = record->nvidia_header.size
                     ? put_opaque_entry(out, record->nvidia_header, image.bytes)
                     : put_entry(out, record, &image, &work->writer->options, compressor);
    pf_contents_free(&image);
    pf_workers_advance(&work->writer->workers, record->listed_size);
    PF_TRY(pf_about_image(status, work->unit, record));
    return check_size(sizeof(pf_nv_header) + atomic_fetch_add(&work->size, out->size) + out->size);
}

static pfat_status write_container(container *work) {
    const pf_unit *unit = work->unit;
    uint64_t bytes = 0;
    pf_count_held(unit, PFAT_FORMAT_NVFATBIN, &bytes);
    const pfat_compression level = work->writer->options.compression;
    if (level == PFAT_COMPRESS_NONE)
        PF_TRY(check_size(bytes));
    PF_TRY(pf_workers_run(&work->writer->workers, unit->count, pf_compression_cost(bytes, level), build_entry,
                          work));
    pf_nv_header header = {.version = 1, .header_size = sizeof header, .entries_size = work->size};
    memcpy(header.magic, PF_NVFATBIN_MAGIC, sizeof header.magic);
    PF_TRY(pf_sink_write(&work->writer->sink, (pf_slice){(const uint8_t *)&header, sizeof header}));
    for (size_t i = 0; i < unit->count; i++)
        PF_TRY(pf_sink_write(&work->writer->sink, pf_slice_of_buffer(&work->entries[i])));
    return PFAT_OK;
}

pfat_status pf_nvfatbin_write(pf_writer *writer, const pf_unit *unit) {
    container work = {.writer = writer, .unit = unit, .entries = calloc(unit->count + 1, sizeof(pf_buffer))};
    if (!work.entries)
        return pf_out_of_memory();
    const pfat_status status = write_container(&work);
    for (size_t i = 0; i < unit->count; i++)
        pf_buffer_free(&work.entries[i]);
    free(work.entries);
    return status;
}
