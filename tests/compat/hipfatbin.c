/* The hipFatbin interface. */
#include "tests/support/support.h"

#include <hipFatbin.h>
#include <polyfat/fatbin.h>

#include <stdlib.h>

#define GFX942 "gfx942:sramecc+:xnack-"

static int create(void **state) {
    return hipFatbinCreate((hipFatbinHandle *)state, NULL);
}

static int destroy(void **state) {
    return hipFatbinDestroy(*state);
}

/* With no `arch`, as a whole fatbin. */
static hipFatbinResult add(hipFatbinHandle handle, const char *fixture, const char *arch) {
    pfat_bytes code = read_file(source_path(text_of("tests/fixtures/%s", fixture)));
    const hipFatbinResult result = arch ? hipFatbinAddCubin(handle, code.data, code.size, arch, fixture)
                                        : hipFatbinAddFatbin(handle, code.data, code.size);
    pfat_bytes_free(&code);
    return result;
}

static const char *targets_of(hipFatbinHandle handle) {
    size_t size = 0;
    assert_int_equal(hipFatbinSize(handle, &size), HIPFATBIN_SUCCESS);
    void *bytes = malloc(size);
    require(bytes);
    assert_int_equal(hipFatbinGet(handle, bytes), HIPFATBIN_SUCCESS);
    assert_memory_equal(bytes, "__CLANG_OFFLOAD_BUNDLE__", 24);
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_open(bytes, size, NULL, &fatbin));
    free(bytes);
    assert_ok(pfat_fatbin_verify(fatbin, NULL));
    assert_in_range(pfat_fatbin_unit_count(fatbin), 0, 1);
    const char *text = "";
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        pfat_image_info info = PFAT_SIZED(pfat_image_info);
        assert_ok(pfat_fatbin_image_info(fatbin, image, &info));
        text = text_of("%s%s%s", text, image ? " " : "", info.target);
    }
    pfat_fatbin_release(fatbin);
    return text;
}

static void a_bundle_is_built_and_edited(void **state) {
    hipFatbinHandle handle = *state;
    assert_string_equal(targets_of(handle), "");
    assert_int_equal(add(handle, "v3.bundle", NULL), HIPFATBIN_SUCCESS);
    assert_int_equal(add(handle, "gfx90a.hsaco", "gfx90a"), HIPFATBIN_SUCCESS);
    assert_int_equal(add(handle, "amdgcnspirv.spv", "amdgcnspirv"), HIPFATBIN_SUCCESS);
    assert_string_equal(targets_of(handle), GFX942 " gfx11-generic gfx90a amdgcnspirv");
    assert_int_equal(hipFatbinRemoveArch(handle, "gfx942"), HIPFATBIN_SUCCESS);
    assert_string_equal(targets_of(handle), "gfx11-generic gfx90a amdgcnspirv");
    assert_int_equal(add(handle, "gfx942.hsaco", "gfx942"), HIPFATBIN_SUCCESS);
    assert_string_equal(targets_of(handle), "gfx11-generic gfx90a amdgcnspirv " GFX942);
    assert_int_equal(hipFatbinRemoveArch(handle, "gfx942:xnack-"), HIPFATBIN_SUCCESS);
    assert_int_equal(add(handle, "gfx942.hsaco", "gfx942:xnack+"), HIPFATBIN_ERROR_ARCH_MISMATCH);
    assert_int_equal(add(handle, "gfx942.hsaco", "gfx942:xnack-"), HIPFATBIN_SUCCESS);
}

static void a_refused_call_changes_nothing(void **state) {
    hipFatbinHandle handle = *state;
    assert_int_equal(add(handle, "gfx11-generic.hsaco", "gfx11-generic"), HIPFATBIN_SUCCESS);
    assert_int_equal(add(handle, "plain.bundle", NULL), HIPFATBIN_ERROR_ARCH_EXISTS);
    assert_int_equal(add(handle, "gfx90a.hsaco", "gfx908"), HIPFATBIN_ERROR_ARCH_MISMATCH);
    assert_contains(pfat_last_error(), "gfx90a");
    assert_int_equal(add(handle, "gfx90a.hsaco", "radeon"), HIPFATBIN_ERROR_INVALID_ARCH);
    assert_int_equal(add(handle, "sm_75.cubin", "gfx90a"), HIPFATBIN_ERROR_INVALID_INPUT);
    assert_int_equal(add(handle, "sample.cl", NULL), HIPFATBIN_ERROR_INVALID_INPUT);
    assert_int_equal(hipFatbinAddFatbin(handle, "", 0), HIPFATBIN_ERROR_EMPTY_INPUT);
    assert_int_equal(hipFatbinAddCubin(handle, "x", 1, NULL, NULL), HIPFATBIN_ERROR_NULL_POINTER);
    assert_int_equal(hipFatbinRemoveArch(handle, "gfx1030"), HIPFATBIN_ERROR_ARCH_NOT_FOUND);
    assert_int_equal(hipFatbinGet(handle, (char[1]){0}), HIPFATBIN_ERROR_INTERNAL);
    assert_contains(hipFatbinGetErrorString(HIPFATBIN_ERROR_ARCH_EXISTS), "already");
    assert_string_equal(targets_of(handle), "gfx11-generic");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_bundle_is_built_and_edited, create, destroy),
        cmocka_unit_test_setup_teardown(a_refused_call_changes_nothing, create, destroy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
