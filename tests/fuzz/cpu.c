/* The libFuzzer target for host images: reading one, and then mapping and relocating it. Nothing in it runs.
 */
#include "backends/cpu/device.h"
#include "common/host_image.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzzer.h"

enum {
    LARGEST_SPAN = 64 << 20 /* an image may honestly have more */
};

/* An image for a debugger would go to the system's loader, which is not ours to fuzz. */
static const char *load(const pf_host_image *image, size_t size) {
    pf_cpu_device device = {.target = image->target};
    void *module = NULL;
    if (image->span > LARGEST_SPAN || image->table.flags & PF_HOST_IMAGE_DEBUG)
        return NULL;
    if (pf_cpu_module_load(&device, image->bytes, size, &module) != PFAT_OK)
        return "an image that passed its checks did not load";
    pf_cpu_module_unload(&device, module);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pf_host_image image;
    if (pf_host_image_open(data, size, &image) != PFAT_OK)
        return 0;
    const char *problem = load(&image, size);
    if (!problem)
        problem = exercise_fatbin(data, size);
    require_no_problem(problem);
    return 0;
}
