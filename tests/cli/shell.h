/* Running the built command as a user would, and reading its JSON. */
#ifndef POLYFAT_TESTS_CLI_SHELL_H
#define POLYFAT_TESTS_CLI_SHELL_H

#include "tests/support/support.h"

/* Sets the environment; call it first. */
void prepare_shell(void);

/* Each test starts in a new folder where in/ leads to the fixtures, with polyfat on the PATH, a cache of its
 * own, and the fake CUDA driver's two devices (sm_90 and sm_80) as the only ones. */
int enter_test_folder(void **state);
#define CLI_TEST(function) cmocka_unit_test_setup(function, enter_test_folder)

typedef struct outcome {
    const char *out;
    const char *err;
} outcome;

/* Runs a shell command, which must end with this exit status. */
outcome expect_exit(int status, const char *command);

/* It succeeds and writes nothing to stderr. Gives its stdout. */
const char *output_of(const char *command);

/* It ends with this status, prints no results, and has `part` in its message. */
void expect_failure(int status, const char *command, const char *part);

/* A file's contents, which last until the program ends. */
const char *read_text(const char *path);

/* The value at a path such as "units.0.chosen.target", with a string unquoted. A '*' stands for every element
 * of an array, and their values are joined by spaces. The whole text must be valid JSON. */
const char *json_at(const char *text, const char *path);

#define assert_json(text, path, expected) assert_string_equal(json_at(text, path), expected)

/* The images' targets, as `polyfat list` gives them. */
const char *targets_in(const char *file);

/* Makes k.pfat: sm_75, sm_90a and compute_75, gfx942 and gfx11-generic, in one unit. */
void pack_sample(void);

/* For the commands that a build may lack. The second skips the test. */
bool has_command(const char *name);
void need_command(const char *name);

/* Skips the test unless kernels can be built for the CPU. */
void need_cpu(void);

int run_editing_tests(void);
int run_inspecting_tests(void);
int run_running_tests(void);
int run_support_tests(void);
int run_usage_tests(void);

#endif
