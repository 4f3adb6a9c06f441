/* Finding the HIP runtime. The first that loads is the one: two in a process would fight over the GPU. */
#include "backends/hip/hip.h"

#include "backends/llvm_clash.h"
#include "common/library.h"
#include "common/util.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const sonames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"};

static void *open_in_rocm(const char *root, pf_buffer *attempts) {
    if (!root || !*root)
        return NULL;
    if (access(root, F_OK) != 0) {
        pf_buffer_printf(attempts, "\n  %s: no such folder", root);
        return NULL;
    }
    void *library = NULL;
    for (size_t i = 0; i < PF_COUNT(sonames) && !library; i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/lib/%s", root, sonames[i]) < PATH_MAX)
            library = pf_library_open_unless_clash(path, attempts);
    }
    return library;
}

static int newest_first(const void *a, const void *b) {
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

/* Releases installed side by side have no /opt/rocm. */
static void *open_in_versioned_rocm(pf_buffer *attempts) {
    glob_t roots = {0};
    void *library = NULL;
    if (glob("/opt/rocm-*", GLOB_NOSORT | GLOB_ONLYDIR, NULL, &roots) == 0) {
        qsort((void *)roots.gl_pathv, roots.gl_pathc, sizeof *roots.gl_pathv, newest_first);
        for (size_t i = 0; i < roots.gl_pathc && !library; i++)
            library = open_in_rocm(roots.gl_pathv[i], attempts);
    }
    globfree(&roots);
    return library;
}

static void *search(pf_buffer *attempts) {
    const char *const roots[] = {secure_getenv("ROCM_PATH"), secure_getenv("HIP_PATH"), "/opt/rocm"};
    /* By prefix, because Python wheels rename their copies. */
    void *library = pf_library_loaded_like("libamdhip64");
    for (size_t i = 0; i < PF_COUNT(sonames) && !library; i++)
        library = pf_library_open_unless_clash(sonames[i], attempts);
    for (size_t i = 0; i < PF_COUNT(roots) && !library; i++)
        library = open_in_rocm(roots[i], attempts);
    return library ? library : open_in_versioned_rocm(attempts);
}

pfat_status pf_hip_find_library(const char *chosen, void **out_library) {
    pf_buffer attempts = {0};
    *out_library = chosen ? pf_library_open_unless_clash(chosen, &attempts) : search(&attempts);
    const pfat_status status =
        *out_library
            ? PFAT_OK
            : pf_fail(PFAT_ERROR_NO_DRIVER, "no HIP runtime was found:%s\n%s", pf_buffer_text(&attempts),
                      chosen ? "Correct or unset POLYFAT_HIP_LIBRARY"
                             : "For an AMD GPU, install ROCm 5.7 or later, and if it is elsewhere "
                               "set ROCM_PATH or POLYFAT_HIP_LIBRARY");
    pf_buffer_free(&attempts);
    return status;
}
