/* The messages for input that is damaged or too large, so that each ends with its remedy. */
#ifndef POLYFAT_FATBIN_UTIL_DAMAGE_H
#define POLYFAT_FATBIN_UTIL_DAMAGE_H

#include "common/error.h"

#include <inttypes.h>

#define pf_damaged(...)                                                                                      \
    (pfat_set_error(PFAT_OK, __VA_ARGS__),                                                                   \
     pf_fail(PFAT_ERROR_CORRUPT, "%s: it is damaged or cut short; get a whole copy, or build it again",      \
             pfat_last_error()))

static inline pfat_status pf_check_limit(const char *what, uint64_t amount, uint64_t limit) {
    if (amount <= limit)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_LIMIT,
                   "%s is %" PRIu64 ", past the limit of %" PRIu64
                   "; split the input, or get a whole copy if it is damaged",
                   what, amount, limit);
}

static inline pfat_status pf_check_flags(uint64_t flags, uint64_t known) {
    if (!(flags & ~known))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_UNSUPPORTED, "the flags 0x%" PRIx64 " are newer than this polyfat; upgrade it",
                   flags & ~known);
}

/* Whether a failure is the fault of the bytes, rather than of the machine that reads them. */
static inline bool pf_blames_input(pfat_status status) {
    return status != PFAT_OK && status != PFAT_ERROR_OUT_OF_MEMORY && status != PFAT_ERROR_IO;
}

#endif
