/* The suite "gemm-sweep CASE...": times the plausible routes of each case, and prints them for gemm-fit.
 *
 * The output has a line "machine UNITS SHARED_BYTES RESIDENT_CLUSTERS NAME". Then each case has a line "case
 * TEXT", and a line "ROUTE CHAINED_US LAYER_US" for each route, in the order of their estimates. */
#include "bench/gemm_routes.h"
#include "bench/gemm_run.h"
#include "kernels/host/handle.h"
#include "kernels/host/validate.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum {
    MOST_LISTED = 2048,
    MOST_TIMED = 64,
    FASTEST = 8,        /* routes are timed if the estimates put them among this many... */
    BEST_OF_KERNEL = 3, /* ...or among this many of their kernel's, and not hopeless */
    ROUNDS = 3
};

static const double hopeless = 1.4;

typedef struct route_list {
    pf_gemm_route routes[MOST_LISTED];
    size_t count;
} route_list;

pfat_status pf_gemm_case_args(const pf_gemm_case_spec *spec, pf_gemm_args *out_args) {
    const pfat_ptr somewhere = 1 << 20;
    pfat_gemm_desc desc = pf_gemm_spec_desc(spec);
    desc.scale_a = spec->epilogue & PF_GEMM_SCALE_A && !desc.a_type ? somewhere : 0;
    desc.scale_b = spec->epilogue & PF_GEMM_SCALE_B ? somewhere : 0;
    desc.bias = spec->epilogue & PF_GEMM_BIAS ? somewhere : 0;
    desc.residual = spec->epilogue & PF_GEMM_RESIDUAL ? somewhere : 0;
    desc.group_rows = spec->group_rows ? somewhere : 0;
    return pf_gemm_make_args(&desc, out_args);
}

static void append(void *context, const pf_gemm_route *route) {
    route_list *list = context;
    if (list->count < MOST_LISTED)
        list->routes[list->count++] = *route;
}

static int by_estimate(const void *left, const void *right) {
    const double a = ((const pf_gemm_route *)left)->us;
    const double b = ((const pf_gemm_route *)right)->us;
    return (a > b) - (a < b);
}

static pfat_status list_routes(const pfat_gemm *gemm, const pf_gemm_case_spec *spec, route_list *list) {
    const pf_gemm_machine machine = pf_gemm_machine_of(gemm);
    pf_gemm_args args;
    PF_TRY(pf_gemm_case_args(spec, &args));
    const uint64_t kernels = pf_gemm_candidates(&machine, &args, spec->desc.kernel, PF_GEMM_ANY_SCRATCH);
    list->count = 0;
    for (size_t i = 0; i < pf_gemm_kernels_count; i++)
        if (kernels >> i & 1)
            pf_gemm_visit_routes(&(pf_gemm_job){&machine, &pf_gemm_kernels[i], &args}, PF_GEMM_ANY_SCRATCH,
                                 append, list);
    qsort(list->routes, list->count, sizeof *list->routes, by_estimate);

    size_t of_kernel[PF_GEMM_MAX_KERNELS] = {0};
    size_t kept = 0;
    for (size_t i = 0; i < list->count && kept < MOST_TIMED; i++) {
        const pf_gemm_route route = list->routes[i];
        const bool is_among_its_best = of_kernel[route.kernel - pf_gemm_kernels]++ < BEST_OF_KERNEL;
        if ((i < FASTEST || is_among_its_best) && route.us < hopeless * list->routes[0].us)
            list->routes[kept++] = route;
    }
    list->count = kept;
    return PFAT_OK;
}

static pfat_status measure_case(pf_gemm_comparison *comparison, const char *name, void *context) {
    route_list *list = context;
    pf_gemm_named_case named;
    pf_gemm_route_name names[MOST_TIMED];
    pf_gemm_run *runs[MOST_TIMED][2];
    pf_gemm_run run = {0};
    PF_TRY(pf_gemm_parse_case(name, &named));
    PF_TRY(pf_gemm_add_case(comparison, named.spec, &run.test));
    PF_TRY(list_routes(comparison->timer->gemm, &named.spec, list));
    for (size_t i = 0; i < list->count; i++) {
        names[i] = pf_gemm_name_route(&list->routes[i]);
        run.kernel = names[i].text;
        for (int in_layer = 0; in_layer < 2; in_layer++) {
            run.in_layer = in_layer;
            PF_TRY(pf_gemm_add_run(comparison, run, run.kernel, &runs[i][in_layer]));
            run.launches = runs[0][0]->launches;
        }
    }
    PF_TRY(pf_gemm_time_runs(comparison, 1, ROUNDS));
    PF_TRY(pf_gemm_verify_runs(comparison));

    printf("case %s\n", name);
    for (size_t i = 0; i < list->count; i++)
        printf("%s %.2f %.2f\n", names[i].text, runs[i][0]->us.median, runs[i][1]->us.median);
    (void)fflush(stdout);
    return PFAT_OK;
}

static pfat_status run_suite(pf_gemm_timer *timer) {
    static route_list list;
    const pf_bench *bench = timer->bench;
    timer->round_ms = 0.3;
    timer->most_copies = 100;

    /* Loading a kernel that uses clusters has the device asked for its residency. */
    PF_TRY(pfat_gemm_prepare(
        timer->gemm, &(pfat_gemm_desc){sizeof(pfat_gemm_desc), .m = 4096, .n = 4096, .k = 4096}, NULL));
    const pf_gemm_machine machine = pf_gemm_machine_of(timer->gemm);
    printf("machine %d %d 0x%" PRIx64 " %s\n", machine.compute_units, machine.shared_bytes,
           machine.resident_clusters, bench->info.name);
    for (int i = 1; i < bench->argc; i++)
        PF_TRY(pf_gemm_with_comparison(timer, bench->argv[i], measure_case, &list));
    return PFAT_OK;
}

pfat_status pf_bench_gemm_sweep(pf_bench *bench) {
    if (bench->argc < 2 || bench->json)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "it needs cases, such as those of bench/gemm_sweep.txt, and prints no JSON");
    return pf_gemm_with_timer(bench, INT_MAX, run_suite);
}
