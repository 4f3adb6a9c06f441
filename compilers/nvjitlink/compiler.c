/* PTX to cubin by nvJitLink, which needs no GPU and may be newer than the driver. */
#include "compilers/compiler.h"
#include "compilers/nvjitlink/api.h"
#include "compilers/ptx/text.h"

#include "common/library.h"
#include "common/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SYMBOL(need, slot, name) PF_SYMBOL(pf_nvjitlink_api, need, slot, name)
static const pf_symbol symbols[] = {PF_NVJITLINK_SYMBOLS(SYMBOL){0}};

enum {
    MAX_OPTIONS = 64,
    FIRST_SPLITTING_VERSION = 12080,
    FIRST_CACHING_VERSION = 12050
};

typedef struct linker {
    pf_nvjitlink_api api;
    uint32_t version;
} linker;

/* The newest major version wins wherever it is, since it reads the most PTX. */
static void *search(pf_buffer *attempts) {
    static const char *const sonames[] = {"libnvJitLink.so.13", "libnvJitLink.so.12"};
    const char *const toolkits[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
                                    "/usr/local/cuda"};
    void *library = NULL;
    for (size_t i = 0; i < PF_COUNT(sonames) && !library; i++) {
        char in_toolkit[32];
        (void)snprintf(in_toolkit, sizeof in_toolkit, "lib64/%s", sonames[i]);
        library = pf_library_open(sonames[i], attempts);
        for (size_t j = 0; j < PF_COUNT(toolkits) && !library; j++)
            library = pf_library_open_in(toolkits[j], in_toolkit, attempts);
        if (!library)
            library = pf_library_open_in(PF_NVJITLINK_DIR, sonames[i], attempts);
    }
    return library;
}

static pfat_status find_library(const char *chosen, void **out_library) {
    pf_buffer attempts = {0};
    *out_library = chosen && *chosen ? pf_library_open(chosen, &attempts) : search(&attempts);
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

static pfat_status open_compiler(const pfat_runtime_options *settings, void *device, pf_compiler_facts *facts,
                                 void **out_compiler) {
    (void)device;
    void *library = NULL;
    PF_TRY(find_library(settings->nvjitlink_library, &library));
    pf_nvjitlink_api api = {0};
    unsigned major = 0;
    unsigned minor = 0;
    if (pf_symbols_bind(library, symbols, &api) || api.version(&major, &minor) != PF_NVJITLINK_SUCCESS)
        return pf_fail(PFAT_ERROR_COMPILE, "%s is too old, or is not nvJitLink. Install CUDA 12.3's or later",
                       pf_library_path(library));
    linker *self = malloc(sizeof *self);
    if (!self)
        return pf_out_of_memory();
    *self = (linker){api, 1000 * major + 10 * minor};
    char build[PF_BUILD_ID_SIZE];
    pf_library_build(library, build);
    (void)snprintf(facts->identity, sizeof facts->identity, "nvJitLink %u.%u, build %s", major, minor, build);
    facts->version = self->version;
    *out_compiler = self;
    return PFAT_OK;
}

/* Each option ends in a NUL. */
static void write_options(const linker *self, const pf_compile_job *job, pf_buffer *text) {
    pf_buffer_printf(text, "-arch=%s%c", job->target, 0);
    /* For its cache it would initialise the driver, which a later fork could not undo. */
    if (self->version >= FIRST_CACHING_VERSION)
        pf_buffer_printf(text, "-no-cache%c", 0);
    if (self->version >= FIRST_SPLITTING_VERSION)
        pf_buffer_printf(text, "-Xptxas=--split-compile=0%c", 0);
    const char *cursor = job->options;
    size_t length = 0;
    for (const char *word; (word = pf_ptx_next_option(&cursor, &length));)
        pf_buffer_printf(text, "-Xptxas=%.*s%c", (int)length, word, 0);
}

static pfat_status create_link(const linker *self, const pf_buffer *text, void **out_link, int *out_result) {
    const char *options[MAX_OPTIONS];
    uint32_t count = 0;
    PF_TRY(pf_buffer_status(text));
    for (size_t at = 0; at < text->size; at += strlen(options[count++]) + 1) {
        if (count == MAX_OPTIONS)
            return pf_fail(PFAT_ERROR_COMPILE, "the image has too many compiler options. Pack it with fewer");
        options[count] = pf_buffer_text(text) + at;
    }
    *out_result = self->api.create(out_link, count, options);
    return PFAT_OK;
}

static void read_log(void *link, int (*get_size)(void *, size_t *), int (*get_text)(void *, char *),
                     pf_buffer *log) {
    size_t size = 0;
    if (!link || get_size(link, &size) != PF_NVJITLINK_SUCCESS || size == 0)
        return;
    char *text = calloc(size + 1, 1);
    if (text && get_text(link, text) == PF_NVJITLINK_SUCCESS)
        pf_ptx_append_log(log, text);
    free(text);
}

/* After a failed add, `complete` succeeds with an empty cubin: each step depends on the one before. */
static int run_link(const pf_nvjitlink_api *api, void *link, const pf_compile_job *job, pf_buffer *code) {
    size_t size = 0;
    int result =
        api->add(link, PF_NVJITLINK_INPUT_PTX, job->inputs->bytes, job->inputs->size + 1, "image.ptx");
    if (result == PF_NVJITLINK_SUCCESS)
        result = api->complete(link);
    if (result == PF_NVJITLINK_SUCCESS)
        result = api->cubin_size(link, &size);
    void *cubin = result == PF_NVJITLINK_SUCCESS ? pf_buffer_extend(code, size) : NULL;
    return cubin ? api->cubin(link, cubin) : result;
}

static pfat_status link_ptx(const linker *self, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    const pf_nvjitlink_api *api = &self->api;
    pf_buffer options = {0};
    void *link = NULL;
    int result = PF_NVJITLINK_SUCCESS;
    write_options(self, job, &options);
    pfat_status status = create_link(self, &options, &link, &result);
    if (status == PFAT_OK && result == PF_NVJITLINK_SUCCESS)
        result = run_link(api, link, job, code);
    const size_t log_start = log->size;
    read_log(link, api->errors_size, api->errors, log);
    read_log(link, api->info_size, api->info, log);
    if (result != PF_NVJITLINK_SUCCESS)
        status =
            pf_fail(PFAT_ERROR_COMPILE, "nvJitLink %u.%u cannot compile the PTX for %s (error %d):\n%s%s",
                    self->version / 1000, self->version % 1000 / 10, job->target, result,
                    pf_buffer_text(log) + log_start, "Correct the PTX or its options, or pack a cubin");
    if (link)
        (void)api->destroy(&link);
    pf_buffer_free(&options);
    return status == PFAT_OK ? pf_buffer_status(code) : status;
}

/* ptxas would drop each `setmaxnreg` itself, but says so on the host's stderr whatever its options are. */
static pfat_status compile(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    if (!pf_ptx_find_setmaxnreg(job->inputs->bytes))
        return link_ptx(compiler, job, code, log);
    char *ptx = strndup(job->inputs->bytes, job->inputs->size);
    if (!ptx)
        return pf_out_of_memory();
    for (const char *found = ptx; (found = pf_ptx_find_setmaxnreg(found));) {
        const size_t length = strcspn(found, ";");
        memset(ptx + (found - ptx), ' ', length + (found[length] == ';'));
    }
    pf_buffer_printf(log, "nvJitLink ignores setmaxnreg, so these kernels may be slow: pack a cubin for %s\n",
                     job->target);
    pf_compile_job edited = *job;
    edited.inputs = &(pf_compile_input){ptx, strlen(ptx), PFAT_IMAGE_PTX};
    const pfat_status status = link_ptx(compiler, &edited, code, log);
    free(ptx);
    return status;
}

const pf_compiler pf_nvjitlink_compiler = {
    .open = open_compiler,
    .close = free,
    .compile = compile,
};
