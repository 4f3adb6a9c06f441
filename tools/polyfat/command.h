/* What a command is, and how its arguments are parsed, its help printed and its exit status decided. */
#ifndef POLYFAT_TOOLS_COMMAND_H
#define POLYFAT_TOOLS_COMMAND_H

#include "common/words.h"

enum {
    EXIT_USAGE = 2
};

/* An option is spelled --name VALUE or --name=VALUE, and never abbreviated: a later option could make an
 * abbreviation ambiguous. */
typedef struct option_spec {
    const char *name;
    const char *value; /* what to call its value in the help; NULL if it takes none */
    const char *help;
    char letter;
    bool required;
} option_spec;

#define OPTION_JSON {.name = "json", .help = "report as JSON"}
#define OPTION_QUIET {.name = "quiet", .letter = 'q', .help = "print only warnings and errors"}

typedef struct argument {
    const char *option; /* its full name; NULL for an operand */
    const char *value;  /* "" for an option that takes none */
} argument;

/* One call of a command, with its arguments in the order given. */
typedef struct invocation {
    const char *program; /* "polyfat list" */
    argument *arguments;
    size_t count;
    bool misused;
} invocation;

typedef struct command {
    const char *name;
    const char *synopsis;
    const char *summary;
    const char *details;        /* may be NULL */
    const option_spec *options; /* ends with a NULL name */
    size_t min_operands;
    size_t max_operands;
    bool reads_own_flags; /* every word but a first --help is then an operand */
    pfat_status (*run)(invocation *call);
} command;

extern const command add_command, build_command, cache_command, cc_command, compare_command, compile_command,
    devices_command, explain_command, export_command, extract_command, gemm_command, kernels_command,
    list_command, pack_command, prune_command, remove_command, run_command, tune_command, verify_command;

/* Parses the words after the command's name, runs it, prints any failure, and gives the exit status. */
int execute(const command *which, const char *program, int count, char **words);

/* Turns a failure to write the results into a failed exit. */
int finish_output(const char *program, int exit_status);

void print_version(void);

/* The last value given for an option, or NULL. */
const char *option_value(const invocation *call, const char *name);

/* Adds every value given for it to a list, and gives the list; NULL for lack of memory. */
const char *const *option_values(const invocation *call, const char *option, pf_words *values);

size_t option_count(const invocation *call, const char *name);
bool has_option(const invocation *call, const char *name);

/* A NULL name asks whether it is an operand. */
bool is_option(const argument *given, const char *name);

/* NULL past the last. */
const char *operand(const invocation *call, size_t index);
size_t operand_count(const invocation *call);

/* Fails as pf_fail does, and makes the exit status that of wrong usage. */
#define usage_error(call, ...) ((call)->misused = true, pf_fail(PFAT_ERROR_INVALID_ARGUMENT, __VA_ARGS__))

/* Print to stdout and to stderr, with control characters escaped. A warning gets its prefix and newline. */
void say(const char *format, ...) PF_PRINTF(1);
void warn(const invocation *call, const char *format, ...) PF_PRINTF(2);

/* Passes on to stderr what another program said, escaped in the same way. */
void relay(const char *text);

#endif
