/* Finding and running polyfat-lower, in awkward hosts and when it misbehaves. Scripts stand in for it; those
 * that succeed replay a code object of the native corpus, so LLVM is not needed. */
#include "common/search.h"
#include "compilers/locate.h"
#include "tests/spirv/harness.h"
#include "tests/spirv/patch.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *make_script(const char *body) {
    const char *path = text_of("%s/polyfat-lower", scratch_dir());
    const char *text = text_of("#!/bin/sh\necho >>\"$0.runs\"\n%s\n", body);
    write_file(path, text, strlen(text));
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

static size_t run_count(const char *script) {
    struct stat file;
    return stat(text_of("%s.runs", script), &file) == 0 ? (size_t)file.st_size : 0;
}

/* Shell commands that write `length` bytes of the unit's gfx942 code, or all of it, with a receipt. */
static const char *replay(const char *unit, size_t length) {
    pfat_fatbin *corpus = NULL;
    if (pfat_fatbin_open_file(build_path(NATIVE_CORPUS), NULL, &corpus) != PFAT_OK)
        skip_because("the native corpus was not built");
    pfat_bytes code = {0};
    for (size_t i = 0; i < pfat_fatbin_image_count(corpus); i++) {
        pfat_image_info image = PFAT_SIZED(pfat_image_info);
        pfat_unit_info owner = PFAT_SIZED(pfat_unit_info);
        assert_ok(pfat_fatbin_image_info(corpus, i, &image));
        assert_ok(pfat_fatbin_unit_info(corpus, image.unit, &owner));
        if (strcmp(owner.name, unit) == 0 && strcmp(image.target, "gfx942") == 0)
            assert_ok(pfat_fatbin_read_image(corpus, i, &code));
    }
    pfat_fatbin_release(corpus);
    if (!code.data)
        skip_because("the native corpus has no gfx942 code");
    const char *path = text_of("%s/code", scratch_dir());
    const size_t size = length ? length : code.size;
    write_file(path, code.data, size);
    pfat_bytes_free(&code);
    return text_of("cat '%s'\necho 'polyfat-lower: wrote %zu bytes' >&2", path, size);
}

static pfat_fatbin *open_source(void) {
    pfat_bytes spirv = unit_spirv(SPIRV_CORPUS, "lower_kernels");
    pfat_fatbin *source = NULL;
    assert_ok(pfat_fatbin_open(spirv.data, spirv.size, NULL, &source));
    pfat_bytes_free(&spirv);
    return source;
}

static pfat_status compile_in(pfat_runtime *runtime, pfat_fatbin *source, bool *out_cache_hit) {
    pfat_profile profile = PFAT_SIZED(pfat_profile);
    pfat_compile_result result = PFAT_SIZED(pfat_compile_result);
    PF_TRY(pfat_runtime_profile(runtime, "gfx942", &profile));
    const pfat_status status = pfat_runtime_compile(runtime, source, 0, &profile, &result);
    if (out_cache_hit)
        *out_cache_hit = result.cache_hit;
    pfat_bytes_free(&result.code);
    pfat_bytes_free(&result.log);
    return status;
}

/* Also requires that no descriptor, child or bad cache entry is left. */
static pfat_status compile_with(pfat_runtime_options options, bool *out_cache_hit) {
    const int descriptors = open_descriptor_count();
    pfat_runtime *runtime = fresh_runtime(options);
    pfat_fatbin *source = open_source();
    const pfat_status status = compile_in(runtime, source, out_cache_hit);
    pfat_cache_info cache = PFAT_SIZED(pfat_cache_info);
    assert_ok(pfat_cache_get_info(runtime, &cache));
    assert_int_equal(cache.entries > 0, status == PFAT_OK);
    pfat_fatbin_release(source);
    pfat_runtime_release(runtime);
    assert_int_equal(open_descriptor_count(), descriptors);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    return status;
}

static pfat_status compile_by_script(const char *body) {
    return compile_with((pfat_runtime_options){.lower_program = make_script(body)}, NULL);
}

static void a_cache_hit_starts_no_process(void **state) {
    (void)state;
    const char *script = make_script(replay("lower_kernels", 0));
    const pfat_runtime_options options = {.lower_program = script, .cache_dir = scratch_dir()};
    bool hit = true;
    assert_ok(compile_with(options, &hit));
    assert_false(hit);
    assert_ok(compile_with(options, &hit));
    assert_true(hit);
    assert_int_equal(run_count(script), 1);

    /* Another build of polyfat-lower has another identity. */
    const char *rebuilt =
        text_of("#!/bin/sh\n# rebuilt\necho >>\"$0.runs\"\n%s\n", replay("lower_kernels", 0));
    write_file(script, rebuilt, strlen(rebuilt));
    assert_int_equal(chmod(script, 0700), 0);
    assert_ok(compile_with(options, &hit));
    assert_false(hit);
    assert_int_equal(run_count(script), 2);
}

static void a_missing_program_is_named(void **state) {
    (void)state;
    const char *absent = text_of("%s/absent", scratch_dir());
    assert_error(compile_with((pfat_runtime_options){.lower_program = absent}, NULL), PFAT_ERROR_NO_IMAGE,
                 "polyfat-lower");
    assert_contains(pfat_last_error(), absent);
    assert_error(compile_with((pfat_runtime_options){.lower_program = scratch_dir()}, NULL),
                 PFAT_ERROR_NO_IMAGE, "is not a program");
}

static void the_search_goes_beside_the_program_then_along_path(void **state) {
    (void)state;
    const char *script = make_script("");
    const char *old_path = text_of("%s", getenv("PATH"));
    setenv("PATH", text_of("relative:/nonexistent::%.*s", (int)(strrchr(script, '/') - script), script), 1);
    char found[PATH_MAX];
    char on_path[PATH_MAX];
    const bool is_found = pf_locate_lower(found);
    const bool is_on_path = pf_find_on_path("polyfat-lower", on_path);
    setenv("PATH", old_path, 1);

    assert_true(is_found);
    assert_true(is_on_path);
    assert_string_equal(on_path, script);
    char beside[PATH_MAX];
    assert_string_equal(found, realpath(build_path("bin/polyfat-lower"), beside) ? beside : script);
}

static void failures_are_explained(void **state) {
    (void)state;
    assert_error(compile_by_script("echo last words >&2; kill -SEGV $$"), PFAT_ERROR_COMPILE,
                 "crashed with signal 11");
    assert_contains(pfat_last_error(), "last words");
    assert_error(compile_by_script("echo no can do >&2; exit 1"), PFAT_ERROR_COMPILE, "no can do");
    assert_error(compile_by_script("exit 0"), PFAT_ERROR_COMPILE, "ended without a result");
    assert_error(compile_by_script("yes >&2"), PFAT_ERROR_COMPILE, "wrote too much");
}

static void bad_output_is_not_used(void **state) {
    (void)state;
    assert_error(compile_by_script(replay("lower_kernels", 1000)), PFAT_ERROR_COMPILE, "is unusable");
    assert_error(compile_by_script(replay("arithmetic", 0)), PFAT_ERROR_COMPILE, "lacks the kernel reduce");
    assert_status(compile_by_script(text_of("%s\nexit 3", replay("lower_kernels", 0))), PFAT_ERROR_COMPILE);
}

static bool is_running(long pid) {
    FILE *file = fopen(text_of("/proc/%ld/cmdline", pid), "re");
    const bool running = file && fgetc(file) != EOF; /* a zombie's is empty */
    if (file)
        fclose(file);
    return running;
}

/* The file holds the process's number. One that goes on is killed, so that a failure leaves nothing running.
 */
static void expect_to_end(const char *pid_file) {
    pfat_bytes text = read_file(pid_file);
    const long pid = strtol(text.data, NULL, 10);
    pfat_bytes_free(&text);
    require(pid > 1);
    for (int tries = 0; tries < 6000 && is_running(pid); tries++)
        usleep(10000);
    const bool goes_on = is_running(pid);
    if (goes_on)
        kill((pid_t)pid, SIGKILL);
    assert_false(goes_on);
}

static void a_hang_ends_with_its_children(void **state) {
    (void)state;
    const char *script = make_script("sleep 100 & echo $! >\"$0.new\"; mv \"$0.new\" \"$0.child\"; wait");
    const char *child_file = text_of("%s.child", script);
    /* On a busy machine the time can be up before the script has named its child. */
    for (uint32_t ms = 200; ms < 60000 && access(child_file, F_OK) != 0; ms *= 4) {
        const pfat_runtime_options options = {.lower_program = script, .lower_timeout_ms = ms};
        assert_error(compile_with(options, NULL), PFAT_ERROR_COMPILE, text_of("did not finish in %u ms", ms));
    }
    expect_to_end(child_file);
}

/* The child writes for as long as it can. */
static void a_child_left_behind_cannot_fill_memory(void **state) {
    (void)state;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        const char *script = make_script(
            text_of("while echo more >&%d; do sleep 0.01; done & echo $! >\"$0.child\"; exit 1", stream));
        assert_status(compile_with((pfat_runtime_options){.lower_program = script}, NULL),
                      PFAT_ERROR_COMPILE);
        expect_to_end(text_of("%s.child", script));
    }
}

static void as_a_daemon(void *good_script) {
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGPIPE);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, SIG_IGN);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    assert_ok(compile_by_script(good_script));
    /* None of these reads its input, and no exit status reaches this process. */
    assert_error(compile_by_script("echo no can do >&2; exit 1"), PFAT_ERROR_COMPILE, "no can do");
    assert_error(compile_by_script("kill -TERM $$; sleep 100"), PFAT_ERROR_COMPILE, "ended without a result");
    const pfat_runtime_options slow = {.lower_program = make_script("sleep 100"), .lower_timeout_ms = 50};
    assert_error(compile_with(slow, NULL), PFAT_ERROR_COMPILE, "did not finish");
    if (pf_is_program(build_path("bin/polyfat-lower")))
        assert_ok(compile_with((pfat_runtime_options){0}, NULL));
}

static void the_hosts_signals_and_streams_do_not_matter(void **state) {
    (void)state;
    assert_int_equal(wait_for_child(start_child(as_a_daemon, (void *)replay("lower_kernels", 0))), 0);
}

typedef struct shared_work {
    pfat_runtime *runtime;
    pfat_fatbin *source;
} shared_work;

static const char *compile_on_thread(void *context, int index) {
    (void)index;
    const shared_work *work = context;
    return compile_in(work->runtime, work->source, NULL) == PFAT_OK ? NULL : "the compile failed";
}

static void threads_run_it_side_by_side(void **state) {
    (void)state;
    const char *script = make_script(replay("lower_kernels", 0));
    const pfat_runtime_options options = {
        .struct_size = sizeof options, .lower_program = script, .cache = PFAT_SWITCH_OFF};
    shared_work work = {.source = open_source()};
    assert_ok(pfat_runtime_create(&options, &work.runtime));
    run_threads(8, compile_on_thread, &work);
    assert_int_equal(run_count(script), 8);
    pfat_runtime_release(work.runtime);
    pfat_fatbin_release(work.source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cache_hit_starts_no_process),
        cmocka_unit_test(a_missing_program_is_named),
        cmocka_unit_test(the_search_goes_beside_the_program_then_along_path),
        cmocka_unit_test(failures_are_explained),
        cmocka_unit_test(bad_output_is_not_used),
        cmocka_unit_test(a_hang_ends_with_its_children),
        cmocka_unit_test(a_child_left_behind_cannot_fill_memory),
        cmocka_unit_test(the_hosts_signals_and_streams_do_not_matter),
        cmocka_unit_test(threads_run_it_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
