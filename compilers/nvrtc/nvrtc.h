/* Source text to a cubin by NVRTC, which starts no program and needs no host compiler. tests/backends
 * compares the declarations with nvrtc.h. */
#ifndef POLYFAT_COMPILERS_NVRTC_NVRTC_H
#define POLYFAT_COMPILERS_NVRTC_NVRTC_H

#include "common/symbols.h"
#include "compilers/source.h"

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

typedef struct pf_nvrtc {
    void *library;
    pf_nvrtc_api api;
    char build[PF_BUILD_ID_SIZE];
} pf_nvrtc;

/* Finds an NVRTC whose cubins this driver takes, or the one that POLYFAT_NVRTC_LIBRARY names. */
bool pf_nvrtc_open(uint32_t driver_version, pf_nvrtc *nvrtc);

/* Compiles for the job's target. NVRTC does not say which files it read, so the dependencies are known only
 * for text that includes none. */
pfat_status pf_nvrtc_compile(const pf_nvrtc *nvrtc, const char *text, pf_source_job *job,
                             bool *out_dependencies_known);

#endif
