#include "bench/gemm_run.h"

#include <stdlib.h>

enum {
    MOST_COPIES = 1024,
    MOST_LAUNCHES = 4096
};

size_t pf_gemm_copies(const pfat_device_info *info, const pfat_gemm_desc *desc) {
    if (info->type == PFAT_DEVICE_CPU)
        return 1;
    const double rotated_bytes = 1 << 30;
    const double m = (double)desc->m;
    const double n = (double)desc->n;
    const double copies = rotated_bytes / ((m + n) * (double)desc->k + 4 * m * n);
    return copies < MOST_COPIES ? (size_t)copies + 1 : MOST_COPIES;
}

static pfat_status enqueue(const pf_gemm_run *run, size_t launches) {
    pfat_stream *stream = pfat_device_stream(run->device);
    for (size_t i = 0; i < launches; i++) {
        pfat_gemm_desc desc = pf_gemm_case_copy(run->test, i);
        desc.flags |= run->flags;
        desc.kernel = run->kernel;
        PF_TRY(run->peer ? pf_gemm_peer_enqueue(run->peer, run->algorithm, stream, &desc)
                         : pfat_gemm_i8(run->gemm, stream, &desc));
    }
    return PFAT_OK;
}

pfat_status pf_gemm_run_start(pf_gemm_run *run) {
    pfat_stream *stream = pfat_device_stream(run->device);
    PF_TRY(pfat_event_create(run->device, &run->start));
    PF_TRY(pfat_event_create(run->device, &run->end));
    /* Either side may load its kernel on first use. */
    PF_TRY(enqueue(run, 1));
    if (!pfat_device_can(run->device, PFAT_CAN_GRAPHS))
        return PFAT_OK;
    PF_TRY(pfat_capture_begin(stream));
    const pfat_status enqueued = enqueue(run, run->launches);
    const pfat_status captured = pfat_capture_end(stream, &run->graph);
    return enqueued != PFAT_OK ? enqueued : captured;
}

void pf_gemm_run_stop(pf_gemm_run *run) {
    pfat_graph_release(run->graph);
    pfat_event_release(run->start);
    pfat_event_release(run->end);
    run->graph = NULL;
    run->start = run->end = NULL;
}

static pfat_status measure(void *context, double *out_microseconds) {
    pf_gemm_run *run = context;
    pfat_stream *stream = pfat_device_stream(run->device);
    double ms = 0;
    PF_TRY(pfat_event_record(run->start, stream));
    PF_TRY(run->graph ? pfat_graph_launch(run->graph, stream) : enqueue(run, run->launches));
    PF_TRY(pfat_event_record(run->end, stream));
    PF_TRY(pfat_event_elapsed(run->start, run->end, &ms));
    *out_microseconds = 1000 * ms / (double)run->launches;
    return PFAT_OK;
}

pfat_status pf_gemm_run_calibrate(pf_gemm_run *run, size_t copies, double round_ms) {
    double microseconds = 1;
    run->launches = copies;
    pfat_status status = pf_gemm_run_start(run);
    for (int i = 0; i < 2 && status == PFAT_OK; i++)
        status = measure(run, &microseconds);
    pf_gemm_run_stop(run);
    /* Whole turns of the rotation, so that a round does not begin with the copy that ended the last. */
    while (run->launches + copies <= MOST_LAUNCHES && (double)run->launches * microseconds < 1000 * round_ms)
        run->launches += copies;
    return status;
}

pf_contender pf_gemm_run_contender(pf_gemm_run *run, const char *name) {
    return (pf_contender){.name = name, .measure = measure, .context = run};
}

pfat_status pf_gemm_run_verify(pf_gemm_run *run, const char *name) {
    double microseconds = 0;
    pf_gemm_verdict verdict;
    PF_TRY(pf_gemm_case_poison(run->test));
    PF_TRY(measure(run, &microseconds));
    PF_TRY(pf_gemm_case_check(run->test, &verdict));
    return verdict.exact ? PFAT_OK : pf_fail(PFAT_ERROR_DRIVER, "%s is wrong: %s", name, verdict.mismatch);
}

double pf_gemm_tops(const pfat_gemm_desc *desc, double microseconds) {
    return 2e-6 * (double)desc->m * (double)desc->n * (double)desc->k / microseconds;
}

pfat_status pf_gemm_parse_shape(const char *text, pfat_gemm_desc *out_desc) {
    int64_t sizes[3];
    const char *next = text;
    for (int i = 0; i < 3; i++) {
        char *end = NULL;
        sizes[i] = strtoll(next, &end, 10);
        if (sizes[i] < 1 || *end != (i < 2 ? 'x' : '\0'))
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                           "'%s' is not a shape; write MxNxK, as in 16x8192x4096", text);
        next = end + 1;
    }
    *out_desc = (pfat_gemm_desc){.m = sizes[0], .n = sizes[1], .k = sizes[2]};
    return PFAT_OK;
}
