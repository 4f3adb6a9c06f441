#include "tests/gemm/cases.h"

#include <inttypes.h>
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

int open_gemm(void **state) {
    static gemm_device on;
    on = (gemm_device){.device = test_device(),
                       .work = test_device_info()->type == PFAT_DEVICE_CPU ? WORK_CPU : WORK_GPU};
    if (getenv("POLYFAT_TEST_SMALL"))
        on.work = WORK_SMALL;
    *state = &on;
    assert_ok(pfat_gemm_create(on.device, NULL, &on.gemm));
    return 0;
}

int close_gemm(void **state) {
    pfat_gemm_release(((gemm_device *)*state)->gemm);
    return 0;
}
