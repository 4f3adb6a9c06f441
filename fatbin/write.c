#include "fatbin/write.h"

#include "common/file.h"
#include "common/sized.h"
#include "fatbin/util/damage.h"

#include <string.h>

bool pf_format_holds(pfat_format format, const pf_record *record) {
    if (format == PFAT_FORMAT_NVFATBIN)
        return pf_record_nvidia_kind(record) != 0;
    if (format == PFAT_FORMAT_BUNDLE)
        return record->bundle_id.size || record->facts.kind == PFAT_IMAGE_HSACO ||
               strcmp(record->facts.target, "amdgcnspirv") == 0;
    return format == PFAT_FORMAT_PFAT;
}

bool pfat_fatbin_can_write(const pfat_fatbin *fatbin, size_t image, pfat_format format) {
    return fatbin && image < fatbin->image_count && pf_format_holds(format, *pf_record_slot(fatbin, image));
}

size_t pf_count_held(const pf_unit *unit, pfat_format format, uint64_t *bytes) {
    size_t count = 0;
    for (size_t i = 0; i < unit->count; i++) {
        if (pf_format_holds(format, unit->records[i])) {
            count++;
            *bytes += unit->records[i]->listed_size;
        }
    }
    return count;
}

static pfat_status check_options(const pfat_write_options *options) {
    const uint64_t for_nvidia = PFAT_WRITE_NVIDIA_RAW_CUBINS | PFAT_WRITE_NVIDIA_DEBUG |
                                PFAT_WRITE_NVIDIA_32_BIT | PFAT_WRITE_NVIDIA_CUDA | PFAT_WRITE_NVIDIA_OPENCL |
                                PFAT_WRITE_NVIDIA_WINDOWS | PFAT_WRITE_NVIDIA_MAC;
    PF_TRY(pf_check_flags(options->flags, PFAT_WRITE_KEEP_ENCODING | for_nvidia));
    if ((size_t)options->format > PFAT_FORMAT_BUNDLE)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "polyfat cannot write that format; choose pfat, nvfatbin or bundle");
    if ((size_t)options->compression > PFAT_COMPRESS_BEST)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%d is no level of compression; use a PFAT_COMPRESS_*",
                       (int)options->compression);
    return PFAT_OK;
}

static pfat_status prepare(pf_writer *writer, const pfat_fatbin *fatbin, const pfat_write_options *options) {
    PF_TRY(check_options(options));
    *writer = (pf_writer){
        .fatbin = fatbin,
        .units = fatbin->units,
        .unit_count = fatbin->unit_count,
        .options = *options,
        .workers = {.threads = options->threads, .progress = options->progress, .context = options->context},
        .sink.fd = -1};
    if (options->unit) {
        const size_t unit = pf_unit_number(fatbin, pf_slice_of_text(options->unit));
        if (unit == PFAT_NO_INDEX)
            return pf_no_such_unit(fatbin, options->unit);
        writer->units += unit;
        writer->unit_count = 1;
    }
    size_t held = 0;
    for (size_t i = 0; i < writer->unit_count; i++)
        held += pf_count_held(&writer->units[i], options->format, &writer->workers.total);
    if (held || !writer->unit_count)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_NO_IMAGE, "no image can go in %s; add some, or choose another format",
                   options->format == PFAT_FORMAT_BUNDLE
                       ? "a bundle, which holds AMD code objects and amdgcnspirv"
                       : "an NVIDIA fatbin, which holds cubins, PTX and LTO-IR");
}

static pfat_status write_containers(pf_writer *writer) {
    const pfat_format format = writer->options.format;
    if (format == PFAT_FORMAT_PFAT)
        return pf_pfat_write(writer);
    pfat_status (*write_unit)(pf_writer *, const pf_unit *) =
        format == PFAT_FORMAT_BUNDLE ? pf_bundle_write : pf_nvfatbin_write;
    if (!writer->unit_count)
        return write_unit(writer, &(pf_unit){0});
    for (size_t i = 0; i < writer->unit_count; i++) {
        uint64_t bytes = 0;
        if (pf_count_held(&writer->units[i], format, &bytes))
            PF_TRY(write_unit(writer, &writer->units[i]));
    }
    return PFAT_OK;
}

pfat_status pfat_fatbin_write(pfat_fatbin *fatbin, const pfat_write_options *options, pfat_bytes *out_bytes) {
    PF_REQUIRE(out_bytes);
    *out_bytes = (pfat_bytes){0};
    PF_REQUIRE(fatbin);
    pfat_write_options settings;
    pf_writer writer;
    PF_TRY(PF_READ_SIZED(&settings, options));
    PF_TRY(prepare(&writer, fatbin, &settings));
    const pfat_status status = write_containers(&writer);
    if (status == PFAT_OK)
        *out_bytes = pf_buffer_take(&writer.sink.pending);
    pf_buffer_free(&writer.sink.pending);
    return pf_workers_finish(&writer.workers, status);
}

pfat_status pfat_fatbin_save(pfat_fatbin *fatbin, const char *path, const pfat_write_options *options) {
    PF_REQUIRE(fatbin);
    PF_REQUIRE(path);
    pfat_write_options settings;
    pf_writer writer;
    pf_output output;
    PF_TRY(PF_READ_SIZED(&settings, options));
    PF_TRY(prepare(&writer, fatbin, &settings));
    PF_TRY(pf_output_open(path, &output));
    writer.sink = (pf_sink){.fd = output.fd, .path = output.path};
    pfat_status status = write_containers(&writer);
    if (status == PFAT_OK)
        status = pf_sink_flush(&writer.sink);
    pf_buffer_free(&writer.sink.pending);
    return pf_workers_finish(&writer.workers, pf_output_close(&output, status));
}
