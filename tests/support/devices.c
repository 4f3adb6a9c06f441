#include "tests/support/devices.h"

#include <stdio.h>

static pfat_device *device;
static pfat_device_info device_info = PFAT_SIZED(pfat_device_info);

pfat_device *test_device(void) {
    return device;
}

pfat_stream *test_stream(void) {
    return pfat_device_stream(device);
}

const pfat_device_info *test_device_info(void) {
    return &device_info;
}

pfat_ptr device_copy_of(const void *bytes, size_t size) {
    pfat_ptr address = 0;
    assert_ok(pfat_alloc(device, size, &address));
    assert_ok(pfat_upload(test_stream(), address, bytes, size));
    assert_ok(pfat_sync(test_stream()));
    return address;
}

void read_back(void *to, pfat_ptr from, size_t size) {
    assert_ok(pfat_download(test_stream(), to, from, size));
    assert_ok(pfat_sync(test_stream()));
}

static void has_a_device(void **state) {
    (void)state;
    skip_because("the backends that are allowed have no device");
}

int run_group_on_every_device(const char *name, const struct CMUnitTest *tests, size_t count) {
    const pfat_runtime_options options = {
        .struct_size = sizeof options, .cache = PFAT_SWITCH_ON, .cache_dir = scratch_dir()};
    pfat_runtime *runtime = NULL;
    size_t devices = 0;
    assert_ok(pfat_runtime_create(&options, &runtime));
    assert_ok(pfat_runtime_device_count(runtime, &devices));
    const struct CMUnitTest no_device[] = {cmocka_unit_test(has_a_device)};
    int failures = devices ? 0 : cmocka_run_group_tests_name(name, no_device, NULL, NULL);
    for (size_t i = 0; i < devices; i++) {
        assert_ok(pfat_runtime_device_info(runtime, i, &device_info));
        assert_ok(pfat_device_open(runtime, device_info.id, NULL, &device));
        printf("%s on %s: %s, %s, %s\n", name, device_info.id, device_info.name, device_info.target,
               device_info.driver);
        failures +=
            _cmocka_run_group_tests(text_of("%s on %s", name, device_info.id), tests, count, NULL, NULL);
        pfat_device_release(device);
        device = NULL;
    }
    pfat_runtime_release(runtime);
    return failures != 0;
}
