/* The host's cost of one launch. Both sides launch the same do-nothing kernel into the same stream. */
#include "bench/raw_cuda.h"
#include "common/util.h"

#include <string.h>

/* Few enough to fit the driver's queue, so that the host never waits for the GPU. */
enum {
    LAUNCHES = 500,
    ROUNDS = 301,
    WARM_UPS = 10,
    THREADS = 32
};

static const char ptx[] =
    ".version 7.0\n.target sm_52\n.address_size 64\n"
    ".visible .entry nothing(.param .u64 data, .param .f32 factor, .param .u32 count) { ret; }\n";

typedef struct sides {
    pf_raw_cuda cuda;
    pfat_stream *stream;
    pfat_kernel *kernel;
    void *function;
    void *context; /* the calling thread's, while polyfat launches */
} sides;

static pfat_status measure_polyfat(void *context, double *out_ms) {
    const sides *both = context;
    PF_TRY(pf_raw_cuda_status(both->cuda.set_context(both->context)));
    const uint64_t start = pf_now_ns();
    for (int i = 0; i < LAUNCHES; i++)
        PF_TRY(PFAT_LAUNCH(both->kernel, both->stream, pfat_cover(THREADS, THREADS), (pfat_ptr)0, 2.0F, i));
    *out_ms = pf_ms_since(start) / LAUNCHES;
    return pfat_sync(both->stream);
}

static pfat_status measure_raw(void *context, double *out_ms) {
    const sides *both = context;
    PF_TRY(pf_raw_cuda_status(both->cuda.set_context(both->cuda.context)));
    void *stream = pfat_stream_native(both->stream);
    pfat_ptr data = 0;
    float factor = 2.0F;
    int result = 0;
    const uint64_t start = pf_now_ns();
    for (int i = 0; i < LAUNCHES && !result; i++)
        result = both->cuda.launch(both->function, 1, 1, 1, THREADS, 1, 1, 0, stream,
                                   (void *[]){&data, &factor, &i}, NULL);
    *out_ms = pf_ms_since(start) / LAUNCHES;
    PF_TRY(pf_raw_cuda_status(result));
    return pfat_sync(both->stream);
}

static pfat_status compare(pf_bench *bench, sides *both) {
    sides bare = *both;
    both->context = both->cuda.context;
    pf_contender contenders[] = {
        {.name = "cuLaunchKernel", .measure = measure_raw, .context = both},
        {.name = "PFAT_LAUNCH, with no current context", .measure = measure_polyfat, .context = &bare},
        {.name = "PFAT_LAUNCH, with the context current", .measure = measure_polyfat, .context = both},
    };
    PF_TRY(pf_bench_alternate(contenders, PF_COUNT(contenders), WARM_UPS, ROUNDS));
    pf_bench_report_pair(bench, "no_context", &contenders[1], &contenders[0], 1);
    pf_bench_report_pair(bench, "context_current", &contenders[2], &contenders[0], 1);
    return PFAT_OK;
}

pfat_status pf_bench_launch(pf_bench *bench) {
    sides both = {.stream = pfat_device_stream(bench->device)};
    PF_TRY(pf_raw_cuda_open(bench->device, &both.cuda));
    void *raw_module = NULL;
    PF_TRY(pf_raw_cuda_status(both.cuda.load(&raw_module, ptx)));
    pfat_module *module = NULL;
    pfat_status status = pf_raw_cuda_status(both.cuda.function(&both.function, raw_module, "nothing"));
    if (status == PFAT_OK)
        status = pfat_module_load(bench->device, ptx, strlen(ptx), NULL, &module);
    if (status == PFAT_OK)
        status = pfat_module_kernel(module, "nothing", &both.kernel);
    if (status == PFAT_OK)
        status = compare(bench, &both);
    pfat_kernel_release(both.kernel);
    pfat_module_release(module);
    both.cuda.set_context(both.cuda.context);
    both.cuda.unload(raw_module);
    both.cuda.set_context(NULL);
    return status;
}
