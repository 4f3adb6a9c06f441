#include "tools/support/timing.h"

#include "common/util.h"

#include <stdlib.h>

static int by_value(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Interpolates between the two nearest samples. */
static double quantile(const double *sorted, size_t count, double fraction) {
    const double position = fraction * (double)(count - 1);
    const size_t below = (size_t)position;
    const size_t above = below + 1 < count ? below + 1 : below;
    return sorted[below] + ((position - (double)below) * (sorted[above] - sorted[below]));
}

pf_timing pf_timing_of(double *samples, size_t count) {
    if (count == 0)
        return (pf_timing){0};
    qsort(samples, count, sizeof *samples, by_value);
    return (pf_timing){.count = count,
                       .median = quantile(samples, count, 0.5),
                       .min = samples[0],
                       .max = samples[count - 1],
                       .spread = quantile(samples, count, 0.75) - quantile(samples, count, 0.25)};
}

void pf_json_timing(pf_json *json, const char *key, const pf_timing *timing) {
    pf_json_line_object(json, key);
    pf_json_uint(json, "count", timing->count);
    pf_json_number(json, "median", timing->median);
    pf_json_number(json, "min", timing->min);
    pf_json_number(json, "max", timing->max);
    pf_json_number(json, "spread", timing->spread);
    pf_json_end(json);
}

double pf_ms_since(uint64_t start_ns) {
    return (double)(pf_now_ns() - start_ns) / 1e6;
}

double pf_cpu_ms(void) {
    struct timespec used = {0};
    (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return ((double)used.tv_sec * 1e3) + ((double)used.tv_nsec / 1e6);
}
