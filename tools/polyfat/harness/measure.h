/* Timing work on a device, with the device's own clock. */
#ifndef POLYFAT_TOOLS_HARNESS_MEASURE_H
#define POLYFAT_TOOLS_HARNESS_MEASURE_H

#include "tools/polyfat/command.h"
#include "tools/support/table.h"
#include "tools/support/timing.h"

#include <polyfat.h>

#define TIMING_OPTIONS                                                                                       \
    {.name = "repeat",                                                                                       \
     .letter = 'n',                                                                                          \
     .value = "N",                                                                                           \
     .help = "time N runs (default: 3 to 100, fewer if slow)"},                                              \
        {.name = "warmup", .value = "N", .help = "untimed runs before those (default: a tenth as many)"},    \
        {.name = "samples", .help = "report the time of every run"}

#define DEFAULT_WARMUP UINT64_MAX

typedef struct timing_plan {
    uint64_t repeat; /* zero: as many as take about `budget_ms` */
    uint64_t warmup;
    double budget_ms;
    bool as_graph; /* each sample is the mean of the launches in one graph */
} timing_plan;

typedef struct measurement {
    pfat_stream *stream;
    const char *name; /* in a trace */
    pfat_status (*enqueue)(void *context);
    pfat_status (*prepare)(void *context); /* enqueued before each run, outside its time; may be NULL */
    void *context;
    timing_plan plan;
} measurement;

typedef struct run_times {
    double first_ms;   /* by the host's clock, with whatever the driver does on a first launch */
    pf_buffer samples; /* a double for each timed run, in their order */
} run_times;

/* From the TIMING_OPTIONS, and --graph. */
pfat_status read_timing_plan(invocation *call, timing_plan *plan);

/* Runs the work once and waits, so that its results can be read before it is repeated. */
pfat_status run_first(const measurement *work, run_times *times);

/* Warms up, and adds to the samples. */
pfat_status run_timed(const measurement *work, run_times *times);

/* All zeros if there are no samples, or no memory to sort them in. */
pf_timing summary_of(const run_times *times);

/* As the members "first_run_ms", "run_ms" and, with --samples, "samples_ms"; or as rows of a table with two
 * columns. */
void json_times_members(pf_json *json, const invocation *call, const run_times *times);
void add_times_rows(pf_table *table, const invocation *call, const run_times *times);

#endif
