#include "bench/bench.h"
#include "common/util.h"

#include <string.h>

typedef struct suite {
    const char *name;
    pfat_status (*run)(pf_bench *bench);
    bool needs_device;
    const char *summary;
} suite;

static const suite suites[] = {
    {"load", pf_bench_load, false, "[FILE]: loading PTX cold and from the cache, beside the CUDA driver"},
#ifdef HAVE_PTX_KERNELS
    {"jit", pf_bench_jit, false, "kernels that polyfat has compiled from PTX, beside the CUDA driver's"},
#endif
    {"launch", pf_bench_launch, true, "a checked launch, beside cuLaunchKernel"},
#ifdef HAVE_LOWER_FATBIN
    {"lower", pf_bench_lower, true, "kernels lowered from SPIR-V, beside the vendor's build of them"},
#endif
    {"cache", pf_bench_cache, false, "a hit and a store among 10,000 cache entries, beside 10"},
#ifdef HAVE_CPU_FATBIN
    {"cpu", pf_bench_cpu, false, "[KERNEL]: everyday kernels on the CPU, beside PoCL"},
#endif
#ifdef HAVE_GEMM
    {"gemm", pf_bench_gemm, true, "[MxNxK]...: the INT8 GEMM, beside cuBLASLt"},
    {"gemm-ladder", pf_bench_gemm_ladder, true, "[MxNxK [KERNEL]...]: one product by each GEMM kernel"},
    {"gemm-layer", pf_bench_gemm_layer, true, "[MxNxK]...: a layer from bf16, or with 4 bits, beside int8"},
    {"gemm-sweep", pf_bench_gemm_sweep, true, "MxNxK...: the time of each plausible route, for gemm-fit"},
    {"gemm-fit", pf_bench_gemm_fit, false, "SWEEP RATES: fits the GEMM's dispatch to a sweep"},
#endif
};

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2
};

static int usage(FILE *out, int code) {
    (void)fprintf(out, "usage: polyfat-bench [--device D] [--json] [SUITE [ITS OPTIONS]]\n\nWith no suite, "
                       "runs all that can run here.\n\n");
    for (size_t i = 0; i < PF_COUNT(suites); i++)
        (void)fprintf(out, "  %-13s%s\n", suites[i].name, suites[i].summary);
    return code;
}

static pfat_status open_device(pf_bench *bench) {
    PF_TRY(pfat_device_open(NULL, bench->which, NULL, &bench->device));
    PF_TRY(pfat_device_get_info(bench->device, &bench->info));
    pf_bench_report_device(bench, &bench->info);
    return PFAT_OK;
}

static pfat_status run_suite(const suite *chosen, pf_bench bench) {
    if (bench.json)
        pf_json_object(bench.json, chosen->name);
    else
        printf("== %s\n", chosen->name);
    (void)fflush(stdout);
    pfat_status status = chosen->needs_device ? open_device(&bench) : PFAT_OK;
    if (status == PFAT_OK)
        status = chosen->run(&bench);
    if (status != PFAT_OK)
        (void)fprintf(stderr, "polyfat-bench: %s %s: %s\n", chosen->name,
                      status == PFAT_ERROR_UNSUPPORTED ? "is skipped" : "failed", pfat_last_error());
    pfat_device_release(bench.device);
    if (bench.json)
        pf_json_end(bench.json);
    return status;
}

/* With no name, runs every suite, and a skipped one is no failure. */
static int run_suites(const char *name, pf_bench bench) {
    int code = 0;
    for (size_t i = 0; i < PF_COUNT(suites); i++) {
        if (name && strcmp(name, suites[i].name) != 0)
            continue;
        char *bare[] = {(char *)suites[i].name, NULL};
        pf_bench own = bench;
        if (!name) {
            own.argc = 1;
            own.argv = bare;
        }
        const pfat_status status = run_suite(&suites[i], own);
        if (status != PFAT_OK && (name || status != PFAT_ERROR_UNSUPPORTED))
            code = EXIT_FAILED;
    }
    return code;
}

static bool is_suite(const char *name) {
    for (size_t i = 0; i < PF_COUNT(suites); i++)
        if (strcmp(name, suites[i].name) == 0)
            return true;
    return false;
}

int main(int argc, char **argv) {
    pf_bench bench = {.which = "best", .info = PFAT_SIZED(pfat_device_info)};
    bool as_json = false;
    int next = 1;
    for (; next < argc && argv[next][0] == '-'; next++) {
        if (strcmp(argv[next], "--help") == 0)
            return usage(stdout, 0);
        if (strcmp(argv[next], "--json") == 0)
            as_json = true;
        else if (strcmp(argv[next], "--device") == 0 && next + 1 < argc)
            bench.which = argv[++next];
        else
            return usage(stderr, EXIT_USAGE);
    }
    if (argv[next] && !is_suite(argv[next]))
        return usage(stderr, EXIT_USAGE);
    bench.argc = argc - next;
    bench.argv = argv + next;

    pf_json json = {0};
    if (as_json) {
        json = pf_json_start(stdout);
        bench.json = &json;
    }
    const int code = run_suites(argv[next], bench);
    if (as_json)
        pf_json_end(&json);
    return code;
}
