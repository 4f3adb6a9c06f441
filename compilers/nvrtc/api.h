/* What polyfat uses of NVRTC. tests/backends compares it with nvrtc.h. */
#ifndef POLYFAT_COMPILERS_NVRTC_API_H
#define POLYFAT_COMPILERS_NVRTC_API_H

#include "common/symbols.h"

typedef struct pf_nvrtc_api {
    int (*create)(void **out_program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*destroy)(void **program);
    int (*compile)(void *program, int count, const char *const *options);
    int (*cubin_size)(void *program, size_t *out_size);
    int (*cubin)(void *program, char *out_cubin);
    int (*log_size)(void *program, size_t *out_size);
    int (*log)(void *program, char *out_text);
} pf_nvrtc_api;

#define PF_NVRTC_SYMBOLS(X)                                                                                  \
    X(REQUIRED, create, nvrtcCreateProgram)                                                                  \
    X(REQUIRED, destroy, nvrtcDestroyProgram)                                                                \
    X(REQUIRED, compile, nvrtcCompileProgram)                                                                \
    X(REQUIRED, cubin_size, nvrtcGetCUBINSize)                                                               \
    X(REQUIRED, cubin, nvrtcGetCUBIN)                                                                        \
    X(REQUIRED, log_size, nvrtcGetProgramLogSize)                                                            \
    X(REQUIRED, log, nvrtcGetProgramLog)

#endif
