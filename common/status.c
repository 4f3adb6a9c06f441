#include "common/util.h"

#include <polyfat/base.h>

uint32_t pfat_version(void) {
    return PFAT_VERSION;
}

const char *pfat_status_name(pfat_status status) {
    static const char *const names[] = {
        [PFAT_OK] = "ok",
        [PFAT_ERROR_INVALID_ARGUMENT] = "invalid argument",
        [PFAT_ERROR_OUT_OF_MEMORY] = "out of memory",
        [PFAT_ERROR_UNSUPPORTED] = "unsupported",
        [PFAT_ERROR_NOT_FOUND] = "not found",
        [PFAT_ERROR_AMBIGUOUS] = "ambiguous",
        [PFAT_ERROR_EXISTS] = "already exists",
        [PFAT_ERROR_BUSY] = "busy",
        [PFAT_ERROR_IO] = "input or output error",
        [PFAT_ERROR_LIMIT] = "past a limit",
        [PFAT_ERROR_FORMAT] = "unknown format",
        [PFAT_ERROR_CORRUPT] = "corrupt",
        [PFAT_ERROR_VERSION] = "newer version",
        [PFAT_ERROR_NO_IMAGE] = "no image",
        [PFAT_ERROR_COMPILE] = "compile failed",
        [PFAT_ERROR_IMAGE_REJECTED] = "image rejected",
        [PFAT_ERROR_LAUNCH] = "invalid launch",
        [PFAT_ERROR_NO_DRIVER] = "no driver",
        [PFAT_ERROR_NO_DEVICE] = "no device",
        [PFAT_ERROR_DRIVER] = "driver error",
        [PFAT_ERROR_OUT_OF_DEVICE_MEMORY] = "out of device memory",
        [PFAT_ERROR_DEVICE_LOST] = "device lost",
        [PFAT_ERROR_FORKED] = "forked after init",
        [PFAT_ERROR_SHUT_DOWN] = "driver shut down",
    };
    const size_t index = (size_t)status;
    return index < PF_COUNT(names) && names[index] ? names[index] : "unknown status";
}
