/* Running one kernel of the corpus: a loaded module, device buffers that are freed afterwards, and checks. */
#ifndef POLYFAT_TESTS_SPIRV_HARNESS_H
#define POLYFAT_TESTS_SPIRV_HARNESS_H

#include "tests/spirv/kernels/layouts.h"
#include "tests/support/support.h"

#include <polyfat.h>

typedef struct harness {
    pfat_device *device;
    pfat_stream *stream;
    pfat_module *module;
    bool native; /* the module has no SPIR-V, and so none of the OpenCL C kernels */
    pfat_kernel *kernel;
    pfat_ptr buffers[8];
    size_t buffer_count;
    uint64_t random;
} harness;

/* The corpus as SPIR-V alone, and as the vendors' own images. */
#define SPIRV_CORPUS "tests/spirv/corpus.pfat"
#define NATIVE_CORPUS "tests/spirv/corpus-native.pfat"

/* A runtime with these options and, unless they name one, an empty cache of its own. */
pfat_runtime *fresh_runtime(pfat_runtime_options options);

harness harness_open(pfat_device *device, const char *corpus);
void harness_close(harness *test);

/* Releases the kernel and the buffers. */
void harness_reset(harness *test);

/* Makes the kernel the one that RUN launches. */
void use_kernel(harness *test, const char *name);
#define RUN(test, config, ...) assert_ok(PFAT_LAUNCH((test)->kernel, (test)->stream, config, __VA_ARGS__))

pfat_launch_config one_block(void);

/* With NULL contents the buffer is poisoned. */
pfat_ptr device_buffer(harness *test, const void *contents, size_t size);
void fetch(harness *test, void *to, pfat_ptr from, size_t size);

/* Fetches elements of up to 8 bytes, and fails at the first that differs. */
#define assert_buffer(test, address, expected)                                                               \
    compare_buffer(test, address, expected, sizeof(expected) / sizeof((expected)[0]), sizeof((expected)[0]))
void compare_buffer(harness *test, pfat_ptr address, const void *expected, size_t count, size_t width);

void random_words(harness *test, uint32_t *words, size_t count);
double random_between(harness *test, double low, double high);

#endif
