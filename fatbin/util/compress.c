#include "fatbin/util/codec.h"
#include "fatbin/util/damage.h"

#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

pf_effort pf_effort_of(pfat_compression level) {
    if (level == PFAT_COMPRESS_BEST)
        return PF_EFFORT_BEST;
    return level == PFAT_COMPRESS_FAST ? PF_EFFORT_FAST : PF_EFFORT_DEFAULT;
}

static int log2_ceiling(uint64_t size) {
    int log = 10;
    while (log < 31 && (UINT64_C(1) << log) < size)
        log++;
    return log;
}

/* The window must reach from the end of the image back to the start of the prefix. Past what the level's own
 * tables cover, long-distance matching finds the sibling's copy of each passage. */
static void configure(ZSTD_CCtx *context, pf_effort effort, uint64_t size, uint64_t prefix_size) {
    static const int levels[] = {
        [PF_EFFORT_FAST] = 1, [PF_EFFORT_DEFAULT] = 3, [PF_EFFORT_TRIAL] = 3, [PF_EFFORT_BEST] = 19};
    ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, levels[effort]);
    const int reach = log2_ceiling(size + prefix_size);
    if (effort == PF_EFFORT_TRIAL || (effort == PF_EFFORT_BEST && prefix_size)) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, reach);
        if (effort == PF_EFFORT_TRIAL || reach > 23)
            ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    }
}

pfat_status pf_compress_zstd(pf_compressor *compressor, pf_slice bytes, pf_slice prefix, pf_effort effort,
                             pfat_bytes *out_bytes) {
    if (!compressor->zstd)
        compressor->zstd = ZSTD_createCCtx();
    if (!compressor->zstd)
        return pf_out_of_memory();
    PF_TRY(pf_bytes_allocate(ZSTD_compressBound(bytes.size), out_bytes));
    configure(compressor->zstd, effort, bytes.size, prefix.size);
    size_t result = ZSTD_CCtx_refPrefix(compressor->zstd, prefix.data, prefix.size);
    if (!ZSTD_isError(result))
        result = ZSTD_compress2(compressor->zstd, out_bytes->data, out_bytes->size, bytes.data, bytes.size);
    if (!ZSTD_isError(result)) {
        pf_bytes_shrink(out_bytes, result);
        return PFAT_OK;
    }
    pfat_bytes_free(out_bytes);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return pf_out_of_memory();
    return pf_fail(PFAT_ERROR_UNSUPPORTED, "zstd cannot compress it (%s); write it with no compression",
                   ZSTD_getErrorName(result));
}

pfat_status pf_compress_lz4(pf_slice bytes, pfat_bytes *out_bytes) {
    PF_TRY(pf_check_limit("the size of an image for LZ4", bytes.size, LZ4_MAX_INPUT_SIZE));
    const int room = LZ4_compressBound((int)bytes.size);
    PF_TRY(pf_bytes_allocate((uint64_t)room, out_bytes));
    pf_bytes_shrink(out_bytes, (size_t)LZ4_compress_default((const char *)bytes.data, out_bytes->data,
                                                            (int)bytes.size, room));
    return PFAT_OK;
}

void pf_compressor_free(pf_compressor *compressor) {
    ZSTD_freeCCtx(compressor->zstd);
    compressor->zstd = NULL;
}
