#include "common/library.h"
#include "common/prefix.h"
#include "common/util.h"
#include "compilers/nvjitlink/nvjitlink.h"
#include "compilers/ptx/linker.h"
#include "compilers/ptx/log.h"
#include "compilers/ptx/options.h"

#include <stdio.h>
#include <string.h>

enum {
    FIRST_CACHING_VERSION = 12050
};

/* NVVM's options, as an NVIDIA fatbin stores them with LTO-IR and as nvJitLink spells them. */
static const struct {
    const char *stored;
    const char *spelling;
    char precise; /* the value that wins where the inputs disagree */
} math_options[] = {{"-ftz=", "-ftz=", '0'},
                    {"-prec_div=", "-prec-div=", '1'},
                    {"-prec_sqrt=", "-prec-sqrt=", '1'},
                    {"-fmad=", "-fma=", '0'}};

static bool makes_ptx(const pf_compile_job *job) {
    return pf_starts_with(job->target, "compute_");
}

static bool has_lto_input(const pf_compile_job *job) {
    for (size_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].kind == PFAT_IMAGE_LTOIR || job->inputs[i].kind == PFAT_IMAGE_OTHER)
            return true;
    return false;
}

/* '0' or '1' if the word is that option, and otherwise zero: "-fmad=false" is one of ptxas's. */
static char math_value(const char *word, size_t length, const char *stored) {
    const bool is_option = length == strlen(stored) + 1 && pf_skip_prefix(&word, stored);
    return (char)(is_option && (*word == '0' || *word == '1') ? *word : 0);
}

static bool is_math_option(const char *word, size_t length) {
    for (size_t i = 0; i < PF_COUNT(math_options); i++)
        if (math_value(word, length, math_options[i].stored))
            return true;
    return false;
}

static void add_lto_options(const pf_compile_job *job, pf_words *options) {
    PF_WORDS_ADD(options, "-lto", makes_ptx(job) ? "-ptx" : NULL);
    for (size_t i = 0; i < PF_COUNT(math_options); i++) {
        const char *cursor = job->options;
        size_t length = 0;
        char value = 0;
        for (const char *word; (word = pf_ptx_next_option(&cursor, &length));) {
            const char given = math_value(word, length, math_options[i].stored);
            if (given && value != math_options[i].precise)
                value = given;
        }
        if (value)
            pf_words_add(options, "%s%c", math_options[i].spelling, value);
    }
}

/* It is never asked to split a compile: its threads outlive the call, and a fork could catch one holding a
 * lock. */
static void list_options(const pf_nvjitlink *self, const pf_compile_job *job, pf_words *options) {
    const bool lto = has_lto_input(job);
    pf_words_add(options, "-arch=%s", job->target);
    /* For its cache it would initialise the driver, which a later fork could not undo. */
    if (self->version >= FIRST_CACHING_VERSION)
        PF_WORDS_ADD(options, "-no-cache");
    if (lto)
        add_lto_options(job, options);
    const char *cursor = job->options;
    size_t length = 0;
    for (const char *word; (word = pf_ptx_next_option(&cursor, &length));)
        if (!lto || !is_math_option(word, length))
            pf_words_add(options, "-Xptxas=%.*s", (int)length, word);
}

static int add_input(const pf_nvjitlink_api *api, void *link, const pf_compile_input *input, size_t index) {
    static const int types[] = {[PFAT_IMAGE_CUBIN] = PF_NVJITLINK_INPUT_CUBIN,
                                [PFAT_IMAGE_PTX] = PF_NVJITLINK_INPUT_PTX,
                                [PFAT_IMAGE_LTOIR] = PF_NVJITLINK_INPUT_LTOIR,
                                [PFAT_IMAGE_OTHER] = PF_NVJITLINK_INPUT_FATBIN};
    char name[32];
    (void)snprintf(name, sizeof name, "input %zu", index + 1);
    return api->add(link, types[input->kind], input->bytes, input->size + (input->kind == PFAT_IMAGE_PTX),
                    name);
}

/* After a failed add, `complete` succeeds with an empty cubin: each step depends on the one before. */
static int run_link(const pf_nvjitlink_api *api, void *link, const pf_compile_job *job, pf_buffer *code) {
    int result = PF_NVJITLINK_SUCCESS;
    for (size_t i = 0; i < job->input_count && result == PF_NVJITLINK_SUCCESS; i++)
        result = add_input(api, link, &job->inputs[i], i);
    if (result == PF_NVJITLINK_SUCCESS)
        result = api->complete(link);
    size_t size = 0;
    if (result == PF_NVJITLINK_SUCCESS)
        result = makes_ptx(job) ? api->ptx_size(link, &size) : api->cubin_size(link, &size);
    void *output = result == PF_NVJITLINK_SUCCESS ? pf_buffer_extend(code, size) : NULL;
    if (!output)
        return result;
    return makes_ptx(job) ? api->ptx(link, output) : api->cubin(link, output);
}

static pfat_status link_with(const pf_nvjitlink *self, const pf_words *options, const pf_compile_job *job,
                             pf_buffer *code, pf_buffer *log) {
    static pf_library_guard guard;
    const pf_nvjitlink_api *api = &self->api;
    PF_TRY(pf_words_status(options));
    PF_TRY(pf_library_enter(&guard, "nvJitLink"));
    void *link = NULL;
    int result = api->create(&link, (uint32_t)options->count, (const char **)pf_words_list(options));
    if (result == PF_NVJITLINK_SUCCESS)
        result = run_link(api, link, job, code);
    const size_t log_start = log->size;
    pf_ptx_read_log(link, api->errors_size, api->errors, log);
    /* For an undefined symbol it reports an error, and yet succeeds. */
    const bool complained = strstr(pf_buffer_text(log) + log_start, "error   :") != NULL;
    pf_ptx_read_log(link, api->info_size, api->info, log);
    if (link)
        (void)api->destroy(&link);
    pf_library_leave(&guard);
    if (result == PF_NVJITLINK_SUCCESS && !complained)
        return pf_buffer_status(code);
    return pf_fail(PFAT_ERROR_COMPILE, "nvJitLink %u.%u cannot %s for %s (error %d):\n%s%s",
                   self->version / 1000, self->version % 1000 / 10,
                   pf_is_whole_ptx(job) ? "compile the PTX" : "link the code", job->target, result,
                   pf_buffer_text(log) + log_start,
                   pf_is_whole_ptx(job) ? "Correct the PTX or its options, or pack a cubin"
                                        : "Each symbol must be defined once, among the inputs");
}

static pfat_status link_prepared(const void *compiler, const pf_compile_job *job, pf_buffer *code,
                                 pf_buffer *log) {
    pf_words options = {0};
    list_options(compiler, job, &options);
    const pfat_status status = link_with(compiler, &options, job, code, log);
    pf_words_free(&options);
    return status;
}

pfat_status pf_nvjitlink_link(const pf_nvjitlink *self, const pf_compile_job *job, pf_buffer *code,
                              pf_buffer *log) {
    return pf_ptx_through_linker(link_prepared, self, job, code, log);
}
