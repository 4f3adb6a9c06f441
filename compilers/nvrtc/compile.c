#include "compilers/nvrtc/nvrtc.h"

#include "common/environment.h"
#include "common/library.h"
#include "common/search.h"
#include "compilers/ptx/log.h"
#include "compilers/toolkit.h"

#include <stdio.h>
#include <string.h>

#define SYMBOL(need, slot, name) PF_SYMBOL(pf_nvrtc_api, need, slot, name)
static const pf_symbol symbols[] = {PF_NVRTC_SYMBOLS(SYMBOL){0}};

enum {
    OLDEST_MAJOR = 12
};

bool pf_nvrtc_open(uint32_t driver_version, pf_nvrtc *nvrtc) {
    const char *chosen = pf_environment("POLYFAT_NVRTC_LIBRARY");
    pf_buffer attempts = {0};
    void *library = chosen ? pf_library_open(chosen, &attempts) : NULL;
    for (uint32_t major = driver_version / 1000; !chosen && !library && major >= OLDEST_MAJOR; major--) {
        char soname[32];
        (void)snprintf(soname, sizeof soname, "libnvrtc.so.%u", major);
        library = pf_toolkit_open_library(NULL, soname, &attempts);
    }
    pf_buffer_free(&attempts);
    if (!library || pf_symbols_bind(library, symbols, &nvrtc->api))
        return false;
    nvrtc->library = library;
    pf_library_build(library, nvrtc->build);
    return true;
}

static void list_options(const pf_nvrtc *nvrtc, const pf_source_job *job, const char *target,
                         pf_words *options) {
    pf_words_add(options, "--gpu-architecture=%s", target);
    PF_WORDS_ADD(options, "-std=c++17");
    if (job->tools->headers[0]) {
        pf_words_add(options, "-I%s", job->tools->headers);
        PF_WORDS_ADD(options, "--pre-include=polyfat/kernel.h");
    }
    pf_words_add_list(options, "-D", job->options->defines);
    pf_words_add_list(options, "-I", job->options->include_dirs);
    char toolkit_headers[PATH_MAX];
    if (pf_find_beside(pf_library_path(nvrtc->library), "../include/cuda_fp16.h", toolkit_headers))
        pf_words_add(options, "-I%.*s", (int)(basename(toolkit_headers) - toolkit_headers), toolkit_headers);
    if (job->options->flags & PFAT_COMPILE_FAST_MATH)
        PF_WORDS_ADD(options, "--use_fast_math");
    if (job->options->flags & PFAT_COMPILE_DEBUG)
        PF_WORDS_ADD(options, "-lineinfo");
    pf_words_add_list(options, "", job->options->nvcc_options);
}

static bool run(const pf_nvrtc_api *api, const char *text, const pf_words *options, pf_source_job *job) {
    void *program = NULL;
    size_t size = 0;
    const bool compiled = api->create(&program, text, job->options->name, 0, NULL, NULL) == 0 &&
                          api->compile(program, (int)options->count, pf_words_list(options)) == 0 &&
                          api->cubin_size(program, &size) == 0;
    char *cubin = compiled && size ? pf_buffer_extend(&job->image, size) : NULL;
    const bool done = cubin && api->cubin(program, cubin) == 0;
    pf_ptx_read_log(program, api->log_size, api->log, &job->log);
    if (program)
        (void)api->destroy(&program);
    return done;
}

pfat_status pf_nvrtc_compile(const pf_nvrtc *nvrtc, const char *text, pf_source_job *job,
                             bool *out_dependencies_known) {
    static pf_library_guard guard;
    char target[PFAT_TARGET_SIZE];
    pf_target_format(&job->target, target);
    pf_words options = {0};
    list_options(nvrtc, job, target, &options);
    pfat_status status = pf_words_status(&options);
    if (status == PFAT_OK)
        status = pf_library_enter(&guard, "NVRTC");
    if (status == PFAT_OK) {
        if (!run(&nvrtc->api, text, &options, job))
            status = pf_fail(PFAT_ERROR_COMPILE, "cannot compile %s for %s: NVRTC failed", job->options->name,
                             target);
        pf_library_leave(&guard);
    }
    pf_words_free(&options);
    PF_TRY(status);
    job->compiler = PFAT_COMPILER_NVRTC;
    *out_dependencies_known =
        !strstr(text, "include") && !(job->options->nvcc_options && *job->options->nvcc_options);
    if (job->tools->headers[0]) {
        pf_words_add(&job->dependencies, "%s/polyfat/kernel.h", job->tools->headers);
        pf_words_add(&job->dependencies, "%s/polyfat/kernel", job->tools->headers);
    }
    return PFAT_OK;
}
