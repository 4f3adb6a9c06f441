#include "tests/cpu/suite.h"

#include "common/host_target.h"
#include "cpu_loops.h"
#include "cpu_resumable.h"

#include <stdlib.h>

static const void *fatbin;
static size_t fatbin_size;
static const char *image;

static pfat_status load(rig *self) {
    const pfat_module_options options = {.struct_size = sizeof options, .force_image = image};
    assert_ok(pfat_device_open(NULL, "cpu:0", NULL, &self->device));
    self->stream = pfat_device_stream(self->device);
    return pfat_module_load(self->device, fatbin, fatbin_size, &options, &self->module);
}

static void unload(rig *self) {
    pfat_module_release(self->module);
    pfat_device_release(self->device);
}

int open_rig(void **state) {
    rig *self = calloc(1, sizeof *self);
    require(self);
    *state = self;
    assert_ok(load(self));
    return 0;
}

int close_rig(void **state) {
    unload(*state);
    free(*state);
    return 0;
}

pfat_status run_kernel(const rig *on, const char *unit, const char *name, pfat_launch_config config,
                       const pfat_arg *args, size_t count) {
    pfat_kernel *kernel = NULL;
    assert_ok(pfat_module_unit_kernel(on->module, unit, name, &kernel));
    assert_ok(pfat_launch(kernel, on->stream, &config, args, count));
    pfat_kernel_release(kernel);
    return pfat_sync(on->stream);
}

static int run_on_every_image(const char *form, const void *bytes, size_t size) {
    fatbin = bytes;
    fatbin_size = size;
    int failures = 0;
    int images = 0;
    for (size_t i = 0; i < pf_host_target_count; i++) {
        rig trial = {0};
        image = pf_host_targets[i].name;
        const bool fits = load(&trial) == PFAT_OK;
        unload(&trial);
        images += fits;
        failures += fits ? run_kernel_tests(text_of("%s, %s", form, image)) : 0;
    }
    image = NULL;
    return failures + (images == 0);
}

int main(void) {
    const int failures = run_on_every_image("resumable", cpu_resumable, cpu_resumable_size) +
                         run_on_every_image("loops", cpu_loops, cpu_loops_size);
    return failures + run_driver_tests() != 0;
}
