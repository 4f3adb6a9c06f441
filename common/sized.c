#include "common/sized.h"

#include "common/error.h"
#include "common/util.h"

#include <string.h>

/* No struct will grow this far: such a size is an uninitialised one. */
enum {
    LARGEST_STRUCT = 16384
};

static pfat_status read_size(const void *theirs, const char *function, size_t *out_size) {
    memcpy(out_size, theirs, sizeof *out_size);
    if (*out_size < sizeof(size_t) || *out_size > LARGEST_STRUCT)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "%s: struct_size is %zu; initialise the struct with PFAT_SIZED", function, *out_size);
    return PFAT_OK;
}

pfat_status pf_read_sized(void *ours, size_t size, const void *theirs, const char *function) {
    memset(ours, 0, size);
    if (theirs) {
        size_t their_size = 0;
        PF_TRY(read_size(theirs, function, &their_size));
        for (size_t i = size; i < their_size; i++)
            if (((const uint8_t *)theirs)[i])
                return pf_fail(PFAT_ERROR_UNSUPPORTED,
                               "%s: an option at byte %zu is newer than this polyfat; upgrade the library",
                               function, i);
        memcpy(ours, theirs, pf_min(their_size, size));
    }
    memcpy(ours, &size, sizeof size);
    return PFAT_OK;
}

pfat_status pf_write_sized(void *theirs, const void *ours, size_t size, const char *function) {
    if (!theirs)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: the struct to fill is NULL", function);
    size_t their_size = 0;
    PF_TRY(read_size(theirs, function, &their_size));
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, pf_min(their_size, size));
    memcpy(theirs, &their_size, sizeof their_size);
    return PFAT_OK;
}
