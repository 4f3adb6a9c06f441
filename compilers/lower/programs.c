#include "compilers/lower/programs.h"

#include "common/environment.h"
#include "compilers/locate.h"

#include <stdio.h>

enum {
    OLDEST_VERSION = 19, /* older translators crash on what current compilers emit */
    NEWEST_VERSION = 22  /* that of polyfat-lower's own LLVM */
};

const pf_lower_program pf_lower_translator = {"llvm-spirv", "POLYFAT_LLVM_SPIRV"};
const pf_lower_program pf_lower_linker = {"ld.lld", "POLYFAT_LLD"};

/* Among the tools of the polyfat-lower at `lower`, or if that is NULL on PATH. */
static bool find_newest(const char *name, const char *lower, char out_path[PATH_MAX]) {
    for (int version = NEWEST_VERSION; version >= OLDEST_VERSION - 1; version--) {
        char suffix[16] = ""; /* the last try has no version */
        if (version >= OLDEST_VERSION)
            (void)snprintf(suffix, sizeof suffix, "-%d", version);
        char file[64];
        (void)snprintf(file, sizeof file, "%s%s%s", lower ? "bin/" : "", name, suffix);
        if (lower ? pf_locate_installed_tool(lower, file, out_path) : pf_find_on_path(file, out_path))
            return true;
    }
    return false;
}

pfat_status pf_lower_find_program(const pf_lower_program *wanted, const char *lower, const char *configured,
                                  char out_path[PATH_MAX]) {
    const char *named = pf_environment(wanted->variable);
    if (!named && find_newest(wanted->name, lower, out_path))
        return PFAT_OK;
    (void)snprintf(out_path, PATH_MAX, "%s", named ? named : configured);
    if (pf_is_program(out_path))
        return PFAT_OK;
    if (named)
        return pf_fail(PFAT_ERROR_COMPILE, "%s is not a program; set %s to the path of %s", named,
                       wanted->variable, wanted->name);
    if (find_newest(wanted->name, NULL, out_path))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_COMPILE,
                   "%s was not found; install version %d to %d of it, or set %s to its path", wanted->name,
                   OLDEST_VERSION, NEWEST_VERSION, wanted->variable);
}
