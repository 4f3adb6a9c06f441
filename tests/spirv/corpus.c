/* The corpus on every device present: from SPIR-V alone, and from the vendor's own images where one fits.
 * The cache starts empty, unless POLYFAT_CACHE_READ_ONLY_DIRS supplies a warm one. */
#include "tests/spirv/references.h"

#include <stdio.h>

/* cmocka gives a group's set-up no argument. */
static struct {
    pfat_runtime *runtime;
    pfat_device_info device;
    const char *corpus;
    harness test;
} current;

static int open_corpus(void **state) {
    (void)state;
    pfat_device *device = NULL;
    assert_ok(pfat_device_open(current.runtime, current.device.id, NULL, &device));
    current.test = harness_open(device, current.corpus);
    return 0;
}

static int close_corpus(void **state) {
    (void)state;
    if (current.test.module)
        harness_close(&current.test);
    current.test = (harness){0};
    return 0;
}

#define DEFINE_TEST(name)                                                                                    \
    static void name(void **state) {                                                                         \
        (void)state;                                                                                         \
        harness_reset(&current.test);                                                                        \
        check_##name(&current.test);                                                                         \
    }
CUDA_STYLE_KERNELS(DEFINE_TEST)
OPENCL_C_KERNELS(DEFINE_TEST)
#define LIST_TEST(name) cmocka_unit_test(name),

/* Prints the reason if the corpus has nothing for the device. */
static bool corpus_fits(void) {
    pfat_device_options options = PFAT_SIZED(pfat_device_options);
    pfat_fatbin *corpus = NULL;
    pfat_device *device = NULL;
    pfat_status status = pfat_fatbin_open_file(build_path(current.corpus), NULL, &corpus);
    options.must_fit = corpus;
    if (status == PFAT_OK)
        status = pfat_device_open(current.runtime, current.device.id, &options, &device);
    if (status != PFAT_OK)
        printf("skipped: %s on %s: %s\n", current.corpus, current.device.id, pfat_last_error());
    pfat_device_release(device);
    pfat_fatbin_release(corpus);
    return status == PFAT_OK;
}

static int run_on_device(int *groups_run) {
    const struct CMUnitTest portable[] = {CUDA_STYLE_KERNELS(LIST_TEST) OPENCL_C_KERNELS(LIST_TEST)};
    const struct CMUnitTest native[] = {CUDA_STYLE_KERNELS(LIST_TEST)};
    int failures = 0;
    current.corpus = SPIRV_CORPUS;
    if (corpus_fits()) {
        printf("spirv64 on %s, %s, %s\n", current.device.id, current.device.name, current.device.target);
        failures += cmocka_run_group_tests(portable, open_corpus, close_corpus);
        ++*groups_run;
    }
    current.corpus = NATIVE_CORPUS;
    if (current.device.type != PFAT_DEVICE_CPU && corpus_fits()) {
        printf("native images on %s, %s, %s\n", current.device.id, current.device.name,
               current.device.target);
        failures += cmocka_run_group_tests(native, open_corpus, close_corpus);
        ++*groups_run;
    }
    return failures;
}

/* An argument such as "warps" runs only that kernel. */
int main(int argc, char **argv) {
    enum {
        SKIPPED = 77
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    current.runtime = fresh_runtime((pfat_runtime_options){0});
    size_t count = 0;
    assert_ok(pfat_runtime_device_count(current.runtime, &count));
    int failures = 0;
    int groups_run = 0;
    for (size_t i = 0; i < count; i++) {
        current.device = (pfat_device_info)PFAT_SIZED(pfat_device_info);
        assert_ok(pfat_runtime_device_info(current.runtime, i, &current.device));
        failures += run_on_device(&groups_run);
    }
    pfat_runtime_release(current.runtime);
    if (groups_run == 0)
        puts("skipped: no device here runs the corpus (scripts/setup installs PoCL)");
    return groups_run == 0 ? SKIPPED : failures != 0;
}
