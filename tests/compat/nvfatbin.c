/* The nvFatbin interface. The same program checks these expectations against NVIDIA's own library:
 *
 *     LD_PRELOAD=/path/to/libnvfatbin.so.13 build/bin/test-nvfatbin
 *
 * It then skips the tests of what polyfat does differently on purpose. */
#include "common/util.h"
#include "tests/support/support.h"

#include <nvFatbin.h>
#include <polyfat/fatbin.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_ENTRY = 16,
    ENTRY_HEADER_SIZE = 0x04,
    ENTRY_PAYLOAD_SIZE = 0x08,
    ENTRY_SM = 0x1C,
    ENTRY_FLAGS = 0x28
};

static pfat_bytes cubin, hopper_cubin, ptx, lto_ir, rdc_object, library;

static int read_fixtures(void **state) {
    (void)state;
    cubin = read_file(source_path("tests/fixtures/sm_75.cubin"));
    hopper_cubin = read_file(source_path("tests/fixtures/sm_90a.cubin"));
    ptx = read_file(source_path("tests/fixtures/compute_75.ptx"));
    lto_ir = read_file(source_path("tests/fixtures/lto_90.ltoir"));
    rdc_object = read_file(source_path("tests/fixtures/rdc.object"));
    library = read_file(source_path("tests/fixtures/cuda.library"));
    return 0;
}

static void need_polyfat(void) {
    void *nvidia = dlopen("libnvfatbin.so.13", RTLD_NOW | RTLD_NOLOAD);
    if (nvidia)
        skip_because("NVIDIA's library differs here");
}

static nvFatbinHandle create(const char *first_option, const char *second_option) {
    nvFatbinHandle handle = NULL;
    const size_t count = (size_t)(first_option != NULL) + (second_option != NULL);
    assert_int_equal(nvFatbinCreate(&handle, (const char *[]){first_option, second_option}, count), 0);
    return handle;
}

static pfat_bytes finish(nvFatbinHandle handle) {
    pfat_bytes bytes = {0};
    assert_int_equal(nvFatbinSize(handle, &bytes.size), 0);
    bytes.data = malloc(bytes.size);
    require(bytes.data);
    assert_int_equal(nvFatbinGet(handle, bytes.data), 0);
    assert_int_equal(nvFatbinDestroy(&handle), 0);
    assert_null(handle);
    return bytes;
}

static uint32_t word_at(pfat_bytes bytes, size_t offset) {
    uint32_t word = 0;
    require(offset + sizeof word <= bytes.size);
    memcpy(&word, (const uint8_t *)bytes.data + offset, sizeof word);
    return word;
}

/* "KIND/SM/FLAGS" for each entry, read without polyfat's help. */
static const char *entries_of(nvFatbinHandle handle) {
    pfat_bytes bytes = finish(handle);
    const char *text = "";
    for (size_t at = FIRST_ENTRY; at < bytes.size;
         at += (size_t)word_at(bytes, at + ENTRY_HEADER_SIZE) + word_at(bytes, at + ENTRY_PAYLOAD_SIZE))
        text = text_of("%s%s%x/%u/%x", text, *text ? " " : "", word_at(bytes, at) & 0xFFFF,
                       word_at(bytes, at + ENTRY_SM), word_at(bytes, at + ENTRY_FLAGS));
    pfat_bytes_free(&bytes);
    return text;
}

static void options_set_the_entries_flags(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {NULL, NULL, "2/75/11 1/75/8011"},
        {"-64", "-compress-all", "2/75/8011 1/75/8011"},
        {"-c", NULL, "2/75/8011 1/75/8011"},
        {"-g", NULL, "2/75/8013 1/75/8013"},
        {"-compress=false", "-compress-all", "2/75/11 1/75/11"},
        {"-compress-mode=none", "-compress=true", "2/75/11 1/75/11"},
        {"-compress-mode=speed", NULL, "2/75/11 1/75/2011"},
        {"-compress-mode=balance", "-cuda", "2/75/15 1/75/8015"},
        {"-compress-mode=size", "-opencl", "2/75/8019 1/75/8019"},
        {"-host=windows", "-host=linux", "2/75/41 1/75/8041"},
        {"-host=mac", NULL, "2/75/21 1/75/8021"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        nvFatbinHandle handle = create(cases[i][0], cases[i][1]);
        assert_int_equal(nvFatbinAddCubin(handle, cubin.data, cubin.size, "75", NULL), 0);
        assert_int_equal(nvFatbinAddPTX(handle, ptx.data, ptx.size, "75", NULL, NULL), 0);
        assert_string_equal(entries_of(handle), cases[i][2]);
    }
}

static void bad_options_are_refused(void **state) {
    (void)state;
    static const char *cases[][2] = {
        {"-64", "-fast"}, {"-64", "-compress=maybe"}, {"-32", "-64"}, {"-cuda", "-opencl"}};
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        nvFatbinHandle handle = NULL;
        assert_int_equal(nvFatbinCreate(&handle, cases[i], 2), NVFATBIN_ERROR_UNRECOGNIZED_OPTION);
    }
}

static void images_keep_their_bytes_identifier_and_options(void **state) {
    (void)state;
    nvFatbinHandle handle = create("-compress-all", NULL);
    for (int copy = 0; copy < 2; copy++)
        assert_int_equal(nvFatbinAddCubin(handle, hopper_cubin.data, hopper_cubin.size, "90a", "k.cu"), 0);
    assert_int_equal(nvFatbinAddPTX(handle, ptx.data, ptx.size + 1, "75", "k.ptx", "-O2"), 0);
    pfat_bytes bytes = finish(handle);

    pfat_fatbin *fatbin = NULL;
    pfat_image_info info = PFAT_SIZED(pfat_image_info);
    pfat_bytes image = {0};
    assert_ok(pfat_fatbin_open(bytes.data, bytes.size, NULL, &fatbin));
    assert_int_equal(pfat_fatbin_image_count(fatbin), 3);
    assert_ok(pfat_fatbin_image_info(fatbin, 1, &info));
    assert_string_equal(text_of("%s %s", info.target, info.label), "sm_90a k.cu");
    assert_ok(pfat_fatbin_image_info(fatbin, 2, &info));
    assert_string_equal(text_of("%s %s %s", info.target, info.label, info.options), "compute_75 k.ptx -O2");
    assert_ok(pfat_fatbin_read_image(fatbin, 1, &image));
    assert_int_equal(image.size, hopper_cubin.size);
    assert_memory_equal(image.data, hopper_cubin.data, image.size);
    pfat_bytes_free(&image);
    pfat_bytes_free(&bytes);
    pfat_fatbin_release(fatbin);
}

static void bad_input_has_nvidias_codes_and_adds_nothing(void **state) {
    (void)state;
    static const char *const bad_archs[] = {"sm_75", "compute_75", "7.5", "75x", "gfx90a"};
    nvFatbinHandle handle = create(NULL, NULL);
    for (size_t i = 0; i < PF_COUNT(bad_archs); i++)
        assert_int_equal(nvFatbinAddCubin(handle, cubin.data, cubin.size, bad_archs[i], NULL),
                         NVFATBIN_ERROR_INVALID_ARCH);
    assert_int_equal(nvFatbinAddCubin(handle, cubin.data, cubin.size, "86", NULL),
                     NVFATBIN_ERROR_ELF_ARCH_MISMATCH);
    assert_int_equal(nvFatbinAddCubin(handle, cubin.data, cubin.size, "", NULL),
                     NVFATBIN_ERROR_ELF_ARCH_MISMATCH);
    assert_int_equal(nvFatbinAddCubin(handle, library.data, library.size, "80", NULL),
                     NVFATBIN_ERROR_ELF_ARCH_MISMATCH);
    assert_int_equal(nvFatbinAddCubin(handle, ptx.data, ptx.size, "75", NULL),
                     NVFATBIN_ERROR_ELF_SIZE_MISMATCH);
    assert_int_equal(nvFatbinAddCubin(handle, cubin.data, 0, "75", NULL), NVFATBIN_ERROR_EMPTY_INPUT);
    assert_int_equal(nvFatbinAddCubin(handle, NULL, 8, "75", NULL), NVFATBIN_ERROR_NULL_POINTER);
    assert_int_equal(nvFatbinAddCubin(handle, cubin.data, cubin.size, NULL, NULL),
                     NVFATBIN_ERROR_NULL_POINTER);
    assert_int_equal(nvFatbinAddPTX(handle, cubin.data, cubin.size, "75", NULL, NULL),
                     NVFATBIN_ERROR_MISSING_PTX_VERSION);
    assert_int_equal(nvFatbinAddLTOIR(handle, ptx.data, ptx.size, "75", NULL, NULL), NVFATBIN_ERROR_INTERNAL);
    assert_int_equal(nvFatbinAddTileIR(handle, ptx.data, ptx.size, NULL, NULL), NVFATBIN_ERROR_INTERNAL);
    assert_int_equal(nvFatbinAddReloc(handle, ptx.data, ptx.size), NVFATBIN_ERROR_INTERNAL);
    assert_int_equal(nvFatbinAddIndex(handle, ptx.data, ptx.size, NULL), NVFATBIN_ERROR_INVALID_INDEX);
    assert_string_equal(entries_of(handle), "");

    handle = create("-32", NULL);
    assert_int_equal(nvFatbinAddCubin(handle, cubin.data, cubin.size, "75", NULL),
                     NVFATBIN_ERROR_ELF_SIZE_MISMATCH);
    assert_int_equal(nvFatbinAddPTX(handle, ptx.data, ptx.size, "075", NULL, NULL), 0);
    assert_string_equal(entries_of(handle), "1/75/8010");
}

static void relocatable_ptx_is_taken_once(void **state) {
    (void)state;
    nvFatbinHandle handle = create(NULL, NULL);
    assert_int_equal(nvFatbinAddReloc(handle, library.data, library.size), 0);
    assert_int_equal(nvFatbinAddReloc(handle, rdc_object.data, rdc_object.size), 0);
    assert_int_equal(nvFatbinAddReloc(handle, rdc_object.data, rdc_object.size),
                     NVFATBIN_ERROR_IDENTIFIER_REUSE);
    assert_string_equal(entries_of(handle), "40/90/8011");

    handle = create(NULL, NULL);
    assert_int_equal(nvFatbinAddReloc(handle, rdc_object.data, rdc_object.size), 0);
    pfat_bytes bytes = finish(handle);
    assert_non_null(memmem(bytes.data, bytes.size, "_second_cu_", strlen("_second_cu_")));
    pfat_bytes_free(&bytes);
}

static void lto_ir_is_stored_for_the_stated_architecture(void **state) {
    (void)state;
    nvFatbinHandle handle = create(NULL, NULL);
    assert_int_equal(nvFatbinAddLTOIR(handle, lto_ir.data, lto_ir.size, "90", "k", "-O3"), 0);
    assert_memory_equal(entries_of(handle), "8/90/", 5);
}

static void calls_out_of_order_or_with_null_are_refused(void **state) {
    (void)state;
    nvFatbinHandle handle = create(NULL, NULL);
    char empty[FIRST_ENTRY];
    size_t size = 0;
    unsigned major = 0;
    unsigned minor = 0;
    assert_int_equal(nvFatbinGet(handle, empty), NVFATBIN_ERROR_INTERNAL);
    assert_int_equal(nvFatbinSize(handle, NULL), NVFATBIN_ERROR_NULL_POINTER);
    assert_int_equal(nvFatbinSize(handle, &size), 0);
    assert_int_equal(size, sizeof empty);
    assert_int_equal(nvFatbinGet(handle, NULL), NVFATBIN_ERROR_NULL_POINTER);
    assert_int_equal(nvFatbinGet(handle, empty), 0);
    assert_int_equal(nvFatbinAddCubin(handle, cubin.data, cubin.size, "75", NULL), 0);
    assert_string_equal(entries_of(handle), "2/75/11");

    assert_int_equal(nvFatbinCreate(NULL, NULL, 0), NVFATBIN_ERROR_NULL_POINTER);
    assert_int_equal(nvFatbinDestroy(&(nvFatbinHandle){NULL}), NVFATBIN_ERROR_NULL_POINTER);
    assert_int_equal(nvFatbinVersion(NULL, NULL), NVFATBIN_ERROR_NULL_POINTER);
    assert_int_equal(nvFatbinVersion(&major, &minor), 0);
    assert_int_equal(major, 13);
    assert_null(nvFatbinGetErrorString(NVFATBIN_SUCCESS));
    for (int code = 1; code < 20; code++)
        assert_non_null(nvFatbinGetErrorString((nvFatbinResult)code));
}

static void code_that_cannot_run_is_refused(void **state) {
    (void)state;
    need_polyfat();
    static const char no_target[] = ".version 8.0\n.address_size 64\n";
    nvFatbinHandle handle = create(NULL, NULL);
    for (size_t size = 1; size < cubin.size; size += 1 + (size / 2))
        assert_int_equal(nvFatbinAddCubin(handle, cubin.data, size, "75", NULL),
                         NVFATBIN_ERROR_ELF_SIZE_MISMATCH);
    assert_int_equal(nvFatbinAddPTX(handle, no_target, sizeof no_target, "75", NULL, NULL),
                     NVFATBIN_ERROR_MISSING_PTX_ARCH);
    assert_int_equal(nvFatbinAddPTX(handle, ptx.data, ptx.size, "70", NULL, NULL),
                     NVFATBIN_ERROR_PTX_ARCH_MISMATCH);
    assert_contains(pfat_last_error(), "compute_75");
    assert_string_equal(entries_of(handle), "");
}

static void a_harmless_claim_gets_the_images_own_target(void **state) {
    (void)state;
    need_polyfat();
    nvFatbinHandle handle = create(NULL, NULL);
    assert_int_equal(nvFatbinAddCubin(handle, hopper_cubin.data, hopper_cubin.size, "90", NULL), 0);
    assert_int_equal(nvFatbinAddPTX(handle, ptx.data, ptx.size, "90", NULL, NULL), 0);
    assert_string_equal(entries_of(handle), "2/90/100011 1/75/8011");
}

static void concat_is_accepted_and_groups_nothing(void **state) {
    (void)state;
    need_polyfat();
    nvFatbinHandle handle = create("-concat", "-compress-all");
    assert_int_equal(nvFatbinAddCubin(handle, cubin.data, cubin.size, "75", NULL), 0);
    assert_int_equal(nvFatbinAddCubin(handle, hopper_cubin.data, hopper_cubin.size, "90a", NULL), 0);
    assert_string_equal(entries_of(handle), "2/75/8011 2/90/108011");
}

static void tile_ir_is_carried_as_it_is(void **state) {
    (void)state;
    need_polyfat();
    static const char bytecode[] = "\x7fTileIR\0\x0d\x01";
    nvFatbinHandle handle = create("-compress=false", NULL);
    assert_int_equal(nvFatbinAddTileIR(handle, bytecode, sizeof bytecode, "tile", NULL), 0);
    pfat_bytes bytes = finish(handle);
    assert_int_equal(word_at(bytes, FIRST_ENTRY) & 0xFFFF, 0x80);
    assert_non_null(memmem(bytes.data, bytes.size, bytecode, sizeof bytecode));
    pfat_bytes_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_set_the_entries_flags),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(images_keep_their_bytes_identifier_and_options),
        cmocka_unit_test(bad_input_has_nvidias_codes_and_adds_nothing),
        cmocka_unit_test(relocatable_ptx_is_taken_once),
        cmocka_unit_test(lto_ir_is_stored_for_the_stated_architecture),
        cmocka_unit_test(calls_out_of_order_or_with_null_are_refused),
        cmocka_unit_test(code_that_cannot_run_is_refused),
        cmocka_unit_test(a_harmless_claim_gets_the_images_own_target),
        cmocka_unit_test(concat_is_accepted_and_groups_nothing),
        cmocka_unit_test(tile_ir_is_carried_as_it_is),
    };
    return cmocka_run_group_tests(tests, read_fixtures, NULL);
}
