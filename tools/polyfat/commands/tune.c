#include "compilers/source.h"
#include "tools/polyfat/destination.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/session.h"
#include "tools/polyfat/tune/builds.h"
#include "tools/polyfat/tune/report.h"
#include "tools/polyfat/tune/search.h"
#include "tools/polyfat/tune/tuned_file.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_TIMEOUT_S = 10,
    BUDGET_MS = 100 /* for timing one candidate */
};

static pfat_status send_device(worker *self, pfat_runtime *runtime, void *context) {
    (void)context;
    pfat_device *device = NULL;
    PF_TRY(pfat_device_open(runtime, option_value(self->call, "device"), NULL, &device));
    const pfat_device_info info = device_info_of(device);
    const pfat_status status = worker_send(self, &info, sizeof info);
    pfat_device_release(device);
    return status;
}

static pfat_status find_device(sweep *self) {
    worker process = {.call = self->plan.call};
    pfat_status status = worker_start(&process, send_device, NULL);
    if (status == PFAT_OK)
        status = worker_receive_struct(&process, &self->device, sizeof self->device);
    worker_stop(&process);
    return status;
}

static pfat_status check_paths(invocation *call, const destination *to) {
    const char *chart = option_value(call, "chart");
    PF_TRY(refuse_overwrite(call, "--output", to->path));
    PF_TRY(refuse_overwrite(call, "--chart", chart));
    if (chart && (strcmp(chart, to->path) == 0 || same_output(chart, to->path)))
        return usage_error(call, "--chart and --output name the same file");
    pf_buffer text = {0};
    const pfat_status status = pf_source_read(operand(call, 0), &text);
    pf_buffer_free(&text);
    PF_TRY(status);
    PF_TRY(check_writable(to->path));
    return chart ? check_writable(chart) : PFAT_OK;
}

static pfat_status read_job(invocation *call, sweep *self, destination *to) {
    const char *device = option_value(call, "device");
    if (device && strcmp(device, "all") == 0)
        return usage_error(call, "tune takes one device; run it for each, with the same -o");
    if (has_option(call, "check") && has_option(call, "expect"))
        return usage_error(call, "with --expect, only the buffers that it names are checked; drop --check");
    PF_TRY(read_destination(call, to));
    PF_TRY(read_trial_plan(call, &self->plan));
    self->plan.timing.budget_ms = BUDGET_MS;
    PF_TRY(read_sweep(self));
    return check_paths(call, to);
}

static void warn_if_reference_is_suspect(const sweep *self) {
    size_t ok = 0;
    size_t wrong = 0;
    for (const candidate *each = self->candidates; each < self->candidates + self->count; each++) {
        ok += each->status == CANDIDATE_OK;
        wrong += each->status == CANDIDATE_WRONG;
    }
    if (self->reference && wrong > ok)
        warn(self->plan.call,
             "most candidates disagree with %s, which may itself be wrong. Give --expect N=FILE; or --rtol "
             "and --atol, if they differ by rounding; or --check N, to leave out scratch buffers",
             pf_buffer_text(&self->reference->name));
}

/* The candidates are reported even if there is no winner, or it cannot be stored. */
static pfat_status conclude(sweep *self, const size_t *ranking, destination *to) {
    const invocation *call = self->plan.call;
    const candidate *best = &self->candidates[ranking[0]];
    pf_json json = {0};
    if (has_option(call, "json")) {
        json = pf_json_start(stdout);
        json_sweep_members(&json, self, ranking);
    } else if (wants_text(call, to)) {
        PF_TRY(print_sweep(self, ranking));
    }
    (void)fflush(stdout);
    warn_if_reference_is_suspect(self);
    const pfat_status status =
        best->status == CANDIDATE_OK
            ? store_winner(self, best, to)
            : pf_fail(PFAT_ERROR_NOT_FOUND,
                      "no candidate is right and timed, so %s is as it was. With %s: %s", to->path,
                      pf_buffer_text(&best->name), pf_buffer_text(&best->message));
    if (status == PFAT_OK && json.out)
        json_written(&json, to);
    else if (status == PFAT_OK && wants_text(call, to))
        say_written(to);
    pf_json_finish(&json);
    if (has_option(call, "chart"))
        PF_TRY(write_chart(option_value(call, "chart"), self, ranking));
    return status;
}

static pfat_status run_sweep(invocation *call, sweep *self) {
    destination to;
    PF_TRY(read_job(call, self, &to));
    PF_TRY(find_device(self));
    PF_TRY(read_tuned_file(self, &to));
    PF_TRY(build_candidates(self, to.options.threads));
    PF_TRY(search(self));
    size_t *ranking = ranking_of(self);
    const pfat_status status = ranking ? conclude(self, ranking, &to) : pf_out_of_memory();
    free(ranking);
    return status;
}

static pfat_status tune(invocation *call) {
    sweep self = {.plan = {.timeout_s = DEFAULT_TIMEOUT_S, .cold = true, .restore = true}};
    const pfat_status status = run_sweep(call, &self);
    free_sweep(&self);
    return status;
}

const command tune_command = {
    .name = "tune",
    .synopsis = "SOURCE KERNEL [ARGUMENT...] --sweep NAME=A,B,... -o OUT",
    .summary = "Try every combination of macros and blocks, and keep the fastest right one",
    .details = "OUT gains the winner's image and launch shape, which devices of this model then prefer.\n"
               "The launch options and --where take C's integer expressions of the macros, block, block.x,\n"
               "block.y and block.z, with min, max and cdiv.\n" ARGUMENT_HELP "\n"
               "  polyfat tune k.cu scale buf:f32:1M:random f32:2 i32:1M --threads 'cdiv(1M, ITEMS)' \\\n"
               "      --sweep block=64,128,256 --sweep ITEMS=1,2,4 --where 'block * ITEMS <= 512' -o k.pfat",
    .options =
        (const option_spec[]){
            {.name = "sweep",
             .value = "NAME=A,B,...",
             .help = "the values of a macro, or of block; may repeat",
             .required = true},
            {.name = "where", .value = "CONDITION", .help = "try only combinations that meet it; may repeat"},
            OPTION_OUTPUT("the .pfat to write, or to add to", true),
            {.name = "unit", .value = "NAME", .help = "the unit to add to (default: the source's name)"},
            {.name = "chart", .value = "FILE", .help = "draw the candidates, as SVG"},
            OPTION_DEVICE("best (the default), cuda, hip:1, cpu, a UUID..."),
            TRIAL_OPTIONS("cold", "10"),
            WRITE_OPTIONS,
            {0}},
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = tune,
};
