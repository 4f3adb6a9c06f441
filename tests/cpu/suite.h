/* The tests of the cpu driver. Those of kernels run in each form, and with each image that this processor
 * takes. */
#ifndef POLYFAT_TESTS_CPU_SUITE_H
#define POLYFAT_TESTS_CPU_SUITE_H

#include "tests/support/support.h"

/* A device of its own for each test, since a fault loses it. */
typedef struct rig {
    pfat_device *device;
    pfat_stream *stream;
    pfat_module *module;
} rig;

int open_rig(void **state);
int close_rig(void **state);
#define rig_test(function) cmocka_unit_test_setup_teardown(function, open_rig, close_rig)

/* Launches a kernel of a unit, and gives the status of waiting for it. Kernels reach all of the host's
 * memory. */
pfat_status run_kernel(const rig *on, const char *unit, const char *name, pfat_launch_config config,
                       const pfat_arg *args, size_t count);
#define RUN(on, unit, name, config, ...)                                                                     \
    run_kernel(on, unit, name, config, (const pfat_arg[]){__VA_ARGS__},                                      \
               sizeof((const pfat_arg[]){__VA_ARGS__}) / sizeof(pfat_arg))
#define ADDRESS(array) PFAT_ARG((void *)(array))

#define assert_values(array, ...)                                                                            \
    assert_memory_equal(array, ((const __typeof__((array)[0])[]){__VA_ARGS__}),                              \
                        sizeof((const __typeof__((array)[0])[]){__VA_ARGS__}))

int run_kernel_tests(const char *title);
int run_driver_tests(void);

#endif
