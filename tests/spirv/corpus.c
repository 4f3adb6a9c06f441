/* The corpus on every device present: from SPIR-V alone, and from the vendor's own images where one fits. */
#include "tests/spirv/references.h"
#include "tests/support/devices.h"

#include <unistd.h>

static harness open_corpus(const char *corpus) {
    const char *path = build_path(corpus);
    pfat_module *module = NULL;
    if (access(path, F_OK) != 0)
        skip_because("%s was not built, for want of compilers", corpus);
    if (pfat_module_load_file(test_device(), path, NULL, &module) == PFAT_ERROR_NO_IMAGE) {
        if (test_device_info()->type == PFAT_DEVICE_CPU)
            skip_because("%s has nothing for a CPU", corpus);
        skip_because("%s", pfat_last_error());
    }
    pfat_module_release(module);
    return harness_open(test_device(), corpus);
}

#define DEFINE_TEST(name)                                                                                    \
    static void name(void **state) {                                                                         \
        (void)state;                                                                                         \
        harness test = open_corpus(SPIRV_CORPUS);                                                            \
        check_##name(&test);                                                                                 \
        harness_close(&test);                                                                                \
    }
CUDA_STYLE_KERNELS(DEFINE_TEST)
OPENCL_C_KERNELS(DEFINE_TEST)

static void the_same_from_native_images(void **state) {
    (void)state;
    harness test = open_corpus(NATIVE_CORPUS);
#define CHECK(name)                                                                                          \
    print_message("native " #name "\n");                                                                     \
    check_##name(&test);                                                                                     \
    harness_reset(&test);
    CUDA_STYLE_KERNELS(CHECK)
    harness_close(&test);
}

/* An argument such as "warps" runs only that test. */
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
#define LIST_TEST(name) cmocka_unit_test(name),
    const struct CMUnitTest tests[] = {CUDA_STYLE_KERNELS(LIST_TEST) OPENCL_C_KERNELS(LIST_TEST)
                                           cmocka_unit_test(the_same_from_native_images)};
    return run_on_every_device("corpus", tests);
}
