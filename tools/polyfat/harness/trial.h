/* One kernel on one device: loaded, given its buffers, run once for its results, checked, and timed. A worker
 * does that, and sends the result to the command. */
#ifndef POLYFAT_TOOLS_HARNESS_TRIAL_H
#define POLYFAT_TOOLS_HARNESS_TRIAL_H

#include "tools/polyfat/harness/difference.h"
#include "tools/polyfat/harness/kernel_args.h"
#include "tools/polyfat/harness/launch.h"
#include "tools/polyfat/harness/measure.h"
#include "tools/polyfat/harness/worker.h"
#include "tools/polyfat/session.h"
#include "tools/polyfat/source_options.h"

#define TRIAL_OPTIONS(default_l2, default_timeout)                                                           \
    LAUNCH_OPTIONS, {.name = "seed", .value = "N", .help = "the seed of random buffers (default: 1)"},       \
        {.name = "expect", .value = "N=FILE", .help = "buffer argument N must end as this file has it"},     \
        {.name = "check",                                                                                    \
         .value = "N",                                                                                       \
         .help = "compare only this buffer with the reference's; may repeat"},                               \
        {.name = "rtol", .value = "X", .help = "the relative tolerance (default: by type)"},                 \
        {.name = "atol", .value = "X", .help = "the absolute tolerance (default: by type)"},                 \
        {.name = "guard", .value = "BYTES", .help = "watch this much around each buffer (default: 64K)"},    \
        {.name = "no-type-check", .help = "check only the arguments' sizes"},                                \
        {.name = "timeout",                                                                                  \
         .value = "SECONDS",                                                                                 \
         .help = "stop a longer launch (default: " default_timeout ")"},                                     \
        TIMING_OPTIONS,                                                                                      \
        {.name = "l2", .value = "STATE", .help = "cold or warm, before each run (default: " default_l2 ")"}, \
        {.name = "graph", .help = "time launches within a graph, which has no gaps"}, SOURCE_OPTIONS,        \
        OPTION_CACHE_DIR, OPTION_NO_CACHE

typedef struct trial_plan {
    invocation *call;
    pfat_fatbin *fatbin; /* NULL for a source */
    const char *source;
    source_options compile;
    pfat_module_options load;
    const char *unit; /* NULL: any */
    const char *kernel;
    kernel_args args;
    launch_plan launch;
    timing_plan timing;
    tolerance tolerance;
    uint64_t guard_bytes;
    double timeout_s;
    bool cold;
    bool restore;
    bool time_if_wrong;
    bool keep_contents;
} trial_plan;

/* From the first two operands on, and the TRIAL_OPTIONS but for the launch. The plan comes with its defaults
 * for `timeout_s`, `cold` and `restore`. Free it even if this fails. */
pfat_status read_trial_plan(invocation *call, trial_plan *plan);
void free_trial_plan(trial_plan *plan);

/* "cold L2, restored buffers" */
pf_phrase conditions_text(const trial_plan *plan);

typedef struct buffer_result {
    array contents; /* after the first run; with no bytes unless the plan keeps them */
    bool changed;
    difference difference;
    pf_buffer verdict; /* the difference in words; empty if nothing was expected */
} buffer_result;

typedef struct trial_result {
    pfat_device_info device;
    pfat_unit_report report; /* its strings are in `texts`, as is the symbol */
    const char *symbol;
    pf_buffer texts;
    double load_ms;
    pfat_launch_config config;
    run_times times;
    pf_buffer spans;
    bool wrong;             /* some buffer differs from what was expected */
    buffer_result *buffers; /* one for each argument */
    size_t buffer_count;
} trial_result;

/* In a worker. A write past a buffer's ends is PFAT_ERROR_CORRUPT. */
pfat_status send_trial(worker *self, const trial_plan *plan, pfat_device *device);

/* In the command. Free the result even if it fails. */
pfat_status receive_trial(worker *self, trial_result *result);
void free_trial_result(trial_result *result);

/* Makes this result's buffers what later trials expect, where no file is. It takes their contents. */
void use_as_reference(trial_plan *plan, trial_result *result);

#endif
