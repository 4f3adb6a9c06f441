#include "common/identity.h"
#include "common/library.h"
#include "common/search.h"
#include "common/util.h"
#include "compilers/nvjitlink/nvjitlink.h"
#include "compilers/ptx/linker.h"
#include "compilers/ptx/split.h"
#include "compilers/toolkit.h"

#include <stdio.h>
#include <stdlib.h>

#define SYMBOL(need, slot, name) PF_SYMBOL(pf_nvjitlink_api, need, slot, name)
static const pf_symbol symbols[] = {PF_NVJITLINK_SYMBOLS(SYMBOL){0}};

/* The newest major version wins wherever it is, since it reads the most PTX; but nvcc's own comes first. */
static void *search(const char *nvcc, pf_buffer *attempts) {
    char own[PATH_MAX];
    if (nvcc && pf_find_beside(nvcc, "../lib64/libnvJitLink.so.12", own))
        return pf_library_open(own, attempts);
    void *library = pf_toolkit_open_library(nvcc, "libnvJitLink.so.13", attempts);
    return library ? library : pf_toolkit_open_library(nvcc, "libnvJitLink.so.12", attempts);
}

static pfat_status find_library(const char *nvcc, const char *chosen, void **out_library) {
    pf_buffer attempts = {0};
    *out_library = chosen && *chosen ? pf_library_open(chosen, &attempts) : search(nvcc, &attempts);
    const pfat_status status =
        *out_library
            ? PFAT_OK
            : pf_fail(PFAT_ERROR_COMPILE,
                      "nvJitLink was not found:%s\nInstall the CUDA toolkit's libnvjitlink, and if it "
                      "is elsewhere set CUDA_HOME or POLYFAT_NVJITLINK_LIBRARY",
                      pf_buffer_text(&attempts));
    pf_buffer_free(&attempts);
    return status;
}

/* Only in a toolkit's own folder, which has NVVM too: in /usr, the two could be of different releases. */
static void find_ptxas(const char *library, char out_path[PATH_MAX]) {
    static const char *const places[][2] = {{"../nvvm", "../bin/ptxas"},
                                            {"../../../nvvm", "../../../bin/ptxas"}};
    for (size_t i = 0; i < PF_COUNT(places); i++)
        if (pf_find_beside(library, places[i][0], out_path) &&
            pf_find_beside(library, places[i][1], out_path))
            return;
    out_path[0] = 0;
}

pfat_status pf_nvjitlink_open_near(const char *nvcc, const pfat_runtime_options *settings,
                                   pf_compiler_facts *facts, void **out_compiler) {
    void *library = NULL;
    PF_TRY(find_library(nvcc, settings->nvjitlink_library, &library));
    pf_nvjitlink_api api = {0};
    unsigned major = 0;
    unsigned minor = 0;
    if (pf_symbols_bind(library, symbols, &api) || api.version(&major, &minor) != PF_NVJITLINK_SUCCESS)
        return pf_fail(PFAT_ERROR_COMPILE, "%s is too old, or is not nvJitLink. Install CUDA 12.3's or later",
                       pf_library_path(library));
    pf_nvjitlink *self = malloc(sizeof *self);
    if (!self)
        return pf_out_of_memory();
    self->api = api;
    self->version = facts->version = 1000 * major + 10 * minor;
    find_ptxas(pf_library_path(library), self->ptxas);

    char build[PF_BUILD_ID_SIZE];
    pf_library_build(library, build);
    (void)snprintf(facts->identity, sizeof facts->identity, "nvJitLink %u.%u, build %s, ptxas %s", major,
                   minor, build, pf_digest_text_of(pf_identify_file((pf_digest){0}, self->ptxas)).text);
    *out_compiler = self;
    return PFAT_OK;
}

static pfat_status open_compiler(const pfat_runtime_options *settings, void *device, pf_compiler_facts *facts,
                                 void **out_compiler) {
    (void)device;
    return pf_nvjitlink_open_near(NULL, settings, facts, out_compiler);
}

static pfat_status compile(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    const pf_nvjitlink *self = compiler;
    return self->ptxas[0] && pf_is_whole_ptx(job) ? pf_nvjitlink_run_ptxas(self, job, code, log)
                                                  : pf_nvjitlink_link(self, job, code, log);
}

const pf_compiler pf_nvjitlink_compiler = {
    .splitter = &pf_ptx_splitter,
    .open = open_compiler,
    .close = free,
    .compile = compile,
};
