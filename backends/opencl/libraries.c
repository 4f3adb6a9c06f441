#include "backends/opencl/libraries.h"

#include "backends/llvm_clash.h"
#include "common/library.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void keep(pf_cl_libraries *found, void *library) {
    for (size_t i = 0; i < found->count; i++)
        if (found->handles[i] == library)
            return;
    if (library && found->count < PF_CL_MAX_LIBRARIES)
        found->handles[found->count++] = library;
}

/* PoCL's device plugins bind to libpocl by soname, so a second copy's plugins would call into the first. */
static void open_library(pf_cl_libraries *found, const char *name) {
    const bool is_pocl = pf_library_is_named(name, "libpocl.");
    found->has_pocl |= found->only_looks && is_pocl;
    if (name[0] == '\0' || found->only_looks || (is_pocl && found->has_pocl))
        return;
    if (is_pocl && found->skips_pocl) {
        pf_buffer_printf(&found->attempts,
                         "\n  %s: PoCL is used only by name, as with POLYFAT_BACKENDS=opencl", name);
        return;
    }
    void *library = pf_library_open_unless_clash(name, &found->attempts);
    found->has_pocl = found->has_pocl || (is_pocl && library);
    keep(found, library);
}

/* An .icd file's first line names a library. */
static void open_icd_file(pf_cl_libraries *found, const char *path) {
    char name[PATH_MAX];
    FILE *file = fopen(path, "re");
    if (file && fgets(name, sizeof name, file)) {
        char *end = strpbrk(name, "\r\n");
        if (end)
            *end = '\0';
        open_library(found, name);
    } else {
        pf_buffer_printf(&found->attempts, "\n  %s: cannot be read", path);
    }
    if (file)
        (void)fclose(file);
}

static void open_icd_folder(pf_cl_libraries *found, const char *folder) {
    char pattern[PATH_MAX];
    glob_t files = {0};
    snprintf(pattern, sizeof pattern, "%s/*.icd", folder);
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): it is unsafe only when expanding "~", which is not asked for */
    if (glob(pattern, GLOB_NOESCAPE, NULL, &files) != 0)
        pf_buffer_printf(&found->attempts, "\n  %s: no such files", pattern);
    for (size_t i = 0; i < files.gl_pathc; i++)
        open_icd_file(found, files.gl_pathv[i]);
    globfree(&files);
}

static void open_listed(pf_cl_libraries *found, const char *list) {
    while (list && *list) {
        char name[PATH_MAX];
        const size_t length = strcspn(list, ":");
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        open_library(found, name);
        list += length + (list[length] == ':');
    }
}

/* The variable may name a folder, one .icd file or a library. */
static void open_vendors(pf_cl_libraries *found, const char *vendors) {
    const char *dot = strrchr(vendors, '.');
    const char *slash = strrchr(vendors, '/');
    if (dot && strcmp(dot, ".icd") == 0)
        open_icd_file(found, vendors);
    else if (strstr(slash ? slash : vendors, ".so"))
        open_library(found, vendors);
    else
        open_icd_folder(found, vendors);
}

static void search(pf_cl_libraries *found, bool backend_named) {
    keep(found, pf_library_loaded("libpocl.so.2"));
    found->has_pocl = found->count > 0;
    open_listed(found, secure_getenv("OCL_ICD_FILENAMES"));
    const char *vendors = secure_getenv("OCL_ICD_VENDORS");
    if (vendors && *vendors)
        open_vendors(found, vendors);
    found->skips_pocl = !backend_named; /* listing its devices replaces the host's signal handlers */
    if (!vendors || !*vendors)
        open_icd_folder(found, "/etc/OpenCL/vendors");
}

void pf_cl_libraries_open(const char *only, bool backend_named, pf_cl_libraries *found) {
    *found = (pf_cl_libraries){0};
    if (only)
        open_library(found, only);
    else
        search(found, backend_named);
}

bool pf_cl_pocl_is_installed(void) {
    pf_cl_libraries found = {.only_looks = true};
    search(&found, true);
    pf_buffer_free(&found.attempts);
    return found.has_pocl;
}
