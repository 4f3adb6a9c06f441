/* The part of tools.h that polyfat-lower uses too. */
#include "compilers/lower/tools.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    OLDEST_VERSION = 19, /* older translators crash on what current compilers emit */
    NEWEST_VERSION = 22  /* that of polyfat-lower's own LLVM */
};

const pf_lower_program pf_lower_translator = {"llvm-spirv", "POLYFAT_LLVM_SPIRV"};
const pf_lower_program pf_lower_linker = {"ld.lld", "POLYFAT_LLD"};

pfat_status pf_lower_find_program(const pf_lower_program *wanted, const char *configured,
                                  char out_path[PATH_MAX]) {
    const char *named = getenv(wanted->variable);
    (void)snprintf(out_path, PATH_MAX, "%s", named && *named ? named : configured);
    if (pf_is_program(out_path))
        return PFAT_OK;
    if (named && *named)
        return pf_fail(PFAT_ERROR_COMPILE, "%s is not a program; set %s to the path of %s", named,
                       wanted->variable, wanted->name);
    for (int version = NEWEST_VERSION; version >= OLDEST_VERSION; version--) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s-%d", wanted->name, version);
        if (pf_find_on_path(name, out_path))
            return PFAT_OK;
    }
    if (pf_find_on_path(wanted->name, out_path))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_COMPILE,
                   "%s was not found; install version %d to %d of it, or set %s to its path", wanted->name,
                   OLDEST_VERSION, NEWEST_VERSION, wanted->variable);
}
