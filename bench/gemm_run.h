/* One contender's timed run: the same product many times over, rotating through a case's copies so that no
 * operand stays in L2, replayed from a graph where the device has them. polyfat and its peer both go through
 * here, and so are treated alike. */
#ifndef POLYFAT_BENCH_GEMM_RUN_H
#define POLYFAT_BENCH_GEMM_RUN_H

#include "bench/bench.h"
#include "bench/gemm_peer.h"
#include "kernels/check/check.h"

typedef struct pf_gemm_run {
    pfat_device *device;
    pf_gemm_case *test;
    size_t launches; /* at least the case's copies */

    pfat_gemm *gemm;
    uint64_t flags;     /* added to the descriptor's */
    const char *kernel; /* to force, or NULL */
    pf_gemm_peer *peer; /* if set, it runs instead of polyfat */
    int algorithm;

    pfat_graph *graph; /* this and the events are made by pf_gemm_run_start */
    pfat_event *start, *end;
} pf_gemm_run;

/* How many copies of a product's matrices to rotate through on this device. */
size_t pf_gemm_copies(const pfat_device_info *info, const pfat_gemm_desc *desc);

/* Sets run->launches so that one round lasts about `round_ms`. */
pfat_status pf_gemm_run_calibrate(pf_gemm_run *run, size_t copies, double round_ms);

/* Whatever it returns, end the run with pf_gemm_run_stop. */
pfat_status pf_gemm_run_start(pf_gemm_run *run);
void pf_gemm_run_stop(pf_gemm_run *run);

/* It measures microseconds a product. */
pf_contender pf_gemm_run_contender(pf_gemm_run *run, const char *name);

/* Poisons the outputs, does one more round, and fails unless every one of them is right. */
pfat_status pf_gemm_run_verify(pf_gemm_run *run, const char *name);

double pf_gemm_tops(const pfat_gemm_desc *desc, double microseconds);

/* "MxNxK", each at least 1. */
pfat_status pf_gemm_parse_shape(const char *text, pfat_gemm_desc *out_desc);

#endif
