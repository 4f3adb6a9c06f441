/* The C side of launch.py, which loads it so that both sides share a process and a stream. */
#include <polyfat.h>

#define EXPORTED __attribute__((visibility("default")))

static pfat_kernel *kernel;
static pfat_stream *stream;

/* NOLINTBEGIN(misc-use-internal-linkage) */
/* These give NULL, or the message of a failure. */
EXPORTED const char *prepare(const char *device_id, const void *fatbin, size_t size, void *native_stream) {
    pfat_kernel_release(kernel);
    pfat_stream_release(stream);
    kernel = NULL;
    stream = NULL;
    pfat_device *device = NULL;
    pfat_module *module = NULL;
    const bool failed = pfat_device_open(NULL, device_id, NULL, &device) ||
                        pfat_module_load(device, fatbin, size, NULL, &module) ||
                        pfat_module_kernel(module, "count", &kernel) ||
                        pfat_stream_wrap(device, native_stream, &stream);
    pfat_module_release(module);
    pfat_device_release(device);
    return failed ? pfat_last_error() : NULL;
}

EXPORTED const char *launch(int times, pfat_ptr a, pfat_ptr b, pfat_ptr total) {
    for (int i = 0; i < times; i++)
        if (PFAT_LAUNCH(kernel, stream, pfat_cover(1, 1), a, b, total))
            return pfat_last_error();
    return NULL;
}
/* NOLINTEND(misc-use-internal-linkage) */
