#include "common/util.h"
#include "tools/polyfat/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *heading; /* starts a group in the overview */
    const command *command;
} commands[] = {
    {"Look inside", &list_command},
    {NULL, &kernels_command},
    {NULL, &verify_command},
    {NULL, &explain_command},
    {"Make and edit", &build_command},
    {NULL, &cc_command},
    {NULL, &pack_command},
    {NULL, &add_command},
    {NULL, &remove_command},
    {NULL, &prune_command},
    {NULL, &extract_command},
    {NULL, &export_command},
    {NULL, &compile_command},
    {"Run", &devices_command},
    {NULL, &run_command},
    {NULL, &tune_command},
#ifdef POLYFAT_HAS_COMPARE
    {NULL, &compare_command},
#endif
#ifdef POLYFAT_HAS_GEMM
    {NULL, &gemm_command},
#endif
    {NULL, &cache_command},
};

static void print_overview(FILE *out) {
    fputs("Usage: polyfat COMMAND [ARGUMENT...]\n\n"
          "polyfat keeps GPU code for every vendor in one file, and runs it on the GPU that is present.\n",
          out);
    for (size_t i = 0; i < PF_COUNT(commands); i++) {
        if (commands[i].heading)
            fprintf(out, "\n%s:\n", commands[i].heading);
        fprintf(out, "  %-9s %s\n", commands[i].command->name, commands[i].command->summary);
    }
    fputs("\nA FILE is a .pfat, a vendor's fatbin or bundle, a host library or a bare image; - is stdin.\n"
          "Run 'polyfat COMMAND --help' for a command's options, and 'polyfat --version' for the version.\n",
          out);
}

static int dispatch(const char *name, int count, char **words) {
    for (size_t i = 0; i < PF_COUNT(commands); i++) {
        if (strcmp(name, commands[i].command->name) == 0) {
            char program[32];
            snprintf(program, sizeof program, "polyfat %s", name);
            return execute(commands[i].command, program, count, words);
        }
    }
    if (strcmp(name, "gemm") == 0) {
        fputs("polyfat: this build has no GEMM; build with POLYFAT_GEMM=ON, and nvcc or clang\n", stderr);
        return EXIT_FAILURE;
    }
    if (strcmp(name, "compare") == 0) {
        fputs("polyfat: this build has no compare; install Jansson (libjansson-dev), and build again\n",
              stderr);
        return EXIT_FAILURE;
    }
    fprintf(stderr, "polyfat: there is no command '%s'\nRun 'polyfat --help' for the list.\n", name);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    const char *first = argv[1];
    const bool asks_for_help = !strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h");
    if (asks_for_help && argc > 2)
        return dispatch(argv[2], 1, (char *[]){"--help"});
    if (asks_for_help)
        print_overview(stdout);
    else if (strcmp(first, "--version") == 0)
        print_version();
    else
        return dispatch(first, argc - 2, argv + 2);
    return finish_output("polyfat", EXIT_SUCCESS);
}
