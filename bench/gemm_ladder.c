/* The suite "gemm-ladder [CASE [KERNEL]...]": one product by each kernel in turn, from dp4a upwards, chained.
 * With no kernels named, it ends with the kernel that the library chooses when B is stored K x N. */
#include "bench/gemm_run.h"
#include "tools/support/table.h"

enum {
    ROUNDS = 9
};

static pfat_status add_kernels(pf_gemm_comparison *comparison, pf_gemm_case_spec spec) {
    const pf_bench *bench = comparison->timer->bench;
    pf_gemm_case *test = NULL;
    PF_TRY(pf_gemm_add_case(comparison, spec, &test));
    for (int i = 2; i < bench->argc; i++)
        PF_TRY(pf_gemm_add_run(comparison, (pf_gemm_run){.test = test, .kernel = bench->argv[i]},
                               bench->argv[i], NULL));
    if (comparison->count)
        return PFAT_OK;
    for (size_t i = pfat_gemm_kernel_count(comparison->timer->gemm); i-- > 0;) {
        pfat_gemm_kernel_info info = PFAT_SIZED(pfat_gemm_kernel_info);
        PF_TRY(pfat_gemm_kernel_at(comparison->timer->gemm, i, &info));
        pfat_gemm_desc desc = *pf_gemm_case_desc(test);
        desc.kernel = info.name;
        if (pfat_gemm_prepare(comparison->timer->gemm, &desc, NULL) != PFAT_ERROR_UNSUPPORTED)
            PF_TRY(pf_gemm_add_run(comparison, (pf_gemm_run){.test = test, .kernel = info.name}, info.name,
                                   NULL));
    }
    if (spec.desc.b_layout != PFAT_GEMM_B_NK)
        return PFAT_OK;
    spec.desc.b_layout = PFAT_GEMM_B_KN;
    PF_TRY(pf_gemm_add_case(comparison, spec, &test));
    return pf_gemm_add_run(comparison, (pf_gemm_run){.test = test}, pf_gemm_case_plan(test)->kernel, NULL);
}

static const char *layout_name(const pfat_gemm_desc *desc) {
    return desc->b_layout == PFAT_GEMM_B_INT4 ? "4 bits"
           : desc->b_layout == PFAT_GEMM_B_KN ? "K x N"
                                              : "N x K";
}

static void report_json(const pf_gemm_comparison *comparison, const char *name, pf_json *json) {
    pf_json_string(json, "shape", name);
    pf_json_array(json, "kernels");
    for (const pf_gemm_run *run = comparison->runs; run < comparison->runs + comparison->count; run++) {
        const pfat_gemm_desc *desc = pf_gemm_case_desc(run->test);
        pf_json_object(json, NULL);
        pf_json_string(json, "kernel", run->name);
        pf_json_string(json, "b_layout", layout_name(desc));
        pf_json_number(json, "tops", pf_gemm_tops(desc, run->us.median));
        pf_json_timing(json, "us", &run->us);
        pf_json_end(json);
    }
    pf_json_end(json);
}

static pfat_status report_table(const pf_gemm_comparison *comparison, const char *name) {
    pf_table table = pf_table_start("M x N x K|KERNEL|B|>US|>TOPS");
    for (const pf_gemm_run *run = comparison->runs; run < comparison->runs + comparison->count; run++) {
        const pfat_gemm_desc *desc = pf_gemm_case_desc(run->test);
        pf_table_cell(&table, "%s", name);
        pf_table_cell(&table, "%s", run->name);
        pf_table_cell(&table, "%s", layout_name(desc));
        pf_table_cell(&table, "%.1f", run->us.median);
        pf_table_cell(&table, "%.4g", pf_gemm_tops(desc, run->us.median));
    }
    return pf_table_print(&table, stdout, "");
}

static pfat_status measure_case(pf_gemm_comparison *comparison, const char *name, void *json) {
    pf_gemm_named_case named;
    PF_TRY(pf_gemm_parse_case(name, &named));
    PF_TRY(add_kernels(comparison, named.spec));
    PF_TRY(pf_gemm_time_runs(comparison, 1, ROUNDS));
    PF_TRY(pf_gemm_verify_runs(comparison));
    if (!json)
        return report_table(comparison, name);
    report_json(comparison, name, json);
    return PFAT_OK;
}

static pfat_status run_suite(pf_gemm_timer *timer) {
    const pf_bench *bench = timer->bench;
    const char *usual = bench->info.type == PFAT_DEVICE_CPU ? "256x256x256" : "4096x4096x4096";
    return pf_gemm_with_comparison(timer, bench->argc > 1 ? bench->argv[1] : usual, measure_case,
                                   bench->json);
}

pfat_status pf_bench_gemm_ladder(pf_bench *bench) {
    return pf_gemm_with_timer(bench, 1, run_suite);
}
