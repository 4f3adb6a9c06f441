#include "fatbin/util/codec.h"
#include "fatbin/util/damage.h"
#include "fatbin/util/map.h"

#include <limits.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#define ZLIB_CONST
#include <zlib.h>

static pfat_status wrong_size(uint64_t size) {
    return pf_damaged("the compressed data does not unpack to its declared %" PRIu64 " bytes", size);
}

static pfat_status zstd_failure(size_t result) {
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return pf_out_of_memory();
    return pf_damaged("the zstd data does not unpack (%s)", ZSTD_getErrorName(result));
}

static pfat_status decode_zstd(pf_slice stored, pf_slice prefix, pfat_bytes out) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        return pf_out_of_memory();
    size_t result = prefix.size ? ZSTD_DCtx_refPrefix(context, prefix.data, prefix.size) : 0;
    if (!ZSTD_isError(result))
        result = ZSTD_decompressDCtx(context, out.data, out.size, stored.data, stored.size);
    ZSTD_freeDCtx(context);
    if (ZSTD_isError(result))
        return zstd_failure(result);
    return result == out.size ? PFAT_OK : wrong_size(out.size);
}

static pfat_status decode_lz4(pf_slice stored, pfat_bytes out) {
    if (stored.size > INT_MAX || out.size > INT_MAX ||
        LZ4_decompress_safe((const char *)stored.data, out.data, (int)stored.size, (int)out.size) !=
            (int)out.size)
        return wrong_size(out.size);
    return PFAT_OK;
}

/* With no `out`, only measures the stream. zlib counts in 32 bits, so it is fed in pieces. */
static pfat_status run_zlib(pf_slice stored, uint8_t *out, uint64_t size, uint64_t *out_consumed) {
    uint8_t discarded[4096];
    z_stream stream = {.next_in = stored.data};
    if (inflateInit(&stream) != Z_OK)
        return pf_out_of_memory();
    int result = Z_OK;
    while (result == Z_OK && stream.total_out <= size) {
        const bool keeps = out && stream.total_out < size;
        stream.avail_in = (uInt)pf_min(stored.size - stream.total_in, UINT_MAX);
        stream.next_out = keeps ? out + stream.total_out : discarded;
        stream.avail_out = (uInt)(keeps ? pf_min(size - stream.total_out, UINT_MAX) : sizeof discarded);
        result = inflate(&stream, Z_NO_FLUSH);
    }
    *out_consumed = stream.total_in;
    const bool whole = result == Z_STREAM_END && stream.total_out == size;
    inflateEnd(&stream);
    if (result == Z_MEM_ERROR)
        return pf_out_of_memory();
    return whole ? PFAT_OK : wrong_size(size);
}

pfat_status pf_stream_length(pf_codec codec, pf_slice bytes, uint64_t decoded_size, uint64_t *out_length) {
    if (codec == PF_CODEC_ZLIB)
        return run_zlib(bytes, NULL, decoded_size, out_length);
    const size_t result = ZSTD_findFrameCompressedSize(bytes.data, bytes.size);
    *out_length = result;
    return ZSTD_isError(result) ? zstd_failure(result) : PFAT_OK;
}

/* A declared size may be false, so it is checked against what the codec can reach before any memory is spent
 * on it. */
static bool size_is_possible(pf_codec codec, pf_slice stored, uint64_t size) {
    static const uint64_t highest_ratio[] = {
        [PF_CODEC_ZSTD] = 32768, [PF_CODEC_LZMA2] = 16384, [PF_CODEC_LZ4] = 255, [PF_CODEC_ZLIB] = 1032};
    if (size / highest_ratio[codec] > stored.size)
        return false;
    if (codec != PF_CODEC_ZSTD)
        return true;
    const unsigned long long in_frame = ZSTD_getFrameContentSize(stored.data, stored.size);
    return in_frame == size || in_frame == ZSTD_CONTENTSIZE_UNKNOWN;
}

static pfat_status decode(const pf_block *block, pf_slice stored, pf_slice prefix, pfat_bytes *out_bytes) {
    if (!size_is_possible(block->codec, stored, block->size))
        return wrong_size(block->size);
    PF_TRY(pf_bytes_allocate(block->size, out_bytes));
    if (block->codec == PF_CODEC_ZSTD)
        return decode_zstd(stored, prefix, *out_bytes);
    if (block->codec == PF_CODEC_LZMA2)
        return pf_decode_lzma2(stored, prefix, *out_bytes);
    if (block->codec == PF_CODEC_LZ4)
        return decode_lz4(stored, *out_bytes);
    uint64_t consumed = 0;
    return run_zlib(stored, out_bytes->data, block->size, &consumed);
}

static pfat_status check_stored(const pf_block *block, pf_slice stored) {
    if (block->has_checksum && pf_hash(stored) != block->checksum)
        return pf_damaged("the checksum of the %zu bytes at offset %" PRIu64 " is wrong", stored.size,
                          block->stored.offset);
    return PFAT_OK;
}

pfat_status pf_block_view(const pf_block *block, pf_view *view) {
    PF_TRY(pf_view_open(block->stored, view));
    const pfat_status status = check_stored(block, view->bytes);
    if (status != PFAT_OK)
        pf_view_close(view);
    return status;
}

static pfat_status read_raw(const pf_block *block, pfat_bytes *out_bytes) {
    PF_TRY(pf_bytes_allocate(block->stored.size, out_bytes));
    PF_TRY(pf_span_read(block->stored, 0, out_bytes->data, out_bytes->size, "an image"));
    return check_stored(block, pf_slice_of_bytes(*out_bytes));
}

static pfat_status read_compressed(const pf_block *block, pf_slice prefix, pfat_bytes *out_bytes) {
    pf_view view;
    PF_TRY(pf_block_view(block, &view));
    const pfat_status status = decode(block, view.bytes, prefix, out_bytes);
    pf_view_close(&view);
    return status;
}

pfat_status pf_block_decode(const pf_block *block, pf_slice prefix, pfat_bytes *out_bytes) {
    *out_bytes = (pfat_bytes){0};
    if (block->codec == PF_CODEC_UNKNOWN)
        return pf_fail(PFAT_ERROR_VERSION, "it is compressed in a way that is newer than this polyfat; "
                                           "upgrade polyfat");
    const pfat_status status =
        block->codec == PF_CODEC_RAW ? read_raw(block, out_bytes) : read_compressed(block, prefix, out_bytes);
    if (status != PFAT_OK) {
        pfat_bytes_free(out_bytes);
    } else if (block->part_size) {
        memmove(out_bytes->data, (uint8_t *)out_bytes->data + block->part_at, block->part_size);
        pf_bytes_shrink(out_bytes, block->part_size);
    }
    return status;
}

static pfat_status peek_zstd(pf_slice stored, void *bytes, size_t size) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        return pf_out_of_memory();
    ZSTD_inBuffer in = {stored.data, stored.size, 0};
    ZSTD_outBuffer out = {bytes, size, 0};
    const size_t result = ZSTD_decompressStream(context, &out, &in);
    ZSTD_freeDCtx(context);
    if (ZSTD_isError(result))
        return zstd_failure(result);
    return out.pos == size ? PFAT_OK : wrong_size(size);
}

static pfat_status peek_lz4(pf_slice stored, void *bytes, size_t size) {
    const int got =
        LZ4_decompress_safe_partial((const char *)stored.data, bytes, (int)stored.size, (int)size, (int)size);
    return got == (int)size ? PFAT_OK : wrong_size(size);
}

static pfat_status peek_part(const pf_block *block, void *bytes, size_t size) {
    pfat_bytes part;
    if (size > block->part_size)
        return wrong_size(size);
    PF_TRY(pf_block_decode(block, (pf_slice){0}, &part));
    memcpy(bytes, part.data, size);
    pfat_bytes_free(&part);
    return PFAT_OK;
}

pfat_status pf_block_peek(const pf_block *block, void *bytes, size_t size) {
    if (block->part_at)
        return peek_part(block, bytes, size);
    if (block->codec == PF_CODEC_RAW)
        return pf_span_read(block->stored, 0, bytes, size, "an image's header");
    pf_view view;
    PF_TRY(pf_view_open(pf_span_first(block->stored, ZSTD_DStreamInSize() + 64), &view));
    const pfat_status status =
        block->codec == PF_CODEC_LZ4 ? peek_lz4(view.bytes, bytes, size) : peek_zstd(view.bytes, bytes, size);
    pf_view_close(&view);
    return status;
}
