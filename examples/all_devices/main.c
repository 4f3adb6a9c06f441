/* A harness that checks and times one kernel on every device of every vendor. One that fails does not stop
 * the others. */
#include "../check.h"
#include "kernels.h"

enum {
    COUNT = 1 << 22,
    RUNS = 11
};

typedef struct trial {
    pfat_device *device;
    pfat_module *module;
    pfat_kernel *kernel;
    pfat_event *start, *end;
    pfat_ptr x, y;
    double run_ms[RUNS];
} trial;

static float values[COUNT];

static bool prepare(trial *self, pfat_runtime *runtime, const char *id) {
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)(i % 1000);
    return !(pfat_device_open(runtime, id, NULL, &self->device) ||
             pfat_module_load(self->device, kernels, kernels_size, NULL, &self->module) ||
             pfat_module_kernel(self->module, "saxpy", &self->kernel) ||
             pfat_event_create(self->device, &self->start) || pfat_event_create(self->device, &self->end) ||
             pfat_alloc(self->device, sizeof values, &self->x) ||
             pfat_alloc(self->device, sizeof values, &self->y));
}

static bool run(trial *self) {
    pfat_stream *stream = pfat_device_stream(self->device);
    if (pfat_upload(stream, self->x, values, sizeof values) || pfat_memset(stream, self->y, 0, sizeof values))
        return false;
    for (int i = 0; i < RUNS; i++)
        if (pfat_event_record(self->start, stream) ||
            PFAT_LAUNCH(self->kernel, stream, pfat_cover(COUNT, 256), self->y, self->x, 2.0f, (int)COUNT) ||
            pfat_event_record(self->end, stream) ||
            pfat_event_elapsed(self->start, self->end, &self->run_ms[i]))
            return false;
    if (pfat_download(stream, values, self->y, sizeof values) || pfat_sync(stream))
        return false;
    for (int i = 0; i < COUNT; i++)
        if (values[i] != (float)(2 * RUNS * (i % 1000)))
            return !pfat_set_error(PFAT_ERROR_DRIVER, "value %d is wrong", i);
    return true;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_result(trial *self) {
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    check(pfat_module_report(self->module, 0, &report));
    printf("  loaded %s in %.1f ms%s\n", report.target,
           report.decode_ms + report.cache_ms + report.compile_ms + report.driver_ms,
           report.cache_hit ? ", from the cache" : "");
    qsort(self->run_ms, RUNS, sizeof self->run_ms[0], ascending);
    const double median = self->run_ms[RUNS / 2];
    printf("  correct; median %.3f ms (%.3f to %.3f), %.1f GB/s\n", median, self->run_ms[0],
           self->run_ms[RUNS - 1], 3.0 * sizeof values / median / 1e6);
}

static void release(trial *self) {
    if (self->device) {
        pfat_sync(pfat_device_stream(self->device));
        pfat_free(self->device, self->x);
        pfat_free(self->device, self->y);
    }
    pfat_event_release(self->start);
    pfat_event_release(self->end);
    pfat_kernel_release(self->kernel);
    pfat_module_release(self->module);
    pfat_device_release(self->device);
}

int main(void) {
    pfat_runtime *runtime = NULL;
    size_t count = 0;
    check(pfat_runtime_create(NULL, &runtime));
    check(pfat_runtime_device_count(runtime, &count));
    bool all_passed = count > 0;
    for (size_t i = 0; i < count; i++) {
        pfat_device_info info = PFAT_SIZED(pfat_device_info);
        check(pfat_runtime_device_info(runtime, i, &info));
        printf("%s: %s (%s)\n", info.id, info.name, info.driver);
        trial self = {0};
        if (prepare(&self, runtime, info.id) && run(&self)) {
            print_result(&self);
        } else {
            printf("  failed: %s\n", pfat_last_error());
            all_passed = false;
        }
        release(&self);
    }
    if (count == 0)
        fprintf(stderr, "There is no device; `polyfat devices` says why.\n");
    pfat_runtime_release(runtime);
    return !all_passed;
}
