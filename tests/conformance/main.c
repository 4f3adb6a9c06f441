#include "tests/conformance/suite.h"

#include "conformance_kernels.h"

#include <stdlib.h>

pfat_module *load_suite_module(const pfat_module_options *options) {
    pfat_module *module = NULL;
    const pfat_status status =
        pfat_module_load(test_device(), conformance_kernels, conformance_kernels_size, options, &module);
    if (status == PFAT_ERROR_NO_IMAGE)
        skip_because("%s", pfat_last_error());
    assert_ok(status);
    return module;
}

pfat_kernel *suite_kernel(const char *name) {
    pfat_module *module = load_suite_module(NULL);
    pfat_kernel *kernel = NULL;
    const pfat_status status = pfat_module_kernel(module, name, &kernel);
    pfat_module_release(module);
    assert_ok(status);
    return kernel;
}

pfat_ptr counting_words(size_t count) {
    uint32_t *words = calloc(count, sizeof *words);
    require(words);
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)i;
    const pfat_ptr address = device_copy_of(words, count * sizeof *words);
    free(words);
    return address;
}

void assert_words(pfat_ptr address, size_t count, uint32_t times, uint32_t plus) {
    uint32_t *words = calloc(count, sizeof *words);
    require(words);
    read_back(words, address, count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        if (words[i] != (uint32_t)i * times + plus)
            fail_test("word %zu is %u, not %u", i, words[i], (uint32_t)i * times + plus);
    free(words);
}

int main(void) {
    return run_module_tests() | run_launch_tests() | run_memory_tests() | run_stream_tests() |
           run_hopper_tests();
}
