/* The driver's linker: for relocatable code, and for PTX where the driver's compiler cannot be called
 * directly. */
#include "backends/cuda/cuda.h"
#include "compilers/ptx/linker.h"
#include "compilers/ptx/log.h"
#include "compilers/ptx/options.h"

#include "common/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOG_SIZE = 16384,
    MAX_OPTIONS = 16, /* the logs, the target, the threads, and each ptxas option once */
    FIRST_SPLITTING_DRIVER = 13000
};

/* The driver keeps pointers into this until a link is destroyed. */
typedef struct jit_request {
    unsigned count;
    int options[MAX_OPTIONS];
    void *values[MAX_OPTIONS];
    char info[LOG_SIZE];
    char errors[LOG_SIZE];
} jit_request;

typedef enum option_value {
    FLAG,
    NUMBER,
    CACHE_LEVEL
} option_value;

/* The options of ptxas that the driver has too. */
static const struct ptxas_option {
    const char *names[2];
    option_value value;
    int jit_option;
    int first_driver;
} ptxas_options[] = {
    {{"maxrregcount", "maxrregcount"}, NUMBER, PF_CU_JIT_MAX_REGISTERS, 0},
    {{"opt-level", "O"}, NUMBER, PF_CU_JIT_OPTIMIZATION_LEVEL, 0},
    {{"device-debug", "g"}, FLAG, PF_CU_JIT_GENERATE_DEBUG_INFO, 0},
    {{"generate-line-info", "lineinfo"}, FLAG, PF_CU_JIT_GENERATE_LINE_INFO, 0},
    {{"verbose", "v"}, FLAG, PF_CU_JIT_LOG_VERBOSE, 0},
    {{"def-load-cache", "dlcm"}, CACHE_LEVEL, PF_CU_JIT_CACHE_MODE, 0},
    {{"minnctapersm", "minnctapersm"}, NUMBER, PF_CU_JIT_MIN_CTA_PER_SM, 12040},
    {{"override-directive-values", "override-directive-values"},
     FLAG,
     PF_CU_JIT_OVERRIDE_DIRECTIVE_VALUES,
     12040},
};

static void set_pointer(jit_request *request, int option, void *value) {
    unsigned at = 0;
    while (at < request->count && request->options[at] != option)
        at++;
    request->count += at == request->count;
    request->options[at] = option;
    request->values[at] = value;
}

static void set_number(jit_request *request, int option, uintptr_t value) {
    set_pointer(request, option, (void *)value);
}

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static const struct ptxas_option *find_option(const char *name, size_t length, int driver_version) {
    for (size_t i = 0; i < PF_COUNT(ptxas_options); i++) {
        const struct ptxas_option *option = &ptxas_options[i];
        if (is_word(name, length, option->names[0]) || is_word(name, length, option->names[1]))
            return option->first_driver <= driver_version ? option : NULL;
    }
    return NULL;
}

static bool read_value(option_value type, const char *text, size_t length, uintptr_t *out_value) {
    if (type == CACHE_LEVEL) {
        *out_value = is_word(text, length, "cg") ? PF_CU_JIT_CACHE_OPTION_CG : PF_CU_JIT_CACHE_OPTION_CA;
        return is_word(text, length, "cg") || is_word(text, length, "ca");
    }
    *out_value = strtoul(text, NULL, 10);
    return length > 0 && length < 10 && strspn(text, "0123456789") == length;
}

/* Takes "-g", "-O3", "--maxrregcount=64" or "-maxrregcount 64", reading the next word in the last case. */
static bool apply_option(jit_request *request, const char *word, const char **cursor, int driver_version) {
    const char *name = word + strspn(word, "-");
    const char *value = name;
    while (value < *cursor && *value != '=' && (*value < '0' || *value > '9'))
        value++;
    const struct ptxas_option *option = find_option(name, (size_t)(value - name), driver_version);
    if (!option || name == word)
        return false;
    uintptr_t number = 1;
    if (option->value != FLAG) {
        value += *value == '=';
        size_t length = (size_t)(*cursor - value);
        if (!length)
            value = pf_ptx_next_option(cursor, &length);
        if (!value || !read_value(option->value, value, length, &number))
            return false;
    }
    set_number(request, option->jit_option, number);
    return true;
}

static jit_request *create_request(const void *device, const pf_compile_job *job, pf_buffer *log) {
    const char *options = job->options;
    const int driver_version = pf_gpu_driver_of(device)->version;
    jit_request *request = calloc(1, sizeof *request);
    if (!request)
        return NULL;
    set_pointer(request, PF_CU_JIT_INFO_LOG_BUFFER, request->info);
    set_number(request, PF_CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, LOG_SIZE - 1);
    set_pointer(request, PF_CU_JIT_ERROR_LOG_BUFFER, request->errors);
    set_number(request, PF_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, LOG_SIZE - 1);
    if (job->use_all_cores && driver_version >= FIRST_SPLITTING_DRIVER)
        set_number(request, PF_CU_JIT_SPLIT_COMPILE, 0); /* on every core */
    size_t length = 0;
    for (const char *word; (word = pf_ptx_next_option(&options, &length));)
        if (!apply_option(request, word, &options, driver_version))
            pf_buffer_printf(log, "the driver's compiler has no option \"%.*s\": ignored\n", (int)length,
                             word);
    return request;
}

/* The context implies a plain target; "sm_90a" and "sm_100f" must be asked for. */
static void set_target(jit_request *request, const char *target) {
    char *suffix = NULL;
    const uintptr_t number = strtoul(target + strcspn(target, "0123456789"), &suffix, 10);
    if (*suffix == 'a')
        set_number(request, PF_CU_JIT_TARGET, PF_CU_COMPUTE_ACCELERATED_TARGET_BASE + number);
    else if (*suffix == 'f')
        set_number(request, PF_CU_JIT_TARGET, PF_CU_COMPUTE_FAMILY_TARGET_BASE + number);
}

static pfat_status add_errors(pfat_status status, const jit_request *request) {
    if (status != PFAT_OK && request->errors[0])
        pfat_set_error(status, "%s:\n%s", pfat_last_error(), request->errors);
    return status;
}

static int input_type(pfat_image_kind kind) {
    return kind == PFAT_IMAGE_PTX ? PF_CU_JIT_INPUT_PTX : PF_CU_JIT_INPUT_CUBIN;
}

static pfat_status link_prepared(const void *device, const pf_compile_job *job, pf_buffer *code,
                                 pf_buffer *log) {
    jit_request *request = create_request(device, job, log);
    if (!request)
        return pf_out_of_memory();
    set_target(request, job->target);
    const pf_gpu_link_job link = {job, input_type, request->count, request->options, request->values};
    const pfat_status status = add_errors(pf_gpu_link(device, &link, code), request);
    pf_ptx_append_log(log, request->errors);
    pf_ptx_append_log(log, request->info);
    free(request);
    return status;
}

pfat_status pf_cuda_link(const void *device, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    return pf_ptx_through_linker(link_prepared, device, job, code, log);
}
