/* The cpu driver beside PoCL: the same source on the same cores, and the time to a first launch. */
#include "bench/bench.h"
#include "common/util.h"

#include "cpu_fatbin.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 1 << 22, /* floats in each buffer */
    WARM_UPS = 2,
    ROUNDS = 9
};

typedef struct workload {
    const char *kernel;
    uint32_t grid[2];
    uint32_t block[2];
    int n;
} workload;

static const workload workloads[] = {
    {"saxpy", {COUNT / 256, 1}, {256, 1}, COUNT},
    {"grid_stride", {64, 1}, {256, 1}, COUNT},
    {"stencil", {64, 256}, {32, 8}, 2048},
    {"tiled_gemm", {24, 24}, {16, 16}, 384},
    {"reduction", {COUNT / 256, 1}, {256, 1}, COUNT},
    {"warp_reduction", {4096, 1}, {256, 1}, 0},
    {"scan", {4096, 1}, {256, 1}, 0},
    {"softmax", {256, 1}, {256, 1}, 4096},
    {"histogram", {64, 1}, {256, 1}, COUNT},
    {"sgemm", {64, 1}, {256, 1}, 512},
    {"nbody", {16, 1}, {256, 1}, 4096},
    {"mandelbrot", {2048, 1}, {256, 1}, 0},
    {"options", {128, 1}, {256, 1}, 0},
    {"waves", {32, 1}, {256, 1}, 0},
    {"fast", {32, 1}, {256, 1}, 0},
};

typedef struct side {
    const char *which;
    pfat_device *device;
    pfat_module *module;
    pfat_kernel *kernel;
    pfat_ptr buffers[3];
    const workload *work;
} side;

static pfat_status open_side(side *self) {
    PF_TRY(pfat_device_open(NULL, self->which, NULL, &self->device));
    return pfat_module_load(self->device, cpu_fatbin, cpu_fatbin_size, NULL, &self->module);
}

static void close_side(side *self) {
    for (size_t i = 0; self->device && i < PF_COUNT(self->buffers); i++)
        pfat_free(self->device, self->buffers[i]);
    pfat_kernel_release(self->kernel);
    pfat_module_release(self->module);
    pfat_device_release(self->device);
}

static pfat_status fill_inputs(side *self) {
    uint32_t state = 1;
    for (size_t i = 0; i < PF_COUNT(self->buffers); i++) {
        PF_TRY(pfat_alloc_managed(self->device, COUNT * sizeof(float), &self->buffers[i]));
        float *values = (float *)(uintptr_t)self->buffers[i];
        for (size_t k = 0; k < COUNT; k++) {
            state = state * 1664525U + 1013904223U;
            values[k] = (float)(state >> 8) * 0x1p-24F;
        }
    }
    return PFAT_OK;
}

static pfat_status run_once(void *context, double *out_ms) {
    const side *self = context;
    const workload *work = self->work;
    const pfat_launch_config config = {.struct_size = sizeof config,
                                       .grid = {work->grid[0], work->grid[1], 1},
                                       .block = {work->block[0], work->block[1], 1}};
    pfat_stream *stream = pfat_device_stream(self->device);
    const uint64_t start = pf_now_ns();
    PF_TRY(PFAT_LAUNCH(self->kernel, stream, config, self->buffers[0], self->buffers[1], self->buffers[2],
                       work->n));
    PF_TRY(pfat_sync(stream));
    *out_ms = pf_ms_since(start);
    return PFAT_OK;
}

/* A few results may differ, since mandelbrot magnifies the last bit. */
static pfat_status compare_results(const side sides[2]) {
    const float *ours = (const float *)(uintptr_t)sides[0].buffers[2];
    const float *theirs = (const float *)(uintptr_t)sides[1].buffers[2];
    size_t differing = 0;
    size_t written = 0;
    for (size_t i = 0; i < COUNT; i++) {
        differing += !(fabsf(ours[i] - theirs[i]) <= 1e-3F * (fabsf(theirs[i]) + 1e-3F));
        written += ours[i] != 0;
    }
    if (written == 0 || differing > written / 100)
        return pf_fail(PFAT_ERROR_DRIVER, "%s: %zu of %zu results differ", sides[0].work->kernel, differing,
                       written);
    return PFAT_OK;
}

static pfat_status race(pf_bench *bench, side sides[2], const workload *work, double *out_speed) {
    pf_contender contenders[] = {{"cpu", run_once, &sides[0], {0}}, {"PoCL", run_once, &sides[1], {0}}};
    for (side *each = sides; each < sides + 2; each++) {
        each->work = work;
        pfat_kernel_release(each->kernel);
        PF_TRY(pfat_module_kernel(each->module, work->kernel, &each->kernel));
        memset((void *)(uintptr_t)each->buffers[2], 0, COUNT * sizeof(float));
    }
    PF_TRY(pf_bench_alternate(contenders, 2, WARM_UPS, ROUNDS));
    PF_TRY(compare_results(sides));
    pf_bench_report_pair(bench, work->kernel, &contenders[0], &contenders[1], 1);
    *out_speed = contenders[1].timing.median / contenders[0].timing.median;
    return PFAT_OK;
}

/* The first time in the process, from nothing to the end of a kernel. */
static pfat_status time_start(side *self, double *out_ms) {
    static const workload empty = {"saxpy", {1, 1}, {256, 1}, 0};
    const uint64_t start = pf_now_ns();
    self->work = &empty;
    PF_TRY(open_side(self));
    PF_TRY(pfat_module_kernel(self->module, empty.kernel, &self->kernel));
    PF_TRY(run_once(self, out_ms));
    *out_ms = pf_ms_since(start);
    return PFAT_OK;
}

static pfat_status run_all(pf_bench *bench, side sides[2]) {
    pf_contender starts[] = {{.name = "cpu"}, {.name = "PoCL"}};
    for (size_t i = 0; i < 2; i++) {
        double ms = 0;
        const pfat_status status = time_start(&sides[i], &ms);
        if (status != PFAT_OK && !sides[i].device)
            return pf_fail_within(PFAT_ERROR_UNSUPPORTED, "it needs PoCL, named in POLYFAT_OPENCL_LIBRARY");
        PF_TRY(status);
        starts[i].timing = pf_timing_of(&ms, 1);
        PF_TRY(fill_inputs(&sides[i]));
    }
    PF_TRY(pfat_device_get_info(sides[0].device, &bench->info));
    pf_bench_report_device(bench, &bench->info);
    pf_bench_report_pair(bench, "first_launch", &starts[0], &starts[1], 1);
    double logarithms = 0;
    int count = 0;
    for (const workload *work = workloads; work < workloads + PF_COUNT(workloads); work++) {
        double speed = 1;
        if (bench->argc > 1 && strcmp(bench->argv[1], work->kernel) != 0)
            continue;
        PF_TRY(race(bench, sides, work, &speed));
        logarithms += log(speed);
        count++;
    }
    if (!count)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "there is no kernel '%s'", bench->argv[1]);
    if (bench->json)
        pf_json_number(bench->json, "geometric_mean", exp(logarithms / count));
    else
        printf("geometric mean: %.2fx\n", exp(logarithms / count));
    return PFAT_OK;
}

pfat_status pf_bench_cpu(pf_bench *bench) {
    side sides[] = {{.which = "cpu:0"}, {.which = "opencl"}};
    const pfat_status status = run_all(bench, sides);
    pf_saved_error saved;
    pf_save_error(&saved);
    close_side(&sides[0]);
    close_side(&sides[1]);
    pf_restore_error(&saved);
    return status;
}
