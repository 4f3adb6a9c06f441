#include "compilers/toolchain.h"

#include <stdio.h>

pfat_status pf_nvcc_check(pf_toolchain *tools, const pf_target *target, bool thorough) {
    if (!tools->nvcc[0])
        return pf_fail(PFAT_ERROR_COMPILE, "nvcc was not found (install the CUDA toolkit or run polyfat's "
                                           "scripts/setup, or set POLYFAT_NVCC)");
    if (!thorough)
        return PFAT_OK;
    const char *known = PF_ASK(tools, tools->nvcc, "--list-gpu-code");
    if (!*known)
        return pf_fail(PFAT_ERROR_COMPILE, "%s does not run (set POLYFAT_NVCC)", tools->nvcc);
    char name[16];
    (void)snprintf(name, sizeof name, "sm_%u", target->sm);
    if (pf_has_word(known, name))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_COMPILE, "%s does not know it (set POLYFAT_NVCC to a version that does)",
                   tools->nvcc);
}
