/* One kernel on one device, for `run`: loaded, given its buffers, run once for its results, and timed. */
#ifndef POLYFAT_TOOLS_TRIAL_H
#define POLYFAT_TOOLS_TRIAL_H

#include "tools/polyfat/kernel_args.h"
#include "tools/polyfat/measure.h"

/* What is the same on every device. */
typedef struct trial_plan {
    pfat_fatbin *fatbin; /* NULL for a source */
    const char *source;
    const pfat_compile_options *compile;
    pfat_module_options load;
    const char *unit; /* NULL: any */
    const char *kernel;
    kernel_args args;
    pfat_launch_config config; /* a block or grid of zero is worked out for each kernel */
    uint64_t threads;          /* what such a grid covers */
    uint64_t repeat;
} trial_plan;

typedef struct trial_buffer {
    pfat_ptr address;
    void *result; /* the contents after the first run; NULL if the argument is not a buffer */
} trial_buffer;

typedef struct trial {
    const trial_plan *plan;
    pfat_device *device;
    pfat_module *module;
    pfat_kernel *kernel;
    pfat_unit_report report;
    double load_ms;
    pfat_launch_config config;
    trial_buffer *buffers; /* one for each argument, as are the values */
    pfat_arg *values;
    measurement timing;
} trial;

/* Call end_trial even if it fails. */
pfat_status run_trial(const trial_plan *plan, pfat_device *device, trial *self);
void end_trial(trial *self);

#endif
