/* The suite "gemm-layer [CASE]...": what each part of a linear layer costs, beside polyfat's own product from
 * int8. All end in bf16, with scales and a bias. */
#include "bench/gemm_run.h"
#include "common/util.h"
#include "tools/support/table.h"

#include <limits.h>

enum {
    FROM_INT8,
    FROM_BF16,
    WITH_INT4,
    WITH_EPILOGUE,
    VARIANTS
};

enum {
    ROUNDS = 15
};

static const char *const keys[VARIANTS][2] = {{"int8_us", "layer_int8_us"},
                                              {"bf16_us", "layer_bf16_us"},
                                              {"int4_us", "layer_int4_us"},
                                              {"silu_residual_us", "layer_silu_residual_us"}};
static const char *const gpu_shapes[] = {"1x14336x4096",   "4x14336x4096",  "16x14336x4096",
                                         "16x4096x4096",   "64x14336x4096", "128x14336x4096",
                                         "128x4096x14336", "512x4096x4096", "4096x4096x4096"};

static pf_gemm_case_spec variant_of(pf_gemm_case_spec spec, int variant) {
    pf_gemm_scale_to_bf16(&spec);
    if (variant == FROM_BF16)
        spec.desc.a_type = PFAT_GEMM_A_BF16;
    if (variant == WITH_INT4)
        spec.desc.b_layout = PFAT_GEMM_B_INT4;
    if (variant == WITH_EPILOGUE) {
        spec.desc.activation = PFAT_GEMM_SILU;
        spec.epilogue |= PF_GEMM_RESIDUAL;
    }
    return spec;
}

static void report(pf_json *json, pf_table *table, const char *name, pf_gemm_run *runs[VARIANTS][2]) {
    if (json) {
        pf_json_object(json, NULL);
        pf_json_string(json, "shape", name);
        for (int i = 0; i < 2 * VARIANTS; i++)
            pf_json_timing(json, keys[i / 2][i % 2], &runs[i / 2][i % 2]->us);
        pf_json_end(json);
        return;
    }
    for (int in_layer = 1; in_layer >= 0; in_layer--) {
        pf_table_cell(table, "%s", name);
        pf_table_cell(table, "%s", in_layer ? "in a layer" : "chained");
        for (int variant = 0; variant < VARIANTS; variant++)
            pf_table_cell(table, "%.1f", runs[variant][in_layer]->us.median);
        pf_table_cell(table, "%s", pf_gemm_case_plan(runs[FROM_BF16][0]->test)->kernel);
    }
}

static pfat_status measure_case(pf_gemm_comparison *comparison, const char *name, void *table) {
    pf_gemm_named_case named;
    pf_gemm_run *runs[VARIANTS][2];
    PF_TRY(pf_gemm_parse_case(name, &named));
    for (int variant = 0; variant < VARIANTS; variant++) {
        pf_gemm_run run = {0};
        PF_TRY(pf_gemm_add_case(comparison, variant_of(named.spec, variant), &run.test));
        PF_TRY(pf_gemm_add_run(comparison, run, keys[variant][0], &runs[variant][0]));
        run.in_layer = true;
        run.launches = runs[variant][0]->launches;
        PF_TRY(pf_gemm_add_run(comparison, run, keys[variant][1], &runs[variant][1]));
    }
    PF_TRY(pf_gemm_time_runs(comparison, 2, ROUNDS));
    PF_TRY(pf_gemm_verify_runs(comparison));
    report(comparison->timer->bench->json, table, name, runs);
    return PFAT_OK;
}

static pfat_status measure_shapes(pf_gemm_timer *timer, pf_table *table) {
    const pf_bench *bench = timer->bench;
    for (int i = 1; i < bench->argc; i++)
        PF_TRY(pf_gemm_with_comparison(timer, bench->argv[i], measure_case, table));
    if (bench->argc == 1 && bench->info.type == PFAT_DEVICE_CPU)
        return pf_gemm_with_comparison(timer, "16x512x512", measure_case, table);
    for (size_t i = 0; bench->argc == 1 && i < PF_COUNT(gpu_shapes); i++)
        PF_TRY(pf_gemm_with_comparison(timer, gpu_shapes[i], measure_case, table));
    return PFAT_OK;
}

static pfat_status run_suite(pf_gemm_timer *timer) {
    pf_json *json = timer->bench->json;
    pf_table table =
        pf_table_start("M x N x K|RUN|>FROM INT8|>FROM BF16|>4 BITS|>SILU, RESIDUAL|KERNEL FROM BF16");
    if (json)
        pf_json_array(json, "shapes");
    const pfat_status status = measure_shapes(timer, &table);
    if (!json)
        PF_TRY(pf_table_print(&table, stdout, ""));
    if (json) {
        pf_json_end(json);
        pf_table_free(&table);
    }
    return status;
}

pfat_status pf_bench_gemm_layer(pf_bench *bench) {
    return pf_gemm_with_timer(bench, INT_MAX, run_suite);
}
