#include "tests/gemm/devices.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

pf_gemm_case *make_case(const gemm_device *on, pf_gemm_case_spec spec) {
    pf_gemm_case *test = NULL;
    assert_ok(pf_gemm_case_create(on->device, &spec, on->gemm, &test));
    return test;
}

void finish_case(pf_gemm_case *test) {
    const pfat_gemm_desc desc = *pf_gemm_case_desc(test);
    const pfat_gemm_plan plan = *pf_gemm_case_plan(test);
    pf_gemm_verdict verdict;
    const pfat_status status = pf_gemm_case_check(test, &verdict);
    pf_gemm_case_destroy(test);
    if (status != PFAT_OK || !verdict.exact)
        fail_test("%s, %" PRId64 "x%" PRId64 "x%" PRId64 ", strides %" PRId64 " %" PRId64 " %" PRId64
                  ", type %d, layout %d: %s",
                  desc.workspace ? plan.kernel : plan.kernel_without_workspace, desc.m, desc.n, desc.k,
                  desc.lda, desc.ldb, desc.ldd, desc.d_type, desc.b_layout,
                  status != PFAT_OK ? pfat_last_error() : verdict.mismatch);
}

void assert_exact(const gemm_device *on, pf_gemm_case_spec spec) {
    pf_gemm_case *test = make_case(on, spec);
    assert_ok(pfat_gemm_i8(on->gemm, pfat_device_stream(on->device), pf_gemm_case_desc(test)));
    finish_case(test);
}

const char *kernel_name(const gemm_device *on, size_t index) {
    pfat_gemm_kernel_info info = PFAT_SIZED(pfat_gemm_kernel_info);
    return pfat_gemm_kernel_at(on->gemm, index, &info) == PFAT_OK ? info.name : NULL;
}

static int test_device(pfat_runtime *runtime, size_t index) {
    gemm_device on = {.info = PFAT_SIZED(pfat_device_info)};
    assert_ok(pfat_runtime_device_info(runtime, index, &on.info));
    assert_ok(pfat_device_open(runtime, on.info.id, NULL, &on.device));
    on.work = on.info.type == PFAT_DEVICE_CPU ? WORK_CPU : WORK_GPU;
    if (getenv("POLYFAT_TEST_SMALL"))
        on.work = WORK_SMALL;
    printf("%s: %s (%s)\n", on.info.id, on.info.name, on.info.target);

    int failures = 0;
    const pfat_status status = pfat_gemm_create(on.device, NULL, &on.gemm);
    if (status == PFAT_ERROR_NO_IMAGE) {
        printf("skipped: %s\n", pfat_last_error());
    } else {
        assert_ok(status);
        failures = run_product_tests(&on) + run_stream_tests(&on);
    }
    pfat_gemm_release(on.gemm);
    pfat_device_release(on.device);
    return failures;
}

static void a_device_is_present(void **state) {
    (void)state;
    skip_because("there is no GPU, and no OpenCL driver for the CPU");
}

/* An argument such as "*ragged*" runs only the tests that match it. */
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const pfat_runtime_options options = {.struct_size = sizeof options,
                                          .cache_dir = build_path("test-cache")};
    pfat_runtime *runtime = NULL;
    size_t count = 0;
    assert_ok(pfat_runtime_create(&options, &runtime));
    assert_ok(pfat_runtime_device_count(runtime, &count));
    const struct CMUnitTest nothing[] = {cmocka_unit_test(a_device_is_present)};
    int failures = count ? 0 : cmocka_run_group_tests(nothing, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        failures += test_device(runtime, i);
    pfat_runtime_release(runtime);
    return failures != 0;
}
