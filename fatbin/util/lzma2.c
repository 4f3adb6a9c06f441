/* Raw LZMA2. Unlike zstd, it can model a byte by its place within an instruction, which makes GPU code about
 * a sixth smaller, and it decodes about ten times slower. */
#include "fatbin/util/codec.h"
#include "fatbin/util/damage.h"

#include <lzma.h>

enum {
    WIDEST_STRIDE = 16
};

/* Positions count from the start of the prefix, so its length must not disturb their low bits. */
static void set_dictionary(lzma_options_lzma *options, pf_slice prefix, uint64_t size) {
    options->preset_dict_size = (uint32_t)(prefix.size - prefix.size % WIDEST_STRIDE);
    options->preset_dict = options->preset_dict_size ? prefix.data : NULL;
    options->dict_size =
        (uint32_t)pf_min(options->preset_dict_size + size + LZMA_DICT_SIZE_MIN, UINT32_MAX - 15);
}

pfat_status pf_compress_lzma2(pf_slice bytes, pf_slice prefix, unsigned stride_bits, pfat_bytes *out_bytes) {
    lzma_options_lzma options;
    lzma_lzma_preset(&options, LZMA_PRESET_DEFAULT);
    set_dictionary(&options, prefix, bytes.size);
    options.lp = options.pb = stride_bits;
    options.lc = stride_bits ? LZMA_LCLP_MAX - stride_bits : LZMA_LC_DEFAULT;
    options.nice_len = 128;
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};

    PF_TRY(pf_bytes_allocate(lzma_block_buffer_bound(bytes.size), out_bytes));
    size_t size = 0;
    const lzma_ret result = lzma_raw_buffer_encode(filters, NULL, bytes.data, bytes.size, out_bytes->data,
                                                   &size, out_bytes->size);
    if (result == LZMA_OK) {
        pf_bytes_shrink(out_bytes, size);
        return PFAT_OK;
    }
    pfat_bytes_free(out_bytes);
    if (result == LZMA_MEM_ERROR)
        return pf_out_of_memory();
    return pf_fail(PFAT_ERROR_UNSUPPORTED, "liblzma cannot compress it (error %d); choose another level",
                   (int)result);
}

pfat_status pf_decode_lzma2(pf_slice stored, pf_slice prefix, pfat_bytes out) {
    lzma_options_lzma options = {0};
    set_dictionary(&options, prefix, out.size);
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    lzma_stream stream = {
        .next_in = stored.data, .avail_in = stored.size, .next_out = out.data, .avail_out = out.size};
    lzma_ret result = lzma_raw_decoder(&stream, filters);
    while (result == LZMA_OK)
        result = lzma_code(&stream, LZMA_FINISH);
    const bool whole = result == LZMA_STREAM_END && !stream.avail_in && !stream.avail_out;
    lzma_end(&stream);
    if (result == LZMA_MEM_ERROR)
        return pf_out_of_memory();
    return whole ? PFAT_OK : pf_damaged("the LZMA2 data does not unpack to its declared %zu bytes", out.size);
}
