/* Which folder the cache uses, and which it will not. */
#include "tests/cache/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void expect_cached_in(fixture *self, const char *dir) {
    assert_string_equal(pf_cache_describe(self->cache).dir, dir);
    assert_string_equal(pf_cache_describe(self->cache).problem, "");
    assert_int_equal(load(self, 1), COMPILED);
    assert_int_equal(load(self, 1), HIT);
    struct stat status;
    require(stat(dir, &status) == 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    assert_int_equal(usage_of(dir).entries, 1);
}

static void expect_uncached(fixture *self, const char *why) {
    assert_int_equal(load(self, 1), COMPILED);
    assert_int_equal(load(self, 1), COMPILED);
    assert_contains(pf_cache_describe(self->cache).problem, why);
}

static void set_home(fixture *self, const char *home, const char *xdg) {
    require((home ? setenv("HOME", home, 1) : unsetenv("HOME")) == 0);
    require((xdg ? setenv("XDG_CACHE_HOME", xdg, 1) : unsetenv("XDG_CACHE_HOME")) == 0);
    move_fixture(self, NULL);
}

static void the_default_follows_xdg_and_makes_parents(void **state) {
    fixture *self = *state;
    const char *home = scratch_dir();
    (void)umask(0);
    set_home(self, home, NULL);
    expect_cached_in(self, text_of("%s/.cache/polyfat", home));
    set_home(self, home, text_of("%s/a b/c", home));
    expect_cached_in(self, text_of("%s/a b/c/polyfat", home));
    set_home(self, text_of("%s/new", home), "relative");
    expect_cached_in(self, text_of("%s/new/.cache/polyfat", home));
}

static void without_a_home_nothing_is_cached(void **state) {
    fixture *self = *state;
    static const char *const homes[] = {NULL, "", "relative"};
    for (size_t i = 0; i < PF_COUNT(homes); i++) {
        set_home(self, homes[i], NULL);
        expect_uncached(self, "set POLYFAT_CACHE_DIR");
        assert_string_equal(pf_cache_describe(self->cache).dir, "");
        assert_error(pf_cache_clear(self->cache), PFAT_ERROR_IO, "HOME");
    }
    set_home(self, "/dev/null", NULL);
    expect_uncached(self, "leads through a file");
}

static void use_read_only_home(void *context) {
    fixture *self = context;
    const char *home = scratch_dir();
    become_ordinary_user(home);
    require(chmod(home, 0500) == 0);
    set_home(self, home, NULL);
    expect_uncached(self, "permission");
    assert_contains(self->last_warning, "was not cached in");

    /* A cache that became read-only still gives what it has. */
    require(chmod(home, 0700) == 0);
    assert_int_equal(load(self, 1), COMPILED);
    const char *dir = pf_cache_describe(self->cache).dir;
    require(chmod(dir, 0500) == 0 && chmod(text_of("%s/polyfat-ledger", dir), 0400) == 0);
    assert_int_equal(load(self, 1), HIT);
    assert_int_equal(load(self, 2), COMPILED);
    assert_int_equal(load(self, 2), COMPILED);
    assert_error(pf_cache_clear(self->cache), PFAT_ERROR_IO, "Permission denied");
    require(chmod(dir, 0700) == 0);
}

static void a_read_only_home_costs_only_the_caching(void **state) {
    assert_int_equal(wait_for_child(start_child(use_read_only_home, *state)), 0);
}

static void use_unreadable_shared_folder(void *context) {
    fixture *self = context;
    const char *shared = scratch_dir();
    become_ordinary_user(shared);
    move_fixture(self, shared);
    assert_int_equal(load(self, 1), COMPILED);
    const char *const paths[] = {entry_path(self, 1),
                                 text_of("%.*s", (int)strlen(shared) + 3, entry_path(self, 1)), shared};
    self->settings.cache_read_only_dirs = shared;
    move_fixture(self, "/dev/null/none");
    const pf_cache_key key = key_of(1);
    for (size_t i = 0; i < PF_COUNT(paths); i++) {
        self->last_warning[0] = 0;
        require(chmod(paths[i], 0) == 0);
        assert_false(pf_cache_find_read_only(self->cache, &key, NULL, NULL));
        require(chmod(paths[i], 0700) == 0);
        assert_contains(self->last_warning, "denied");
        assert_contains(self->last_warning, shared);
    }
}

static void an_unreadable_shared_cache_is_warned_of(void **state) {
    assert_int_equal(wait_for_child(start_child(use_unreadable_shared_folder, *state)), 0);
}

static void a_folder_that_others_can_write_is_ignored(void **state) {
    fixture *self = *state;
    assert_int_equal(load(self, 1), COMPILED);
    static const mode_t modes[] = {0770, 0707, 01777};
    for (size_t i = 0; i < PF_COUNT(modes); i++) {
        require(chmod(self->dir, modes[i]) == 0);
        expect_uncached(self, "chmod 700");
        assert_int_equal(load(self, 2), COMPILED);
        assert_false(is_stored(self, 2));
    }
    self->settings.cache_read_only_dirs = self->dir;
    assert_int_equal(load(self, 1), COMPILED);
    require(chmod(self->dir, 0775) == 0); /* a team's shared folder */
    assert_int_equal(load(self, 1), HIT);
}

static void another_users_folder_is_ignored(void **state) {
    fixture *self = *state;
    if (geteuid() != 0)
        skip_because("only root can give a folder to another user");
    assert_int_equal(load(self, 1), COMPILED);
    require(chown(self->dir, 12345, 12345) == 0);
    expect_uncached(self, "another user");

    const char *home = self->dir;
    set_home(self, home, NULL);
    expect_uncached(self, "another user");
    assert_int_not_equal(access(text_of("%s/.cache", home), F_OK), 0);
}

static void load_as_set_uid(void *context) {
    fixture *self = context;
    require(setresuid(12345, 0, 0) == 0);
    move_fixture(self, self->dir);
    expect_uncached(self, "set-uid");
}

static void set_uid_programs_use_no_folder(void **state) {
    fixture *self = *state;
    if (geteuid() != 0)
        skip_because("only root can take on two user ids");
    assert_int_equal(load(self, 1), COMPILED);
    self->settings.cache_read_only_dirs = self->dir;
    assert_int_equal(wait_for_child(start_child(load_as_set_uid, self)), 0);
}

static void a_cache_that_is_off_is_neither_read_nor_written(void **state) {
    fixture *self = *state;
    assert_int_equal(load(self, 1), COMPILED);
    self->settings.cache = PFAT_SWITCH_OFF;
    self->settings.cache_read_only_dirs = self->dir;
    move_fixture(self, self->dir);
    expect_uncached(self, "POLYFAT_CACHE_DISABLE");
    assert_int_equal(load(self, 2), COMPILED);
    assert_int_equal(pf_cache_describe(self->cache).entries, 1);
}

static void a_relative_folder_stays_put_and_may_vanish(void **state) {
    fixture *self = *state;
    require(chdir(scratch_dir()) == 0);
    move_fixture(self, "here");
    require(chdir("/") == 0);
    const char *dir = pf_cache_describe(self->cache).dir;
    assert_contains(dir, "/polyfat-test-");
    expect_cached_in(self, dir);
    require(rename(dir, text_of("%s-moved", dir)) == 0);
    expect_cached_in(self, dir);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cache_test(the_default_follows_xdg_and_makes_parents),
        cache_test(without_a_home_nothing_is_cached),
        cache_test(a_read_only_home_costs_only_the_caching),
        cache_test(an_unreadable_shared_cache_is_warned_of),
        cache_test(a_folder_that_others_can_write_is_ignored),
        cache_test(another_users_folder_is_ignored),
        cache_test(set_uid_programs_use_no_folder),
        cache_test(a_cache_that_is_off_is_neither_read_nor_written),
        cache_test(a_relative_folder_stays_put_and_may_vanish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
