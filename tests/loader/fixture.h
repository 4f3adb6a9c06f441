/* The loader on a fake CUDA driver, whose cuda:0 is an sm_90 and cuda:1 an sm_80. */
#ifndef POLYFAT_TESTS_LOADER_FIXTURE_H
#define POLYFAT_TESTS_LOADER_FIXTURE_H

#include "tests/fakes/fake.h"
#include "tests/support/support.h"

typedef struct fixture {
    fake_driver *cuda;
    pfat_runtime_options options; /* only the fake, an empty cache, and no stand-alone compiler */
    pfat_device *device;          /* cuda:0 */
    pfat_stream *stream;
} fixture;

/* A test whose `*state` is a fixture. Afterwards the driver must have been used rightly, and hold nothing. */
#define loader_test(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)
int fixture_set_up(void **state);
int fixture_tear_down(void **state);

/* Opens cuda:0 again in a new runtime, after a change to the options or the fake. */
void fixture_reopen(fixture *self);
void fixture_close(fixture *self);

/* A .pfat of files in tests/fixtures, given as "unit=file unit=file". The kernels of sample.cu are `mixed`,
 * `aligned`, `bounded(int *)` and `empty()`. */
pfat_bytes pack_fixtures(const char *contents);

pfat_module *fixture_module(const fixture *self, const char *contents, const pfat_module_options *options);

/* A kernel of a module that holds this PTX, which follows the usual three directives. */
pfat_kernel *fixture_ptx_kernel(const fixture *self, const char *name, const char *ptx);

/* Finds a kernel, and releases it. */
pfat_status look_up(pfat_module *module, const char *unit, const char *name);

#endif
