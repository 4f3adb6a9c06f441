#include "common/search.h"
#include "compilers/toolchain.h"

#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_VERSION = 22
};

static bool knows(pf_toolchain *tools, const pf_target *target) {
    if (target->class == PF_TARGET_GFX)
        return pf_has_word(
            PF_ASK(tools, tools->clang, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"),
            target->processor);
    if (target->class == PF_TARGET_HOST)
        return pf_has_word(PF_ASK(tools, tools->clang, "--print-targets"), "nvptx64");
    if (target->class != PF_TARGET_COMPUTE)
        return pf_has_word(PF_ASK(tools, tools->clang, "--print-targets"), "spirv64");
    char name[PFAT_TARGET_SIZE];
    pf_target_format(&(pf_target){.class = PF_TARGET_SM, .sm = target->sm, .suffix = target->suffix}, name);
    return pf_has_word(PF_ASK(tools, tools->clang, "--target=nvptx64-nvidia-cuda", "--print-supported-cpus"),
                       name);
}

pfat_status pf_clang_check(pf_toolchain *tools, const pf_target *target, bool thorough) {
    static const char remedy[] = "(install clang-22, or set POLYFAT_CLANG)";
    const char *clang = tools->clang;
    if (!clang[0])
        return pf_fail(PFAT_ERROR_COMPILE, "clang was not found %s", remedy);
    if (target->class == PF_TARGET_HOST && !tools->lower[0])
        return pf_fail(PFAT_ERROR_COMPILE,
                       "polyfat-lower was not found (build polyfat with llvm-22-dev and libclc-22 "
                       "installed, or set POLYFAT_LOWER)");
    const bool named_for_version = strcmp(basename(clang), "clang-22") == 0;
    if ((thorough || !named_for_version) &&
        strtol(PF_ASK(tools, clang, "-dumpversion"), NULL, 10) < OLDEST_VERSION)
        return pf_fail(PFAT_ERROR_COMPILE, "%s is not clang %d or later %s", clang, OLDEST_VERSION, remedy);
    if (thorough && !knows(tools, target))
        return pf_fail(PFAT_ERROR_COMPILE, "%s does not know it (check the name, or set POLYFAT_CLANG)",
                       clang);
    if (thorough && target->class == PF_TARGET_GFX &&
        !pf_is_program(PF_ASK(tools, clang, "-print-prog-name=lld")))
        return pf_fail(PFAT_ERROR_COMPILE, "%s has no lld to link it (install lld-22)", clang);
    return PFAT_OK;
}
