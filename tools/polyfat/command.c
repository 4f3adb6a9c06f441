#include "tools/polyfat/command.h"

#include "common/prefix.h"
#include "tools/support/text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool is_option(const argument *given, const char *name) {
    return given->option && name ? strcmp(given->option, name) == 0 : given->option == name;
}

const char *option_value(const invocation *call, const char *name) {
    for (size_t i = call->count; i-- > 0;)
        if (is_option(&call->arguments[i], name))
            return call->arguments[i].value;
    return NULL;
}

const char *const *option_values(const invocation *call, const char *option, pf_words *values) {
    for (const argument *given = call->arguments; given < call->arguments + call->count; given++)
        if (is_option(given, option))
            pf_words_add(values, "%s", given->value);
    return pf_words_status(values) == PFAT_OK ? pf_words_list(values) : NULL;
}

size_t option_count(const invocation *call, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < call->count; i++)
        count += is_option(&call->arguments[i], name);
    return count;
}

bool has_option(const invocation *call, const char *name) {
    return option_value(call, name) != NULL;
}

const char *operand(const invocation *call, size_t index) {
    for (size_t i = 0; i < call->count; i++)
        if (!call->arguments[i].option && index-- == 0)
            return call->arguments[i].value;
    return NULL;
}

size_t operand_count(const invocation *call) {
    return option_count(call, NULL);
}

static void print_safely(FILE *out, const char *text) {
    pf_buffer printable = {0};
    pf_append_printable(&printable, text, "\n\t");
    (void)fputs(pf_buffer_text(&printable), out);
    pf_buffer_free(&printable);
}

__attribute__((format(printf, 2, 0))) static void format_safely(FILE *out, const char *format, va_list args) {
    char *text = NULL;
    if (vasprintf(&text, format, args) < 0)
        return;
    print_safely(out, text);
    free(text);
}

void say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    format_safely(stdout, format, args);
    va_end(args);
}

void warn(const invocation *call, const char *format, ...) {
    (void)fprintf(stderr, "%s: warning: ", call->program);
    va_list args;
    va_start(args, format);
    format_safely(stderr, format, args);
    va_end(args);
    (void)fputc('\n', stderr);
}

void relay(const char *text) {
    print_safely(stderr, text);
}

static void print_option(const option_spec *option) {
    char spelling[64];
    const char letter[] = {'-', option->letter, ',', 0};
    (void)snprintf(spelling, sizeof spelling, "%3s --%s %s", option->letter ? letter : "", option->name,
                   option->value ? option->value : "");
    say("  %-26s %s\n", spelling, option->help);
}

static void print_help(const command *which, const char *program) {
    say("Usage: %s %s\n\n%s.\n", program, which->synopsis, which->summary);
    if (which->details)
        say("\n%s\n", which->details);
    say("\nOptions:\n");
    for (const option_spec *option = which->options; option->name; option++)
        print_option(option);
    print_option(&(option_spec){.name = "help", .letter = 'h', .help = "show this help"});
}

void print_version(void) {
    const uint32_t version = pfat_version();
    say("polyfat %u.%u.%u\n", version / 10000, version / 100 % 100, version % 100);
}

/* Also finds a value that is in the same word, as in --output=FILE and -oFILE. */
static const option_spec *find_option(const command *which, const char *word, const char **out_value) {
    const bool is_long = word[1] == '-';
    const size_t length = is_long ? strcspn(word + 2, "=") : 0;
    const char *rest = word + 2 + length;
    *out_value = *rest ? rest + is_long : NULL;
    for (const option_spec *option = which->options; option->name; option++) {
        const bool named = strlen(option->name) == length && strncmp(option->name, word + 2, length) == 0;
        if (is_long ? named : option->letter == word[1])
            return option;
    }
    return NULL;
}

/* So that a forgotten value, as in "-o --json", does not swallow the next option. A short one is let through,
 * since a compiler's flags look the same. */
static bool is_long_option(const command *which, const char *word) {
    const char *value = NULL;
    return pf_starts_with(word, "--") && find_option(which, word, &value);
}

static pfat_status parse_option(const command *which, invocation *call, char **words, int count, int *at) {
    const char *value = NULL;
    const option_spec *option = find_option(which, words[*at], &value);
    if (!option)
        return usage_error(call, "there is no option %s", words[*at]);
    if (!option->value && value)
        return usage_error(call, "--%s takes no value", option->name);
    if (option->value && !value && *at + 1 < count && !is_long_option(which, words[*at + 1]))
        value = words[++*at];
    if (option->value && (!value || !*value))
        return usage_error(call, "--%s needs a value: %s", option->name, option->value);
    call->arguments[call->count++] = (argument){option->name, value ? value : ""};
    return PFAT_OK;
}

static pfat_status check_completeness(const command *which, invocation *call) {
    if (operand_count(call) < which->min_operands)
        return usage_error(call, "an argument is missing");
    if (operand_count(call) > which->max_operands)
        return usage_error(call, "did not expect '%s'", operand(call, which->max_operands));
    for (const option_spec *option = which->options; option->name; option++)
        if (option->required && !has_option(call, option->name))
            return usage_error(call, "--%s %s is missing", option->name, option->value);
    return PFAT_OK;
}

static pfat_status parse_and_run(const command *which, invocation *call, int count, char **words) {
    bool options_ended =
        which->reads_own_flags && !(count && (!strcmp(*words, "--help") || !strcmp(*words, "-h")));
    for (int at = 0; at < count; at++) {
        const char *word = words[at];
        if (options_ended || word[0] != '-' || word[1] == 0) {
            call->arguments[call->count++] = (argument){NULL, word};
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(which, call->program);
            return PFAT_OK;
        } else if (strcmp(word, "--version") == 0) {
            print_version();
            return PFAT_OK;
        } else {
            PF_TRY(parse_option(which, call, words, count, &at));
        }
    }
    PF_TRY(check_completeness(which, call));
    return which->run(call);
}

int finish_output(const char *program, int exit_status) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return exit_status;
    (void)fprintf(stderr, "%s: cannot write the results: %s\n", program, strerror(errno));
    return EXIT_FAILURE;
}

int execute(const command *which, const char *program, int count, char **words) {
    /* Past `ulimit -f`, a write should fail and its temporary file be removed, not the process be killed. */
    (void)signal(SIGXFSZ, SIG_IGN);

    invocation call = {.program = program, .arguments = calloc((size_t)count + 1, sizeof(argument))};
    const pfat_status status =
        call.arguments ? parse_and_run(which, &call, count, words) : pf_out_of_memory();
    free(call.arguments);
    if (status == PFAT_OK)
        return finish_output(program, EXIT_SUCCESS);

    (void)fflush(stdout);
    (void)fprintf(stderr, "%s: ", program);
    print_safely(stderr, pfat_last_error());
    (void)fputc('\n', stderr);
    if (!call.misused)
        return EXIT_FAILURE;
    (void)fprintf(stderr, "Usage: %s %s\nRun '%s --help' for more.\n", program, which->synopsis, program);
    return EXIT_USAGE;
}
