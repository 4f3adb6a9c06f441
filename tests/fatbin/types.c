/* Parameter types: where they come from, lists of them, and their place in a .pfat. */
#include "fatbin/types.h"
#include "tests/fatbin/helpers.h"

static pfat_bytes ptx_with(const char *name, const char *params) {
    return bytes_of_text(text_of(
        ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry %s(%s) { ret; }\n", name, params));
}

static const char three[] = ".param .u64 a, .param .b32 b, .param .b32 c";

static const pfat_signature *first_kernel(pfat_fatbin *fatbin) {
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    assert_ok(pfat_fatbin_image_kernels(fatbin, 0, &kernels, &count));
    require(count > 0);
    return kernels[0];
}

/* Releases the fatbin. */
static const char *types_in(pfat_fatbin *fatbin) {
    const pfat_signature *kernel = first_kernel(fatbin);
    pfat_type types[8];
    assert_ok(pfat_signature_types(kernel, types));
    const char *text = "";
    for (uint32_t i = 0; i < kernel->param_count; i++)
        text = text_of("%s%s%s", text, i ? " " : "", pfat_type_name(types[i]));
    pfat_fatbin_release(fatbin);
    return text;
}

static pfat_status check(pfat_bytes image, const char *list) {
    pfat_fatbin *fatbin = opened(image);
    pfat_type types[8];
    const pfat_status status = pf_check_types(first_kernel(fatbin), pf_slice_of_text(list), types);
    pfat_fatbin_release(fatbin);
    return status;
}

static void names_and_images_give_types(void **state) {
    (void)state;
    assert_string_equal(types_in(opened(ptx_with("k", three))), "? ? ?");
    assert_string_equal(types_in(opened(ptx_with("k", ".param .f32 a, .param .f64 b, .param .f32 c[4]"))),
                        "f32 f64 struct");
    assert_string_equal(types_in(opened(ptx_with("_Z1kPVKffj", three))), "f32* f32 u32");
    /* k<__half>(__half *, int, mode), and k(pair<int, float> *, int, int) */
    assert_string_equal(types_in(opened(ptx_with("_Z1kI6__halfEvPT_i4mode", three))), "f16* i32 ?");
    assert_string_equal(types_in(opened(ptx_with("_Z1kP4pairIifEii", three))), "void* i32 i32");
    /* Names that the image contradicts. */
    assert_string_equal(types_in(opened(ptx_with("_Z1kPf", three))), "? ? ?");
    assert_string_equal(types_in(opened(ptx_with("_Z1kPfdi", three))), "f32* ? i32");
    assert_null(pfat_type_name(PFAT_TYPE_POINTER | PFAT_TYPE_STRUCT));
}

static void lists_are_checked_against_what_is_known(void **state) {
    (void)state;
    const pfat_bytes typed = ptx_with("_Z1kPffi", three);
    assert_ok(check(typed, "f32*, f32, i32"));
    assert_ok(check(typed, "\tvoid *,?,i32\r\n"));
    assert_error(check(typed, "f32*, i32, f32"), PFAT_ERROR_LAUNCH,
                 "takes (f32*, f32, i32): parameter 2 was expected to be i32");
    static const char *const others[] = {
        "f64*, f32, i32",      "u64, f32, i32",   "f32*, f32, u32", "f32*, f32", "",
        "f32*, struct:4, i32", "local, f32, i32", "?, ?, ?, ?"};
    for (size_t i = 0; i < PF_COUNT(others); i++)
        assert_status(check(typed, others[i]), PFAT_ERROR_LAUNCH);
    assert_status(check(ptx_with("_Z1kPvfi", three), "i64, f32, i32"), PFAT_ERROR_LAUNCH);

    const pfat_bytes untyped = ptx_with("k", three);
    assert_ok(check(untyped, "i64, struct:4, f32"));
    assert_status(check(untyped, "f32*, f64, i32"), PFAT_ERROR_LAUNCH);
    assert_status(check(untyped, "f32*, struct:8, i32"), PFAT_ERROR_LAUNCH);
    assert_ok(check(ptx_with("k", ""), " "));

    static const char *const malformed[] = {
        "float*", "f32,", ",", "f32**", "void", "?*", "struct", "struct:0", "struct:99999999999", "f32 i32"};
    for (size_t i = 0; i < PF_COUNT(malformed); i++)
        assert_error(check(typed, malformed[i]), PFAT_ERROR_INVALID_ARGUMENT, "is no type");
    assert_status(check(typed, text_of("%*s", PFAT_MAX_TEXT_SIZE + 1, "f32")), PFAT_ERROR_LIMIT);
}

static void stated_types_are_stored(void **state) {
    (void)state;
    const pfat_bytes image = ptx_with("k", three);
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_create(&fatbin));
    assert_error(add_bytes(fatbin, image, ADDING(.types = "k(f32*, f64, i32)")), PFAT_ERROR_INVALID_ARGUMENT,
                 "parameter 2");
    assert_error(add_bytes(fatbin, image, ADDING(.types = "k(f32*")), PFAT_ERROR_INVALID_ARGUMENT,
                 "no declaration");
    assert_error(add_bytes(fatbin, fixture("none.fatbin"), ADDING(.types = "k()")),
                 PFAT_ERROR_INVALID_ARGUMENT, "pack the container first");
    assert_int_equal(pfat_fatbin_image_count(fatbin), 0);
    assert_ok(add_bytes(fatbin, image, ADDING(.types = "\xEF\xBB\xBFother(i8)\r\nk (bf16*, ?, u32);\r\n")));
    fatbin = reopened(fatbin, NULL);
    assert_ok(pfat_fatbin_verify(fatbin, NULL));
    assert_string_equal(types_in(fatbin), "bf16* ? u32");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_images_give_types),
        cmocka_unit_test(lists_are_checked_against_what_is_known),
        cmocka_unit_test(stated_types_are_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
