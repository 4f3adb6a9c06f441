/* Where the libraries of bitcode are that device code is linked with. Each has a variable that names the only
 * place to look, or is OFF. */
#ifndef POLYFAT_COMPILERS_MATH_LIBRARIES_H
#define POLYFAT_COMPILERS_MATH_LIBRARIES_H

#include "common/search.h"

/* The files of libclc. The CPU uses NVIDIA's. */
#define PF_LIBCLC_NVPTX "nvptx64--.bc"
#define PF_LIBCLC_AMDGCN "amdgcn-amd-amdhsa.bc"

#define PF_ROCM_LIBRARIES_REMEDY                                                                             \
    "Run scripts/setup, or set POLYFAT_ROCM_BITCODE_DIR to the folder of ocml.bc and ockl.bc"

/* POLYFAT_LIBDEVICE, else a toolkit's, else the one that scripts/setup installed. */
bool pf_locate_libdevice(char out_path[PATH_MAX]);

/* A file of ROCm's device libraries: in POLYFAT_ROCM_BITCODE_DIR, else from scripts/setup, else ROCm's own.
 */
bool pf_locate_rocm_library(const char *name, char out_path[PATH_MAX]);

/* A file of libclc: in POLYFAT_LIBCLC_DIR, else where distributions put it. */
bool pf_locate_libclc(const char *name, char out_path[PATH_MAX]);

#endif
