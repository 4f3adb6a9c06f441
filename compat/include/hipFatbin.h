/* The hipFatbin interface, on polyfat: builds and edits a clang offload bundle of AMD code objects and
 * SPIR-V. A program written for hipFatbin compiles with this header and links libpolyfat-compat.
 *
 * After a failure, pfat_last_error() has the details and the handle is unchanged. One thread at a time may
 * use a handle. */
#ifndef POLYFAT_COMPAT_HIPFATBIN_H
#define POLYFAT_COMPAT_HIPFATBIN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These numbers never change. Later releases may add others. */
typedef enum {
    HIPFATBIN_SUCCESS = 0,
    HIPFATBIN_ERROR_INTERNAL = 1,
    HIPFATBIN_ERROR_NULL_POINTER = 2,
    HIPFATBIN_ERROR_EMPTY_INPUT = 3,
    HIPFATBIN_ERROR_INVALID_INPUT = 4, /* damaged, or not code for AMD */
    HIPFATBIN_ERROR_INVALID_ARCH = 5,
    HIPFATBIN_ERROR_ARCH_MISMATCH = 6,
    HIPFATBIN_ERROR_ARCH_EXISTS = 7, /* a bundle holds one image for each architecture */
    HIPFATBIN_ERROR_ARCH_NOT_FOUND = 8
} hipFatbinResult;

typedef struct hipFatbin *hipFatbinHandle;

/* No options are defined, and `options` is not read. */
hipFatbinResult hipFatbinCreate(hipFatbinHandle *out_handle, const void *options);
hipFatbinResult hipFatbinDestroy(hipFatbinHandle handle);

/* Copies a code object or SPIR-V. `arch` is like "gfx1030", "gfx90a:xnack-" or "amdgcnspirv". A bundle has no
 * place for `identifier`, which may be NULL. */
hipFatbinResult hipFatbinAddCubin(hipFatbinHandle handle, const void *code, size_t size, const char *arch,
                                  const char *identifier);

/* Copies the images of a bundle, plain or compressed. */
hipFatbinResult hipFatbinAddFatbin(hipFatbinHandle handle, const void *fatbin, size_t size);

/* "gfx90a" also removes its xnack and sramecc forms. */
hipFatbinResult hipFatbinRemoveArch(hipFatbinHandle handle, const char *arch);

/* Get writes the bytes that the latest Size measured. */
hipFatbinResult hipFatbinSize(hipFatbinHandle handle, size_t *out_size);
hipFatbinResult hipFatbinGet(hipFatbinHandle handle, void *buffer);

/* Never NULL. */
const char *hipFatbinGetErrorString(hipFatbinResult result);

#ifdef __cplusplus
}
#endif

#endif
