/* The bytes that the process reads, by the kernel's own count, while one kernel is loaded from a file. */
#include "bench/containers/files.h"
#include "common/util.h"
#include "tools/support/text.h"
#include "tools/support/timing.h"

#include <polyfat.h>

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static pfat_status bytes_read_so_far(uint64_t *out_bytes) {
    FILE *counters = fopen("/proc/self/io", "re");
    if (!counters)
        return pf_fail_errno("/proc/self/io");
    char line[64] = "";
    const char *value = fgets(line, sizeof line, counters) ? strstr(line, "rchar:") : NULL;
    fclose(counters);
    if (!value)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "/proc/self/io does not count reads");
    *out_bytes = strtoull(value + strlen("rchar:"), NULL, 10);
    return PFAT_OK;
}

static pfat_status report(const char *path, pfat_module *module, pfat_kernel *kernel, uint64_t bytes,
                          double ms) {
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    pfat_unit_report unit = PFAT_SIZED(pfat_unit_report);
    pfat_image_info image = PFAT_SIZED(pfat_image_info);
    const pfat_fatbin *fatbin = pfat_module_fatbin(module);
    struct stat file;
    if (stat(path, &file) != 0)
        return pf_fail_errno("%s", path);
    PF_TRY(pfat_kernel_get_info(kernel, &info));
    PF_TRY(pfat_module_report(module, info.unit, &unit));
    PF_TRY(pfat_fatbin_image_info(fatbin, unit.image, &image));
    printf("The file has %s, with %zu images in %zu units.\n", pf_size_text((uint64_t)file.st_size).text,
           pfat_fatbin_image_count(fatbin), pfat_fatbin_unit_count(fatbin));
    printf("Loading the kernel read %s (%.2f%%) in %s; its %s image is stored in %s.\n",
           pf_size_text(bytes).text, 100.0 * (double)bytes / (double)file.st_size, pf_time_text(ms).text,
           image.target, pf_size_text(image.stored_size).text);
    return PFAT_OK;
}

static pfat_status load(pfat_device *device, const char *path, const char *unit, const char *name) {
    uint64_t before = 0;
    uint64_t after = 0;
    pfat_module *module = NULL;
    pfat_kernel *kernel = NULL;
    PF_TRY(bytes_read_so_far(&before));
    const uint64_t start = pf_now_ns();
    pfat_status status = pfat_module_load_file(device, path, NULL, &module);
    if (status == PFAT_OK)
        status = pfat_module_unit_kernel(module, unit, name, &kernel);
    const double ms = pf_ms_since(start);
    if (status == PFAT_OK)
        status = bytes_read_so_far(&after);
    if (status == PFAT_OK)
        status = report(path, module, kernel, after - before, ms);
    pfat_kernel_release(kernel);
    pfat_module_release(module);
    return status;
}

pfat_status count_bytes_read(int count, char **words) {
    pfat_device *device = NULL;
    PF_TRY(pfat_device_open(NULL, words[0], NULL, &device));
    const pfat_status status = load(device, words[1], count > 3 ? words[3] : NULL, words[2]);
    pfat_device_release(device);
    return status;
}
