/* The suite "gemm [CASE]...": polyfat against the best of cuBLASLt's first 8 heuristics, shape by shape, in a
 * layer and chained. */
#include "bench/gemm_run.h"
#include "common/util.h"
#include "tools/support/table.h"

#include <limits.h>
#include <math.h>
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
    {"deep", "1024x1024x65536"},    {"deep", "64x64x262144"},        {"ragged", "4000x4000x4000"},
    {"ragged", "4100x4100x4100"},   {"ragged", "4097x4097x4097"},
};

static const gemm_shape cpu_shapes[] = {{"square", "256x256x256"}, {"decode", "1x1024x1024"}};

/* The peer's algorithms are timed briefly, and the fastest few then take turns with polyfat. The best of
 * those is the peer's figure. */
enum {
    SHORTLISTED = 3,
    SHORTLIST_ROUNDS = 5,
    WARM_UP_ROUNDS = 2,
    ROUNDS = 25
};

typedef struct gemm_suite {
    pf_json *json;
    pf_table table;
    const char *class;         /* of the shape in hand */
    double log_speedups[2][2]; /* of decode shapes, then of square and prefill ones; each chained, then in a
                                  layer */
    int shapes[2];
} gemm_suite;

typedef struct gemm_result {
    pf_gemm_run *ours[2]; /* chained, then in a layer */
    const pf_gemm_run *peer[2];
    pf_gemm_run *no_overlap, *to_bf16;
} gemm_result;

static pfat_status add_our_runs(pf_gemm_comparison *comparison, pf_gemm_case_spec spec, gemm_result *result) {
    pf_gemm_case *test = NULL;
    PF_TRY(pf_gemm_add_case(comparison, spec, &test));
    PF_TRY(pf_gemm_add_run(comparison, (pf_gemm_run){.test = test}, "polyfat", &result->ours[0]));
    const size_t launches = result->ours[0]->launches;
    PF_TRY(pf_gemm_add_run(comparison, (pf_gemm_run){.test = test, .in_layer = true, .launches = launches},
                           "polyfat in a layer", &result->ours[1]));
    PF_TRY(pf_gemm_add_run(comparison,
                           (pf_gemm_run){.test = test, .flags = PFAT_GEMM_NO_OVERLAP, .launches = launches},
                           "polyfat without overlap", &result->no_overlap));
    pf_gemm_scale_to_bf16(&spec);
    PF_TRY(pf_gemm_add_case(comparison, spec, &test));
    return pf_gemm_add_run(comparison, (pf_gemm_run){.test = test}, "polyfat to bf16", &result->to_bf16);
}

static pfat_status shortlist_peers(pf_gemm_comparison *comparison, const gemm_result *result) {
    PF_TRY(pf_gemm_add_peer_runs(comparison, result->ours[0]));
    PF_TRY(pf_gemm_add_peer_runs(comparison, result->ours[1]));
    PF_TRY(pf_gemm_time_runs(comparison, 1, SHORTLIST_ROUNDS));
    pf_gemm_keep_fastest_peers(comparison, SHORTLISTED);
    return PFAT_OK;
}

static double speedup(const gemm_result *result, bool in_layer) {
    return result->peer[in_layer]->us.median / result->ours[in_layer]->us.median;
}

static void report_json(const gemm_suite *suite, const pf_gemm_comparison *comparison, const char *name,
                        const gemm_result *result) {
    pf_json *json = suite->json;
    const pf_gemm_case *test = result->ours[0]->test;
    pf_json_object(json, NULL);
    pf_json_string(json, "class", suite->class);
    pf_json_string(json, "shape", name);
    pf_json_string(json, "kernel", pf_gemm_case_plan(test)->kernel);
    pf_json_uint(json, "k_splits", pf_gemm_case_plan(test)->k_splits);
    pf_json_uint(json, "launches", result->ours[0]->launches);
    pf_json_number(json, "tops", pf_gemm_tops(pf_gemm_case_desc(test), result->ours[0]->us.median));
    pf_json_timing(json, "us", &result->ours[0]->us);
    pf_json_timing(json, "layer_us", &result->ours[1]->us);
    pf_json_timing(json, "small_kernel_us", &comparison->small_kernel->us);
    pf_json_timing(json, "no_overlap_us", &result->no_overlap->us);
    pf_json_timing(json, "bf16_us", &result->to_bf16->us);
    for (int in_layer = 0; in_layer < 2 && result->peer[in_layer]; in_layer++) {
        pf_json_timing(json, in_layer ? "layer_peer_us" : "peer_us", &result->peer[in_layer]->us);
        pf_json_int(json, in_layer ? "layer_peer_heuristic" : "peer_heuristic",
                    result->peer[in_layer]->algorithm);
        pf_json_number(json, in_layer ? "layer_speedup" : "speedup", speedup(result, in_layer));
    }
    pf_json_end(json);
    (void)fflush(stdout);
}

static void report_row(gemm_suite *suite, const char *name, const gemm_result *result, bool was_asked) {
    pf_table *table = &suite->table;
    pf_table_cell(table, "%s", suite->class);
    pf_table_cell(table, "%s", name);
    pf_table_cell(table, "%s", pf_gemm_case_plan(result->ours[0]->test)->kernel);
    for (int in_layer = 1; in_layer >= 0; in_layer--) {
        pf_table_cell(table, "%.1f", result->ours[in_layer]->us.median);
        if (result->peer[in_layer]) {
            pf_table_cell(table, "%.1f", result->peer[in_layer]->us.median);
            pf_table_cell(table, "%.2fx", speedup(result, in_layer));
        } else {
            pf_table_cell(table, "%s", was_asked ? "refused" : "");
            pf_table_cell(table, "%s", "");
        }
    }
    pf_table_cell(table, "%.4g",
                  pf_gemm_tops(pf_gemm_case_desc(result->ours[0]->test), result->ours[0]->us.median));
    pf_table_cell(table, "%.1f", result->no_overlap->us.median);
    pf_table_cell(table, "%.1f", result->to_bf16->us.median);
}

static void add_to_means(gemm_suite *suite, const gemm_result *result) {
    const bool is_large = strcmp(suite->class, "square") == 0 || strcmp(suite->class, "prefill") == 0;
    if (!result->peer[0] || !result->peer[1] || !(is_large || strcmp(suite->class, "decode") == 0))
        return;
    for (int in_layer = 0; in_layer < 2; in_layer++)
        suite->log_speedups[is_large][in_layer] += log(speedup(result, in_layer));
    suite->shapes[is_large]++;
}

/* A run that is cut short still shows how far it came, and on whose side. */
static void announce(const char *name, const char *stage, uint64_t start_ns) {
    (void)fprintf(stderr, "%s: %s, after %.1f s\n", name, stage, pf_ms_since(start_ns) / 1000);
}

static pfat_status measure_case(pf_gemm_comparison *comparison, const char *name, void *context) {
    gemm_suite *suite = context;
    const uint64_t start_ns = pf_now_ns();
    pf_gemm_named_case named;
    gemm_result result = {0};
    PF_TRY(pf_gemm_parse_case(name, &named));
    announce(name, "setting up polyfat", start_ns);
    PF_TRY(add_our_runs(comparison, named.spec, &result));
    const bool has_peer = comparison->timer->peer && pf_gemm_is_bare(&named.spec);
    if (has_peer) {
        announce(name, "shortlisting the peer's algorithms", start_ns);
        PF_TRY(shortlist_peers(comparison, &result));
    }
    announce(name, "timing", start_ns);
    PF_TRY(pf_gemm_time_runs(comparison, WARM_UP_ROUNDS, ROUNDS));
    announce(name, "checking", start_ns);
    PF_TRY(pf_gemm_verify_runs(comparison));
    for (int in_layer = 0; in_layer < 2; in_layer++)
        result.peer[in_layer] = pf_gemm_fastest_peer(comparison, in_layer);
    if (suite->json)
        report_json(suite, comparison, name, &result);
    else
        report_row(suite, name, &result, has_peer);
    add_to_means(suite, &result);
    return PFAT_OK;
}

static pfat_status measure_shapes(pf_gemm_timer *timer, gemm_suite *suite) {
    const pf_bench *bench = timer->bench;
    suite->class = "given";
    for (int i = 1; i < bench->argc; i++)
        PF_TRY(pf_gemm_with_comparison(timer, bench->argv[i], measure_case, suite));
    const bool is_cpu = bench->info.type == PFAT_DEVICE_CPU;
    for (size_t i = 0; bench->argc == 1 && i < (is_cpu ? PF_COUNT(cpu_shapes) : PF_COUNT(gpu_shapes)); i++) {
        const gemm_shape shape = is_cpu ? cpu_shapes[i] : gpu_shapes[i];
        suite->class = shape.class;
        PF_TRY(pf_gemm_with_comparison(timer, shape.size, measure_case, suite));
    }
    return PFAT_OK;
}

static void report_means(const gemm_suite *suite, bool is_large, const char *peer) {
    static const char *const keys[2][2] = {
        {"decode_speedup", "layer_decode_speedup"},
        {"square_and_prefill_speedup", "layer_square_and_prefill_speedup"}};
    for (int in_layer = 1; in_layer >= 0 && suite->shapes[is_large]; in_layer--) {
        const double mean = exp(suite->log_speedups[is_large][in_layer] / suite->shapes[is_large]);
        if (suite->json)
            pf_json_number(suite->json, keys[is_large][in_layer], mean);
        else
            printf("%s, %s: %.3fx %s (geometric mean)\n", is_large ? "square and prefill" : "decode",
                   in_layer ? "in a layer" : "chained", mean, peer);
    }
}

static pfat_status run_suite(pf_gemm_timer *timer) {
    gemm_suite suite = {
        .json = timer->bench->json,
        .table = pf_table_start(
            "CLASS|M x N x K|KERNEL|>IN A LAYER|>CUBLASLT|>SPEEDUP|>CHAINED|>CUBLASLT|>SPEEDUP|>TOPS|>NO "
            "OVERLAP|>TO BF16")};
    if (suite.json) {
        pf_json_string(suite.json, "peer", timer->peer ? pf_gemm_peer_name(timer->peer) : NULL);
        pf_json_array(suite.json, "shapes");
    }
    const pfat_status status = measure_shapes(timer, &suite);
    /* The shapes before a failure keep their results. */
    if (suite.json) {
        pf_json_end(suite.json);
        pf_table_free(&suite.table);
    } else {
        PF_TRY(pf_table_print(&suite.table, stdout, ""));
    }
    PF_TRY(status);
    report_means(&suite, true, pf_gemm_peer_name(timer->peer));
    report_means(&suite, false, pf_gemm_peer_name(timer->peer));
    return PFAT_OK;
}

pfat_status pf_bench_gemm(pf_bench *bench) {
    return pf_gemm_with_timer(bench, INT_MAX, run_suite);
}
