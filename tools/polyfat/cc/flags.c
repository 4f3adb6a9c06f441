#include "tools/polyfat/cc/flags.h"

#include "common/prefix.h"
#include "common/util.h"
#include "tools/polyfat/values.h"

#include <stddef.h>
#include <string.h>

typedef struct flag flag;

typedef struct given_flag {
    invocation *call;
    cc_flags *to;
    const flag *flag;
    const char *value; /* "" if it takes none */
} given_flag;

struct flag {
    const char *short_name;
    const char *long_name;
    enum {
        NONE,
        ONE,
        LIST /* with commas between */
    } takes;
    pfat_status (*take)(const given_flag *given);
    const char *detail;
    size_t field;
    cc_phase phase;
};

static pfat_status ignore(const given_flag *given) {
    (void)given;
    return PFAT_OK;
}

static pfat_status set_phase(const given_flag *given) {
    if (given->flag->phase > given->to->phase)
        given->to->phase = given->flag->phase;
    return PFAT_OK;
}

static pfat_status set_switch(const given_flag *given) {
    *(bool *)((char *)given->to + given->flag->field) = true;
    return PFAT_OK;
}

static pfat_status set_text(const given_flag *given) {
    *(const char **)((char *)given->to + given->flag->field) = given->value;
    return PFAT_OK;
}

static pfat_status set_threads(const given_flag *given) {
    const char *rest = given->value;
    if (!take_number(&rest, &given->to->threads) || *rest)
        return usage_error(given->call, "-t takes a number of threads, or 0 for all cores, not '%s'",
                           given->value);
    return PFAT_OK;
}

static pfat_status read_truth(const given_flag *given, bool *out_true) {
    *out_true = strcmp(given->value, "true") == 0;
    if (!*out_true && strcmp(given->value, "false") != 0)
        return usage_error(given->call, "-%s takes true or false, not '%s'", given->flag->short_name,
                           given->value);
    return PFAT_OK;
}

static pfat_status set_relocatable(const given_flag *given) {
    return read_truth(given, &given->to->relocatable);
}

static pfat_status compile_relocatable(const given_flag *given) {
    given->to->relocatable = true;
    return set_phase(given);
}

static pfat_status for_build(const given_flag *given) {
    PF_WORDS_ADD(&given->to->build, given->flag->detail, given->value);
    return PFAT_OK;
}

static pfat_status name_targets(const given_flag *given) {
    given->to->names_targets = true;
    return for_build(given);
}

static pfat_status for_nvcc(const given_flag *given) {
    PF_WORDS_ADD(&given->to->build, "nvcc-option");
    pf_words_add(&given->to->build, "-%s%s%s", given->flag->short_name, *given->value ? "=" : "",
                 given->value);
    return PFAT_OK;
}

static void add_everywhere(cc_flags *to, const char *word) {
    PF_WORDS_ADD(&to->build, "nvcc-option", word, "clang-option", word);
    PF_WORDS_ADD(&to->host, word);
}

static pfat_status for_every_compiler(const given_flag *given) {
    add_everywhere(given->to, given->flag->detail);
    if (*given->value)
        add_everywhere(given->to, given->value);
    return PFAT_OK;
}

/* The device headers need C++14, and nvcc 13 has nothing older for kernels either. */
static pfat_status set_standard(const given_flag *given) {
    static const char *const older[] = {"c++03", "c++11"};
    const char *version = given->value;
    if (!pf_starts_with(version, "c++"))
        return usage_error(given->call, "-std takes a version of C++, such as c++17, not '%s'", version);
    for (size_t i = 0; i < PF_COUNT(older); i++)
        version = strcmp(version, older[i]) == 0 ? "c++14" : version;
    pf_words_add(&given->to->host_language, "-std=%s", version);
    return pf_words_status(&given->to->host_language);
}

static pfat_status for_nvcc_and_clang(const given_flag *given, const char *if_true, const char *if_false) {
    bool truth = false;
    PF_TRY(read_truth(given, &truth));
    PF_WORDS_ADD(&given->to->build, "clang-option", truth ? if_true : if_false);
    return for_nvcc(given);
}

static pfat_status set_fusing(const given_flag *given) {
    return for_nvcc_and_clang(given, "-ffp-contract=fast-honor-pragmas", "-ffp-contract=off");
}

static pfat_status set_flushing(const given_flag *given) {
    return for_nvcc_and_clang(given, "-fgpu-flush-denormals-to-zero", "-fno-gpu-flush-denormals-to-zero");
}

static pfat_status check_default_stream(const given_flag *given) {
    if (strcmp(given->value, "per-thread") == 0)
        warn(given->call, "stream 0 stays the legacy default stream, which orders more work and cannot be "
                          "captured; cudaStreamPerThread is there by name");
    else if (strcmp(given->value, "legacy") != 0 && strcmp(given->value, "null") != 0)
        return usage_error(given->call, "--default-stream takes legacy or per-thread, not '%s'",
                           given->value);
    return PFAT_OK;
}

static pfat_status for_host(const given_flag *given) {
    pf_words_add(&given->to->host, "%s%s", given->flag->detail, given->value);
    return PFAT_OK;
}

static void add_preprocessor_flag(cc_flags *to, const char *spelling, const char *value) {
    if (strcmp(spelling, "-D") == 0 || strcmp(spelling, "-I") == 0) {
        PF_WORDS_ADD(&to->build, spelling[1] == 'D' ? "define" : "include", value);
    } else {
        add_everywhere(to, spelling);
        add_everywhere(to, value);
    }
}

/* nvcc preprocesses the kernels with the host's compiler, so its macros and headers reach them too. A flag's
 * value may be the next word, even that of a later -Xcompiler. */
static void add_host_option(cc_flags *to, const char *word) {
    static const char *const preprocessor_flags[] = {"-D", "-U", "-I", "-isystem", "-include"};
    if (to->awaits_value) {
        add_preprocessor_flag(to, to->awaits_value, word);
        to->awaits_value = NULL;
        return;
    }
    for (size_t i = 0; i < PF_COUNT(preprocessor_flags); i++) {
        const char *value = word;
        if (!pf_skip_prefix(&value, preprocessor_flags[i]) || *value == '-') /* as in -include-pch */
            continue;
        if (*value)
            add_preprocessor_flag(to, preprocessor_flags[i], value);
        else
            to->awaits_value = preprocessor_flags[i];
        return;
    }
    PF_WORDS_ADD(pf_starts_with(word, "-std=") && strchr(word, '+') ? &to->host_language : &to->host, word);
}

static pfat_status add_host_options(const given_flag *given) {
    cc_flags *to = given->to;
    pf_words words = {0};
    pf_words_split(&words, given->value, " \t");
    for (const char *const *word = pf_words_list(&words); *word; word++)
        add_host_option(to, *word);
    to->host.pointers.failed |= words.pointers.failed;
    pf_words_free(&words);
    return PFAT_OK;
}

static pfat_status for_linker(const given_flag *given) {
    pf_words_add(&given->to->inputs, "%s%s", given->flag->detail, given->value);
    return PFAT_OK;
}

static pfat_status add_linker_options(const given_flag *given) {
    pf_words words = {0};
    pf_words_split(&words, given->value, " \t");
    pf_words_add_list(&given->to->inputs, "-Wl,", pf_words_list(&words));
    given->to->inputs.pointers.failed |= words.pointers.failed;
    pf_words_free(&words);
    return PFAT_OK;
}

/* Makefiles name NVIDIA's libraries whether they use them or not. One that is used fails at the link. */
static pfat_status add_library(const given_flag *given) {
    static const char *const replaced[] = {"cudart", "cudart_static", "cudadevrt", "culibos"};
    static const char *const vendors[] = {"cuda",   "cublas",   "cublasLt", "cudnn", "cufft",
                                          "curand", "cusolver", "cusparse", "nccl",  "nvrtc"};
    for (size_t i = 0; i < PF_COUNT(replaced); i++)
        if (strcmp(given->value, replaced[i]) == 0)
            return PFAT_OK;
    for (size_t i = 0; i < PF_COUNT(vendors); i++) {
        if (strcmp(given->value, vendors[i]) == 0) {
            warn(given->call, "leaving out -l%s: it runs only on NVIDIA, and does not know polyfat's streams",
                 given->value);
            return PFAT_OK;
        }
    }
    return for_linker(given);
}

static pfat_status add_architecture(const given_flag *given) {
    if (!pf_starts_with(given->value, "lto_"))
        PF_WORDS_ADD(&given->to->architectures, given->value);
    return PFAT_OK;
}

/* "arch=compute_80,code=[sm_80,compute_80]", in any of its quotings. */
static pfat_status add_generated_code(const given_flag *given) {
    const char *code = strstr(given->value, "code=");
    if (!code || !strstr(given->value, "arch="))
        return usage_error(given->call, "-gencode takes arch=compute_80,code=sm_80 or the like, not '%s'",
                           given->value);
    pf_words names = {0};
    pf_words_split(&names, code + strlen("code="), ",[]\"'\\ ");
    for (const char *const *name = pf_words_list(&names); *name; name++)
        if (!pf_starts_with(*name, "arch="))
            pf_words_add(&given->to->architectures, "%s%s", pf_starts_with(*name, "lto_") ? "sm_" : "",
                         *name + (pf_starts_with(*name, "lto_") ? strlen("lto_") : 0));
    given->to->architectures.pointers.failed |= names.pointers.failed;
    pf_words_free(&names);
    return PFAT_OK;
}

static const flag known_flags[] = {
#define FIELD(name) .field = offsetof(cc_flags, name)
#define FLAG(short_, long_, value, function, detail_)                                                        \
    {.short_name = (short_), .long_name = (long_), .takes = (value), .take = (function), detail_},
#include "tools/polyfat/cc/flags.def"
};

/* Sets `out_value` if the word holds that too: after "=", or right after a single letter. */
static const flag *find_flag(const char *word, const char **out_value) {
    const bool is_long = word[1] == '-';
    const char *name = word + 1 + is_long;
    const size_t length = strcspn(name, "=");
    const flag *by_letter = NULL;
    for (const flag *known = known_flags; known < known_flags + PF_COUNT(known_flags); known++) {
        const char *spelling = is_long ? known->long_name : known->short_name;
        if (strlen(spelling) == length && pf_starts_with(name, spelling)) {
            *out_value = name[length] ? name + length + 1 : NULL;
            return known;
        }
        const bool joins =
            strchr("IDUlLO", *spelling) || (*spelling == 't' && strspn(name + 1, "0123456789"));
        if (!is_long && joins && !spelling[1] && *name == *spelling)
            by_letter = known;
    }
    *out_value = name + 1;
    return by_letter;
}

/* A comma within quotes or brackets, or after a backslash, separates nothing. */
static pfat_status take_list(given_flag given) {
    pf_buffer item = {0};
    pfat_status status = PFAT_OK;
    size_t depth = 0;
    bool quoted = false;
    for (const char *at = given.value; status == PFAT_OK; at++) {
        const bool escaped = at[0] == '\\' && at[1] == ',';
        at += escaped;
        quoted ^= *at == '"';
        depth += (size_t)(*at == '(' || *at == '[') - (depth && (*at == ')' || *at == ']'));
        if (*at && (*at != ',' || escaped || quoted || depth)) {
            pf_buffer_append(&item, at, 1);
            continue;
        }
        given.value = pf_buffer_text(&item);
        status = item.failed ? pf_out_of_memory() : item.size ? given.flag->take(&given) : PFAT_OK;
        pf_buffer_truncate(&item, 0);
        if (!*at)
            break;
    }
    pf_buffer_free(&item);
    return status;
}

static pfat_status refuse_unknown(invocation *call, const char *word) {
    static const char *const device_phases[] = {"ptx", "cubin", "fatbin"};
    for (size_t i = 0; i < PF_COUNT(device_phases); i++)
        if (strcmp(word + strspn(word, "-"), device_phases[i]) == 0)
            return usage_error(call, "there is no flag %s; 'polyfat build' makes device code alone", word);
    return usage_error(call, "there is no flag %s; -Xcompiler passes one on to the host's compiler", word);
}

static pfat_status read_flag(invocation *call, cc_flags *flags, size_t *at) {
    const char *word = call->arguments[*at].value;
    const char *value = NULL;
    const flag *found = find_flag(word, &value);
    if (!found && flags->forwards_unknown) {
        PF_WORDS_ADD(pf_starts_with(word, "-Wl,") ? &flags->inputs : &flags->host, word);
        return PFAT_OK;
    }
    if (!found)
        return refuse_unknown(call, word);
    if (found->takes == NONE && value)
        return usage_error(call, "-%s takes no value", found->short_name);
    if (found->takes != NONE && !value && *at + 1 < call->count)
        value = call->arguments[++*at].value;
    if (found->takes != NONE && !value)
        return usage_error(call, "%s needs a value", word);
    const given_flag given = {call, flags, found, value ? value : ""};
    return found->takes == LIST ? take_list(given) : found->take(&given);
}

pfat_status read_cc_flags(invocation *call, cc_flags *flags) {
    for (size_t at = 0; at < call->count; at++) {
        const char *word = call->arguments[at].value;
        if (word[0] == '-' && word[1])
            PF_TRY(read_flag(call, flags, &at));
        else if (*word)
            PF_WORDS_ADD(&flags->inputs, word);
    }
    if (flags->awaits_value)
        return usage_error(call, "-Xcompiler %s needs a value", flags->awaits_value);
    if (flags->host_language.count) {
        const char *standard = pf_words_list(&flags->host_language)[flags->host_language.count - 1];
        PF_WORDS_ADD(&flags->build, "clang-option", standard, "nvcc-option");
        pf_words_add(&flags->build, "-std=c%s", strchr(standard, '+')); /* it has no GNU dialects */
    }
    const pf_words *const lists[] = {&flags->build, &flags->architectures, &flags->host,
                                     &flags->host_language, &flags->inputs};
    for (size_t i = 0; i < PF_COUNT(lists); i++)
        PF_TRY(pf_words_status(lists[i]));
    return PFAT_OK;
}

void free_cc_flags(cc_flags *flags) {
    pf_words_free(&flags->build);
    pf_words_free(&flags->architectures);
    pf_words_free(&flags->host);
    pf_words_free(&flags->host_language);
    pf_words_free(&flags->inputs);
}
