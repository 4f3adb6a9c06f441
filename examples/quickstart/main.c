/* Doubles an array on the best device there is, or on the one named: quickstart [cuda:0 | hip:1 | cpu] */
#include "kernels.h" /* made by polyfat_embed */

#include <polyfat.h>
#include <stdio.h>

int main(int argc, char **argv) {
    float x[1000];
    const int n = sizeof x / sizeof x[0];
    for (int i = 0; i < n; i++)
        x[i] = (float)i;

    pfat_device *device = NULL;
    pfat_module *module = NULL;
    pfat_kernel *kernel = NULL;
    pfat_ptr data = 0;
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    const bool failed = pfat_device_open(NULL, argc > 1 ? argv[1] : "best", NULL, &device) ||
                        pfat_device_get_info(device, &info) ||
                        pfat_module_load(device, kernels, kernels_size, NULL, &module) ||
                        pfat_module_kernel(module, "scale", &kernel) || pfat_alloc(device, sizeof x, &data) ||
                        pfat_upload(pfat_device_stream(device), data, x, sizeof x) ||
                        PFAT_LAUNCH(kernel, pfat_device_stream(device), pfat_cover(n, 256), data, 2.0f, n) ||
                        pfat_download(pfat_device_stream(device), x, data, sizeof x) ||
                        pfat_sync(pfat_device_stream(device));

    int doubled = 0;
    for (int i = 0; i < n; i++)
        doubled += x[i] == 2.0f * (float)i;
    if (failed)
        fprintf(stderr, "%s\n", pfat_last_error());
    else
        printf("doubled %d of %d values on %s, %s (%s)\n", doubled, n, info.id, info.name, info.target);

    if (data)
        pfat_free(device, data);
    pfat_kernel_release(kernel);
    pfat_module_release(module);
    pfat_device_release(device);
    return failed || doubled != n;
}
