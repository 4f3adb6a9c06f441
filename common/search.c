#include "common/search.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool pf_is_program(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

bool pf_find_on_path(const char *name, char out_path[PATH_MAX]) {
    for (const char *folder = secure_getenv("PATH"); folder && *folder;) {
        const size_t length = strcspn(folder, ":");
        if (folder[0] == '/' &&
            snprintf(out_path, PATH_MAX, "%.*s/%s", (int)length, folder, name) < PATH_MAX &&
            pf_is_program(out_path))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

bool pf_find_in(const char *folder, const char *name, char out_path[PATH_MAX]) {
    return folder && *folder && snprintf(out_path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX &&
           access(out_path, F_OK) == 0;
}

bool pf_find_beside(const char *file, const char *name, char out_path[PATH_MAX]) {
    char real[PATH_MAX];
    char path[PATH_MAX];
    return realpath(file, real) && pf_find_in(dirname(real), name, path) && realpath(path, out_path);
}

bool pf_find_library(const char *soname, char out_path[PATH_MAX]) {
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size = {0};
    Dl_serinfo *folders =
        program && dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool found = false;
    if (folders) {
        *folders = size;
        const unsigned count = dlinfo(program, RTLD_DI_SERINFO, folders) == 0 ? folders->dls_cnt : 0;
        const Dl_serpath *folder = folders->dls_serpath;
        for (unsigned i = 0; i < count && !found; i++)
            found = pf_find_in(folder[i].dls_name, soname, out_path);
    }
    free(folders);
    if (program)
        dlclose(program);
    return found;
}
