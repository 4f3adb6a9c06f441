/* Kernels lowered from SPIR-V, beside the vendor's own build of the same source. */
#include "bench/bench.h"
#include "common/util.h"
#include "lower_fatbin.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 8192, /* of the matrix; its elements take 256 MiB, which no L2 holds */
    COUNT = SIDE * SIDE,
    BLOCK = 256,
    REDUCE_BLOCKS_PER_UNIT = 8,
    LAUNCHES = 10, /* in a round */
    WARM_UPS = 2,
    ROUNDS = 15
};

typedef struct rig {
    pfat_stream *stream;
    uint32_t compute_units;
    pfat_module *modules[2]; /* lowered, then native */
    pfat_event *start, *end;
    pfat_ptr in, out;
    float *input, *output;
} rig;

typedef struct workload {
    const char *name;
    pfat_status (*launch)(const rig *test, pfat_kernel *kernel);
    bool (*is_right)(const rig *test); /* after one launch on a zeroed output */
} workload;

typedef struct entrant {
    const rig *test;
    const workload *work;
    pfat_kernel *kernel;
} entrant;

static pfat_status launch_saxpy(const rig *test, pfat_kernel *kernel) {
    return PFAT_LAUNCH(kernel, test->stream, pfat_cover(COUNT, BLOCK), 2.0F, test->in, test->out,
                       (unsigned)COUNT);
}

static bool saxpy_is_right(const rig *test) {
    for (size_t i = 0; i < COUNT; i++)
        if (test->output[i] != 2 * test->input[i])
            return false;
    return true;
}

static pfat_status launch_transpose(const rig *test, pfat_kernel *kernel) {
    const pfat_launch_config config = {
        .struct_size = sizeof config, .grid = {SIDE / 32, SIDE / 32}, .block = {32, 8}};
    return PFAT_LAUNCH(kernel, test->stream, config, test->in, test->out, (unsigned)SIDE, (unsigned)SIDE);
}

static float input_value(size_t index) {
    return (float)(index % 1000003);
}

static bool transpose_is_right(const rig *test) {
    for (size_t i = 0; i < COUNT; i++)
        if (test->output[i] != input_value((i % SIDE * SIDE) + (i / SIDE)))
            return false;
    return true;
}

static pfat_status launch_reduce(const rig *test, pfat_kernel *kernel) {
    const uint64_t threads = (uint64_t)test->compute_units * REDUCE_BLOCKS_PER_UNIT * BLOCK;
    return PFAT_LAUNCH(kernel, test->stream, pfat_cover(threads, BLOCK), test->in, test->out,
                       (unsigned)COUNT);
}

static uint32_t bits_of(const float *value) {
    uint32_t bits = 0;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

static bool reduce_is_right(const rig *test) {
    uint32_t sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += bits_of(&test->input[i]);
    return bits_of(test->output) == sum;
}

static pfat_status verify(const entrant *side, const char *name) {
    const rig *test = side->test;
    PF_TRY(pfat_memset(test->stream, test->out, 0, COUNT * sizeof(float)));
    PF_TRY(side->work->launch(test, side->kernel));
    PF_TRY(pfat_download(test->stream, test->output, test->out, COUNT * sizeof(float)));
    PF_TRY(pfat_sync(test->stream));
    return side->work->is_right(test)
               ? PFAT_OK
               : pf_fail(PFAT_ERROR_DRIVER, "the %s %s is wrong", name, side->work->name);
}

static pfat_status measure(void *context, double *out_ms) {
    const entrant *side = context;
    const rig *test = side->test;
    PF_TRY(pfat_event_record(test->start, test->stream));
    for (int i = 0; i < LAUNCHES; i++)
        PF_TRY(side->work->launch(test, side->kernel));
    PF_TRY(pfat_event_record(test->end, test->stream));
    return pfat_event_elapsed(test->start, test->end, out_ms);
}

static pfat_status compare(pf_bench *bench, const rig *test, const workload *work) {
    entrant sides[2] = {{test, work, NULL}, {test, work, NULL}};
    pf_contender contenders[2] = {{.name = "lowered", .measure = measure, .context = &sides[0]},
                                  {.name = "native", .measure = measure, .context = &sides[1]}};
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < 2 && status == PFAT_OK; i++) {
        status = pfat_module_kernel(test->modules[i], work->name, &sides[i].kernel);
        if (status == PFAT_OK)
            status = verify(&sides[i], contenders[i].name);
    }
    if (status == PFAT_OK)
        status = pf_bench_alternate(contenders, 2, WARM_UPS, ROUNDS);
    if (status == PFAT_OK)
        pf_bench_report_pair(bench, work->name, &contenders[0], &contenders[1], 1.0 / LAUNCHES);
    pfat_kernel_release(sides[0].kernel);
    pfat_kernel_release(sides[1].kernel);
    return status;
}

static pfat_status load(const pf_bench *bench, pfat_image_kind kind, pfat_module **out_module) {
    const pfat_module_options options = {.struct_size = sizeof options, .force_kind = kind};
    const pfat_status status =
        pfat_module_load(bench->device, lower_fatbin, lower_fatbin_size, &options, out_module);
    return status == PFAT_ERROR_NO_IMAGE ? PFAT_ERROR_UNSUPPORTED : status;
}

static pfat_status set_up(const pf_bench *bench, rig *test) {
    const bool is_cuda = strcmp(bench->info.backend, "cuda") == 0;
    if (!is_cuda && strcmp(bench->info.backend, "hip") != 0)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "its peer is native code for an NVIDIA or AMD GPU, and %s is neither", bench->info.id);
    PF_TRY(load(bench, PFAT_IMAGE_SPIRV, &test->modules[0]));
    PF_TRY(load(bench, is_cuda ? PFAT_IMAGE_CUBIN : PFAT_IMAGE_HSACO, &test->modules[1]));
    PF_TRY(pfat_event_create(bench->device, &test->start));
    PF_TRY(pfat_event_create(bench->device, &test->end));
    PF_TRY(pfat_alloc(bench->device, COUNT * sizeof(float), &test->in));
    PF_TRY(pfat_alloc(bench->device, COUNT * sizeof(float), &test->out));
    test->input = malloc(COUNT * sizeof(float));
    test->output = malloc(COUNT * sizeof(float));
    if (!test->input || !test->output)
        return pf_out_of_memory();
    for (size_t i = 0; i < COUNT; i++)
        test->input[i] = input_value(i);
    PF_TRY(pfat_upload(test->stream, test->in, test->input, COUNT * sizeof(float)));
    return pfat_sync(test->stream);
}

static void tear_down(const pf_bench *bench, const rig *test) {
    pf_saved_error saved;
    pf_save_error(&saved);
    (void)pfat_sync(test->stream);
    (void)pfat_free(bench->device, test->in);
    (void)pfat_free(bench->device, test->out);
    pf_restore_error(&saved);
    free(test->input);
    free(test->output);
    pfat_event_release(test->start);
    pfat_event_release(test->end);
    pfat_module_release(test->modules[0]);
    pfat_module_release(test->modules[1]);
}

pfat_status pf_bench_lower(pf_bench *bench) {
    static const workload workloads[] = {
        {"saxpy", launch_saxpy, saxpy_is_right},
        {"transpose", launch_transpose, transpose_is_right},
        {"reduce", launch_reduce, reduce_is_right},
    };
    rig test = {.stream = pfat_device_stream(bench->device), .compute_units = bench->info.compute_units};
    pfat_status status = set_up(bench, &test);
    for (size_t i = 0; i < PF_COUNT(workloads) && status == PFAT_OK; i++)
        status = compare(bench, &test, &workloads[i]);
    tear_down(bench, &test);
    return status;
}
