/* The nvFatbin interface, on polyfat. A program written for NVIDIA's libnvfatbin links libpolyfat-compat in
 * its place, with this header or NVIDIA's. docs/compat.md lists where the two libraries differ.
 *
 * After a failure, pfat_last_error() has the details and the handle is unchanged. One thread at a time may
 * use a handle. */
#ifndef POLYFAT_COMPAT_NVFATBIN_H
#define POLYFAT_COMPAT_NVFATBIN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    NVFATBIN_SUCCESS = 0,
    NVFATBIN_ERROR_INTERNAL = 1,
    NVFATBIN_ERROR_ELF_ARCH_MISMATCH = 2,
    NVFATBIN_ERROR_ELF_SIZE_MISMATCH = 3,
    NVFATBIN_ERROR_MISSING_PTX_VERSION = 4,
    NVFATBIN_ERROR_NULL_POINTER = 5,
    NVFATBIN_ERROR_COMPRESSION_FAILED = 6,
    NVFATBIN_ERROR_COMPRESSED_SIZE_EXCEEDED = 7,
    NVFATBIN_ERROR_UNRECOGNIZED_OPTION = 8,
    NVFATBIN_ERROR_INVALID_ARCH = 9,
    NVFATBIN_ERROR_INVALID_NVVM = 10,
    NVFATBIN_ERROR_EMPTY_INPUT = 11,
    NVFATBIN_ERROR_MISSING_PTX_ARCH = 12,
    NVFATBIN_ERROR_PTX_ARCH_MISMATCH = 13,
    NVFATBIN_ERROR_MISSING_FATBIN = 14,
    NVFATBIN_ERROR_INVALID_INDEX = 15,
    NVFATBIN_ERROR_IDENTIFIER_REUSE = 16,
    NVFATBIN_ERROR_INTERNAL_PTX_OPTION = 17
} nvFatbinResult;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the tag is in the mangled names of C++ callers */
typedef struct _nvFatbinHandle *nvFatbinHandle;

/* The options are -32, -64, -c, -compress=true|false, -compress-all, -concat (which has no effect),
 * -compress-mode=default|size|speed|balance|none, -cuda, -opencl, -g and -host=linux|windows|mac. */
nvFatbinResult nvFatbinCreate(nvFatbinHandle *out_handle, const char **options, size_t option_count);

/* Sets *handle to NULL. */
nvFatbinResult nvFatbinDestroy(nvFatbinHandle *handle);

/* Each copies its input. `arch` is like "80" or "90a". `identifier` and `options` may be NULL. */
nvFatbinResult nvFatbinAddCubin(nvFatbinHandle handle, const void *code, size_t size, const char *arch,
                                const char *identifier);
nvFatbinResult nvFatbinAddPTX(nvFatbinHandle handle, const char *code, size_t size, const char *arch,
                              const char *identifier, const char *options);
nvFatbinResult nvFatbinAddLTOIR(nvFatbinHandle handle, const void *code, size_t size, const char *arch,
                                const char *identifier, const char *options);
nvFatbinResult nvFatbinAddTileIR(nvFatbinHandle handle, const void *code, size_t size, const char *identifier,
                                 const char *options);

/* Takes the relocatable PTX of a host object that was compiled with -rdc. */
nvFatbinResult nvFatbinAddReloc(nvFatbinHandle handle, const void *code, size_t size);

/* Refuses every input: the form of an index is not published, and no public tool makes one. */
nvFatbinResult nvFatbinAddIndex(nvFatbinHandle handle, const void *code, size_t size, const char *identifier);

/* Get writes the bytes that the latest Size measured. */
nvFatbinResult nvFatbinSize(nvFatbinHandle handle, size_t *out_size);
nvFatbinResult nvFatbinGet(nvFatbinHandle handle, void *buffer);

/* The release of nvFatbin whose interface this is. */
nvFatbinResult nvFatbinVersion(unsigned int *out_major, unsigned int *out_minor);

/* NULL for NVFATBIN_SUCCESS. */
const char *nvFatbinGetErrorString(nvFatbinResult result);

#ifdef __cplusplus
}
#endif

#endif
