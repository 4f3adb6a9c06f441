/* Timing products against each other. A run is the same product many times over, rotating through a case's
 * copies so that no operand stays in L2, replayed from a graph where the device has them. polyfat and its
 * peer both go through here, and so are treated alike.
 *
 * A run is either chained, with its products back to back, or in a layer, with a small ordinary kernel before
 * each. That kernel is timed by itself in the same comparison, and its time is subtracted. */
#ifndef POLYFAT_BENCH_GEMM_RUN_H
#define POLYFAT_BENCH_GEMM_RUN_H

#include "bench/bench.h"
#include "bench/gemm_case.h"
#include "bench/gemm_peer.h"

/* What a suite keeps from one comparison to the next. */
typedef struct pf_gemm_timer {
    pf_bench *bench;
    pfat_stream *stream;
    pfat_gemm *gemm;
    pf_gemm_peer *peer; /* NULL if there is none */
    pfat_kernel *small_kernel, *compare;
    pfat_ptr scratch;
    pfat_event *start, *end;
    double round_ms;      /* about how long a run lasts */
    double rotated_bytes; /* at least this much passes before an operand comes round again... */
    size_t most_copies;   /* ...unless that takes more copies than this */
} pf_gemm_timer;

/* Checks that the words after the suite's name, up to `cases` of them, are cases. Then it opens a timer,
 * calls `suite`, and closes it. */
pfat_status pf_gemm_with_timer(pf_bench *bench, int cases, pfat_status (*suite)(pf_gemm_timer *timer));

typedef struct pf_gemm_run {
    pf_gemm_case *test; /* NULL for the small kernel alone */
    bool in_layer;
    uint64_t flags;     /* added to the descriptor's */
    const char *kernel; /* to force instead of the case's, or NULL */
    bool by_peer;
    int algorithm;

    /* The comparison sets the rest. */
    pf_gemm_timer *timer;
    const char *name;
    size_t launches;
    pfat_ptr workspace;
    uint64_t workspace_size;
    pfat_graph *graph;
    pf_timing us;    /* of one product */
    bool is_dropped; /* it takes no part in further rounds */
} pf_gemm_run;

enum {
    PF_GEMM_MOST_RUNS = 192,
    PF_GEMM_MOST_CASES = 4
};

/* Runs that are timed in turn, and the cases that they multiply. */
typedef struct pf_gemm_comparison {
    pf_gemm_timer *timer;
    pf_gemm_case *cases[PF_GEMM_MOST_CASES];
    pf_gemm_run runs[PF_GEMM_MOST_RUNS];
    size_t case_count, count;
    pf_gemm_run *small_kernel; /* once a run is in a layer */
} pf_gemm_comparison;

/* Calls `measure_case` with an empty comparison, and frees all that it added. A failure's message starts with
 * `name`. */
pfat_status pf_gemm_with_comparison(pf_gemm_timer *timer, const char *name,
                                    pfat_status (*measure_case)(pf_gemm_comparison *comparison,
                                                                const char *name, void *context),
                                    void *context);

/* Makes a case with enough copies to rotate through. */
pfat_status pf_gemm_add_case(pf_gemm_comparison *comparison, pf_gemm_case_spec spec, pf_gemm_case **out_case);

/* `run.launches` may be 0, for as many as fill a round. */
pfat_status pf_gemm_add_run(pf_gemm_comparison *comparison, pf_gemm_run run, const char *name,
                            pf_gemm_run **out_run);

/* Adds each of the peer's algorithms, as `like` runs. */
pfat_status pf_gemm_add_peer_runs(pf_gemm_comparison *comparison, const pf_gemm_run *like);

/* The runs that are not dropped take turns. */
pfat_status pf_gemm_time_runs(pf_gemm_comparison *comparison, int warm_ups, int rounds);

/* Drops all but the peer's fastest `count` runs, chained and in a layer alike. */
void pf_gemm_keep_fastest_peers(pf_gemm_comparison *comparison, size_t count);

/* NULL if the peer has no run of this kind. */
const pf_gemm_run *pf_gemm_fastest_peer(const pf_gemm_comparison *comparison, bool in_layer);

/* For each run that is not dropped: poisons the outputs, does one more round, and fails unless every one is
 * right. */
pfat_status pf_gemm_verify_runs(pf_gemm_comparison *comparison);

double pf_gemm_tops(const pfat_gemm_desc *desc, double microseconds);

#endif
