/* Adding and removing images, and saving. */
#include "tests/fatbin/helpers.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

static void images_keep_their_units_labels_and_options(void **state) {
    (void)state;
    pfat_fatbin *fatbin = packed("");
    assert_ok(add_bytes(fatbin, fixture("gfx90a.hsaco"), ADDING(.unit = "a")));
    assert_ok(add_bytes(fatbin, fixture("gfx90a.hsaco"), ADDING(.unit = "b")));
    assert_ok(
        add_bytes(fatbin, fixture("compute_75.ptx"), ADDING(.unit = "a", .label = "x", .options = "-O1")));
    assert_ok(add_bytes(fatbin, fixture("lto_90.ltoir"), NULL));
    for (int pass = 0; pass < 2; pass++, fatbin = reopened(fatbin, NULL)) {
        assert_string_equal(listing(fatbin), "a: gfx90a compute_75[x]; b: gfx90a; default: lto_90");
        assert_string_equal(info_of(fatbin, 1).options, "-O1");
        assert_same_bytes(image_of(fatbin, 3), fixture("lto_90.ltoir"));
    }
    fatbin = reopened(fatbin, WRITING(.unit = "b"));
    assert_string_equal(listing(fatbin), "b: gfx90a");
    pfat_fatbin_release(fatbin);
}

static void a_stated_target_or_kind_must_agree(void **state) {
    (void)state;
    static const char *const wrong[][2] = {{"sm_90a.cubin", "sm_90"},  {"sm_75.cubin", "sm_75a"},
                                           {"sm_75.cubin", "86"},      {"sm_75.cubin", "compute_75"},
                                           {"compute_75.ptx", "80"},   {"gfx90a.hsaco", "gfx90a:xnack+"},
                                           {"gfx90a.hsaco", "sm_63"},  {"spirv64.spv", "amdgcnspirv"},
                                           {"lto_90.ltoir", "lto_80"}, {"none.fatbin", "sm_75"}};
    pfat_fatbin *fatbin = packed("");
    for (size_t i = 0; i < PF_COUNT(wrong); i++)
        assert_error(add_bytes(fatbin, fixture(wrong[i][0]), ADDING(.target = wrong[i][1])),
                     PFAT_ERROR_INVALID_ARGUMENT, "as stated");
    assert_error(add_bytes(fatbin, fixture("sm_75.cubin"), ADDING(.kind = PFAT_IMAGE_PTX)),
                 PFAT_ERROR_INVALID_ARGUMENT, "\"cubin\", not \"ptx\"");
    assert_string_equal(listing(fatbin), "");

    assert_ok(add_bytes(fatbin, fixture("sm_90a.cubin"), ADDING(.target = "90a", .kind = PFAT_IMAGE_CUBIN)));
    assert_ok(add_bytes(fatbin, fixture("compute_75.ptx"), ADDING(.target = "7.5")));
    assert_ok(add_bytes(fatbin, fixture("gfx942.hsaco"), ADDING(.target = "gfx942:xnack-:sramecc+")));
    assert_ok(
        add_bytes(fatbin, bytes_of_text("BC\xC0\xDE"), ADDING(.target = "80", .kind = PFAT_IMAGE_LTOIR)));
    assert_ok(add_bytes(fatbin, bytes_of_text("anything"), ADDING(.kind = PFAT_IMAGE_OTHER)));
    fatbin = reopened(fatbin, NULL);
    assert_string_equal(listing(fatbin), "default: sm_90a compute_75 gfx942:sramecc+:xnack- lto_80 unknown");
    pfat_fatbin_release(fatbin);
}

static void a_duplicate_is_refused_replaced_or_kept(void **state) {
    (void)state;
    const pfat_bytes other = fixture("sm_75-abi7.cubin");
    pfat_fatbin *fatbin = packed("sm_75.cubin compute_75.ptx");
    assert_error(add_bytes(fatbin, other, NULL), PFAT_ERROR_EXISTS, "already has a cubin image for sm_75");
    assert_error(add_bytes(fatbin, fixture("compute_75.ptx"), NULL), PFAT_ERROR_EXISTS, "replace");
    assert_ok(add_bytes(fatbin, noisy_ptx(75, "another_version", 1, 0), NULL));
    assert_ok(add_bytes(fatbin, other, ADDING(.label = "old")));
    assert_ok(add_bytes(fatbin, other, ADDING(.flags = PFAT_ADD_KEEP_DUPLICATE)));
    assert_string_equal(listing(fatbin), "default: sm_75 compute_75 compute_75 sm_75[old] sm_75");
    assert_same_bytes(image_of(fatbin, 0), fixture("sm_75.cubin"));

    pfat_fatbin *importer = packed("");
    assert_ok(pfat_fatbin_add_fatbin(importer, fatbin, NULL));
    assert_ok(pfat_fatbin_add_fatbin(importer, fatbin, ADDING(.flags = PFAT_ADD_REPLACE)));
    assert_ok(pfat_fatbin_add_fatbin(importer, importer, ADDING(.flags = PFAT_ADD_REPLACE)));
    assert_same_bytes(written(importer, NULL), written(fatbin, NULL));
    pfat_fatbin_release(importer);

    assert_ok(add_bytes(fatbin, other, ADDING(.flags = PFAT_ADD_REPLACE)));
    assert_string_equal(listing(fatbin), "default: sm_75 compute_75 compute_75 sm_75[old]");
    assert_same_bytes(image_of(fatbin, 0), other);
    pfat_fatbin_release(fatbin);
}

static void containers_keep_their_units_apart(void **state) {
    (void)state;
    const pfat_bytes library = fixture("cuda.library");
    pfat_fatbin *fatbin = packed("cuda.library scrambled.fatbin");
    assert_ok(add_bytes(fatbin, library, ADDING(.unit = "lib")));
    assert_ok(add_bytes(fatbin, fixture("relocatable.fatbin"), ADDING(.unit = "rdc")));
    assert_ok(add_bytes(fatbin, library, ADDING(.unit = "rdc", .label = "x", .flags = PFAT_ADD_MERGE_UNITS)));
    assert_string_equal(listing(fatbin), "0: sm_80 compute_80; 1: sm_90 compute_90; 2: lto_90; "
                                         "lib.0: sm_80 compute_80; lib.1: sm_90 compute_90; "
                                         "rdc: sm_90 sm_80[x] compute_80[x] sm_90[x] compute_90[x]");
    pfat_fatbin_release(fatbin);
}

static void a_failed_add_changes_nothing(void **state) {
    (void)state;
    pfat_fatbin *fatbin = packed("sm_75.cubin");
    pfat_fatbin *other = packed("plain.bundle gfx90a.hsaco sm_75.cubin");
    const pfat_bytes before = written(fatbin, NULL);
    const pfat_bytes cubin = fixture("sm_90a.cubin");
    assert_status(pfat_fatbin_add_fatbin(fatbin, other, NULL), PFAT_ERROR_EXISTS);
    assert_status(pfat_fatbin_add(fatbin, cubin.data, cubin.size - 1, NULL), PFAT_ERROR_CORRUPT);
    assert_status(pfat_fatbin_add(fatbin, NULL, 0, NULL), PFAT_ERROR_FORMAT);
    assert_status(add_bytes(fatbin, cubin, ADDING(.unit = "")), PFAT_ERROR_INVALID_ARGUMENT);
    assert_status(add_bytes(fatbin, cubin, ADDING(.flags = 1 << 20)), PFAT_ERROR_UNSUPPORTED);
    assert_status(
        add_bytes(fatbin, cubin, ADDING(.unit = "new", .label = text_of("%*s", PFAT_MAX_TEXT_SIZE + 1, ""))),
        PFAT_ERROR_LIMIT);
    assert_same_bytes(written(fatbin, NULL), before);
    assert_ok(add_bytes(fatbin, cubin, ADDING(.unit = "0")));
    assert_string_equal(listing(fatbin), "default: sm_75; 0: sm_90a");
    pfat_fatbin_release(other);
    pfat_fatbin_release(fatbin);
}

static void images_are_removed_by_target_and_by_number(void **state) {
    (void)state;
    pfat_fatbin *fatbin = packed("plain.bundle cuda.library sm_90a.cubin gfx942.hsaco");
    size_t removed = 0;
    assert_error(pfat_fatbin_remove_target(fatbin, NULL, "8.6", &removed), PFAT_ERROR_NOT_FOUND, "sm_86");
    assert_status(pfat_fatbin_remove_target(fatbin, NULL, "gfx942:xnack+", NULL), PFAT_ERROR_NOT_FOUND);
    assert_status(pfat_fatbin_remove_target(fatbin, NULL, "volta", NULL), PFAT_ERROR_INVALID_ARGUMENT);
    assert_error(pfat_fatbin_remove_target(fatbin, "none", "sm_80", NULL), PFAT_ERROR_NOT_FOUND, "\"none\"");
    assert_status(pfat_fatbin_remove_target(fatbin, "2", "sm_80", NULL), PFAT_ERROR_NOT_FOUND);
    assert_ok(pfat_fatbin_remove_target(fatbin, NULL, "gfx942", &removed));
    assert_int_equal(removed, 2);
    assert_ok(pfat_fatbin_remove_target(fatbin, NULL, "9.0", NULL));
    assert_string_equal(listing(fatbin),
                        "0: gfx11-generic; 1: sm_80 compute_80; 2: compute_90; default: sm_90a");

    assert_status(pfat_fatbin_remove_images(fatbin, (size_t[]){0, 5}, 2), PFAT_ERROR_INVALID_ARGUMENT);
    assert_ok(pfat_fatbin_remove_images(fatbin, (size_t[]){3, 0, 2, 3}, 4));
    assert_ok(add_bytes(fatbin, fixture("sm_75.cubin"), ADDING(.unit = "1")));
    assert_string_equal(listing(fatbin), "1: sm_80 sm_75; default: sm_90a");
    assert_ok(pfat_fatbin_remove_images(fatbin, (size_t[]){0, 1, 2}, 3));
    fatbin = reopened(fatbin, NULL);
    assert_string_equal(listing(fatbin), "");
    pfat_fatbin_release(fatbin);
}

static size_t files_in(const char *folder) {
    DIR *listing = opendir(folder);
    require(listing);
    size_t count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

static void a_file_is_replaced_whole_or_not_at_all(void **state) {
    (void)state;
    const char *folder = scratch_dir();
    const char *path = text_of("%s/with a space.txt", folder);
    pfat_fatbin *fatbin = packed("sm_75.cubin");
    assert_ok(pfat_fatbin_save(fatbin, path, NULL));
    pfat_fatbin_release(fatbin);

    assert_ok(pfat_fatbin_open_file(path, NULL, &fatbin));
    assert_ok(add_bytes(fatbin, fixture("gfx90a.hsaco"), NULL));
    assert_ok(pfat_fatbin_save(fatbin, path, NULL));
    const pfat_bytes saved = kept(read_file(path));
    assert_same_bytes(saved, written(fatbin, NULL));

    const pfat_bytes container = fixture("size.fatbin");
    assert_ok(add_bytes(fatbin, patched(container, container.size - 100, 0, 8), NULL));
    assert_error(pfat_fatbin_save(fatbin, path, NULL), PFAT_ERROR_CORRUPT, "compute_75");
    assert_same_bytes(kept(read_file(path)), saved);
    assert_int_equal(files_in(folder), 1);
    pfat_fatbin_release(fatbin);
}

static void a_file_cut_after_opening_gives_an_error(void **state) {
    (void)state;
    const char *path = text_of("%s/cut", scratch_dir());
    const int descriptors = open_descriptor_count();
    pfat_fatbin *fatbin = packed("sm_75.cubin");
    assert_ok(pfat_fatbin_save(fatbin, path, NULL));
    pfat_fatbin_release(fatbin);
    assert_ok(pfat_fatbin_open_file(path, NULL, &fatbin));
    require(truncate(path, 100) == 0);
    pfat_bytes image;
    assert_error(pfat_fatbin_read_image(fatbin, 0, &image), PFAT_ERROR_CORRUPT, "cut short");
    pfat_fatbin_release(fatbin);
    assert_error(pfat_fatbin_open_file(path, NULL, &fatbin), PFAT_ERROR_CORRUPT, path);
    assert_error(pfat_fatbin_open_file(scratch_dir(), NULL, &fatbin), PFAT_ERROR_IO, "directory");
    assert_error(pfat_fatbin_open_file(text_of("%s/absent", path), NULL, &fatbin), PFAT_ERROR_IO, "absent");
    assert_int_equal(open_descriptor_count(), descriptors);
}

static void a_pipe_is_read_whole(void **state) {
    (void)state;
    const pfat_bytes library = fixture("cuda.library");
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0);
    require(write(ends[1], library.data, library.size) == (ssize_t)library.size);
    close(ends[1]);
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_open_file(text_of("/dev/fd/%d", ends[0]), NULL, &fatbin));
    close(ends[0]);
    assert_string_equal(listing(fatbin), "0: sm_80 compute_80; 1: sm_90 compute_90");
    pfat_fatbin_release(fatbin);
}

static void bytes_are_copied_unless_borrowed(void **state) {
    (void)state;
    const pfat_bytes original = fixture("none.fatbin");
    pfat_fatbin *copied = opened(original);
    pfat_fatbin *borrowed = NULL;
    assert_ok(pfat_fatbin_open(original.data, original.size, OPENING(.flags = PFAT_OPEN_BORROW), &borrowed));
    memset(original.data, 0, original.size);
    assert_ok(pfat_fatbin_verify(copied, NULL));
    assert_status(pfat_fatbin_verify(borrowed, NULL), PFAT_ERROR_CORRUPT);
    pfat_fatbin_release(copied);
    pfat_fatbin_release(borrowed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(images_keep_their_units_labels_and_options),
        cmocka_unit_test(a_stated_target_or_kind_must_agree),
        cmocka_unit_test(a_duplicate_is_refused_replaced_or_kept),
        cmocka_unit_test(containers_keep_their_units_apart),
        cmocka_unit_test(a_failed_add_changes_nothing),
        cmocka_unit_test(images_are_removed_by_target_and_by_number),
        cmocka_unit_test(a_file_is_replaced_whole_or_not_at_all),
        cmocka_unit_test(a_file_cut_after_opening_gives_an_error),
        cmocka_unit_test(a_pipe_is_read_whole),
        cmocka_unit_test(bytes_are_copied_unless_borrowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
