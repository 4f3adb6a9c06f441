#include "compilers/math_libraries.h"

#include "common/environment.h"
#include "common/search.h"
#include "compilers/locate.h"

#include <stdlib.h>

bool pf_locate_libdevice(char out_path[PATH_MAX]) {
#define IN_TOOLKIT "nvvm/libdevice/libdevice.10.bc"
    const char *named = pf_environment("POLYFAT_LIBDEVICE");
    if (named)
        return realpath(named, out_path) != NULL;
    return pf_find_in(pf_environment("CUDA_PATH"), IN_TOOLKIT, out_path) ||
           pf_find_in(pf_environment("CUDA_HOME"), IN_TOOLKIT, out_path) ||
           pf_find_in("/usr/local/cuda", IN_TOOLKIT, out_path) ||
           pf_find_in("/opt/cuda", IN_TOOLKIT, out_path) ||
           pf_locate_dependency("cuda/nvidia/cu13/" IN_TOOLKIT, out_path);
}

bool pf_locate_rocm_library(const char *name, char out_path[PATH_MAX]) {
    char folder[PATH_MAX];
    const char *named = pf_environment("POLYFAT_ROCM_BITCODE_DIR");
    if (named)
        return pf_find_in(named, name, out_path);
    char lower[PATH_MAX];
    return ((pf_locate_lower(lower) && pf_locate_installed_tool(lower, "rocm/amdgcn/bitcode", folder)) ||
            pf_locate_dependency("rocm/lib/amdgcn/bitcode", folder) ||
            pf_find_in(pf_environment("ROCM_PATH"), "amdgcn/bitcode", folder) ||
            pf_find_in("/opt/rocm", "amdgcn/bitcode", folder)) &&
           pf_find_in(folder, name, out_path);
}

bool pf_locate_libclc(const char *name, char out_path[PATH_MAX]) {
    const char *named = pf_environment("POLYFAT_LIBCLC_DIR");
    if (named)
        return pf_find_in(named, name, out_path);
    return pf_find_in("/usr/lib/clc", name, out_path) || pf_find_in("/usr/lib64/clc", name, out_path) ||
           pf_find_in("/usr/share/clc", name, out_path);
}
