/* polyfat-bench: suites that measure polyfat beside a peer, in one run.
 *
 * To add a suite, write a function, declare it here and list it in main.c. */
#ifndef POLYFAT_BENCH_H
#define POLYFAT_BENCH_H

#include "common/error.h"
#include "tools/support/json.h"
#include "tools/support/timing.h"

#include <polyfat.h>

typedef struct pf_bench {
    const char *which;   /* --device */
    pfat_device *device; /* NULL in a suite that needs none */
    pfat_device_info info;
    pf_json *json; /* open at the suite's own object; NULL when printing tables */
    int argc;      /* the words after the suite's name, which is argv[0] */
    char **argv;
} pf_bench;

/* One side of a comparison. `measure` does one round and gives its time, in any unit. */
typedef struct pf_contender {
    const char *name;
    pfat_status (*measure)(void *context, double *out_time);
    void *context;
    pf_timing timing; /* the result */
} pf_contender;

/* Gives the contenders `warm_ups` rounds that are not counted, then `rounds` that are. They take turns, and
 * each round starts with the next one, so that drift in clocks or load falls on all alike. */
pfat_status pf_bench_alternate(pf_contender *contenders, size_t count, int warm_ups, int rounds);

/* Reports two contenders, and the peer's median over ours. `ms_per_unit` converts their times. */
void pf_bench_report_pair(pf_bench *bench, const char *key, const pf_contender *ours,
                          const pf_contender *peer, double ms_per_unit);

void pf_bench_report_device(pf_bench *bench, const pfat_device_info *info);

/* A suite that cannot run here gives PFAT_ERROR_UNSUPPORTED, and says why. */
pfat_status pf_bench_cache(pf_bench *bench);
pfat_status pf_bench_cpu(pf_bench *bench);
pfat_status pf_bench_gemm(pf_bench *bench);
pfat_status pf_bench_gemm_fit(pf_bench *bench);
pfat_status pf_bench_gemm_ladder(pf_bench *bench);
pfat_status pf_bench_gemm_layer(pf_bench *bench);
pfat_status pf_bench_gemm_sweep(pf_bench *bench);
pfat_status pf_bench_jit(pf_bench *bench);
pfat_status pf_bench_launch(pf_bench *bench);
pfat_status pf_bench_load(pf_bench *bench);
pfat_status pf_bench_lower(pf_bench *bench);

#endif
