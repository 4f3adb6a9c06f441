/* What the GEMM tests that run real kernels share. POLYFAT_TEST_SMALL=1 shrinks their work, for an emulator
 * or a memory checker. */
#ifndef POLYFAT_TESTS_GEMM_CASES_H
#define POLYFAT_TESTS_GEMM_CASES_H

#include "kernels/check/check.h"
#include "tests/support/devices.h"

typedef enum work_size {
    WORK_SMALL,
    WORK_CPU,
    WORK_GPU
} work_size;

/* Each test's state. */
typedef struct gemm_device {
    pfat_device *device;
    pfat_gemm *gemm;
    work_size work;
} gemm_device;

enum {
    WHOLE_EPILOGUE = PF_GEMM_SCALES | PF_GEMM_BIAS | PF_GEMM_ZERO_POINT,
    ALL_VECTORS = PFAT_GEMM_SCALE_A_PER_ROW | PFAT_GEMM_SCALE_B_PER_COLUMN | PFAT_GEMM_ZERO_A_PER_ROW
};

pf_gemm_case *make_case(const gemm_device *on, pf_gemm_case_spec spec);

/* Fails the test unless D is right, then destroys the case. */
void finish_case(pf_gemm_case *test);

/* Makes a case, runs it on the device's own stream, and finishes it. */
void assert_exact(const gemm_device *on, pf_gemm_case_spec spec);

/* The name of one of the device's kernels, or NULL past the last. */
const char *kernel_name(const gemm_device *on, size_t index);

#define gemm_test(test) cmocka_unit_test_setup_teardown(test, open_gemm, close_gemm)
int open_gemm(void **state);
int close_gemm(void **state);

#endif
