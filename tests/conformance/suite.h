/* The conformance suite: what every device must do, through the public API alone. */
#ifndef POLYFAT_TESTS_CONFORMANCE_SUITE_H
#define POLYFAT_TESTS_CONFORMANCE_SUITE_H

#include "tests/conformance/kernels.h"
#include "tests/support/devices.h"

/* Skips the test if this build has no image for the device. */
pfat_module *load_suite_module(const pfat_module_options *options);

/* A kernel of the suite, whose module goes with it. */
pfat_kernel *suite_kernel(const char *name);

/* Where the device lacks the capability, checks that `call` says so, and skips the rest of the test. */
#define require_capability(capability, call)                                                                 \
    do {                                                                                                     \
        if (!pfat_device_can(test_device(), capability)) {                                                   \
            assert_error(call, PFAT_ERROR_UNSUPPORTED, #capability);                                         \
            skip_because("%s lacks " #capability, test_device_info()->id);                                   \
        }                                                                                                    \
    } while (0)

/* Device memory that holds 0, 1, 2... */
pfat_ptr counting_words(size_t count);

/* The words at `address` are i * times + plus. */
void assert_words(pfat_ptr address, size_t count, uint32_t times, uint32_t plus);

/* Each file's tests. */
int run_module_tests(void);
int run_launch_tests(void);
int run_memory_tests(void);
int run_stream_tests(void);
int run_hopper_tests(void);

#endif
