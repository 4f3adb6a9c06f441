/* Timing work on a device, with the device's own clock. */
#ifndef POLYFAT_TOOLS_MEASURE_H
#define POLYFAT_TOOLS_MEASURE_H

#include "tools/polyfat/command.h"
#include "tools/support/table.h"
#include "tools/support/timing.h"

#include <polyfat.h>

#define OPTION_REPEAT                                                                                        \
    {.name = "repeat",                                                                                       \
     .letter = 'n',                                                                                          \
     .value = "N",                                                                                           \
     .help = "time N runs (default: up to 100, in about a second)"}

typedef struct measurement {
    pfat_stream *stream;
    pfat_status (*enqueue)(void *context);
    void *context;
    uint64_t repeat; /* zero: as many as take about a second */
    double first_ms; /* by the host's clock, with whatever the driver does on a first launch */
    pf_timing ms;
} measurement;

/* --repeat */
pfat_status read_repeat(invocation *call, uint64_t *repeat);

/* Runs the work once and waits, so that its results can be read before it is repeated. */
pfat_status run_first(measurement *work);
pfat_status run_timed(measurement *work);

/* As the members "first_run_ms" and "run_ms", or as a row of a table with two columns. */
void json_measurement_members(pf_json *json, const measurement *work);
void add_measurement_row(pf_table *table, const measurement *work);

#endif
