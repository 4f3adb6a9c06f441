/* A kernel that faults. It is a program of its own, since the device stays lost to the process. */
#include "tests/support/devices.h"

#include <string.h>

static const char ptx[] =
    ".version 7.0\n.target sm_52\n.address_size 64\n"
    ".visible .entry stray(.param .u64 address) {\n"
    "  .reg .u64 %a;\n  ld.param.u64 %a, [address];\n  st.global.u32 [%a], 1;\n  ret;\n}\n";

static void a_fault_loses_the_device_but_not_the_host(void **state) {
    (void)state;
    if (strcmp(test_device_info()->backend, "cuda") != 0)
        skip_because("on %s the vendor's runtime ends the process when a kernel faults",
                     test_device_info()->id);
    pfat_module *module = NULL;
    pfat_kernel *stray = NULL;
    assert_ok(pfat_module_load(test_device(), ptx, strlen(ptx), NULL, &module));
    assert_ok(pfat_module_kernel(module, "stray", &stray));
    assert_ok(pfat_device_check(test_device()));
    assert_ok(PFAT_LAUNCH(stray, test_stream(), pfat_cover(1, 1), (pfat_ptr)16));
    pfat_status status = PFAT_OK;
    for (long polls = 0; status == PFAT_OK && polls < 10000000; polls++)
        status = pfat_device_check(test_device());
    assert_status(status, PFAT_ERROR_DEVICE_LOST);
    assert_error(pfat_sync(test_stream()), PFAT_ERROR_DEVICE_LOST, test_device_info()->id);
    pfat_ptr address = 0;
    assert_status(pfat_alloc(test_device(), 16, &address), PFAT_ERROR_DEVICE_LOST);
    pfat_kernel_release(stray);
    pfat_module_release(module);
    assert_status(pfat_device_collect(test_device()), PFAT_ERROR_DEVICE_LOST);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_fault_loses_the_device_but_not_the_host)};
    return run_on_every_device("fault", tests);
}
