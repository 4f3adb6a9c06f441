#include "bench/gemm_run.h"

#include "gemm_kernels.h"

enum {
    MOST_COPIES = 1024,
    MOST_LAUNCHES = 4096,
    BLOCK_THREADS = 256,
    SMALL_KERNEL_FLOATS = 4096
};

static pfat_status open_timer(pf_gemm_timer *timer) {
    pfat_device *device = timer->bench->device;
    pfat_module *module = NULL;
    PF_TRY(pfat_gemm_create(device, NULL, &timer->gemm));
    PF_TRY(pf_gemm_peer_open(device, &timer->peer));
    PF_TRY(pfat_event_create(device, &timer->start));
    PF_TRY(pfat_event_create(device, &timer->end));
    PF_TRY(pfat_alloc(device, SMALL_KERNEL_FLOATS * sizeof(float), &timer->scratch));
    PF_TRY(pfat_memset(timer->stream, timer->scratch, 0, SMALL_KERNEL_FLOATS * sizeof(float)));
    PF_TRY(pfat_module_load(device, gemm_kernels, gemm_kernels_size, NULL, &module));
    pfat_status status = pfat_module_kernel(module, "small_kernel", &timer->small_kernel);
    if (status == PFAT_OK)
        status = pfat_module_kernel(module, "compare", &timer->compare);
    pfat_module_release(module);
    return status;
}

pfat_status pf_gemm_with_timer(pf_bench *bench, int cases, pfat_status (*suite)(pf_gemm_timer *timer)) {
    pf_gemm_named_case named;
    for (int i = 1; i < bench->argc && i <= cases; i++)
        PF_TRY(pf_gemm_parse_case(bench->argv[i], &named));
    pf_gemm_timer timer = {.bench = bench,
                           .stream = pfat_device_stream(bench->device),
                           .round_ms = 4,
                           .rotated_bytes = bench->info.type == PFAT_DEVICE_CPU ? 0 : 1 << 30,
                           .most_copies = MOST_COPIES};
    pfat_status status = open_timer(&timer);
    if (status == PFAT_OK)
        status = suite(&timer);
    pf_saved_error error;
    pf_save_error(&error);
    (void)pfat_sync(timer.stream);
    (void)pfat_free(bench->device, timer.scratch);
    pfat_kernel_release(timer.small_kernel);
    pfat_kernel_release(timer.compare);
    pfat_event_release(timer.start);
    pfat_event_release(timer.end);
    pf_gemm_peer_close(timer.peer);
    pfat_gemm_release(timer.gemm);
    pf_restore_error(&error);
    return status;
}

pfat_status pf_gemm_with_comparison(pf_gemm_timer *timer, const char *name,
                                    pfat_status (*measure_case)(pf_gemm_comparison *comparison,
                                                                const char *name, void *context),
                                    void *context) {
    pf_gemm_comparison comparison = {.timer = timer};
    const pfat_status status = measure_case(&comparison, name, context);
    pf_saved_error error;
    pf_save_error(&error);
    (void)pfat_sync(timer->stream);
    for (size_t i = 0; i < comparison.count; i++) {
        pfat_graph_release(comparison.runs[i].graph);
        (void)pfat_free(timer->bench->device, comparison.runs[i].workspace);
    }
    for (size_t i = 0; i < comparison.case_count; i++)
        pf_gemm_case_destroy(comparison.cases[i]);
    pf_restore_error(&error);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s", name);
}

pfat_status pf_gemm_add_case(pf_gemm_comparison *comparison, pf_gemm_case_spec spec,
                             pf_gemm_case **out_case) {
    const pfat_gemm_desc *desc = &spec.desc;
    const double batch = desc->batch ? (double)desc->batch : 1;
    const double m = (double)desc->m * (spec.group_rows ? 1 : batch);
    const double weights = batch * (double)desc->n * (desc->b_layout == PFAT_GEMM_B_INT4 ? 0.5 : 1);
    const double bytes =
        (m + weights) * (double)desc->k + m * (double)desc->n * (double)pfat_gemm_type_size(desc->d_type);
    const double copies = comparison->timer->rotated_bytes / bytes;
    const size_t most = comparison->timer->most_copies;
    spec.copies = copies < (double)most ? (size_t)copies + 1 : most;
    PF_TRY(pf_gemm_case_create(comparison->timer->bench->device, &spec, comparison->timer->gemm, out_case));
    comparison->cases[comparison->case_count++] = *out_case;
    return PFAT_OK;
}

static pfat_gemm_desc desc_of(const pf_gemm_run *run, size_t copy) {
    pfat_gemm_desc desc = pf_gemm_case_copy(run->test, copy);
    desc.flags |= run->flags;
    if (run->kernel) {
        desc.kernel = run->kernel;
        desc.workspace = run->workspace;
        desc.workspace_size = run->workspace_size;
    }
    return desc;
}

static pfat_status enqueue(const pf_gemm_run *run, size_t launches) {
    const pf_gemm_timer *timer = run->timer;
    for (size_t i = 0; i < launches; i++) {
        if (run->in_layer)
            PF_TRY(PFAT_LAUNCH(timer->small_kernel, timer->stream,
                               pfat_cover(SMALL_KERNEL_FLOATS, BLOCK_THREADS), timer->scratch));
        if (!run->test)
            continue;
        const pfat_gemm_desc desc = desc_of(run, i);
        PF_TRY(run->by_peer ? pf_gemm_peer_enqueue(timer->peer, run->algorithm, timer->stream, &desc)
                            : pfat_gemm_i8(timer->gemm, timer->stream, &desc));
    }
    return PFAT_OK;
}

static pfat_status capture(pf_gemm_run *run) {
    pfat_graph_release(run->graph);
    run->graph = NULL;
    if (!pfat_device_can(run->timer->bench->device, PFAT_CAN_GRAPHS))
        return PFAT_OK;
    PF_TRY(pfat_capture_begin(run->timer->stream));
    const pfat_status enqueued = enqueue(run, run->launches);
    const pfat_status captured = pfat_capture_end(run->timer->stream, &run->graph);
    return enqueued != PFAT_OK ? enqueued : captured;
}

static pfat_status measure(void *context, double *out_microseconds) {
    const pf_gemm_run *run = context;
    const pf_gemm_timer *timer = run->timer;
    double ms = 0;
    PF_TRY(pfat_event_record(timer->start, timer->stream));
    PF_TRY(run->graph ? pfat_graph_launch(run->graph, timer->stream) : enqueue(run, run->launches));
    PF_TRY(pfat_event_record(timer->end, timer->stream));
    PF_TRY(pfat_event_elapsed(timer->start, timer->end, &ms));
    *out_microseconds = 1000 * ms / (double)run->launches;
    return PFAT_OK;
}

static pfat_status calibrate(pf_gemm_run *run) {
    pf_gemm_outputs outputs;
    double microseconds = 1;
    PF_TRY(pf_gemm_case_outputs(run->test, &outputs));
    run->launches = outputs.copies;
    PF_TRY(capture(run));
    for (int i = 0; i < 2; i++)
        PF_TRY(measure(run, &microseconds));
    /* Whole turns of the rotation, so that a round does not begin with the copy that ended the last. */
    while (run->launches + outputs.copies <= MOST_LAUNCHES &&
           (double)run->launches * microseconds < 1000 * run->timer->round_ms)
        run->launches += outputs.copies;
    return PFAT_OK;
}

static pfat_status give_workspace(pf_gemm_run *run) {
    pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
    const pfat_gemm_desc desc = desc_of(run, 0);
    PF_TRY(pfat_gemm_prepare(run->timer->gemm, &desc, &plan));
    run->workspace_size = plan.workspace_size;
    return pfat_alloc(run->timer->bench->device, plan.workspace_size, &run->workspace);
}

pfat_status pf_gemm_add_run(pf_gemm_comparison *comparison, pf_gemm_run run, const char *name,
                            pf_gemm_run **out_run) {
    if (comparison->count + 2 > PF_GEMM_MOST_RUNS)
        return pf_fail(PFAT_ERROR_LIMIT, "a comparison takes at most %d runs", PF_GEMM_MOST_RUNS);
    pf_gemm_run *added = &comparison->runs[comparison->count++];
    *added = run;
    added->timer = comparison->timer;
    added->name = name;
    added->graph = NULL;
    added->workspace = 0;
    if (out_run)
        *out_run = added;
    if (run.kernel)
        PF_TRY(give_workspace(added));
    /* Either side may load its kernel on first use. */
    PF_TRY(enqueue(added, 1));
    if (!run.launches)
        PF_TRY(calibrate(added));
    PF_TRY(capture(added));
    if (!run.in_layer || comparison->small_kernel)
        return PFAT_OK;
    /* Many launches, or the start of the graph would count as the kernel's time. */
    const pf_gemm_run alone = {.in_layer = true,
                               .launches = comparison->timer->rotated_bytes > 0 ? MOST_COPIES : 1};
    return pf_gemm_add_run(comparison, alone, "the small kernel", &comparison->small_kernel);
}

pfat_status pf_gemm_add_peer_runs(pf_gemm_comparison *comparison, const pf_gemm_run *like) {
    pf_gemm_peer *peer = comparison->timer->peer;
    int algorithms = 0;
    if (peer)
        PF_TRY(pf_gemm_peer_plan(peer, pf_gemm_case_desc(like->test), &algorithms));
    pf_gemm_run run = {
        .test = like->test, .in_layer = like->in_layer, .launches = like->launches, .by_peer = true};
    for (; run.algorithm < algorithms; run.algorithm++)
        PF_TRY(pf_gemm_add_run(comparison, run, pf_gemm_peer_name(peer), NULL));
    return PFAT_OK;
}

pfat_status pf_gemm_time_runs(pf_gemm_comparison *comparison, int warm_ups, int rounds) {
    pf_contender contenders[PF_GEMM_MOST_RUNS];
    size_t count = 0;
    for (pf_gemm_run *run = comparison->runs; run < comparison->runs + comparison->count; run++)
        if (!run->is_dropped)
            contenders[count++] = (pf_contender){.name = run->name, .measure = measure, .context = run};
    PF_TRY(pf_bench_alternate(contenders, count, warm_ups, rounds));
    for (size_t i = 0; i < count; i++)
        ((pf_gemm_run *)contenders[i].context)->us = contenders[i].timing;
    for (size_t i = 0; i < count; i++) {
        pf_gemm_run *run = contenders[i].context;
        const double small_us = run->in_layer && run->test ? comparison->small_kernel->us.median : 0;
        run->us.median -= small_us;
        run->us.min -= small_us;
        run->us.max -= small_us;
    }
    return PFAT_OK;
}

static size_t faster_peers(const pf_gemm_comparison *comparison, const pf_gemm_run *run) {
    size_t count = 0;
    for (const pf_gemm_run *other = comparison->runs; other < comparison->runs + comparison->count; other++)
        count += other->by_peer && !other->is_dropped && other->in_layer == run->in_layer &&
                 other->us.median < run->us.median;
    return count;
}

void pf_gemm_keep_fastest_peers(pf_gemm_comparison *comparison, size_t count) {
    for (pf_gemm_run *run = comparison->runs; run < comparison->runs + comparison->count; run++)
        if (run->by_peer && faster_peers(comparison, run) >= count)
            run->is_dropped = true;
}

const pf_gemm_run *pf_gemm_fastest_peer(const pf_gemm_comparison *comparison, bool in_layer) {
    for (const pf_gemm_run *run = comparison->runs; run < comparison->runs + comparison->count; run++)
        if (run->by_peer && !run->is_dropped && run->in_layer == in_layer && !faster_peers(comparison, run))
            return run;
    return NULL;
}

/* The device compares, since downloading every copy would take longer than the timing. */
static pfat_status verify(pf_gemm_run *run) {
    const pf_gemm_timer *timer = run->timer;
    pf_gemm_outputs outputs;
    double microseconds = 0;
    int32_t differs = 0;
    PF_TRY(pf_gemm_case_outputs(run->test, &outputs));
    PF_TRY(pf_gemm_case_poison(run->test));
    PF_TRY(measure(run, &microseconds));
    PF_TRY(pfat_memset(timer->stream, timer->scratch, 0, sizeof differs));
    PF_TRY(PFAT_LAUNCH(timer->compare, timer->stream,
                       pfat_cover(8ULL * BLOCK_THREADS * timer->bench->info.compute_units, BLOCK_THREADS),
                       outputs.expected, outputs.first, (uint64_t)outputs.size / 16, (uint64_t)outputs.copies,
                       timer->scratch));
    PF_TRY(pfat_download(timer->stream, &differs, timer->scratch, sizeof differs));
    PF_TRY(pfat_sync(timer->stream));
    if (!differs)
        return PFAT_OK;
    pf_gemm_verdict verdict;
    PF_TRY(pf_gemm_case_check(run->test, &verdict));
    return pf_fail(PFAT_ERROR_DRIVER, "%s is wrong: %s", run->name, verdict.mismatch);
}

pfat_status pf_gemm_verify_runs(pf_gemm_comparison *comparison) {
    for (pf_gemm_run *run = comparison->runs; run < comparison->runs + comparison->count; run++)
        if (run->test && !run->is_dropped)
            PF_TRY(verify(run));
    return PFAT_OK;
}

double pf_gemm_tops(const pfat_gemm_desc *desc, double microseconds) {
    const double products = desc->group_rows || !desc->batch ? 1 : (double)desc->batch;
    return 2e-6 * products * (double)desc->m * (double)desc->n * (double)desc->k / microseconds;
}
