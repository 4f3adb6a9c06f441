/* A CUDA toolkit's compilers, which need no GPU and may be newer than the driver: nvJitLink, and the ptxas
 * beside it. An input of kind PFAT_IMAGE_OTHER is an NVIDIA fatbin with LTO-IR. For a compute_ target, the
 * result is PTX. */
#ifndef POLYFAT_COMPILERS_NVJITLINK_NVJITLINK_H
#define POLYFAT_COMPILERS_NVJITLINK_NVJITLINK_H

#include "compilers/compiler.h"
#include "compilers/nvjitlink/api.h"

#include <limits.h>

typedef struct pf_nvjitlink {
    pf_nvjitlink_api api;
    uint32_t version;
    char ptxas[PATH_MAX]; /* "" if the toolkit has none */
} pf_nvjitlink;

extern const pf_compiler pf_nvjitlink_compiler;

/* The compiler's `open`, with a preference for the toolkit of this nvcc. */
pfat_status pf_nvjitlink_open_near(const char *nvcc, const pfat_runtime_options *settings,
                                   pf_compiler_facts *facts, void **out_compiler);

/* Links the inputs. PTX is compiled as relocatable code, which may be slower. */
pfat_status pf_nvjitlink_link(const pf_nvjitlink *self, const pf_compile_job *job, pf_buffer *code,
                              pf_buffer *log);

/* Compiles one PTX module as a whole program. */
pfat_status pf_nvjitlink_run_ptxas(const pf_nvjitlink *self, const pf_compile_job *job, pf_buffer *code,
                                   pf_buffer *log);

#endif
