#include "compilers/lower/locate.h"

#include "common/program.h"
#include "common/util.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char program_name[] = "polyfat-lower";

/* Of the shared library, or of the program or plugin that the static one is linked into. */
static bool own_folder(char out_folder[PATH_MAX]) {
    Dl_info info;
    const struct link_map *map = NULL;
    const bool in_library =
        dladdr1(program_name, &info, (void **)&map, RTLD_DL_LINKMAP) && map && map->l_name[0];
    char *slash =
        realpath(in_library ? map->l_name : "/proc/self/exe", out_folder) ? strrchr(out_folder, '/') : NULL;
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

static bool find_nearby(char out_path[PATH_MAX]) {
    static const char *const places[] = {".", POLYFAT_LIB_TO_BIN, "../bin"};
    char folder[PATH_MAX];
    if (!own_folder(folder))
        return false;
    for (size_t i = 0; i < PF_COUNT(places); i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s/%s", folder, places[i], program_name) < PATH_MAX &&
            pf_is_program(path) && realpath(path, out_path))
            return true;
    }
    return false;
}

pfat_status pf_lower_locate(const char *named, char out_path[PATH_MAX]) {
    if (named && named[0]) {
        if (pf_is_program(named) && realpath(named, out_path))
            return PFAT_OK;
        return pf_fail(PFAT_ERROR_COMPILE,
                       "%s is not a program; set POLYFAT_LOWER or the lower_program option to the path of %s",
                       named, program_name);
    }
    if (find_nearby(out_path) || pf_find_on_path(program_name, out_path))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_COMPILE,
                   "%s is neither beside the library nor on PATH; build polyfat with LLVM installed, or set "
                   "POLYFAT_LOWER to its path",
                   program_name);
}
