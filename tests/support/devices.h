/* Running one group of tests on every device present. POLYFAT_BACKENDS narrows them. */
#ifndef POLYFAT_TESTS_DEVICES_H
#define POLYFAT_TESTS_DEVICES_H

#include "tests/support/support.h"

#include <polyfat.h>

/* Gives main's result. The runtime has an empty cache of its own. With no device, one test is skipped. */
#define run_on_every_device(name, tests)                                                                     \
    run_group_on_every_device(name, tests, sizeof(tests) / sizeof((tests)[0]))
int run_group_on_every_device(const char *name, const struct CMUnitTest *tests, size_t count);

/* The device now under test. All three are borrowed. */
pfat_device *test_device(void);
pfat_stream *test_stream(void);
const pfat_device_info *test_device_info(void);

/* Device memory that holds these bytes; free it with pfat_free. */
pfat_ptr device_copy_of(const void *bytes, size_t size);

/* Downloads on the device's own stream, and waits. */
void read_back(void *to, pfat_ptr from, size_t size);

#endif
