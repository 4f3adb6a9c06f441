#include "compilers/toolchain_identity.h"

#include "common/identity.h"
#include "common/util.h"
#include "compilers/lower/tools.h"

#include <stdlib.h>

/* Raise it whenever a recipe changes what it makes: it is part of the cache's keys. */
static const char recipes_version[] = "recipes 3";

pf_digest pf_toolchain_identify(pf_digest so_far, const pf_toolchain *tools) {
    static const char *const beside_nvcc[] = {"ptxas", "../nvvm/bin", "../nvvm/libdevice", "nvcc.profile"};
    static const char *const variables[] = {
        "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CCC_OVERRIDE_OPTIONS", "CPATH",
        "CPLUS_INCLUDE_PATH"};
    char path[PATH_MAX];
    so_far = pf_identify_file(pf_digest_chain_text(so_far, recipes_version), tools->nvcc);
    for (size_t i = 0; i < PF_COUNT(beside_nvcc); i++)
        if (pf_find_beside(tools->nvcc, beside_nvcc[i], path))
            so_far = pf_identify_file(so_far, path);
    if (pf_find_on_path("gcc", path)) /* nvcc's preprocessor */
        so_far = pf_identify_file(so_far, path);
    so_far = pf_identify_program(so_far, tools->clang);
    if (pf_find_beside(tools->clang, "lld", path))
        so_far = pf_identify_file(so_far, path);
    for (size_t i = 0; i < PF_COUNT(variables); i++)
        so_far = pf_digest_chain_text(so_far, getenv(variables[i]));
    return pf_lower_identify(pf_digest_chain_text(so_far, tools->headers), tools->lower);
}
