/* Compressing and decompressing. */
#ifndef POLYFAT_FATBIN_UTIL_CODEC_H
#define POLYFAT_FATBIN_UTIL_CODEC_H

#include "fatbin/util/source.h"

#include <polyfat/fatbin.h>

/* The first three numbers are those of the .pfat format. The others are only in vendors' containers. */
typedef enum pf_codec {
    PF_CODEC_RAW = 0,
    PF_CODEC_ZSTD = 1,
    PF_CODEC_LZMA2 = 2,
    PF_CODEC_LZ4 = 3,
    PF_CODEC_ZLIB = 4,
    PF_CODEC_UNKNOWN = 5
} pf_codec;

/* Stored bytes, and how to decode them. */
typedef struct pf_block {
    pf_span stored;
    uint64_t size; /* once decoded */
    uint64_t part_at;
    uint64_t part_size; /* if not zero, decoding gives only this part, which lies within `size` */
    uint64_t checksum;
    bool has_checksum;
    pf_codec codec;
} pf_block;

/* The stored bytes, verified. */
pfat_status pf_block_view(const pf_block *block, pf_view *view);

/* `prefix` is what the block was compressed against, or empty. */
pfat_status pf_block_decode(const pf_block *block, pf_slice prefix, pfat_bytes *out_bytes);

/* Gives the first `size` bytes, and where it can decodes no more. */
pfat_status pf_block_peek(const pf_block *block, void *bytes, size_t size);

/* The length of the zstd frame or zlib stream that `bytes` start with. */
pfat_status pf_stream_length(pf_codec codec, pf_slice bytes, uint64_t decoded_size, uint64_t *out_length);

typedef enum pf_effort {
    PF_EFFORT_FAST,
    PF_EFFORT_DEFAULT,
    PF_EFFORT_TRIAL, /* quick, yet it finds distant matches: ranks prefixes as PF_EFFORT_BEST would */
    PF_EFFORT_BEST
} pf_effort;

pf_effort pf_effort_of(pfat_compression level);

/* Keeps its tables from one call to the next. Zero-initialise it. */
typedef struct pf_compressor {
    void *zstd;
} pf_compressor;

pfat_status pf_compress_zstd(pf_compressor *compressor, pf_slice bytes, pf_slice prefix, pf_effort effort,
                             pfat_bytes *out_bytes);
pfat_status pf_compress_lz4(pf_slice bytes, pfat_bytes *out_bytes);
void pf_compressor_free(pf_compressor *compressor);

/* The bytes are mostly records, such as instructions, of 2^stride_bits bytes each: 1 to 16. */
pfat_status pf_compress_lzma2(pf_slice bytes, pf_slice prefix, unsigned stride_bits, pfat_bytes *out_bytes);
pfat_status pf_decode_lzma2(pf_slice stored, pf_slice prefix, pfat_bytes out);

#endif
