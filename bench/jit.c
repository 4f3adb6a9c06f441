/* The speed of kernels that polyfat has compiled from PTX, beside the same PTX under cuModuleLoadData. */
#include "bench/raw_cuda.h"
#include "common/file.h"
#include "common/util.h"
#include "jit_kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 4 << 20, /* floats in each array */
    BYTES = COUNT * sizeof(float),
    BLOCK = 256,
    LAUNCHES = 5, /* in a round */
    WARM_UPS = 3,
    ROUNDS = 15
};

enum {
    DRIVER,
    COLD,
    CACHED,
    SIDES
};

typedef struct workload {
    const char *name;
    unsigned threads;
    int n;
} workload;

static const workload workloads[] = {{"sgemm", 262144, 2048},  {"nbody", 65536, 65536},
                                     {"mandelbrot", COUNT, 0}, {"options", COUNT, 0},
                                     {"waves", COUNT, 0},      {"fast", COUNT, 0}};

typedef struct rig {
    char cache[PATH_MAX];
    pfat_runtime *runtime;
    pfat_device *device;
    pfat_stream *stream;
    pf_raw_cuda cuda;
    pfat_bytes ptx;
    void *raw_module;
    pfat_module *modules[SIDES];
    pfat_event *start, *end;
    pfat_ptr a, b, out;
    uint32_t *outputs[SIDES];
    const workload *work;
} rig;

typedef struct entrant {
    rig *test;
    pfat_kernel *kernel; /* or else */
    void *function;
} entrant;

static pfat_status launch(const entrant *side) {
    rig *test = side->test;
    int n = test->work->n;
    if (side->kernel)
        return PFAT_LAUNCH(side->kernel, test->stream, pfat_cover(test->work->threads, BLOCK), test->a,
                           test->b, test->out, n);
    return pf_raw_cuda_status(test->cuda.launch(side->function, test->work->threads / BLOCK, 1, 1, BLOCK, 1,
                                                1, 0, pfat_stream_native(test->stream),
                                                (void *[]){&test->a, &test->b, &test->out, &n}, NULL));
}

static pfat_status measure(void *context, double *out_ms) {
    const entrant *side = context;
    const rig *test = side->test;
    PF_TRY(pfat_event_record(test->start, test->stream));
    for (int i = 0; i < LAUNCHES; i++)
        PF_TRY(launch(side));
    PF_TRY(pfat_event_record(test->end, test->stream));
    return pfat_event_elapsed(test->start, test->end, out_ms);
}

/* Finds the kernel, and checks that the cache hit or missed as it should, and that the results are the
 * driver's. */
static pfat_status prepare(rig *test, size_t which, entrant *side) {
    const char *name = test->work->name;
    if (which == DRIVER) {
        PF_TRY(pf_raw_cuda_status(test->cuda.function(&side->function, test->raw_module, name)));
    } else {
        pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
        PF_TRY(pfat_module_kernel(test->modules[which], name, &side->kernel));
        PF_TRY(pfat_module_report(test->modules[which], 0, &report));
        if (report.cache_hit != (which == CACHED))
            return pf_fail(PFAT_ERROR_IO, "the cache should have %s", which == CACHED ? "hit" : "missed");
    }
    PF_TRY(pfat_memset(test->stream, test->out, 0xff, BYTES));
    PF_TRY(launch(side));
    PF_TRY(pfat_download(test->stream, test->outputs[which], test->out, BYTES));
    PF_TRY(pfat_sync(test->stream));
    return memcmp(test->outputs[which], test->outputs[DRIVER], BYTES) == 0
               ? PFAT_OK
               : pf_fail(PFAT_ERROR_DRIVER, "the results of %s differ from the driver's", name);
}

static pfat_status compare(pf_bench *bench, rig *test, double *log_speeds) {
    static const char *const names[SIDES] = {"the driver's JIT", "cold", "cached"};
    entrant sides[SIDES];
    pf_contender contenders[SIDES];
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < SIDES; i++) {
        sides[i] = (entrant){.test = test};
        contenders[i] = (pf_contender){.name = names[i], .measure = measure, .context = &sides[i]};
        if (status == PFAT_OK)
            status = prepare(test, i, &sides[i]);
    }
    if (status == PFAT_OK)
        status = pf_bench_alternate(contenders, SIDES, WARM_UPS, ROUNDS);
    for (size_t i = COLD; i < SIDES; i++) {
        if (status == PFAT_OK) {
            char key[64];
            (void)snprintf(key, sizeof key, "%s_%s", test->work->name, names[i]);
            pf_bench_report_pair(bench, key, &contenders[i], &contenders[DRIVER], 1.0 / LAUNCHES);
            *log_speeds += log(contenders[DRIVER].timing.median / contenders[i].timing.median);
        }
        pfat_kernel_release(sides[i].kernel);
    }
    return status;
}

static pfat_status upload_inputs(const rig *test) {
    float *values = (float *)test->outputs[DRIVER];
    const pfat_ptr arrays[] = {test->a, test->b};
    for (size_t which = 0; which < PF_COUNT(arrays); which++) {
        for (size_t i = 0; i < COUNT; i++)
            values[i] = (float)((i + which * COUNT) * 7919 % 10007) / 10007;
        PF_TRY(pfat_upload(test->stream, arrays[which], values, BYTES));
        PF_TRY(pfat_sync(test->stream));
    }
    return PFAT_OK;
}

static pfat_status set_up(pf_bench *bench, rig *test) {
    PF_TRY(pf_scratch_create(test->cache));
    const pfat_runtime_options options = {.struct_size = sizeof options,
                                          .cache = PFAT_SWITCH_ON,
                                          .cache_dir = test->cache,
                                          .cache_read_only_dirs = ""};
    PF_TRY(pfat_runtime_create(&options, &test->runtime));
    PF_TRY(pfat_device_open(test->runtime, bench->which, NULL, &test->device));
    PF_TRY(pfat_device_get_info(test->device, &bench->info));
    PF_TRY(pf_raw_cuda_open(test->device, &test->cuda));
    pf_bench_report_device(bench, &bench->info);
    test->stream = pfat_device_stream(test->device);
    for (size_t i = COLD; i < SIDES; i++)
        PF_TRY(pfat_module_load(test->device, jit_kernels, jit_kernels_size, NULL, &test->modules[i]));
    PF_TRY(pfat_fatbin_read_image(pfat_module_fatbin(test->modules[COLD]), 0, &test->ptx));
    PF_TRY(pf_raw_cuda_status(test->cuda.load(&test->raw_module, test->ptx.data)));
    for (size_t i = 0; i < SIDES; i++) {
        test->outputs[i] = malloc(BYTES);
        if (!test->outputs[i])
            return pf_out_of_memory();
    }
    PF_TRY(pfat_event_create(test->device, &test->start));
    PF_TRY(pfat_event_create(test->device, &test->end));
    PF_TRY(pfat_alloc(test->device, (size_t)3 * BYTES, &test->a));
    test->b = test->a + BYTES;
    test->out = test->b + BYTES;
    return upload_inputs(test);
}

static void tear_down(rig *test) {
    pf_saved_error saved;
    pf_save_error(&saved);
    if (test->a)
        (void)pfat_free(test->device, test->a);
    if (test->raw_module)
        test->cuda.unload(test->raw_module);
    if (test->cuda.context)
        test->cuda.set_context(NULL);
    for (size_t i = 0; i < SIDES; i++) {
        free(test->outputs[i]);
        pfat_module_release(test->modules[i]);
    }
    pfat_bytes_free(&test->ptx);
    pfat_event_release(test->start);
    pfat_event_release(test->end);
    pfat_device_release(test->device);
    pfat_runtime_release(test->runtime);
    if (*test->cache)
        pf_scratch_remove(test->cache);
    pf_restore_error(&saved);
}

pfat_status pf_bench_jit(pf_bench *bench) {
    rig test = {0};
    double log_speeds = 0;
    size_t results = 0;
    pfat_status status = set_up(bench, &test);
    for (size_t i = 0; i < PF_COUNT(workloads) && status == PFAT_OK; i++, results += SIDES - COLD) {
        test.work = &workloads[i];
        status = compare(bench, &test, &log_speeds);
    }
    tear_down(&test);
    PF_TRY(status);
    const double mean = exp(log_speeds / (double)results);
    if (bench->json)
        pf_json_number(bench->json, "geometric_mean", mean);
    else
        printf("geometric mean: %.3fx the peer's speed\n", mean);
    return PFAT_OK;
}
