#include "tests/install/plugin.h"

#include "kernels.h"

#include <polyfat.h>

static pfat_device *device;
static pfat_kernel *kernel;
static pfat_ptr result;

static const char *open_plugin(const char *which) {
    pfat_module *module = NULL;
    const bool failed = pfat_device_open(NULL, which, NULL, &device) ||
                        pfat_module_load(device, kernels, kernels_size, NULL, &module) ||
                        pfat_module_kernel(module, "process", &kernel) ||
                        pfat_alloc(device, sizeof(int), &result);
    pfat_module_release(module);
    return failed ? pfat_last_error() : NULL;
}

static const char *process(int in, int *out) {
    pfat_stream *stream = pfat_device_stream(device);
    const bool failed = PFAT_LAUNCH(kernel, stream, pfat_cover(1, 1), result, in) ||
                        pfat_download(stream, out, result, sizeof *out) || pfat_sync(stream);
    return failed ? pfat_last_error() : NULL;
}

static void close_plugin(void) {
    pfat_free(device, result);
    pfat_kernel_release(kernel);
    pfat_device_release(device);
}

const plugin_calls *plugin(void) {
    static const plugin_calls calls = {open_plugin, process, pfat_last_error, close_plugin};
    return &calls;
}
