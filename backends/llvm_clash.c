#include "backends/llvm_clash.h"

#include "common/elf_query.h"
#include "common/library.h"
#include "common/search.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct llvm_use {
    char llvm[NAME_MAX + 1]; /* the soname; "" if it needs no shared LLVM */
    bool shared_clang;
} llvm_use;

static llvm_use read_use(const char *path) {
    llvm_use use = {0};
    pf_dynamic_needs needs;
    pf_dynamic_needs_read(path, &needs);
    for (const char *const *needed = pf_words_list(&needs.libraries); *needed; needed++) {
        if (pf_library_is_named(*needed, "libLLVM") && !pf_library_is_named(*needed, "libLLVMSPIRV"))
            snprintf(use.llvm, sizeof use.llvm, "%s", *needed);
        use.shared_clang |= pf_library_is_named(*needed, "libclang-cpp");
    }
    pf_dynamic_needs_free(&needs);
    return use;
}

/* A library that is not found goes unchecked. */
static bool resolve(const char *name, char out_path[PATH_MAX]) {
    char found[PATH_MAX];
    if (strchr(name, '/'))
        return realpath(name, out_path) != NULL;
    return pf_find_library(name, found) && realpath(found, out_path);
}

/* The HIP runtime links no LLVM itself: the comgr beside it does. */
static llvm_use read_comgr_use(const char *hip_path) {
    char pattern[PATH_MAX + 32];
    snprintf(pattern, sizeof pattern, "%.*s/libamd_comgr.so.*", (int)(strrchr(hip_path, '/') - hip_path),
             hip_path);
    glob_t files = {0};
    const llvm_use use =
        glob(pattern, GLOB_NOESCAPE, NULL, &files) == 0 ? read_use(files.gl_pathv[0]) : (llvm_use){0};
    globfree(&files);
    return use;
}

static bool would_clash(const char *name, pf_buffer *attempts) {
    const bool is_pocl = pf_library_is_named(name, "libpocl");
    if (!is_pocl && !pf_library_is_named(name, "libamdhip64"))
        return false;
    void *other = pf_library_loaded_like(is_pocl ? "libamd_comgr" : "libpocl.");
    char path[PATH_MAX];
    if (!other || !resolve(name, path))
        return false;
    const llvm_use loaded = read_use(pf_library_path(other));
    const llvm_use wanted = is_pocl ? read_use(path) : read_comgr_use(path);
    if (!loaded.llvm[0] || strcmp(loaded.llvm, wanted.llvm) != 0 ||
        loaded.shared_clang == wanted.shared_clang)
        return false;
    pf_buffer_printf(
        attempts,
        "\n  %s: not opened, because it and %s each bring a clang to %s, which would abort the process; "
        "choose one of the two with POLYFAT_BACKENDS",
        name, pf_library_path(other), loaded.llvm);
    return true;
}

void *pf_library_open_unless_clash(const char *name, pf_buffer *attempts) {
    return would_clash(name, attempts) ? NULL : pf_library_open(name, attempts);
}
