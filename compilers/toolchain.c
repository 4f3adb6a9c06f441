#include "compilers/toolchain.h"

#include "common/environment.h"
#include "common/search.h"
#include "common/util.h"
#include "compilers/locate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_TIMEOUT_MS = 30 * 60 * 1000
};

static const char *setting(const char *option, const char *variable) {
    if (!option)
        return pf_environment(variable);
    return *option ? option : NULL;
}

/* What is named is taken as it is, so that a wrong name shows in the message of the check. */
static void choose_path(const char *named, bool (*search)(char out_path[PATH_MAX]), char out_path[PATH_MAX]) {
    if (named && strcasecmp(named, "OFF") != 0) {
        if (strchr(named, '/') || !pf_find_on_path(named, out_path))
            (void)snprintf(out_path, PATH_MAX, "%s", named);
    } else if (named || !search(out_path)) {
        out_path[0] = 0;
    }
}

pfat_status pf_toolchain_open(const pf_toolchain_options *options, pf_toolchain *tools) {
    *tools = (pf_toolchain){.timeout_ms = options->timeout_ms, .lock = PTHREAD_MUTEX_INITIALIZER};
    choose_path(setting(options->nvcc, "POLYFAT_NVCC"), pf_locate_nvcc, tools->nvcc);
    choose_path(setting(options->clang, "POLYFAT_CLANG"), pf_locate_clang, tools->clang);
    choose_path(setting(options->lower, "POLYFAT_LOWER"), pf_locate_lower, tools->lower);
    choose_path(setting(options->headers, "POLYFAT_HEADERS"), pf_locate_headers, tools->headers);
    pf_words_add_list(&tools->launcher, "", options->launcher);

    const char *timeout = pf_environment("POLYFAT_BUILD_TIMEOUT_MS");
    if (!tools->timeout_ms && timeout) {
        const unsigned long long ms = strtoull(timeout, NULL, 10);
        if (timeout[strspn(timeout, "0123456789")] || ms == 0 || ms > UINT32_MAX)
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                           "POLYFAT_BUILD_TIMEOUT_MS takes a number of milliseconds above zero, not \"%s\"",
                           timeout);
        tools->timeout_ms = (uint32_t)ms;
    }
    tools->timeout_ms = tools->timeout_ms ? tools->timeout_ms : DEFAULT_TIMEOUT_MS;
    return pf_words_status(&tools->launcher);
}

void pf_toolchain_close(pf_toolchain *tools) {
    pf_words_free(&tools->launcher);
    pf_words_free(&tools->answers);
    pthread_mutex_destroy(&tools->lock);
}

static void run_and_remember(pf_toolchain *tools, const char *const *argv, const char *question) {
    const pf_program_job job = {.argv = argv, .timeout_ms = tools->timeout_ms};
    pf_buffer answer = {0};
    pf_program_result result;
    const bool ran =
        pf_program_run(&job, &answer, &answer, &result) == PFAT_OK &&
        (result.end == PF_PROGRAM_REAPED || (result.end == PF_PROGRAM_EXITED && result.code == 0));
    const char *text = ran ? pf_buffer_text(&answer) : "";
    const int length = (int)strlen(text);
    pf_words_add(&tools->answers, "%s", question);
    pf_words_add(&tools->answers, "%.*s", length - (length && text[length - 1] == '\n'), text);
    pf_buffer_free(&answer);
}

static const char *recall(const pf_toolchain *tools, const char *question) {
    const char *const *answers = pf_words_list(&tools->answers);
    for (size_t i = 0; i + 1 < tools->answers.count; i += 2)
        if (strcmp(answers[i], question) == 0)
            return answers[i + 1];
    return NULL;
}

const char *pf_toolchain_ask(pf_toolchain *tools, const char *const *argv) {
    pf_buffer question = {0};
    for (const char *const *word = argv; *word; word++)
        pf_buffer_printf(&question, "%s\n", *word);
    pthread_mutex_lock(&tools->lock);
    if (!question.failed && !recall(tools, pf_buffer_text(&question)))
        run_and_remember(tools, argv, pf_buffer_text(&question));
    const char *answer = question.failed ? NULL : recall(tools, pf_buffer_text(&question));
    pthread_mutex_unlock(&tools->lock);
    pf_buffer_free(&question);
    return answer ? answer : "";
}

static const struct {
    pfat_status (*check)(pf_toolchain *tools, const pf_target *target, bool thorough);
    uint32_t makes;
} recipes[] = {
#define PF_MAKES(class) (1U << PF_TARGET_##class)
#define PF_RECIPE(name, id, makes) {pf_##name##_check, makes},
#include "compilers/recipes.def"
};

pfat_status pf_toolchain_choose(pf_toolchain *tools, const pf_target *target, bool thorough,
                                pf_recipe *out_recipe) {
    uint32_t makers = 0;
    for (size_t i = 0; i < PF_COUNT(recipes); i++)
        makers += recipes[i].makes >> target->class & 1;
    char reasons[PF_MESSAGE_SIZE] = "";
    for (size_t i = 0; i < PF_COUNT(recipes); i++) {
        if (!(recipes[i].makes >> target->class & 1))
            continue;
        *out_recipe = (pf_recipe)i;
        /* Where another recipe could serve, the choice must not depend on how closely we look. */
        if (recipes[i].check(tools, target, thorough || --makers > 0) == PFAT_OK)
            return PFAT_OK;
        const size_t used = strlen(reasons);
        (void)snprintf(reasons + used, sizeof reasons - used, "%s%s", used ? ", and " : "",
                       pfat_last_error());
    }
    return pf_fail(PFAT_ERROR_COMPILE, "%s",
                   *reasons ? reasons : "polyfat has no recipe for that kind of target");
}
