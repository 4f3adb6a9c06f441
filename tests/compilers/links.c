/* Sources that share a function, linked when they are built, or when they are loaded. */
#include "common/prefix.h"
#include "linked_kernels.h"
#include "tests/support/devices.h"

static void assert_scales(pfat_module *module, int expected) {
    pfat_kernel *kernel = NULL;
    int value = 5;
    const pfat_ptr x = device_copy_of(&value, sizeof value);
    assert_ok(pfat_module_kernel(module, "scale_in_place", &kernel));
    assert_ok(PFAT_LAUNCH(kernel, test_stream(), pfat_cover(1, 1), x));
    read_back(&value, x, sizeof value);
    assert_int_equal(value, expected);
    pfat_kernel_release(kernel);
    assert_ok(pfat_free(test_device(), x));
}

/* A linker that took the variable's first value for a constant would go on giving 15. */
static void assert_linked(pfat_module *module) {
    assert_scales(module, 15);
    if (!pfat_device_can(test_device(), PFAT_CAN_GLOBALS) || report_of(module, 0).kind == PFAT_IMAGE_SPIRV)
        return;
    pfat_ptr scale = 0;
    const int seven = 7;
    assert_ok(pfat_module_global(module, NULL, "scale", &scale, NULL));
    assert_ok(pfat_upload(test_stream(), scale, &seven, sizeof seven));
    assert_scales(module, 35);
}

static void every_image_of_a_linked_build_runs(void **state) {
    (void)state;
    size_t ran = 0;
    for (pfat_image_kind kind = PFAT_IMAGE_CUBIN; kind <= PFAT_IMAGE_HOST; kind++) {
        const pfat_module_options options = {.struct_size = sizeof options, .force_kind = kind};
        pfat_module *module = NULL;
        const pfat_status status =
            pfat_module_load(test_device(), linked_kernels, linked_kernels_size, &options, &module);
        if (status == PFAT_ERROR_NO_IMAGE)
            continue;
        assert_ok(status);
        assert_linked(module);
        pfat_module_release(module);
        ran++;
    }
    if (!ran)
        skip_because("this build has no image for %s", test_device_info()->id);
}

/* `form` is a flag of nvcc's, and names the archive that was built with it. */
static void assert_links_at_load(const char *form, pfat_image_kind kind) {
#ifndef HAVE_NVCC_ARCHIVES
    skip_because("-%s needs nvcc", form);
#endif
    if (!pf_starts_with(test_device_info()->target, "sm_90"))
        skip_because("the archives are for sm_90");
    const pfat_module_options options = {.struct_size = sizeof options, .force_kind = kind};
    for (int pass = 0; pass < 2; pass++) {
        pfat_module *module = NULL;
        const pfat_status status = pfat_module_load_file(
            test_device(), build_path(text_of("tests/compilers/%s.a", form)), &options, &module);
        if (status == PFAT_ERROR_NO_IMAGE && kind == PFAT_IMAGE_LTOIR)
            skip_because("%s", pfat_last_error());
        assert_ok(status);
        assert_linked(module);
        assert_int_equal(report_of(module, 0).kind, kind);
        assert_int_equal(report_of(module, 0).cache_hit, pass);
        pfat_module_release(module);
    }
}

static void relocatable_cubins_are_linked_at_load(void **state) {
    (void)state;
    assert_links_at_load("rdc", PFAT_IMAGE_CUBIN);
}

static void relocatable_ptx_is_linked_at_load(void **state) {
    (void)state;
    assert_links_at_load("rdc", PFAT_IMAGE_PTX);
}

static void lto_ir_is_linked_at_load(void **state) {
    (void)state;
    assert_links_at_load("dlto", PFAT_IMAGE_LTOIR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_image_of_a_linked_build_runs),
        cmocka_unit_test(relocatable_cubins_are_linked_at_load),
        cmocka_unit_test(relocatable_ptx_is_linked_at_load),
        cmocka_unit_test(lto_ir_is_linked_at_load),
    };
    return run_on_every_device("links", tests);
}
