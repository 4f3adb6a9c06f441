#include "backends/llvm_clash.h"

#include "common/library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct llvm_use {
    char llvm[NAME_MAX + 1]; /* the soname; "" if it needs no shared LLVM */
    bool shared_clang;
} llvm_use;

static void read_needed(Elf *elf, Elf_Scn *section, size_t names, llvm_use *use) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *needed = entry.d_tag == DT_NEEDED ? elf_strptr(elf, names, entry.d_un.d_val) : NULL;
        if (needed && pf_library_is_named(needed, "libLLVM") && !pf_library_is_named(needed, "libLLVMSPIRV"))
            snprintf(use->llvm, sizeof use->llvm, "%s", needed);
        use->shared_clang = use->shared_clang || (needed && pf_library_is_named(needed, "libclang-cpp"));
    }
}

static llvm_use read_use(const char *path) {
    llvm_use use = {0};
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return use;
    Elf *elf = elf_version(EV_CURRENT) != EV_NONE ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
    for (Elf_Scn *section = elf ? elf_nextscn(elf, NULL) : NULL; section;
         section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC)
            read_needed(elf, section, header.sh_link, &use);
    }
    elf_end(elf);
    close(fd);
    return use;
}

/* Follows the dynamic linker's folders. A library that only its cache knows is not found, and goes unchecked.
 */
static bool resolve(const char *name, char out_path[PATH_MAX]) {
    if (strchr(name, '/'))
        return realpath(name, out_path) != NULL;
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size = {0};
    Dl_serinfo *folders =
        program && dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool found = false;
    if (folders) {
        *folders = size;
        const unsigned count = dlinfo(program, RTLD_DI_SERINFO, folders) == 0 ? folders->dls_cnt : 0;
        const Dl_serpath *folder = folders->dls_serpath;
        for (unsigned i = 0; i < count && !found; i++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s/%s", folder[i].dls_name, name);
            found = realpath(path, out_path) != NULL;
        }
    }
    free(folders);
    if (program)
        dlclose(program);
    return found;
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
