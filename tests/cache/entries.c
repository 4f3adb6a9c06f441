/* What one entry promises: the right bytes or a miss. */
#include "loader/cache/entry.h"
#include "tests/cache/fixture.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool refuse(void *context, pf_buffer *code) {
    (void)code;
    ++*(int *)context;
    return false;
}

static bool accept_only(void *context, pf_buffer *code) {
    return strcmp(pf_buffer_text(code), context) == 0;
}

static void store_text(fixture *self, unsigned work, const char *compiler, const char *code) {
    const pf_cache_key key = {key_of(work).work, pf_digest_of(compiler, strlen(compiler))};
    pf_cache_store(self->cache, &key, code, strlen(code));
}

static void stored_code_comes_back(void **state) {
    fixture *self = *state;
    static const size_t sizes[] = {0, 1, 4032, 4033, 5 * KIB * KIB};
    for (unsigned i = 0; i < PF_COUNT(sizes); i++) {
        self->code_size = sizes[i];
        assert_int_equal(load(self, i), COMPILED);
        assert_int_equal(load(self, i), HIT);
    }
    assert_int_equal(usage_of(self->dir).entries, PF_COUNT(sizes));
    assert_string_equal(self->last_warning, "");
}

static void expect_miss_then_repair(fixture *self, const void *bytes, size_t size) {
    write_file(entry_path(self, 1), bytes, size);
    assert_int_equal(load(self, 1), COMPILED);
    assert_int_equal(load(self, 1), HIT);
}

static void every_cut_and_flipped_bit_is_a_miss(void **state) {
    fixture *self = *state;
    self->code_size = 24;
    assert_int_equal(load(self, 1), COMPILED);
    pfat_bytes whole = read_file(entry_path(self, 1));
    uint8_t *bytes = whole.data;
    for (size_t size = 0; size < whole.size; size++)
        expect_miss_then_repair(self, bytes, size);
    expect_miss_then_repair(self, bytes, whole.size + 1);
    for (size_t bit = 0; bit < 8 * whole.size; bit++) {
        bytes[bit / 8] ^= 1 << (bit % 8);
        expect_miss_then_repair(self, bytes, whole.size);
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    assert_contains(self->last_warning, "its checksum is wrong");
    pfat_bytes_free(&whole);
}

static void an_entry_under_another_name_is_a_miss(void **state) {
    fixture *self = *state;
    assert_int_equal(load(self, 1), COMPILED);
    assert_int_equal(load(self, 2), COMPILED);
    require(rename(entry_path(self, 2), entry_path(self, 1)) == 0);
    assert_int_equal(load(self, 1), COMPILED);
}

static void a_pipe_in_an_entrys_place_is_replaced(void **state) {
    fixture *self = *state;
    assert_int_equal(load(self, 1), COMPILED);
    require(unlink(entry_path(self, 1)) == 0 && mkfifo(entry_path(self, 1), 0600) == 0);
    assert_int_equal(load(self, 1), COMPILED);
    assert_int_equal(load(self, 1), HIT);
}

static void a_rejected_entry_is_a_miss_and_can_be_replaced(void **state) {
    fixture *self = *state;
    const pf_cache_key key = key_of(1);
    store_text(self, 1, "compiler", "rejected");
    assert_false(pf_cache_find(self->cache, &key, accept_only, "accepted"));
    store_text(self, 1, "compiler", "accepted");
    assert_true(pf_cache_find(self->cache, &key, accept_only, "accepted"));
    assert_int_equal(usage_of(self->dir).entries, 1);
}

static void failures_leave_the_last_error_alone(void **state) {
    fixture *self = *state;
    assert_int_equal(load(self, 1), COMPILED);
    write_file(entry_path(self, 1), "short", 5);
    self->settings.cache_max_size = 1;
    pfat_set_error(PFAT_OK, "earlier");
    assert_int_equal(load(self, 1), COMPILED);
    assert_string_equal(pfat_last_error(), "earlier");
}

static void only_read_only_folders_take_other_compilers_entries(void **state) {
    fixture *self = *state;
    const pf_cache_key key = key_of(1);
    store_text(self, 1, "older", "from the older");
    store_text(self, 1, "newer", "from the newer");
    for (unsigned other = 2; other < 200; other++)
        store_text(self, other, "older", "other work");
    int offers = 0;
    assert_false(pf_cache_find(self->cache, &key, refuse, &offers));
    assert_int_equal(offers, 0);

    self->settings.cache_read_only_dirs = text_of(":%s/absent:%s::%s:", self->dir, scratch_dir(), self->dir);
    assert_true(pf_cache_find_read_only(self->cache, &key, accept_only, "from the older"));
    assert_true(pf_cache_find_read_only(self->cache, &key, accept_only, "from the newer"));
    assert_contains(self->last_warning, "absent: it does not exist");
    store_text(self, 1, "compiler", "from this one");
    assert_false(pf_cache_find_read_only(self->cache, &key, refuse, &offers));
    assert_int_equal(offers, 3);
}

static void a_hit_in_a_read_only_folder_writes_nothing(void **state) {
    fixture *self = *state;
    assert_int_equal(load(self, 1), COMPILED);
    const char *warmed = entry_path(self, 1);
    struct stat before, after;
    require(stat(warmed, &before) == 0);
    self->settings.cache_read_only_dirs = self->dir;
    move_fixture(self, text_of("%s/own", scratch_dir()));
    assert_int_equal(load(self, 1), HIT);
    require(stat(warmed, &after) == 0);
    assert_memory_equal(&before.st_mtim, &after.st_mtim, sizeof before.st_mtim);
    assert_int_not_equal(access(self->dir, F_OK), 0);

    write_file(warmed, "damaged", 7);
    assert_int_equal(load(self, 1), COMPILED);
    assert_int_equal(load(self, 1), HIT);
}

static void clearing_removes_entries_and_nothing_else(void **state) {
    fixture *self = *state;
    assert_ok(pf_cache_clear(self->cache));
    assert_int_not_equal(access(self->dir, F_OK), 0);
    for (unsigned i = 0; i < 20; i++)
        assert_int_equal(load(self, i), COMPILED);
    const char *foreign[] = {text_of("%s/notes.txt", self->dir), text_of("%s.bak", entry_path(self, 3))};
    for (size_t i = 0; i < PF_COUNT(foreign); i++)
        write_file(foreign[i], "mine", 4);
    const pfat_cache_info info = pf_cache_describe(self->cache);
    assert_int_equal(info.entries, 20);
    assert_int_equal(info.bytes, 20 * (self->code_size + PF_ENTRY_HEADER_SIZE));
    assert_string_equal(info.problem, "");

    assert_ok(pf_cache_clear(self->cache));
    assert_int_equal(pf_cache_describe(self->cache).entries, 0);
    for (size_t i = 0; i < PF_COUNT(foreign); i++)
        assert_int_equal(access(foreign[i], F_OK), 0);
    assert_int_equal(load(self, 3), COMPILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cache_test(stored_code_comes_back),
        cache_test(every_cut_and_flipped_bit_is_a_miss),
        cache_test(an_entry_under_another_name_is_a_miss),
        cache_test(a_pipe_in_an_entrys_place_is_replaced),
        cache_test(a_rejected_entry_is_a_miss_and_can_be_replaced),
        cache_test(failures_leave_the_last_error_alone),
        cache_test(only_read_only_folders_take_other_compilers_entries),
        cache_test(a_hit_in_a_read_only_folder_writes_nothing),
        cache_test(clearing_removes_entries_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
