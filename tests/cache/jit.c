/* The cache through the public API, with nvJitLink as the compiler. */
#include "tests/cache/fixture.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char ptx[] = ".version 7.8\n"
                          ".target sm_80\n"
                          ".address_size 64\n"
                          ".visible .entry answer(.param .u64 out) {\n"
                          "  .reg .b64 %p;\n"
                          "  ld.param.u64 %p, [out];\n"
                          "  st.global.u32 [%p], 42;\n"
                          "  ret;\n"
                          "}\n";

static pf_digest right_cubin;

/* Gives the cubin's digest, or zeros if there is no compiler. */
static pf_digest compile(const pfat_runtime_options *options, const char *target, bool *out_hit) {
    pfat_runtime *runtime = NULL;
    pfat_fatbin *fatbin = NULL;
    pfat_profile profile = PFAT_SIZED(pfat_profile);
    pfat_compile_result result = PFAT_SIZED(pfat_compile_result);
    assert_ok(pfat_runtime_create(options, &runtime));
    assert_ok(pfat_fatbin_open(ptx, strlen(ptx), NULL, &fatbin));
    assert_ok(pfat_runtime_profile(runtime, target, &profile));
    pf_digest digest = {0};
    if (profile.compilers & PFAT_COMPILER_NVJITLINK) {
        assert_ok(pfat_runtime_compile(runtime, fatbin, 0, &profile, &result));
        digest = pf_digest_of(result.code.data, result.code.size);
    }
    *out_hit = result.cache_hit;
    pfat_bytes_free(&result.code);
    pfat_bytes_free(&result.log);
    pfat_fatbin_release(fatbin);
    pfat_runtime_release(runtime);
    return digest;
}

/* Says whether the cubin came from the cache, having checked it against one that did not. */
static bool hits(const pfat_runtime_options *options) {
    bool hit = false;
    require(pf_digest_equal(compile(options, "sm_90", &hit), right_cubin));
    return hit;
}

static const char *start_cold(void) {
    const pfat_runtime_options uncached = {.struct_size = sizeof uncached, .cache = PFAT_SWITCH_OFF};
    bool hit = false;
    right_cubin = compile(&uncached, "sm_90", &hit);
    if (pf_digest_equal(right_cubin, (pf_digest){0}))
        skip_because("nvJitLink is not installed");
    const char *dir = scratch_dir();
    require(unsetenv("POLYFAT_CACHE_DISABLE") == 0 && unsetenv("POLYFAT_CACHE_READ_ONLY_DIRS") == 0);
    require(unsetenv("POLYFAT_CACHE_MAX_SIZE") == 0 && setenv("POLYFAT_CACHE_DIR", dir, 1) == 0);
    return dir;
}

static const char *only_entry(const char *dir) {
    glob_t found;
    require(glob(text_of("%s/*/*.bin", dir), 0, NULL, &found) == 0 && found.gl_pathc == 1);
    const char *path = text_of("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

enum {
    PROCESSES = 32
};

typedef struct race {
    atomic_int ready;
    atomic_int compiles;
} race;

static void compile_with_the_others(void *context) {
    race *shared = context;
    for (shared->ready++; shared->ready < PROCESSES;)
        sleep_us(1000);
    shared->compiles += !hits(NULL);
}

static int compiles_of_a_crowd(void) {
    race *shared = shared_memory(sizeof *shared);
    pid_t children[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        children[i] = start_child(compile_with_the_others, shared);
    for (int i = 0; i < PROCESSES; i++)
        assert_int_equal(wait_for_child(children[i]), 0);
    return shared->compiles;
}

static void a_crowd_compiles_once_when_cold_cut_or_flipped(void **state) {
    (void)state;
    const char *dir = start_cold();
    assert_int_equal(compiles_of_a_crowd(), 1);
    assert_int_equal(compiles_of_a_crowd(), 0);

    pfat_bytes entry = read_file(only_entry(dir));
    write_file(only_entry(dir), entry.data, entry.size / 2);
    assert_int_equal(compiles_of_a_crowd(), 1);
    ((uint8_t *)entry.data)[entry.size / 2] ^= 4;
    write_file(only_entry(dir), entry.data, entry.size);
    assert_int_equal(compiles_of_a_crowd(), 1);
    pfat_bytes_free(&entry);
    assert_int_equal(usage_of(dir).litter, 0);
}

static void compile_until_killed(void *context) {
    static const char *const targets[] = {"sm_80", "sm_86", "sm_89", "sm_90"};
    for (bool hit;;)
        compile(NULL, targets[next_random(context) % PF_COUNT(targets)], &hit);
}

static void two_hundred_killed_compiles_do_no_harm(void **state) {
    (void)state;
    const char *dir = start_cold();
    require(setenv("POLYFAT_CACHE_MAX_SIZE", "20K", 1) == 0); /* room for two of the four */
    const uint64_t start = pf_now_ns();
    assert_false(hits(NULL));
    const uint64_t compile_us = (pf_now_ns() - start) / 1000;
    uint64_t seed = 3;
    for (int run = 0; run < 200; run++) {
        const pid_t child = start_child(compile_until_killed, &seed);
        sleep_us((long)(next_random(&seed) % (3 * (compile_us < 10000 ? compile_us : 10000))));
        require(kill(child, SIGKILL) == 0);
        assert_int_equal(wait_for_child(child), 128 + SIGKILL);
        assert_in_range(usage_of(dir).litter, 0, 1);
        assert_in_range(usage_of(dir).bytes, 0, 24 * KIB); /* the ledger takes a block */
        if (run % 10 == 0)
            hits(NULL);
    }
    hits(NULL);
    assert_true(hits(NULL));
}

static void compile_without_a_home(void *context) {
    const char *home = context;
    become_ordinary_user(home);
    require(unsetenv("POLYFAT_CACHE_DIR") == 0 && unsetenv("XDG_CACHE_HOME") == 0 && unsetenv("HOME") == 0);
    assert_false(hits(NULL) || hits(NULL));
    require(setenv("HOME", home, 1) == 0 && chmod(home, 0500) == 0);
    assert_false(hits(NULL) || hits(NULL));
    require(chmod(home, 0700) == 0);
    assert_false(hits(NULL));
    assert_true(hits(NULL));
}

static void a_missing_or_read_only_home_is_no_error(void **state) {
    (void)state;
    assert_int_equal(wait_for_child(start_child(compile_without_a_home, (void *)start_cold())), 0);
}

static void options_win_over_variables(void **state) {
    (void)state;
    const char *warmed = start_cold();
    assert_false(hits(NULL));
    pfat_runtime_options options = {.struct_size = sizeof options, .cache_dir = scratch_dir()};
    options.cache_read_only_dirs = warmed;
    assert_true(hits(&options));
    options.cache_read_only_dirs = NULL;
    assert_false(hits(&options));
    require(setenv("POLYFAT_CACHE_DISABLE", "1", 1) == 0);
    assert_false(hits(&options));
    options.cache = PFAT_SWITCH_ON;
    assert_true(hits(&options));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_compiles_once_when_cold_cut_or_flipped),
        cmocka_unit_test(two_hundred_killed_compiles_do_no_harm),
        cmocka_unit_test(a_missing_or_read_only_home_is_no_error),
        cmocka_unit_test(options_win_over_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
