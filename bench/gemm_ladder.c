/* The suite "gemm-ladder [MxNxK [KERNEL]...]": one product by each kernel in turn, from dp4a upwards. With no
 * kernels named, it ends with the kernel that the library chooses when B is stored K x N. */
#include "bench/gemm_run.h"
#include "tools/support/table.h"

enum {
    MOST_RUNGS = 64,
    ROUNDS = 9
};

static const double round_ms = 4;

typedef struct gemm_ladder {
    pf_bench *bench;
    pfat_gemm *gemm;
    const char *shape;
    pf_gemm_case *cases[2]; /* by the layout of B */
    pf_gemm_run runs[MOST_RUNGS];
    pf_contender rungs[MOST_RUNGS];
    size_t count;
} gemm_ladder;

static pfat_status add_rung(gemm_ladder *ladder, const char *kernel, pfat_gemm_layout layout) {
    if (ladder->count == MOST_RUNGS)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "name at most %d kernels", MOST_RUNGS);
    pf_gemm_case_spec spec = {0};
    PF_TRY(pf_gemm_parse_shape(ladder->shape, &spec.desc));
    spec.desc.b_layout = layout;
    spec.copies = pf_gemm_copies(&ladder->bench->info, &spec.desc);
    if (!ladder->cases[layout])
        PF_TRY(pf_gemm_case_create(ladder->bench->device, &spec, ladder->gemm, &ladder->cases[layout]));

    pf_gemm_run *run = &ladder->runs[ladder->count];
    *run = (pf_gemm_run){.device = ladder->bench->device,
                         .test = ladder->cases[layout],
                         .gemm = ladder->gemm,
                         .kernel = kernel};
    ladder->rungs[ladder->count++] =
        pf_gemm_run_contender(run, kernel ? kernel : pf_gemm_case_plan(run->test)->kernel);
    PF_TRY(pf_gemm_run_calibrate(run, spec.copies, round_ms));
    return pf_gemm_run_start(run);
}

static pfat_status add_rungs(gemm_ladder *ladder) {
    for (int i = 2; i < ladder->bench->argc; i++)
        PF_TRY(add_rung(ladder, ladder->bench->argv[i], PFAT_GEMM_B_NK));
    if (ladder->count)
        return PFAT_OK;
    for (size_t i = pfat_gemm_kernel_count(ladder->gemm); i-- > 0;) {
        pfat_gemm_kernel_info info = PFAT_SIZED(pfat_gemm_kernel_info);
        PF_TRY(pfat_gemm_kernel_at(ladder->gemm, i, &info));
        PF_TRY(add_rung(ladder, info.name, PFAT_GEMM_B_NK));
    }
    return add_rung(ladder, NULL, PFAT_GEMM_B_KN);
}

static const char *layout_name(const pfat_gemm_desc *desc) {
    return desc->b_layout == PFAT_GEMM_B_KN ? "K x N" : "N x K";
}

static void report_json(const gemm_ladder *ladder, pf_json *json) {
    pf_json_string(json, "shape", ladder->shape);
    pf_json_array(json, "kernels");
    for (size_t i = 0; i < ladder->count; i++) {
        const pfat_gemm_desc *desc = pf_gemm_case_desc(ladder->runs[i].test);
        pf_json_object(json, NULL);
        pf_json_string(json, "kernel", ladder->rungs[i].name);
        pf_json_string(json, "b_layout", layout_name(desc));
        pf_json_number(json, "tops", pf_gemm_tops(desc, ladder->rungs[i].timing.median));
        pf_json_timing(json, "us", &ladder->rungs[i].timing);
        pf_json_end(json);
    }
    pf_json_end(json);
}

static pfat_status report_table(const gemm_ladder *ladder) {
    pf_table table = pf_table_start("M x N x K|KERNEL|B|>US|>TOPS");
    for (size_t i = 0; i < ladder->count; i++) {
        const pfat_gemm_desc *desc = pf_gemm_case_desc(ladder->runs[i].test);
        pf_table_cell(&table, "%s", ladder->shape);
        pf_table_cell(&table, "%s", ladder->rungs[i].name);
        pf_table_cell(&table, "%s", layout_name(desc));
        pf_table_cell(&table, "%.1f", ladder->rungs[i].timing.median);
        pf_table_cell(&table, "%.4g", pf_gemm_tops(desc, ladder->rungs[i].timing.median));
    }
    return pf_table_print(&table, stdout, "");
}

static pfat_status climb(gemm_ladder *ladder) {
    PF_TRY(pfat_gemm_create(ladder->bench->device, NULL, &ladder->gemm));
    PF_TRY(add_rungs(ladder));
    PF_TRY(pf_bench_alternate(ladder->rungs, ladder->count, 1, ROUNDS));
    for (size_t i = 0; i < ladder->count; i++)
        PF_TRY(pf_gemm_run_verify(&ladder->runs[i], ladder->rungs[i].name));
    if (!ladder->bench->json)
        return report_table(ladder);
    report_json(ladder, ladder->bench->json);
    return PFAT_OK;
}

pfat_status pf_bench_gemm_ladder(pf_bench *bench) {
    const char *usual = bench->info.type == PFAT_DEVICE_CPU ? "256x256x256" : "4096x4096x4096";
    gemm_ladder ladder = {.bench = bench, .shape = bench->argc > 1 ? bench->argv[1] : usual};
    const pfat_status status = climb(&ladder);
    for (size_t i = 0; i < ladder.count; i++)
        pf_gemm_run_stop(&ladder.runs[i]);
    pf_gemm_case_destroy(ladder.cases[PFAT_GEMM_B_NK]);
    pf_gemm_case_destroy(ladder.cases[PFAT_GEMM_B_KN]);
    pfat_gemm_release(ladder.gemm);
    return status;
}
