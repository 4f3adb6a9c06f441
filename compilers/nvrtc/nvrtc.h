/* Source text to a cubin by NVRTC, which starts no program and needs no host compiler. */
#ifndef POLYFAT_COMPILERS_NVRTC_NVRTC_H
#define POLYFAT_COMPILERS_NVRTC_NVRTC_H

#include "common/library.h"
#include "compilers/nvrtc/api.h"
#include "compilers/source.h"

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
