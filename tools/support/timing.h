/* What to report of repeated timings. */
#ifndef POLYFAT_TOOLS_TIMING_H
#define POLYFAT_TOOLS_TIMING_H

#include "tools/support/json.h"

#include <stddef.h>

/* In the samples' own unit. */
typedef struct pf_timing {
    size_t count;
    double median;
    double min;
    double max;
    double spread; /* the interquartile range, which a few stray samples do not move */
} pf_timing;

/* Sorts the samples. With none, everything is zero. */
pf_timing pf_timing_of(double *samples, size_t count);

/* Writes {"count", "median", "min", "max", "spread"}. */
void pf_json_timing(pf_json *json, const char *key, const pf_timing *timing);

/* Milliseconds since a reading of pf_now_ns. */
double pf_ms_since(uint64_t start_ns);

/* The processor time of all this process's threads so far. */
double pf_cpu_ms(void);

#endif
