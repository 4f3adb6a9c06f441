/* What polyfat uses of NVIDIA's stand-alone linker. tests/backends compares it with nvJitLink.h. */
#ifndef POLYFAT_COMPILERS_NVJITLINK_API_H
#define POLYFAT_COMPILERS_NVJITLINK_API_H

#include "common/symbols.h"

#define PF_NVJITLINK_CONSTANTS(X)                                                                            \
    X(NVJITLINK_SUCCESS, 0)                                                                                  \
    X(NVJITLINK_INPUT_CUBIN, 1)                                                                              \
    X(NVJITLINK_INPUT_PTX, 2)                                                                                \
    X(NVJITLINK_INPUT_LTOIR, 3)                                                                              \
    X(NVJITLINK_INPUT_FATBIN, 4)

enum {
    PF_NVJITLINK_CONSTANTS(PF_DEFINE_VENDOR_CONSTANT)
};

typedef struct pf_nvjitlink_api {
    int (*version)(unsigned *out_major, unsigned *out_minor);
    int (*create)(void **out_link, uint32_t count, const char **options);
    int (*destroy)(void **link);
    int (*add)(void *link, int type, const void *data, size_t size, const char *name);
    int (*complete)(void *link);
    int (*cubin_size)(void *link, size_t *out_size);
    int (*cubin)(void *link, void *out_cubin);
    int (*ptx_size)(void *link, size_t *out_size);
    int (*ptx)(void *link, char *out_ptx);
    int (*errors_size)(void *link, size_t *out_size);
    int (*errors)(void *link, char *out_text);
    int (*info_size)(void *link, size_t *out_size);
    int (*info)(void *link, char *out_text);
} pf_nvjitlink_api;

#define PF_NVJITLINK_SYMBOLS(X)                                                                              \
    X(REQUIRED, version, nvJitLinkVersion)                                                                   \
    X(REQUIRED, create, nvJitLinkCreate)                                                                     \
    X(REQUIRED, destroy, nvJitLinkDestroy)                                                                   \
    X(REQUIRED, add, nvJitLinkAddData)                                                                       \
    X(REQUIRED, complete, nvJitLinkComplete)                                                                 \
    X(REQUIRED, cubin_size, nvJitLinkGetLinkedCubinSize)                                                     \
    X(REQUIRED, cubin, nvJitLinkGetLinkedCubin)                                                              \
    X(REQUIRED, ptx_size, nvJitLinkGetLinkedPtxSize)                                                         \
    X(REQUIRED, ptx, nvJitLinkGetLinkedPtx)                                                                  \
    X(REQUIRED, errors_size, nvJitLinkGetErrorLogSize)                                                       \
    X(REQUIRED, errors, nvJitLinkGetErrorLog)                                                                \
    X(REQUIRED, info_size, nvJitLinkGetInfoLogSize)                                                          \
    X(REQUIRED, info, nvJitLinkGetInfoLog)

#endif
