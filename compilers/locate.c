#include "compilers/locate.h"

#include "common/environment.h"
#include "common/search.h"
#include "common/util.h"

#include <dlfcn.h>
#include <link.h>

/* The build sets these where its install folders are not the usual ones. */
#ifndef PF_LIB_TO_BIN
#define PF_LIB_TO_BIN "../bin"
#define PF_BIN_TO_INCLUDE "../include"
#define PF_BIN_TO_LIB "../lib"
#endif

bool pf_locate_dependency(const char *name, char out_path[PATH_MAX]) {
    char link[PATH_MAX];
    return pf_find_in(pf_environment("POLYFAT_DEPS_DIR"), name, out_path) ||
           (pf_find_in(pf_environment("XDG_CACHE_HOME"), "polyfat-deps", link) &&
            pf_find_in(link, name, out_path)) ||
           (pf_find_in(pf_environment("HOME"), ".cache/polyfat-deps", link) &&
            pf_find_in(link, name, out_path));
}

bool pf_locate_nvcc(char out_path[PATH_MAX]) {
    static const char nvcc[] = "bin/nvcc";
    return pf_find_in(pf_environment("CUDA_PATH"), nvcc, out_path) ||
           pf_find_in(pf_environment("CUDA_HOME"), nvcc, out_path) || pf_find_on_path("nvcc", out_path) ||
           pf_find_in("/usr/local/cuda", nvcc, out_path) || pf_find_in("/opt/cuda", nvcc, out_path) ||
           pf_locate_dependency("cuda/nvidia/cu13/bin/nvcc", out_path);
}

bool pf_locate_clang(char out_path[PATH_MAX]) {
    return pf_find_on_path("clang-22", out_path) || pf_find_on_path("clang-23", out_path) ||
           pf_locate_dependency("clang/bin/clang-22", out_path) || pf_find_on_path("clang", out_path);
}

/* The shared library, or the program or plugin that the static one is linked into. */
static const char *own_file(void) {
    static const char marker = 0;
    Dl_info info;
    const struct link_map *map = NULL;
    return dladdr1(&marker, &info, (void **)&map, RTLD_DL_LINKMAP) && map && map->l_name[0]
               ? map->l_name
               : "/proc/self/exe";
}

bool pf_locate_lower(char out_path[PATH_MAX]) {
    static const char *const places[] = {"polyfat-lower", PF_LIB_TO_BIN "/polyfat-lower",
                                         "../bin/polyfat-lower"};
    for (size_t i = 0; i < PF_COUNT(places); i++)
        if (pf_find_beside(own_file(), places[i], out_path) && pf_is_program(out_path))
            return true;
    return pf_find_on_path("polyfat-lower", out_path);
}

bool pf_locate_installed_tool(const char *lower, const char *name, char out_path[PATH_MAX]) {
    char folder[PATH_MAX];
    return pf_find_beside(lower, "../lib/polyfat", folder) && pf_find_in(folder, name, out_path);
}

static bool find_headers_near(const char *file, char out_path[PATH_MAX]) {
    static const char *const places[] = {PF_BIN_TO_INCLUDE, PF_LIB_TO_BIN "/" PF_BIN_TO_INCLUDE,
                                         "../include"};
    char header[PATH_MAX];
    for (size_t i = 0; i < PF_COUNT(places); i++)
        if (pf_find_beside(file, places[i], out_path) && pf_find_in(out_path, "polyfat/kernel.h", header))
            return true;
    return false;
}

bool pf_locate_headers(char out_path[PATH_MAX]) {
    char command[PATH_MAX];
    return find_headers_near(own_file(), out_path) ||
           (pf_find_on_path("polyfat", command) && find_headers_near(command, out_path));
}

bool pf_locate_library_folder(const char *library, char out_path[PATH_MAX]) {
    static const char *const places[] = {PF_BIN_TO_LIB, "../lib"};
    char path[PATH_MAX];
    for (size_t i = 0; i < PF_COUNT(places); i++)
        if (pf_find_beside(own_file(), places[i], out_path) && pf_find_in(out_path, library, path))
            return true;
    return false;
}
