#include "compilers/source.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/harness/run_report.h"
#include "tools/polyfat/harness/trace.h"
#include "tools/polyfat/session.h"
#include "tools/polyfat/values.h"

#include <string.h>

typedef struct run_job {
    trial_plan plan;
    run_report report;
    const char *device; /* of the trial at hand */
    bool on_several;
    char reference[32];
    pf_buffer timeline;
} run_job;

/* With several devices, each has a file of its own: "out.bin.cuda0", or "out.cuda0.npy". */
static pfat_status save_buffer(const run_job *job, const trial_result *result, size_t position) {
    const char *given = job->plan.args.items[position].save_path;
    const char *ending = given + strlen(given) - (is_npy_name(given) ? strlen(".npy") : 0);
    pf_buffer path = {0};
    pf_buffer_printf(&path, "%.*s", (int)(ending - given), given);
    if (job->on_several)
        pf_buffer_printf(&path, ".%s%s", result->device.backend, strchrnul(result->device.id, ':') + 1);
    pf_buffer_printf(&path, "%s", ending);
    const pfat_status status = path.failed
                                   ? pf_out_of_memory()
                                   : write_array(pf_buffer_text(&path), &result->buffers[position].contents);
    pf_buffer_free(&path);
    return status;
}

/* Devices may differ for good reasons, so that is a failure only if the comparison was asked for. */
static pfat_status check_result(const run_job *job, const trial_result *result) {
    const invocation *call = job->plan.call;
    const bool asked = has_option(call, "reference") || has_option(call, "check") ||
                       has_option(call, "rtol") || has_option(call, "atol");
    for (size_t i = 0; i < result->buffer_count; i++) {
        if (!result->buffers[i].difference.mismatches)
            continue;
        const pfat_status status =
            pf_fail(PFAT_ERROR_CORRUPT, "buffer %zu is not as %s has it: %s", i + 1,
                    expected_from(&job->report, i), pf_buffer_text(&result->buffers[i].verdict));
        if (asked || job->plan.args.items[i].expect_path)
            return status;
        warn(call, "%s: %s", result->device.id, pfat_last_error());
    }
    return PFAT_OK;
}

static pfat_status use_result(run_job *job, trial_result *result) {
    add_to_timeline(&job->timeline, &result->device, &result->spans);
    for (size_t i = 0; i < result->buffer_count; i++)
        if (job->plan.args.items[i].save_path)
            PF_TRY(save_buffer(job, result, i));
    PF_TRY(report_run(&job->report, result));
    PF_TRY(check_result(job, result));
    if (!*job->reference) {
        memcpy(job->reference, result->device.id, sizeof job->reference);
        use_as_reference(&job->plan, result);
    }
    return PFAT_OK;
}

static pfat_status open_and_try(worker *self, pfat_runtime *runtime, void *context) {
    const run_job *job = context;
    pfat_device *device = NULL;
    PF_TRY(pfat_device_open(runtime, job->device, NULL, &device));
    const pfat_status status = send_trial(self, &job->plan, device);
    pfat_device_release(device);
    return status;
}

static pfat_status run_on(const char *device, void *context) {
    run_job *job = context;
    if (strcmp(device, job->reference) == 0)
        return PFAT_OK;
    job->device = device;
    worker process = {.call = job->plan.call, .timeout_s = job->plan.timeout_s};
    trial_result result = {0};
    pfat_status status = worker_start(&process, open_and_try, job);
    if (status == PFAT_OK)
        status = receive_trial(&process, &result);
    worker_stop(&process);
    if (status == PFAT_OK)
        status = use_result(job, &result);
    free_trial_result(&result);
    return status;
}

static pfat_status send_device_ids(worker *self, pfat_runtime *runtime, void *context) {
    (void)context;
    pf_buffer ids = {0};
    pfat_status status = list_device_ids(runtime, &ids);
    if (status == PFAT_OK)
        status = worker_send(self, ids.data, ids.size);
    pf_buffer_free(&ids);
    return status;
}

static pfat_status run_on_all(run_job *job) {
    worker process = {.call = job->plan.call};
    pf_buffer ids = {0};
    pfat_status status = worker_start(&process, send_device_ids, NULL);
    if (status == PFAT_OK)
        status = worker_receive(&process, &ids);
    worker_stop(&process);
    if (status == PFAT_OK)
        status = visit_device_ids(job->plan.call, pf_buffer_text(&ids), run_on, job);
    pf_buffer_free(&ids);
    return status;
}

static pfat_status run_on_devices(run_job *job) {
    const invocation *call = job->plan.call;
    const char *which = has_option(call, "device") ? option_value(call, "device") : "best";
    const char *reference = option_value(call, "reference");
    const bool all = strcmp(which, "all") == 0;
    job->on_several = all || reference;
    if (reference)
        PF_TRY(run_on(reference, job));
    return all ? run_on_all(job) : run_on(which, job);
}

static pfat_status read_expressions(invocation *call, run_job *job, pf_words *names) {
    pf_words_add_list(names, "", job->plan.compile.options.defines);
    PF_TRY(read_block(call, option_value(call, "block"), names, &job->plan.launch));
    PF_TRY(read_launch(call, names, &job->plan.launch));
    PF_TRY(expression_option(call, "bytes", names, INT64_MAX, &job->report.bytes));
    return expression_option(call, "flops", names, INT64_MAX, &job->report.flops);
}

static pfat_status read_job(invocation *call, run_job *job) {
    trial_plan *plan = &job->plan;
    if (has_option(call, "in-process") && has_option(call, "timeout"))
        return usage_error(call, "--timeout needs a process of its own to stop, so it excludes --in-process");
    if (has_option(call, "check") && !has_option(call, "reference") && !has_option(call, "device"))
        return usage_error(call, "--check compares devices; give --reference DEVICE, or --device all");
    PF_TRY(refuse_overwrite(call, "--trace", option_value(call, "trace")));
    PF_TRY(read_trial_plan(call, plan));
    PF_TRY(kind_option(call, &plan->load.force_kind));
    plan->load.force_image = option_value(call, "image");
    plan->unit = option_value(call, "unit");
    PF_TRY(real_option(call, "peak", &job->report.peak_gbps));
    pf_words names = {0};
    const pfat_status status = read_expressions(call, job, &names);
    pf_words_free(&names);
    return status;
}

/* The trace of the devices that ran is written even if another failed. */
static pfat_status run_kernel(invocation *call, pfat_fatbin *fatbin) {
    run_job job = {.plan = {.fatbin = fatbin, .time_if_wrong = true, .keep_contents = true},
                   .report = {.plan = &job.plan, .reference = job.reference, .bytes = -1}};
    pfat_status status = read_job(call, &job);
    if (status == PFAT_OK)
        status = run_on_devices(&job);
    pf_json_finish(&job.report.json);
    if (has_option(call, "trace") && job.timeline.size) {
        const pfat_status written = write_timeline(option_value(call, "trace"), &job.timeline);
        status = written == PFAT_OK ? status : written;
    }
    pf_buffer_free(&job.timeline);
    free_trial_plan(&job.plan);
    return status;
}

static pfat_status run(invocation *call) {
    const char *path = operand(call, 0);
    if (!pf_is_source_name(path)) {
        PF_TRY(refuse_source_options(call, path));
        return with_input(call, run_kernel);
    }
    if (has_option(call, "kind") || has_option(call, "image"))
        return usage_error(
            call, "--kind and --image choose among compiled images, and %s is a source; build it first",
            path);
    return run_kernel(call, NULL);
}

const command run_command = {
    .name = "run",
    .synopsis = "FILE KERNEL [ARGUMENT...] [--threads N | --grid G --block B]",
    .summary = "Launch, check and time any kernel, on one device or all",
    .details = "FILE is compiled code, or a .cu, .hip or .cl file to build for the device.\n" ARGUMENT_HELP
               "Buffers are shown, checked and saved as the first run leaves them.\n\n"
               "  polyfat run k.pfat scale buf:f32:1M:iota f32:2 i32:1M --threads 1M --expect 1=right.npy",
    .options =
        (const option_spec[]){
            OPTION_DEVICE("best (the default), all, cuda, hip:1, cpu, a UUID..."),
            {.name = "reference", .value = "DEVICE", .help = "run there first, and require the same buffers"},
            {.name = "print", .value = "N", .help = "show all of buffer argument N, counting from 1"},
            {.name = "save",
             .value = "N=FILE",
             .help = "write buffer argument N to a .npy or any other file"},
            {.name = "restore", .help = "give each timed run the buffers' first contents"},
            {.name = "bytes", .value = "N", .help = "what one run reads and writes (default: the buffers)"},
            {.name = "flops", .value = "N", .help = "the operations of one run, for GFLOP/s"},
            {.name = "peak", .value = "GB/S", .help = "the memory's peak (default: what the driver says)"},
            {.name = "trace", .value = "FILE", .help = "write a timeline that Perfetto opens"},
            {.name = "in-process", .help = "start no process for the kernel: for debuggers and profilers"},
            TRIAL_OPTIONS("warm", "none"),
            {.name = "unit", .value = "NAME", .help = "the kernel's unit, if several have its name"},
            FORCE_OPTIONS,
            OPTION_DEEP,
            OPTION_JSON,
            {0}},
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};
