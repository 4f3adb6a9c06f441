#include "compilers/toolkit.h"

#include "common/environment.h"
#include "common/library.h"
#include "common/search.h"
#include "common/util.h"
#include "compilers/locate.h"

static void *open_in_toolkit(const char *root, const char *soname, pf_buffer *attempts) {
    static const char *const folders[] = {"lib64", "lib"};
    for (size_t i = 0; i < PF_COUNT(folders); i++) {
        char folder[PATH_MAX];
        char path[PATH_MAX];
        if (pf_find_in(root, folders[i], folder) && pf_find_in(folder, soname, path))
            return pf_library_open(path, attempts);
    }
    return NULL;
}

static void *open_near(const char *nvcc, const char *soname, pf_buffer *attempts) {
    char root[PATH_MAX];
    return nvcc && pf_find_beside(nvcc, "..", root) ? open_in_toolkit(root, soname, attempts) : NULL;
}

void *pf_toolkit_open_library(const char *nvcc, const char *soname, pf_buffer *attempts) {
    const char *const roots[] = {pf_environment("CUDA_HOME"), pf_environment("CUDA_PATH"), "/usr/local/cuda"};
    void *library = open_near(nvcc, soname, attempts);
    if (!library)
        library = pf_library_open(soname, attempts);
    for (size_t i = 0; i < PF_COUNT(roots) && !library; i++)
        library = open_in_toolkit(roots[i], soname, attempts);
    char usual_nvcc[PATH_MAX];
    return library || !pf_locate_nvcc(usual_nvcc) ? library : open_near(usual_nvcc, soname, attempts);
}
