/* What `run` says of one device's trial. */
#ifndef POLYFAT_TOOLS_HARNESS_RUN_REPORT_H
#define POLYFAT_TOOLS_HARNESS_RUN_REPORT_H

#include "tools/polyfat/harness/trial.h"

typedef struct run_report {
    const trial_plan *plan;
    const char *reference; /* the device whose buffers are expected; "" until there is one */
    int64_t bytes;         /* that one run moves; negative: as the buffers suggest */
    int64_t flops;         /* of one run; zero if they are not known */
    double peak_gbps;      /* zero: the device's own */
    pf_json json;          /* begun when the first device has a result */
    size_t devices_done;
} run_report;

pfat_status report_run(run_report *self, const trial_result *result);

/* A file's name, or a device's id. */
const char *expected_from(const run_report *self, size_t position);

#endif
