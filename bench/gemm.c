/* The suite "gemm [MxNxK]...": polyfat against the best of cuBLASLt's first 8 heuristics, shape by shape. */
#include "bench/gemm_run.h"
#include "common/util.h"
#include "tools/support/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct gemm_shape {
    const char *class;
    const char *size;
} gemm_shape;

static const gemm_shape gpu_shapes[] = {
    {"square", "1024x1024x1024"},   {"square", "2048x2048x2048"},    {"square", "4096x4096x4096"},
    {"square", "8192x8192x8192"},   {"square", "16384x16384x16384"}, {"prefill", "512x14336x4096"},
    {"prefill", "2048x4096x14336"}, {"prefill", "4096x28672x8192"},  {"decode", "1x8192x8192"},
    {"decode", "16x8192x8192"},     {"decode", "64x14336x4096"},     {"decode", "128x4096x14336"},
    {"ragged", "4000x4000x4000"},   {"ragged", "4100x4100x4100"},    {"ragged", "4097x4097x4097"},
};

static const gemm_shape cpu_shapes[] = {{"square", "256x256x256"}, {"decode", "1x1024x1024"}};

/* The peer's algorithms run heats among themselves, and the fastest few meet polyfat in the final. The best
 * of those is the peer's figure. */
enum {
    OURS,
    OURS_NO_OVERLAP,
    OURS_FUSED,
    FIRST_FINALIST
};

enum {
    MOST_CONTENDERS = FIRST_FINALIST + 3,
    HEAT_ROUNDS = 5,
    WARM_UP_ROUNDS = 2,
    FINAL_ROUNDS = 25
};

static const double round_ms = 4;

typedef struct gemm_suite {
    pf_bench *bench;
    pfat_gemm *gemm;
    pf_gemm_peer *peer;
    pf_table table;
    double log_speedups[2]; /* of decode shapes, then of square and prefill ones */
    int speedups[2];
} gemm_suite;

/* All that one shape needs. */
typedef struct gemm_match {
    gemm_shape shape;
    uint64_t start_ns;
    pf_gemm_case *bare, *fused;
    pf_gemm_run runs[FIRST_FINALIST + PF_PEER_MAX_ALGORITHMS];
    pf_contender contenders[FIRST_FINALIST + PF_PEER_MAX_ALGORITHMS];
    size_t count;
} gemm_match;

static pfat_status enter(gemm_match *match, pf_gemm_run run, const char *name) {
    pf_gemm_run *entered = &match->runs[match->count];
    *entered = run;
    match->contenders[match->count++] = pf_gemm_run_contender(entered, name);
    return pf_gemm_run_start(entered);
}

static pfat_status enter_ours(const gemm_suite *suite, gemm_match *match) {
    pfat_device *device = suite->bench->device;
    pf_gemm_case_spec spec = {0};
    PF_TRY(pf_gemm_parse_shape(match->shape.size, &spec.desc));
    spec.copies = pf_gemm_copies(&suite->bench->info, &spec.desc);
    PF_TRY(pf_gemm_case_create(device, &spec, suite->gemm, &match->bare));
    spec.desc.d_type = PFAT_GEMM_BF16;
    spec.desc.flags = PFAT_GEMM_SCALE_A_PER_ROW | PFAT_GEMM_SCALE_B_PER_COLUMN;
    spec.terms = PF_GEMM_SCALES | PF_GEMM_BIAS;
    PF_TRY(pf_gemm_case_create(device, &spec, suite->gemm, &match->fused));

    pf_gemm_run run = {.device = device, .test = match->bare, .gemm = suite->gemm};
    PF_TRY(pf_gemm_run_calibrate(&run, spec.copies, round_ms));
    PF_TRY(enter(match, run, "polyfat"));
    run.flags = PFAT_GEMM_NO_OVERLAP;
    PF_TRY(enter(match, run, "polyfat without overlap"));
    run.flags = 0;
    run.test = match->fused;
    return enter(match, run, "polyfat to bf16");
}

static int by_median(const void *left, const void *right) {
    const double a = ((const pf_contender *)left)->timing.median;
    const double b = ((const pf_contender *)right)->timing.median;
    return (a > b) - (a < b);
}

static void rank_peers(gemm_match *match) {
    qsort(match->contenders + FIRST_FINALIST, match->count - FIRST_FINALIST, sizeof(pf_contender), by_median);
}

static pfat_status enter_peer(const gemm_suite *suite, gemm_match *match) {
    int algorithms = 0;
    PF_TRY(pf_gemm_peer_plan(suite->peer, pf_gemm_case_desc(match->bare), &algorithms));
    pf_gemm_run run = {.device = suite->bench->device,
                       .test = match->bare,
                       .launches = match->runs[OURS].launches,
                       .peer = suite->peer};
    for (; run.algorithm < algorithms; run.algorithm++)
        PF_TRY(enter(match, run, pf_gemm_peer_name(suite->peer)));
    if (algorithms)
        PF_TRY(pf_bench_alternate(match->contenders + FIRST_FINALIST, (size_t)algorithms, 1, HEAT_ROUNDS));
    rank_peers(match);
    if (match->count > MOST_CONTENDERS)
        match->count = MOST_CONTENDERS;
    return PFAT_OK;
}

static void report_json(pf_json *json, const gemm_match *match, const pf_contender *peer) {
    const pfat_gemm_desc *desc = pf_gemm_case_desc(match->bare);
    const pf_timing *ours = &match->contenders[OURS].timing;
    pf_json_object(json, NULL);
    pf_json_string(json, "class", match->shape.class);
    pf_json_string(json, "shape", match->shape.size);
    pf_json_string(json, "kernel", pf_gemm_case_plan(match->bare)->kernel);
    pf_json_uint(json, "k_splits", pf_gemm_case_plan(match->bare)->k_splits);
    pf_json_uint(json, "launches", match->runs[OURS].launches);
    pf_json_number(json, "tops", pf_gemm_tops(desc, ours->median));
    pf_json_timing(json, "us", ours);
    pf_json_timing(json, "no_overlap_us", &match->contenders[OURS_NO_OVERLAP].timing);
    pf_json_timing(json, "bf16_us", &match->contenders[OURS_FUSED].timing);
    if (peer) {
        pf_json_timing(json, "peer_us", &peer->timing);
        pf_json_int(json, "peer_heuristic", ((const pf_gemm_run *)peer->context)->algorithm);
        pf_json_number(json, "speedup", peer->timing.median / ours->median);
    }
    pf_json_end(json);
    (void)fflush(stdout);
}

static void report_row(gemm_suite *suite, const gemm_match *match, const pf_contender *peer) {
    pf_table *table = &suite->table;
    const double ours = match->contenders[OURS].timing.median;
    pf_table_cell(table, "%s", match->shape.class);
    pf_table_cell(table, "%s", match->shape.size);
    pf_table_cell(table, "%s", pf_gemm_case_plan(match->bare)->kernel);
    pf_table_cell(table, "%.4g", pf_gemm_tops(pf_gemm_case_desc(match->bare), ours));
    for (int i = OURS; i < FIRST_FINALIST; i++)
        pf_table_cell(table, "%.1f", match->contenders[i].timing.median);
    if (peer) {
        pf_table_cell(table, "%.1f", peer->timing.median);
        pf_table_cell(table, "%.2fx", peer->timing.median / ours);
    } else {
        pf_table_cell(table, "%s", suite->peer ? "refused" : "");
        pf_table_cell(table, "%s", "");
    }
}

static void report(gemm_suite *suite, const gemm_match *match) {
    const pf_contender *peer = match->count > FIRST_FINALIST ? &match->contenders[FIRST_FINALIST] : NULL;
    if (suite->bench->json)
        report_json(suite->bench->json, match, peer);
    else
        report_row(suite, match, peer);
    const char *class = match->shape.class;
    const bool is_large = strcmp(class, "square") == 0 || strcmp(class, "prefill") == 0;
    if (peer && (is_large || strcmp(class, "decode") == 0)) {
        suite->log_speedups[is_large] += log(peer->timing.median / match->contenders[OURS].timing.median);
        suite->speedups[is_large]++;
    }
}

/* A run that is cut short still shows how far it came, and on whose side. */
static void announce(const gemm_match *match, const char *stage) {
    (void)fprintf(stderr, "%s: %s, after %.1f s\n", match->shape.size, stage,
                  pf_ms_since(match->start_ns) / 1000);
}

static pfat_status play(gemm_suite *suite, gemm_match *match) {
    announce(match, "setting up polyfat");
    PF_TRY(enter_ours(suite, match));
    if (suite->peer) {
        announce(match, "the peer's heats");
        PF_TRY(enter_peer(suite, match));
    }
    announce(match, "timing");
    PF_TRY(pf_bench_alternate(match->contenders, match->count, WARM_UP_ROUNDS, FINAL_ROUNDS));
    announce(match, "checking");
    for (size_t i = 0; i < match->count; i++)
        PF_TRY(pf_gemm_run_verify(match->contenders[i].context, match->contenders[i].name));
    rank_peers(match);
    report(suite, match);
    return PFAT_OK;
}

static pfat_status measure_shape(gemm_suite *suite, gemm_shape shape) {
    gemm_match match = {.shape = shape, .start_ns = pf_now_ns()};
    const pfat_status status = play(suite, &match);
    for (size_t i = 0; i < PF_COUNT(match.runs); i++)
        pf_gemm_run_stop(&match.runs[i]);
    pf_gemm_case_destroy(match.bare);
    pf_gemm_case_destroy(match.fused);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s", shape.size);
}

static pfat_status measure_shapes(gemm_suite *suite) {
    const pf_bench *bench = suite->bench;
    for (int i = 1; i < bench->argc; i++)
        PF_TRY(pf_gemm_parse_shape(bench->argv[i], &(pfat_gemm_desc){0}));
    for (int i = 1; i < bench->argc; i++)
        PF_TRY(measure_shape(suite, (gemm_shape){"given", bench->argv[i]}));
    const bool is_cpu = bench->info.type == PFAT_DEVICE_CPU;
    for (size_t i = 0; bench->argc == 1 && i < (is_cpu ? PF_COUNT(cpu_shapes) : PF_COUNT(gpu_shapes)); i++)
        PF_TRY(measure_shape(suite, is_cpu ? cpu_shapes[i] : gpu_shapes[i]));
    return PFAT_OK;
}

static void report_mean(const gemm_suite *suite, bool is_large, const char *key, const char *title) {
    if (!suite->speedups[is_large])
        return;
    const double mean = exp(suite->log_speedups[is_large] / suite->speedups[is_large]);
    if (suite->bench->json)
        pf_json_number(suite->bench->json, key, mean);
    else
        printf("%s: %.3fx %s (geometric mean)\n", title, mean, pf_gemm_peer_name(suite->peer));
}

static pfat_status run_suite(gemm_suite *suite) {
    pf_json *json = suite->bench->json;
    PF_TRY(pfat_gemm_create(suite->bench->device, NULL, &suite->gemm));
    PF_TRY(pf_gemm_peer_open(suite->bench->device, &suite->peer));
    if (json) {
        pf_json_string(json, "peer", suite->peer ? pf_gemm_peer_name(suite->peer) : NULL);
        pf_json_array(json, "shapes");
    }
    const pfat_status status = measure_shapes(suite);
    /* The shapes before a failure keep their results. */
    if (json)
        pf_json_end(json);
    else
        PF_TRY(pf_table_print(&suite->table, stdout, ""));
    PF_TRY(status);
    report_mean(suite, true, "square_and_prefill_speedup", "square and prefill");
    report_mean(suite, false, "decode_speedup", "decode");
    return PFAT_OK;
}

pfat_status pf_bench_gemm(pf_bench *bench) {
    gemm_suite suite = {
        .bench = bench,
        .table = pf_table_start("CLASS|M x N x K|KERNEL|>TOPS|>US|>NO OVERLAP|>TO BF16|>CUBLASLT|>SPEEDUP")};
    const pfat_status status = run_suite(&suite);
    pf_table_free(&suite.table);
    pf_gemm_peer_close(suite.peer);
    pfat_gemm_release(suite.gemm);
    return status;
}
