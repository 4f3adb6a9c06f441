/* The size limit, the order of eviction, and how little a store looks at. */
#include "tests/cache/fixture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t files_examined;

int __real_fstatat64(int folder, const char *name, struct stat *status, int flags);

int __wrap_fstatat64(int folder, const char *name, struct stat *status, int flags) {
    files_examined++;
    return __real_fstatat64(folder, name, status, flags);
}

static void fill(fixture *self, unsigned first, unsigned count) {
    for (unsigned i = first; i < first + count; i++)
        assert_int_equal(load(self, i), COMPILED);
}

static void expect_within_limit(const fixture *self) {
    assert_in_range(usage_of(self->dir).bytes, 0, self->settings.cache_max_size * 11 / 10);
}

static void the_limit_holds_and_is_used(void **state) {
    fixture *self = *state;
    self->settings.cache_max_size = 1024 * KIB;
    uint64_t seed = 1;
    for (unsigned i = 0; i < 300; i++) {
        self->code_size = next_random(&seed) % (i % 10 ? 20 * KIB : 200 * KIB);
        assert_int_equal(load(self, i), COMPILED);
        assert_true(is_stored(self, i));
        expect_within_limit(self);
        if (i > 100)
            assert_true(usage_of(self->dir).bytes > 512 * KIB);
    }
}

static void the_least_recently_used_go_first(void **state) {
    fixture *self = *state;
    self->code_size = 60 * KIB;
    self->settings.cache_max_size = 100 * self->code_size;
    fill(self, 0, 80);
    for (unsigned i = 0; i < 10; i++)
        assert_int_equal(load(self, i), HIT);
    fill(self, 80, 50);
    for (unsigned i = 0; i < 130; i++)
        if (i < 10 || i >= 60)
            assert_true(is_stored(self, i));
        else if (i < 35)
            assert_false(is_stored(self, i));
}

static void an_entry_from_the_future_does_not_stay_for_ever(void **state) {
    fixture *self = *state;
    fill(self, 0, 1);
    const struct timespec next_year[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = time(NULL) + (365 * 86400)}};
    require(utimensat(AT_FDCWD, entry_path(self, 0), next_year, 0) == 0);
    self->settings.cache_max_size = 64 * KIB;
    fill(self, 1, 30);
    assert_false(is_stored(self, 0));
}

static void an_entry_past_the_limit_evicts_nothing(void **state) {
    fixture *self = *state;
    self->settings.cache_max_size = 128 * KIB;
    fill(self, 0, 5);
    self->code_size = 128 * KIB;
    fill(self, 5, 1);
    assert_contains(self->last_warning, "raise POLYFAT_CACHE_MAX_SIZE");
    assert_int_equal(usage_of(self->dir).entries, 5);
    self->code_size = 110 * KIB;
    fill(self, 6, 1);
    assert_true(is_stored(self, 6));
    expect_within_limit(self);
}

static void a_lowered_limit_holds_from_the_next_store(void **state) {
    fixture *self = *state;
    fill(self, 0, 1000);
    self->settings.cache_max_size = 400 * KIB;
    fill(self, 1000, 1);
    expect_within_limit(self);
    for (unsigned i = 985; i <= 1000; i++)
        assert_true(is_stored(self, i));
}

static void changes_behind_the_ledger_are_noticed(void **state) {
    fixture *self = *state;
    const char *ledger = text_of("%s/polyfat-ledger", self->dir);
    fill(self, 0, 10);
    pfat_bytes outdated = read_file(ledger);
    const pfat_bytes ledgers[] = {outdated, {outdated.data, 100}, {"", 0}};
    for (unsigned i = 0; i < PF_COUNT(ledgers); i++) {
        sleep_us(20000); /* past the file system's tick */
        self->settings.cache_max_size = 64 * KIB * KIB;
        fill(self, 1000 * (i + 1), 200);
        write_file(ledger, ledgers[i].data, ledgers[i].size);
        self->settings.cache_max_size = 512 * KIB;
        fill(self, 100 + i, 1);
        expect_within_limit(self);
    }
    pfat_bytes_free(&outdated);

    /* Entries deleted by hand give their room back. */
    sleep_us(20000);
    for (unsigned i = 3000; i < 3200; i++)
        (void)unlink(entry_path(self, i));
    fill(self, 200, 40);
    assert_true(is_stored(self, 200));
}

static void an_entry_that_grew_in_place_is_found_by_the_audit(void **state) {
    fixture *self = *state;
    self->settings.cache_max_size = 8 * KIB * KIB;
    fill(self, 0, 1);
    require(truncate(entry_path(self, 0), 16 * KIB * KIB) == 0);
    for (unsigned i = 1, stores = 0; stores < 520; i++)
        if (key_of(i).work.bytes[0] % 64 != key_of(0).work.bytes[0] % 64)
            stores += load(self, i) == COMPILED;
    assert_false(is_stored(self, 0));
}

static void ten_thousand_entries_are_not_scanned(void **state) {
    fixture *self = *state;
    enum {
        ENTRIES = 10000,
        STORES = 100
    };
    self->code_size = 16;
    fill(self, 0, ENTRIES);
    files_examined = 0;
    assert_int_equal(load(self, 77), HIT);
    assert_int_equal(files_examined, 0);
    fill(self, ENTRIES, STORES);
    assert_in_range(files_examined / STORES, 1, ENTRIES / 100);

    self->settings.cache_max_size = 4 * KIB * (ENTRIES + STORES);
    fill(self, 2 * ENTRIES, 1);
    files_examined = 0;
    fill(self, 3 * ENTRIES, STORES);
    assert_in_range(files_examined / STORES, 1, ENTRIES / 20);
    assert_in_range(usage_of(self->dir).entries, ENTRIES * 9 / 10, ENTRIES + STORES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cache_test(the_limit_holds_and_is_used),
        cache_test(the_least_recently_used_go_first),
        cache_test(an_entry_from_the_future_does_not_stay_for_ever),
        cache_test(an_entry_past_the_limit_evicts_nothing),
        cache_test(a_lowered_limit_holds_from_the_next_store),
        cache_test(changes_behind_the_ledger_are_noticed),
        cache_test(an_entry_that_grew_in_place_is_found_by_the_audit),
        cache_test(ten_thousand_entries_are_not_scanned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
