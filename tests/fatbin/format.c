/* The .pfat format. Some files here are built by hand from docs/format.md. */
#include "common/digest.h"
#include "fatbin/util/map.h"
#include "tests/fatbin/helpers.h"
#include "tests/fuzz/reseal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void every_level_gives_back_every_image(void **state) {
    (void)state;
    pfat_fatbin *fatbin =
        packed("size.fatbin v3.bundle shapes.cubin shapes.ptx spirv64.spv scrambled.fatbin");
    static const pfat_compression levels[] = {PFAT_COMPRESS_NONE, PFAT_COMPRESS_FAST, PFAT_COMPRESS_DEFAULT,
                                              PFAT_COMPRESS_BEST};
    size_t previous_size = SIZE_MAX;
    for (size_t i = 0; i < PF_COUNT(levels); i++) {
        const pfat_bytes file = written(fatbin, WRITING(.compression = levels[i], .threads = 1));
        assert_same_bytes(file, written(fatbin, WRITING(.compression = levels[i], .threads = 5)));
        assert_true(file.size < previous_size);
        previous_size = file.size;

        pfat_fatbin *copy = opened(file);
        assert_ok(pfat_fatbin_verify(copy, NULL));
        assert_string_equal(listing(copy), listing(fatbin));
        for (size_t image = 0; image < pfat_fatbin_image_count(copy); image++) {
            const pfat_bytes original = image_of(fatbin, image);
            pf_digest digest;
            assert_ok(pfat_fatbin_image_digest(copy, image, digest.bytes));
            assert_true(pf_digest_equal(digest, pf_digest_of(original.data, original.size)));
            assert_same_bytes(image_of(copy, image), original);
            assert_int_equal(info_of(copy, image).size, original.size);
        }
        assert_same_bytes(written(copy, WRITING(.compression = levels[i])), file);
        assert_same_bytes(written(copy, WRITING(.flags = PFAT_WRITE_KEEP_ENCODING, .compression = levels[i])),
                          file);
        pfat_fatbin_release(copy);
    }
    pfat_fatbin_release(fatbin);
}

static bool is_a_difference(const pfat_fatbin *fatbin, size_t image) {
    return info_of(fatbin, image).stored_size < info_of(fatbin, image).size / 10;
}

static size_t count_differences(const pfat_fatbin *fatbin) {
    size_t count = 0;
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++)
        count += is_a_difference(fatbin, image);
    return count;
}

/* Two families of images, interleaved, so that no fixed choice of prefix serves. */
static void assert_siblings_are_found(size_t noise) {
    pfat_fatbin *fatbin = packed("");
    for (unsigned i = 0; i < 6; i++)
        assert_ok(add_bytes(fatbin, noisy_ptx(70 + i, "k", i % 2, noise), NULL));
    assert_ok(add_bytes(fatbin, noisy_ptx(90, "k", 0, noise), ADDING(.unit = "apart")));
    fatbin = reopened(fatbin, WRITING(.compression = PFAT_COMPRESS_BEST));
    assert_int_equal(count_differences(fatbin), 4);
    assert_false(is_a_difference(fatbin, 6));

    size_t prefix = 0;
    while (is_a_difference(fatbin, prefix))
        prefix += 2;
    assert_ok(pfat_fatbin_remove_images(fatbin, &prefix, 1));
    const pfat_bytes orphan = image_of(fatbin, prefix ? 0 : 1);
    fatbin = reopened(fatbin, WRITING(.flags = PFAT_WRITE_KEEP_ENCODING));
    assert_int_equal(count_differences(fatbin), 3);
    assert_same_bytes(image_of(fatbin, prefix ? 0 : 1), orphan);
    pfat_fatbin_release(fatbin);
}

static void the_best_level_finds_siblings_and_survives_their_removal(void **state) {
    (void)state;
    assert_siblings_are_found(4000);
    assert_siblings_are_found(40000);
}

static void equal_images_are_stored_once(void **state) {
    (void)state;
    const pfat_bytes image = noisy_ptx(80, "k", 1, 20000);
    pfat_fatbin *fatbin = packed("");
    for (int i = 0; i < 10; i++)
        assert_ok(add_bytes(fatbin, image, ADDING(.unit = text_of("%d", i))));
    assert_true(written(fatbin, NULL).size < image.size);
    pfat_fatbin_release(fatbin);
}

static void the_first_version_still_opens(void **state) {
    (void)state;
    pfat_fatbin *fatbin = opened(fixture("version1.pfat"));
    assert_ok(pfat_fatbin_verify(fatbin, NULL));
    assert_string_equal(listing(fatbin),
                        "0: sm_75[sample] sm_90a[sample] sm_100f[sample] compute_75[sample]; "
                        "1: lto_90; "
                        "portable: gfx942:sramecc+:xnack- gfx11-generic spirv64");
    assert_string_equal(info_of(fatbin, 3).options, "-O2");
    assert_int_equal(info_of(fatbin, 4).flags, PFAT_IMAGE_OPAQUE);
    assert_int_equal(image_of(fatbin, 1).size, 8384);
    assert_string_equal(signature_of(fatbin, 2, "mixed"), "0+8p 8+1v 12+4v 16+32v 48+2v");
    assert_string_equal(signature_of(fatbin, 7, "shaped"), "0+8l 8+1v 16+16v 32+5v 40+8p block 8,4,2");
    assert_string_equal(choice_for(fatbin, 0, "sm_103"), "sm_100f");
    assert_string_equal(choice_for(fatbin, 2, "gfx1151"), "gfx11-generic");
    pfat_status found[3];
    assert_ok(pfat_fatbin_find_kernel(fatbin, "shaped", (size_t[]){0, 5, 7}, 3, found));
    assert_true(found[0] == PFAT_ERROR_NOT_FOUND && found[1] == PFAT_ERROR_NOT_FOUND && found[2] == PFAT_OK);
    pfat_fatbin_release(fatbin);
}

static pf_slice field(uint64_t tag, pf_slice head, pf_slice rest) {
    pf_buffer out = {0};
    pf_put_varint(&out, tag);
    pf_put_varint(&out, head.size + rest.size);
    pf_buffer_append(&out, head.data, head.size);
    pf_buffer_append(&out, rest.data, rest.size);
    return pf_slice_of_bytes(kept_buffer(&out));
}

static pf_slice text_field(uint64_t tag, const char *value) {
    return field(tag, pf_slice_of_text(value), (pf_slice){0});
}

/* A file with one unit, "u", whose images are all the same. */
typedef struct design {
    pf_slice payload;
    uint64_t kind;
    uint64_t codec;
    uint64_t offset;
    uint64_t size; /* zero: the payload's */
    size_t copies; /* beyond the first */
    pf_slice image_fields;
    pf_slice unit_fields;
    pf_slice file_fields;
} design;

static pf_slice image_field(const design *file) {
    const pf_digest digest = pf_digest_of(file->payload.data, file->payload.size);
    pf_buffer image = {0};
    pf_put_varint(&image, file->kind);
    pf_put_counted(&image, pf_slice_of_text("sm_75"));
    pf_put_zeros(&image, 2);
    pf_buffer_append(&image, digest.bytes, sizeof digest.bytes);
    pf_put_varint(&image, file->codec);
    pf_put_varint(&image, file->offset);
    pf_put_varint(&image, file->payload.size);
    pf_put_varint(&image, file->size ? file->size : file->payload.size);
    pf_put_integer(&image, pf_hash(file->payload), 8);
    return field(1, pf_slice_of_bytes(kept_buffer(&image)), file->image_fields);
}

static void put_header_and_index(pf_buffer *out, const design *file) {
    const pf_slice image = image_field(file);
    pf_buffer part = {0};
    pf_put_counted(&part, pf_slice_of_text("u"));
    for (size_t i = 0; i <= file->copies; i++)
        pf_buffer_append(&part, image.data, image.size);
    const pf_slice unit = field(1, pf_slice_of_bytes(kept_buffer(&part)), file->unit_fields);
    pf_buffer_append(&part, unit.data, unit.size);
    pf_buffer_append(&part, file->file_fields.data, file->file_fields.size);

    pf_buffer_printf(out, "\x89PFAT\r\n\x1A");
    pf_put_integer(out, 1, 2);
    pf_put_integer(out, 7, 2); /* a minor version from the future */
    pf_put_integer(out, part.size, 4);
    pf_put_integer(out, 40 + part.size + file->offset + file->payload.size, 8);
    pf_put_integer(out, pf_hash(pf_slice_of_buffer(&part)), 8);
    pf_put_integer(out, pf_hash(pf_slice_of_buffer(out)), 8);
    pf_buffer_append(out, part.data, part.size);
    pf_buffer_free(&part);
}

static pfat_bytes built(design file) {
    file.payload = file.payload.size ? file.payload : pf_slice_of_text("payload");
    file.kind = file.kind ? file.kind : 77;
    pf_buffer out = {0};
    put_header_and_index(&out, &file);
    pf_put_zeros(&out, file.offset);
    pf_buffer_append(&out, file.payload.data, file.payload.size);
    return kept_buffer(&out);
}

static void unknown_kinds_and_fields_survive_an_edit(void **state) {
    (void)state;
    const design future = {.image_fields = text_field(1000, "of an image"),
                           .unit_fields = text_field(1002, "of a unit"),
                           .file_fields = text_field(1004, "of the file")};
    pfat_fatbin *fatbin = packed("sm_75.cubin");
    assert_ok(add_bytes(fatbin, built(future), ADDING(.label = "x")));
    fatbin = reopened(fatbin, NULL);
    assert_string_equal(listing(fatbin), "default: sm_75; u: sm_75[x]");
    assert_int_equal(info_of(fatbin, 1).kind, PFAT_IMAGE_OTHER);
    assert_contains(choice_for(fatbin, 1, "sm_75"), "cannot run it");
    assert_same_bytes(image_of(fatbin, 1), bytes_of_text("payload"));

    const pfat_bytes file = written(fatbin, NULL);
    const pf_slice parts[] = {future.image_fields, future.unit_fields, future.file_fields,
                              pf_slice_of_text("\115\5sm_75")};
    for (size_t i = 0; i < PF_COUNT(parts); i++)
        assert_non_null(memmem(file.data, file.size, parts[i].data, parts[i].size));
    pfat_fatbin_release(fatbin);
}

static void what_must_be_understood_is_refused_by_name(void **state) {
    (void)state;
    const pf_slice vital = text_field(1001, "");
    assert_error(try_open(built((design){.image_fields = vital})), PFAT_ERROR_VERSION, "tag 1001");
    assert_error(try_open(built((design){.unit_fields = vital})), PFAT_ERROR_VERSION, "tag 1001");
    assert_error(try_open(built((design){.file_fields = vital})), PFAT_ERROR_VERSION, "upgrade polyfat");

    const pfat_bytes next_major = patched(built((design){0}), 8, 2, 2);
    reseal_pfat(next_major.data, next_major.size);
    assert_error(try_open(next_major), PFAT_ERROR_VERSION, "format version 2.7");

    const pfat_bytes new_codec = built((design){.codec = 9});
    assert_ok(try_open(new_codec));
    assert_error(try_verify(new_codec), PFAT_ERROR_VERSION, "compressed in a way that is newer");
}

static void an_index_that_lies_is_caught(void **state) {
    (void)state;
    const pf_slice own_prefix = field(1, (pf_slice){(const uint8_t *)"", 1}, (pf_slice){0});
    assert_error(try_open(built((design){.codec = 1, .image_fields = own_prefix})), PFAT_ERROR_CORRUPT,
                 "prefix");
    assert_error(try_open(built((design){.image_fields = text_field(2, "\1")})), PFAT_ERROR_CORRUPT,
                 "kernel table");
    assert_error(try_verify(built((design){.offset = 1})), PFAT_ERROR_CORRUPT, "under no checksum");
    assert_error(try_verify(built((design){.codec = 1, .size = 1 << 30})), PFAT_ERROR_CORRUPT, "declared");
    const design no_table = {.kind = PFAT_IMAGE_CUBIN, .payload = pf_slice_of_bytes(fixture("sm_75.cubin"))};
    assert_error(try_verify(built(no_table)), PFAT_ERROR_CORRUPT, "not those that the index lists");
    const design other_gpu = {.kind = PFAT_IMAGE_CUBIN,
                              .payload = pf_slice_of_bytes(fixture("sm_90a.cubin"))};
    assert_error(try_verify(built(other_gpu)), PFAT_ERROR_CORRUPT,
                 "listed for sm_75 but was built for sm_90a");
}

static void files_past_the_limits_are_refused(void **state) {
    (void)state;
    assert_ok(try_open(built((design){.codec = 1, .size = PFAT_MAX_IMAGE_SIZE})));
    assert_error(try_open(built((design){.codec = 1, .size = PFAT_MAX_IMAGE_SIZE + 1})), PFAT_ERROR_LIMIT,
                 "limit of 2147483648");
    assert_error(try_open(built((design){.copies = PFAT_MAX_IMAGES})), PFAT_ERROR_LIMIT, "number of images");
}

static void an_image_beyond_4_gib_is_read_from_a_sparse_file(void **state) {
    (void)state;
    const pfat_bytes cubin = fixture("sm_75.cubin");
    const design far = {
        .kind = PFAT_IMAGE_CUBIN, .payload = pf_slice_of_bytes(cubin), .offset = UINT64_C(5) << 30};
    pf_buffer start = {0};
    put_header_and_index(&start, &far);
    const char *path = text_of("%s/sparse", scratch_dir());
    write_file(path, start.data, start.size);
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    require(fd >= 0);
    require(pwrite(fd, cubin.data, cubin.size, (off_t)(start.size + far.offset)) == (ssize_t)cubin.size);
    close(fd);
    pf_buffer_free(&start);

    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_open_file(path, NULL, &fatbin));
    assert_string_equal(choice_for(fatbin, 0, "sm_75"), "sm_75");
    assert_same_bytes(image_of(fatbin, 0), cubin);
    pfat_fatbin_release(fatbin);
}

static void a_format_that_cannot_hold_the_images_says_so(void **state) {
    (void)state;
    pfat_fatbin *fatbin =
        opened(built((design){.kind = PFAT_IMAGE_CUBIN, .codec = 1, .size = 1 << 30, .copies = 4}));
    pfat_bytes bytes;
    assert_error(pfat_fatbin_write(fatbin,
                                   WRITING(.format = PFAT_FORMAT_NVFATBIN, .compression = PFAT_COMPRESS_NONE),
                                   &bytes),
                 PFAT_ERROR_LIMIT, "cannot reach 2 GiB");
    pfat_fatbin_release(fatbin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_gives_back_every_image),
        cmocka_unit_test(the_best_level_finds_siblings_and_survives_their_removal),
        cmocka_unit_test(equal_images_are_stored_once),
        cmocka_unit_test(the_first_version_still_opens),
        cmocka_unit_test(unknown_kinds_and_fields_survive_an_edit),
        cmocka_unit_test(what_must_be_understood_is_refused_by_name),
        cmocka_unit_test(an_index_that_lies_is_caught),
        cmocka_unit_test(files_past_the_limits_are_refused),
        cmocka_unit_test(an_image_beyond_4_gib_is_read_from_a_sparse_file),
        cmocka_unit_test(a_format_that_cannot_hold_the_images_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
