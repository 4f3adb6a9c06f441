/* Files that were cut, flipped or mutated, and random edits. The seeds are fixed. */
#include "tests/fatbin/helpers.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/reseal.h"

#include <stdlib.h>

static const char *const binary_fixtures[] = {
    "sm_75-abi7.cubin", "sm_100f.cubin", "relocatable.cubin", "gfx942.hsaco", "spirv64.spv",
    "amdgcnspirv.spv",  "none.fatbin",   "speed.fatbin",      "size.fatbin",  "scrambled.fatbin",
    "plain.bundle",     "v3.bundle",     "cuda.library",      "rdc.object",   "hip-rdc.object",
    "version1.pfat",    "concat.fatbin", "sycl.bundle",       "x86_64.host"};

/* Of the exact size, so that a sanitizer sees any read past the end. */
static uint8_t *exact_copy(pfat_bytes bytes, size_t size) {
    uint8_t *copy = malloc(size);
    require(copy);
    return memcpy(copy, bytes.data, size);
}

static pfat_status open_cut(pfat_bytes bytes, size_t size) {
    uint8_t *cut = exact_copy(bytes, size);
    pfat_fatbin *fatbin = NULL;
    const pfat_status status = pfat_fatbin_open(cut, size, OPENING(.flags = PFAT_OPEN_BORROW), &fatbin);
    pfat_fatbin_release(fatbin);
    free(cut);
    return status;
}

/* SPIR-V has no stated length, so it can lose functions that no kernel calls. */
static bool is_whole_spirv(pfat_bytes bytes, size_t size) {
    const uint8_t *start = bytes.data;
    return size > 20 && pf_u32(start) == 0x07230203 && pf_u32(start + size - 4) == (1 << 16 | 56);
}

static void a_file_cut_anywhere_is_refused(void **state) {
    (void)state;
    for (size_t i = 0; i < PF_COUNT(binary_fixtures); i++) {
        const pfat_bytes whole = fixture(binary_fixtures[i]);
        for (size_t size = 1; size < whole.size; size++) {
            const pfat_status status = open_cut(whole, size);
            if (status != PFAT_ERROR_CORRUPT && !(size < 4 && status == PFAT_ERROR_FORMAT) &&
                !is_whole_spirv(whole, size))
                fail_test("%s cut to %zu bytes gives \"%s\"", binary_fixtures[i], size,
                          pfat_status_name(status));
        }
    }
    const pfat_bytes archive = fixture("cuda.archive");
    for (size_t size = 1; size < archive.size; size++)
        assert_int_not_equal(open_cut(archive, size), PFAT_OK);
}

static void ptx_cut_within_a_kernel_is_refused(void **state) {
    (void)state;
    const pfat_bytes whole = fixture("compute_75.ptx");
    const size_t end = offset_of_text(whole, "}");
    for (size_t size = offset_of_text(whole, ".visible") + 1; size <= end; size++)
        assert_status(open_cut(whole, size), PFAT_ERROR_CORRUPT);
}

static void a_pfat_with_any_bit_flipped_is_refused(void **state) {
    (void)state;
    pfat_fatbin *fatbin = packed("shapes.ptx");
    assert_ok(add_bytes(fatbin, noisy_ptx(80, "k", 1, 200), ADDING(.unit = "b", .label = "label")));
    assert_ok(add_bytes(fatbin, noisy_ptx(86, "k", 1, 200), ADDING(.unit = "b", .options = "-O1")));
    assert_ok(add_bytes(fatbin, bytes_of_text("raw"), ADDING(.kind = PFAT_IMAGE_OTHER)));
    const pfat_bytes file = written(fatbin, WRITING(.compression = PFAT_COMPRESS_BEST));
    pfat_fatbin_release(fatbin);
    uint8_t *bytes = file.data;
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        if (try_verify(file) == PFAT_OK)
            fail_test("bit %zu is under no checksum", bit);
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    assert_ok(try_verify(file));
    assert_error(try_open((pfat_bytes){file.data, file.size + 1}), PFAT_ERROR_CORRUPT, "should have");
}

/* Headers and tables sit at the ends of a file, so most changes go there. */
static void mutate(uint8_t *bytes, size_t size, uint64_t *seed) {
    static const uint64_t edges[] = {0, 1, 0x7F, 0x80, 0xFFFF, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
    for (uint64_t changes = 1 + next_random(seed) % 4; changes; changes--) {
        const uint64_t place = next_random(seed) % 3;
        const size_t distance = next_random(seed) % (place ? pf_min(size, 700 * place) : size);
        const size_t at = place == 2 ? size - 1 - distance : distance;
        if (next_random(seed) % 2)
            bytes[at] ^= (uint8_t)(1 << next_random(seed) % 8);
        else
            pf_store(bytes + at, edges[next_random(seed) % PF_COUNT(edges)],
                     pf_min(UINT64_C(1) << next_random(seed) % 4, size - at));
    }
}

static void assert_survives_mutation(const char *name) {
    const pfat_bytes whole = fixture(name);
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        uint8_t *bytes = exact_copy(whole, whole.size);
        mutate(bytes, whole.size, &seed);
        if (strstr(name, ".pfat"))
            reseal_pfat(bytes, whole.size);
        const char *problem = exercise_fatbin(bytes, whole.size);
        free(bytes);
        if (problem)
            fail_test("%s, round %d: %s: %s", name, (int)round, problem, pfat_last_error());
    }
}

static void mutated_files_break_no_promise(void **state) {
    (void)state;
    for (size_t i = 0; i < PF_COUNT(binary_fixtures); i++)
        assert_survives_mutation(binary_fixtures[i]);
    assert_survives_mutation("shapes.ptx");
    assert_survives_mutation("two.offload");
    assert_survives_mutation("cuda.archive");
}

enum {
    UNITS = 3,
    TARGETS = 5
};

static void assert_matches(pfat_fatbin *fatbin, pfat_bytes model[UNITS][TARGETS]) {
    size_t expected = 0;
    for (size_t i = 0; i < (size_t)UNITS * TARGETS; i++)
        expected += model[i / TARGETS][i % TARGETS].size > 0;
    assert_int_equal(pfat_fatbin_image_count(fatbin), expected);
    for (size_t image = 0; image < expected; image++) {
        const pfat_image_info info = info_of(fatbin, image);
        pfat_unit_info unit = PFAT_SIZED(pfat_unit_info);
        assert_ok(pfat_fatbin_unit_info(fatbin, info.unit, &unit));
        assert_same_bytes(image_of(fatbin, image),
                          model[unit.name[0] - 'a'][info.target[strlen("compute_7")] - '0']);
    }
}

static void random_edits_and_rewrites_agree_with_a_model(void **state) {
    (void)state;
    pfat_bytes model[UNITS][TARGETS] = {0};
    pfat_fatbin *fatbin = packed("");
    uint64_t seed = 2;
    for (int step = 0; step < 300; step++) {
        const size_t unit = next_random(&seed) % UNITS;
        const unsigned target = (unsigned)(next_random(&seed) % TARGETS);
        const char name[] = {(char)('a' + unit), 0};
        const uint64_t action = next_random(&seed) % 4;
        pfat_bytes *slot = &model[unit][target];
        if (action == 0) {
            assert_status(pfat_fatbin_remove_target(fatbin, name, text_of("compute_7%u", target), NULL),
                          slot->size ? PFAT_OK : PFAT_ERROR_NOT_FOUND);
            *slot = (pfat_bytes){0};
        } else if (action == 1) {
            const uint64_t choice = next_random(&seed);
            fatbin = reopened(fatbin, WRITING(.flags = choice % 2 ? PFAT_WRITE_KEEP_ENCODING : 0,
                                              .compression = (pfat_compression)(choice / 2 % 4)));
        } else {
            *slot = noisy_ptx(70 + target, name, step % 3, next_random(&seed) % 10000);
            assert_ok(add_bytes(fatbin, *slot, ADDING(.unit = name, .flags = PFAT_ADD_REPLACE)));
        }
        assert_matches(fatbin, model);
    }
    pfat_fatbin_release(fatbin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(ptx_cut_within_a_kernel_is_refused),
        cmocka_unit_test(a_pfat_with_any_bit_flipped_is_refused),
        cmocka_unit_test(mutated_files_break_no_promise),
        cmocka_unit_test(random_edits_and_rewrites_agree_with_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
