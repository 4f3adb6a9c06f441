/* What every test program uses: cmocka, checks on statuses and messages, files, and child processes. */
#ifndef POLYFAT_TESTS_SUPPORT_H
#define POLYFAT_TESTS_SUPPORT_H

#include <polyfat.h>

#include <setjmp.h>
#include <stdarg.h>
#include <sys/types.h>

#include <cmocka.h>

/* Ends the test. Unlike cmocka's own, static analysis knows that these do not return. */
#define fail_test(...) fail_test_at(__FILE__, __LINE__, __VA_ARGS__)
_Noreturn void fail_test_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void skip_because(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define require(condition) ((condition) ? (void)0 : fail_test("%s is false", #condition))

#define assert_ok(call) assert_status(call, PFAT_OK)
#define assert_status(call, expected) check_status(call, expected, #call, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

/* The call fails with this status, and its message has `part`. */
#define assert_error(call, expected, part)                                                                   \
    (assert_status(call, expected), assert_contains(pfat_last_error(), part))

static inline void check_status(pfat_status got, pfat_status expected, const char *call, const char *file,
                                int line) {
    if (got != expected)
        fail_test_at(file, line, "%s gave \"%s\", not \"%s\": %s", call, pfat_status_name(got),
                     pfat_status_name(expected), got ? pfat_last_error() : "");
}

void check_contains(const char *text, const char *part, const char *file, int line);

static inline pfat_unit_report report_of(pfat_module *module, size_t unit) {
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    assert_ok(pfat_module_report(module, unit, &report));
    return report;
}

/* Formatted text that lasts until the program ends. */
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A path under the build folder, found from the program's own place, so that a copied build still works. */
const char *build_path(const char *relative);
const char *source_path(const char *relative);

/* A new empty folder, removed when the program ends. */
const char *scratch_dir(void);

pfat_bytes read_file(const char *path);
void write_file(const char *path, const void *bytes, size_t size);

/* SplitMix64: the same numbers on every machine. */
uint64_t next_random(uint64_t *state);

/* Runs `body` in a forked child, where a failed assertion exits with a failure. */
pid_t start_child(void (*body)(void *context), void *context);

/* The exit status, or 128 plus the signal. */
int wait_for_child(pid_t child);

/* Runs `body` on `count` threads at once. They must not use cmocka: each gives NULL or what went wrong. */
void run_threads(int count, const char *(*body)(void *context, int index), void *context);

int open_descriptor_count(void);

#endif
