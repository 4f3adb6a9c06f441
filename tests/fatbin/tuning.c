/* Tunings: how they are stored, and which image they make a device prefer. */
#include "fatbin/tuning.h"
#include "tests/fatbin/helpers.h"

static pfat_tuning tuning_for(const char *model, const char *kernel) {
    return (pfat_tuning){.struct_size = sizeof(pfat_tuning),
                         .model = model,
                         .kernel = kernel,
                         .defines = "TILES=3\nTILE=0x20u\nTYPE=float\nSHIFT=-2\nEMPTY=\n",
                         .grid = {1, 2, 300},
                         .block = {4, 5, 6},
                         .cluster = {7, 8, 9},
                         .shared_bytes = 100000,
                         .launch_flags = PFAT_LAUNCH_COOPERATIVE,
                         .run_ns = UINT64_C(1) << 40};
}

static void add_tuned(pfat_fatbin *fatbin, const char *name, const char *model) {
    const pfat_tuning tuning = tuning_for(model, "bounded");
    assert_ok(add_bytes(fatbin, fixture(name), ADDING(.label = model)));
    assert_ok(pfat_fatbin_add_tuning(fatbin, pfat_fatbin_image_count(fatbin) - 1, &tuning));
}

/* The labels of the images that fit, best first. */
static const char *order_for(const pfat_fatbin *fatbin, const char *model, const char **out_reason) {
    const pfat_profile profile = {
        .struct_size = sizeof profile, .target = "sm_90", .compilers = UINT32_MAX, .model = model};
    pfat_selection *selection = NULL;
    assert_ok(pfat_fatbin_select(fatbin, 0, &profile, &selection));
    *out_reason = text_of("%s", pfat_selection_choice(selection, 0)->reason);
    const char *order = "";
    const pfat_choice *choice = NULL;
    for (size_t i = 0; (choice = pfat_selection_choice(selection, i)) && choice->fits; i++)
        order = text_of("%s[%s]", order, info_of(fatbin, choice->image).label);
    pfat_selection_release(selection);
    return order;
}

static void a_model_prefers_its_own_image(void **state) {
    (void)state;
    pfat_fatbin *fatbin = NULL;
    const char *reason = NULL;
    assert_ok(pfat_fatbin_create(&fatbin));
    add_tuned(fatbin, "sm_90a.cubin", "H100");
    add_tuned(fatbin, "compute_75.ptx", "H200");
    add_tuned(fatbin, "gfx942.hsaco", "GH200");
    assert_string_equal(order_for(fatbin, "H20", &reason), "[H100][H200]");
    assert_contains(reason, "tuned for another model (H100)");

    assert_ok(add_bytes(fatbin, fixture("sm_90a.cubin"), NULL));
    fatbin = reopened(fatbin, NULL);
    assert_string_equal(order_for(fatbin, "H100", &reason), "[H100][][H200]");
    assert_string_equal(order_for(fatbin, "H200", &reason), "[H200][][H100]");
    assert_contains(reason, "tuned for this model (H200)");
    assert_string_equal(order_for(fatbin, "GH200", &reason), "[][H100][H200]");
    assert_string_equal(order_for(fatbin, NULL, &reason), "[][H100][H200]");
    pfat_fatbin_release(fatbin);
}

static void tunings_survive_writing_and_replace_their_like(void **state) {
    (void)state;
    pfat_fatbin *fatbin =
        reopened(packed("sm_75.cubin sm_90a.cubin"), WRITING(.compression = PFAT_COMPRESS_BEST));
    pfat_tuning given[] = {tuning_for("H100", "a"), tuning_for("H100", "b"), tuning_for("H100", "a")};
    given[0].shared_bytes = 1;
    for (size_t i = 0; i < 2 * PF_COUNT(given); i++)
        assert_ok(pfat_fatbin_add_tuning(fatbin, i % 2, &given[i / 2]));
    fatbin = reopened(fatbin, WRITING(.flags = PFAT_WRITE_KEEP_ENCODING));
    assert_ok(pfat_fatbin_verify(fatbin, NULL));

    pfat_tuning found = PFAT_SIZED(pfat_tuning);
    assert_int_equal(pfat_fatbin_image_tuning(fatbin, 1, 2, &found), PFAT_ERROR_NOT_FOUND);
    assert_ok(pfat_fatbin_image_tuning(fatbin, 1, 1, &found));
    assert_string_equal(text_of("%s %s", found.model, found.kernel), "H100 a");
    assert_string_equal(found.defines, given[2].defines);
    assert_memory_equal(found.grid, given[2].grid, sizeof found - offsetof(pfat_tuning, grid));
    const pfat_launch_config config = pfat_tuned_config(&found);
    assert_memory_equal(config.grid, given[2].grid, sizeof config - offsetof(pfat_launch_config, grid));
    pfat_fatbin_release(fatbin);
}

static void macros_are_read_as_c_reads_them(void **state) {
    (void)state;
    const pfat_tuning tuning = tuning_for("H100", "k");
    int64_t value = 0;
    assert_ok(pfat_tuning_value(&tuning, "TILE", &value));
    assert_int_equal(value, 32);
    assert_ok(pfat_tuning_value(&tuning, "SHIFT", &value));
    assert_int_equal(value, -2);
    assert_int_equal(pfat_tuning_value(&tuning, "TYPE", &value), PFAT_ERROR_FORMAT);
    assert_int_equal(pfat_tuning_value(&tuning, "EMPTY", &value), PFAT_ERROR_FORMAT);
    assert_int_equal(pfat_tuning_value(&tuning, "TIL", &value), PFAT_ERROR_NOT_FOUND);
}

static void bad_tunings_are_refused(void **state) {
    (void)state;
    pfat_fatbin *fatbin = packed("sm_75.cubin");
    pfat_tuning tuning = tuning_for("", "k");
    assert_int_equal(pfat_fatbin_add_tuning(fatbin, 0, &tuning), PFAT_ERROR_INVALID_ARGUMENT);
    tuning.model = text_of("%*s", PFAT_MAX_TEXT_SIZE, "");
    assert_int_equal(pfat_fatbin_add_tuning(fatbin, 0, &tuning), PFAT_ERROR_LIMIT);
    assert_int_equal(pfat_fatbin_image_tuning(fatbin, 0, 0, &tuning), PFAT_ERROR_NOT_FOUND);
    pfat_fatbin_release(fatbin);

    /* Three strings, twelve numbers, and a byte from a later release. */
    uint8_t stored[] = {21, 2, 'm', 0, 2, 'k', 0, 1, 0, [21] = 99};
    assert_ok(pf_tunings_check((pf_slice){stored, sizeof stored}));
    for (size_t size = 1; size < sizeof stored; size++)
        assert_int_equal(pf_tunings_check((pf_slice){stored, size}), PFAT_ERROR_CORRUPT);
    stored[3] = 'x';
    assert_int_equal(pf_tunings_check((pf_slice){stored, sizeof stored}), PFAT_ERROR_CORRUPT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_prefers_its_own_image),
        cmocka_unit_test(tunings_survive_writing_and_replace_their_like),
        cmocka_unit_test(macros_are_read_as_c_reads_them),
        cmocka_unit_test(bad_tunings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
