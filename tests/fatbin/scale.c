/* Large fatbins: how much is read, many threads, and progress. */
#include "tests/fatbin/helpers.h"

#include <pthread.h>

static atomic_size_t bytes_read;
static atomic_size_t comparisons;

/* NOLINTBEGIN(misc-use-internal-linkage): the linker's names */
ssize_t __real_pread64(int fd, void *bytes, size_t size, off_t offset);

ssize_t __wrap_pread64(int fd, void *bytes, size_t size, off_t offset) {
    bytes_read += size;
    return __real_pread64(fd, bytes, size, offset);
}

bool __real_pf_slice_equal(pf_slice a, pf_slice b);

bool __wrap_pf_slice_equal(pf_slice a, pf_slice b) {
    comparisons++;
    return __real_pf_slice_equal(a, b);
}
/* NOLINTEND(misc-use-internal-linkage) */

enum {
    UNITS = 1000,
    IMAGES = 2 * UNITS,
    IMAGE_SIZE = 4000,
    THREADS = 8
};

/* Unit N has the kernel kN, in two images. */
static int build_large(void **state) {
    pfat_fatbin *fatbin = packed("");
    for (unsigned image = 0; image < IMAGES; image++) {
        const char *name = text_of("k%u", image / 2);
        assert_ok(
            add_bytes(fatbin, noisy_ptx(80 + image % 2, name, image, IMAGE_SIZE), ADDING(.unit = name)));
    }
    *state = fatbin;
    return 0;
}

static int release_large(void **state) {
    pfat_fatbin_release(*state);
    return 0;
}

static pfat_fatbin *saved_and_opened(pfat_fatbin *fatbin, const pfat_write_options *options) {
    const char *path = text_of("%s/large", scratch_dir());
    assert_ok(pfat_fatbin_save(fatbin, path, options));
    bytes_read = 0;
    assert_ok(pfat_fatbin_open_file(path, NULL, &fatbin));
    return fatbin;
}

static void one_kernel_costs_one_bucket_one_table_and_one_image(void **state) {
    pfat_fatbin *fatbin = saved_and_opened(*state, NULL);
    assert_in_range(bytes_read, IMAGES, IMAGES * 80);
    bytes_read = 0;
    static size_t images[UNITS];
    static pfat_status found[UNITS];
    for (size_t unit = 0; unit < UNITS; unit++) {
        assert_string_equal(choice_for(fatbin, unit, "sm_80"), "compute_80");
        images[unit] = 2 * unit;
    }
    assert_int_equal(bytes_read, 0);
    assert_ok(pfat_fatbin_find_kernel(fatbin, "k777", images, UNITS, found));
    for (size_t unit = 0; unit < UNITS; unit++)
        assert_int_equal(found[unit], unit == 777 ? PFAT_OK : PFAT_ERROR_NOT_FOUND);
    assert_string_equal(signature_of(fatbin, images[777], "k777"), "0+4v");
    uint8_t digest[16];
    assert_ok(pfat_fatbin_image_digest(fatbin, images[777], digest));
    assert_in_range(bytes_read, 1, 2000);

    bytes_read = 0;
    image_of(fatbin, images[777]);
    assert_int_equal(bytes_read, info_of(fatbin, images[777]).stored_size);

    /* An edit renumbers the units, which the name index must not outlive. */
    assert_ok(pfat_fatbin_remove_images(fatbin, (size_t[]){0, 1}, 2));
    assert_ok(pfat_fatbin_find_kernel(fatbin, "k777", &images[776], 1, found));
    assert_int_equal(found[0], PFAT_OK);
    pfat_fatbin_release(fatbin);
}

static void listing_a_vendors_container_reads_only_its_headers(void **state) {
    pfat_fatbin *fatbin = saved_and_opened(*state, WRITING(.format = PFAT_FORMAT_NVFATBIN));
    assert_int_equal(pfat_fatbin_unit_count(fatbin), UNITS);
    assert_in_range(bytes_read, IMAGES, IMAGES * 400);
    pfat_fatbin_release(fatbin);
}

static void adding_to_a_large_unit_compares_few_of_its_images(void **state) {
    (void)state;
    pfat_fatbin *fatbin = packed("");
    pfat_fatbin *one = packed("shapes.ptx");
    comparisons = 0;
    for (unsigned image = 0; image < IMAGES; image++)
        assert_ok(pfat_fatbin_add_fatbin(
            fatbin, one, ADDING(.label = text_of("%u", image), .flags = image % 2 ? PFAT_ADD_REPLACE : 0)));
    assert_in_range(comparisons, 0, IMAGES);
    assert_ok(pfat_fatbin_remove_images(fatbin, (size_t[]){0, 1, 2}, 3));
    assert_ok(pfat_fatbin_add_fatbin(fatbin, one, ADDING(.label = "1")));
    assert_status(pfat_fatbin_add_fatbin(fatbin, one, ADDING(.label = "1")), PFAT_ERROR_EXISTS);
    assert_status(pfat_fatbin_add_fatbin(fatbin, one, ADDING(.label = "777")), PFAT_ERROR_EXISTS);
    pfat_fatbin_release(one);
    pfat_fatbin_release(fatbin);
}

static const char *read_all_images(void *context, int index) {
    pfat_fatbin *fatbin = context;
    const size_t count = pfat_fatbin_image_count(fatbin);
    for (size_t i = 0; i < count; i++) {
        const size_t image = (i + (size_t)index / 2) % count;
        pfat_bytes bytes;
        pfat_status found = PFAT_OK;
        if (pfat_fatbin_find_kernel(fatbin, "mixed", &image, 1, &found) ||
            (found && found != PFAT_ERROR_NOT_FOUND) || pfat_fatbin_read_image(fatbin, image, &bytes))
            return "an image could not be read";
        pfat_bytes_free(&bytes);
    }
    pfat_fatbin *copy = NULL;
    const bool copied =
        !pfat_fatbin_create(&copy) && !pfat_fatbin_add_fatbin(copy, fatbin, ADDING(.label = "x"));
    pfat_fatbin_release(copy);
    return copied ? NULL : "the fatbin could not be added to another";
}

static void many_threads_read_one_fatbin(void **state) {
    (void)state;
    static const char *const files[] = {"version1.pfat", "size.fatbin", "v3.bundle", "cuda.archive"};
    for (size_t round = 0; round < 5 * PF_COUNT(files); round++) {
        pfat_fatbin *fatbin = NULL;
        assert_ok(pfat_fatbin_open_file(fixture_path(files[round % PF_COUNT(files)]), NULL, &fatbin));
        run_threads(THREADS, read_all_images, fatbin);
        pfat_fatbin_release(fatbin);
    }
}

typedef struct progress_log {
    pthread_t caller;
    size_t calls;
    uint64_t done;
    uint64_t total;
    bool wrong;
} progress_log;

static void note_progress(void *context, uint64_t done, uint64_t total) {
    progress_log *log = context;
    log->wrong |= !pthread_equal(log->caller, pthread_self()) || done < log->done || done > total;
    log->calls++;
    log->done = done;
    log->total = total;
}

static void assert_completed(progress_log *log) {
    assert_false(log->wrong);
    assert_true(log->calls > 0 && log->done == log->total && log->total >= (uint64_t)IMAGES * IMAGE_SIZE);
    *log = (progress_log){.caller = pthread_self()};
}

static void progress_comes_on_the_calling_thread(void **state) {
    progress_log log = {.caller = pthread_self()};
    const pfat_verify_options checking = {sizeof checking, note_progress, &log};
    assert_ok(pfat_fatbin_verify(*state, &checking));
    assert_completed(&log);
    const pfat_bytes alone =
        written(*state, WRITING(.threads = 1, .progress = note_progress, .context = &log));
    assert_true(log.calls >= IMAGES);
    assert_completed(&log);
    assert_same_bytes(
        written(*state, WRITING(.threads = THREADS, .progress = note_progress, .context = &log)), alone);
    assert_completed(&log);
}

static void a_file_too_large_to_spool_in_memory_is_saved(void **state) {
    (void)state;
    const size_t size = 24 << 20;
    pf_buffer zeros = {0};
    pf_put_zeros(&zeros, size);
    require(zeros.data);
    pfat_fatbin *fatbin = packed("");
    for (zeros.data[size - 1] = 1; zeros.data[size - 1] <= 4; zeros.data[size - 1]++)
        assert_ok(pfat_fatbin_add(fatbin, zeros.data, size,
                                  ADDING(.kind = PFAT_IMAGE_OTHER, .flags = PFAT_ADD_KEEP_DUPLICATE)));
    pf_buffer_free(&zeros);
    const int descriptors = open_descriptor_count();
    pfat_fatbin *copy = saved_and_opened(fatbin, WRITING(.compression = PFAT_COMPRESS_NONE));
    assert_ok(pfat_fatbin_verify(copy, NULL));
    assert_int_equal(pfat_fatbin_image_count(copy), 4);
    pfat_fatbin_release(copy);
    pfat_fatbin_release(fatbin);
    assert_int_equal(open_descriptor_count(), descriptors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_kernel_costs_one_bucket_one_table_and_one_image),
        cmocka_unit_test(listing_a_vendors_container_reads_only_its_headers),
        cmocka_unit_test(adding_to_a_large_unit_compares_few_of_its_images),
        cmocka_unit_test(many_threads_read_one_fatbin),
        cmocka_unit_test(progress_comes_on_the_calling_thread),
        cmocka_unit_test(a_file_too_large_to_spool_in_memory_is_saved),
    };
    return cmocka_run_group_tests(tests, build_large, release_large);
}
