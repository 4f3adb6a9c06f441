#include "tests/spirv/harness.h"

#include "common/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

pfat_runtime *fresh_runtime(pfat_runtime_options options) {
    options.struct_size = sizeof options;
    options.cache = PFAT_SWITCH_ON;
    if (!options.cache_dir)
        options.cache_dir = scratch_dir();
    pfat_runtime *runtime = NULL;
    assert_ok(pfat_runtime_create(&options, &runtime));
    return runtime;
}

harness harness_open(pfat_device *device, const char *corpus) {
    harness test = {
        .device = device, .stream = pfat_device_stream(device), .native = strcmp(corpus, NATIVE_CORPUS) == 0};
    assert_ok(pfat_module_load_file(device, build_path(corpus), NULL, &test.module));
    return test;
}

void harness_reset(harness *test) {
    assert_ok(pfat_sync(test->stream));
    while (test->buffer_count > 0)
        assert_ok(pfat_free(test->device, test->buffers[--test->buffer_count]));
    pfat_kernel_release(test->kernel);
    test->kernel = NULL;
    test->random = 0;
}

void harness_close(harness *test) {
    harness_reset(test);
    pfat_module_release(test->module);
}

void use_kernel(harness *test, const char *name) {
    pfat_kernel_release(test->kernel);
    assert_ok(pfat_module_kernel(test->module, name, &test->kernel));
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    assert_ok(pfat_kernel_get_info(test->kernel, &info));
    assert_ok(pfat_module_report(test->module, info.unit, &report));
    assert_int_equal(report.kind != PFAT_IMAGE_SPIRV, test->native);
}

pfat_launch_config one_block(void) {
    return pfat_cover(BLOCK, BLOCK);
}

pfat_ptr device_buffer(harness *test, const void *contents, size_t size) {
    require(test->buffer_count < PF_COUNT(test->buffers));
    pfat_ptr address = 0;
    assert_ok(pfat_alloc(test->device, size, &address));
    test->buffers[test->buffer_count++] = address;
    void *poison = malloc(size);
    require(poison);
    assert_ok(pfat_upload(test->stream, address, contents ? contents : memset(poison, 0xa5, size), size));
    assert_ok(pfat_sync(test->stream));
    free(poison);
    return address;
}

void fetch(harness *test, void *to, pfat_ptr from, size_t size) {
    assert_ok(pfat_download(test->stream, to, from, size));
    assert_ok(pfat_sync(test->stream));
}

void compare_buffer(harness *test, pfat_ptr address, const void *expected, size_t count, size_t width) {
    char *bytes = malloc(count * width);
    require(bytes && width <= sizeof(uint64_t));
    fetch(test, bytes, address, count * width);
    uint64_t got = 0;
    uint64_t wanted = 0;
    size_t index = 0;
    for (; index < count && got == wanted; index++) {
        memcpy(&got, bytes + (index * width), width);
        memcpy(&wanted, (const char *)expected + (index * width), width);
    }
    free(bytes);
    if (got != wanted)
        fail_test("element %zu is %#" PRIx64 ", not %#" PRIx64, index - 1, got, wanted);
}

void random_words(harness *test, uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)next_random(&test->random);
}

double random_between(harness *test, double low, double high) {
    return low + ((high - low) * (double)(next_random(&test->random) >> 11U) * 0x1p-53);
}
