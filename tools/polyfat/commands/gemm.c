#include "common/util.h"
#include "kernels/check/check.h"
#include "tools/polyfat/device_report.h"
#include "tools/polyfat/harness/expression.h"
#include "tools/polyfat/harness/measure.h"
#include "tools/polyfat/session.h"
#include "tools/polyfat/values.h"

#include <inttypes.h>
#include <string.h>

static const char *const pattern_names[] = {"random", "identity", "ramp", "extreme", NULL};
static const char *const type_names[] = {"int32", "fp32", "fp16", "bf16", "int8", NULL};

/* The default M, N and K: enough to fill the device, and few enough to check within seconds. */
enum {
    CPU_SIDE = 256,
    SMALL_GPU_SIDE = 1024,
    LARGE_GPU_SIDE = 4096,
    LARGE_GPU_UNITS = 16
};

/* With all devices, each one's JSON is an element of "runs". */
typedef struct gemm_report {
    invocation *call;
    bool on_all_devices;
    pf_json json;
    size_t devices_done;
} gemm_report;

typedef struct product {
    pf_gemm_case_spec spec;
    pfat_gemm *gemm;
    pf_gemm_case *test;
    pfat_device_info device;
    pfat_unit_report report;
    measurement timing;
    run_times times;
    double load_ms;
    pf_gemm_verdict verdict;
} product;

static pfat_status read_shape(invocation *call, int64_t shape[3]) {
    const char *given = option_value(call, "shape");
    if (given && (evaluate_dimensions(given, &(pf_words){0}, shape) != 3 ||
                  (shape[0] | shape[1] | shape[2]) > UINT32_MAX))
        return usage_error(call, "--shape takes three positive numbers, such as 64x32x2, not '%s'", given);
    return PFAT_OK;
}

static pfat_status read_spec(invocation *call, product *self) {
    int64_t shape[3] = {0};
    size_t pattern = PF_GEMM_RANDOM;
    size_t type = PFAT_GEMM_INT32;
    PF_TRY(read_shape(call, shape));
    PF_TRY(choice_option(call, "pattern", pattern_names, &pattern));
    PF_TRY(choice_option(call, "type", type_names, &type));
    self->spec = (pf_gemm_case_spec){.desc = {.m = shape[0],
                                              .n = shape[1],
                                              .k = shape[2],
                                              .d_type = (pfat_gemm_type)type,
                                              .kernel = option_value(call, "kernel")},
                                     .pattern = (pf_gemm_pattern)pattern,
                                     .seed = 1};
    if (type != PFAT_GEMM_INT32) {
        self->spec.epilogue = PF_GEMM_SCALES | PF_GEMM_BIAS;
        self->spec.desc.flags = PFAT_GEMM_SCALE_A_PER_ROW | PFAT_GEMM_SCALE_B_PER_COLUMN;
    }
    PF_TRY(number_option(call, "seed", 0, UINT64_MAX, &self->spec.seed));
    return read_timing_plan(call, &self->timing.plan);
}

static int64_t default_side(const pfat_device_info *device) {
    if (device->type == PFAT_DEVICE_CPU)
        return CPU_SIDE;
    const bool large = device->type == PFAT_DEVICE_DISCRETE_GPU && device->compute_units >= LARGE_GPU_UNITS;
    return large ? LARGE_GPU_SIDE : SMALL_GPU_SIDE;
}

static pfat_status enqueue(void *context) {
    product *self = context;
    return pfat_gemm_i8(self->gemm, self->timing.stream, pf_gemm_case_desc(self->test));
}

/* The output is poisoned again before the timed runs, so that the check covers what was timed. */
static pfat_status run_and_check(product *self, pfat_device *device) {
    pfat_gemm_desc *desc = &self->spec.desc;
    if (desc->m == 0)
        desc->m = desc->n = desc->k = default_side(&self->device);
    desc->struct_size = sizeof *desc;

    const uint64_t start = pf_now_ns();
    PF_TRY(pfat_gemm_prepare(self->gemm, desc, NULL));
    self->load_ms = pf_ms_since(start);
    PF_TRY(pf_gemm_case_create(device, &self->spec, self->gemm, &self->test));
    const pfat_gemm_plan *plan = pf_gemm_case_plan(self->test);
    self->report.struct_size = sizeof self->report;
    PF_TRY(pfat_module_report(plan->module, plan->unit, &self->report));

    self->timing.stream = pfat_device_stream(device);
    self->timing.enqueue = enqueue;
    self->timing.context = self;
    PF_TRY(run_first(&self->timing, &self->times));
    PF_TRY(pf_gemm_case_poison(self->test));
    PF_TRY(run_timed(&self->timing, &self->times));
    return pf_gemm_case_check(self->test, &self->verdict);
}

static double tops(const product *self) {
    const pfat_gemm_desc *desc = &self->spec.desc;
    return 2.0 * (double)desc->m * (double)desc->n * (double)desc->k /
           (summary_of(&self->times).median * 1e9);
}

static void json_product(pf_json *json, const invocation *call, const product *self) {
    const pfat_gemm_desc *desc = &self->spec.desc;
    pf_json_string(json, "kernel", pf_gemm_case_plan(self->test)->kernel);
    json_load_members(json, &self->report, self->load_ms);
    pf_json_int(json, "m", desc->m);
    pf_json_int(json, "n", desc->n);
    pf_json_int(json, "k", desc->k);
    pf_json_string(json, "type", type_names[desc->d_type]);
    pf_json_string(json, "pattern", pattern_names[self->spec.pattern]);
    pf_json_string(json, "check", self->verdict.method);
    pf_json_bool(json, "exact", self->verdict.exact);
    json_times_members(json, call, &self->times);
    pf_json_number(json, "tops", tops(self));
}

static pfat_status print_text(const invocation *call, const product *self) {
    const pfat_gemm_desc *desc = &self->spec.desc;
    pf_table table = pf_table_start("|");
    pf_table_cell(start_row(&table, "Device"), "%s", describe_device(&self->device).text);
    pf_table_cell(start_row(&table, "Product"),
                  "%" PRId64 " x %" PRId64 " x %" PRId64 ", int8 to %s%s, %s data", desc->m, desc->n, desc->k,
                  type_names[desc->d_type], self->spec.epilogue ? " with scales and bias" : "",
                  pattern_names[self->spec.pattern]);
    pf_table_cell(start_row(&table, "Kernel"), "%s", pf_gemm_case_plan(self->test)->kernel);
    add_load_rows(&table, &self->report, self->load_ms);
    add_times_rows(&table, call, &self->times);
    const double speed = tops(self);
    pf_table_cell(start_row(&table, "Speed"), "%.4g %s", speed < 1 ? speed * 1e3 : speed,
                  speed < 1 ? "GOPS" : "TOPS");
    pf_table_cell(start_row(&table, "Result"), "%s (%s check)", self->verdict.exact ? "exact" : "WRONG",
                  self->verdict.method);
    return pf_table_print(&table, stdout, "");
}

/* Into the JSON if there is any, and else as a table. */
static pfat_status list_kernels(pf_json *json, const pfat_gemm *gemm) {
    pf_table table = pf_table_start("KERNEL|INSTRUCTION|TILE");
    if (json)
        pf_json_line_array(json, "kernels");
    pfat_gemm_kernel_info info = PFAT_SIZED(pfat_gemm_kernel_info);
    for (size_t i = 0; i < pfat_gemm_kernel_count(gemm) && pfat_gemm_kernel_at(gemm, i, &info) == PFAT_OK;
         i++) {
        if (json) {
            pf_json_string(json, NULL, info.name);
            continue;
        }
        pf_table_cell(&table, "%s", info.name);
        pf_table_cell(&table, "%s", info.instruction);
        pf_table_cell(&table, "%u x %u", info.tile_m, info.tile_n);
    }
    if (json)
        pf_json_end(json);
    return pf_table_print(&table, stdout, "");
}

static pfat_status print_report(gemm_report *report, const product *self) {
    const bool listing = has_option(report->call, "list");
    const bool first = report->devices_done++ == 0;
    if (!has_option(report->call, "json")) {
        say("%s", first ? "" : "\n");
        if (listing && report->on_all_devices)
            say("On %s\n", describe_device(&self->device).text);
        return listing ? list_kernels(NULL, self->gemm) : print_text(report->call, self);
    }
    pf_json *json = &report->json;
    if (first)
        *json = pf_json_start(stdout);
    if (first && report->on_all_devices)
        pf_json_array(json, "runs");
    if (report->on_all_devices)
        pf_json_object(json, NULL);
    json_device_members(json, &self->device);
    if (listing)
        PF_TRY(list_kernels(json, self->gemm));
    else
        json_product(json, report->call, self);
    pf_json_end(json);
    return PFAT_OK;
}

static pfat_status multiply(gemm_report *report, product *self, pfat_device *device) {
    const invocation *call = report->call;
    const pfat_gemm_options options = {sizeof options, has_option(call, "jit") ? PFAT_GEMM_FORCE_JIT : 0};
    PF_TRY(pfat_gemm_create(device, &options, &self->gemm));
    if (has_option(call, "list"))
        return print_report(report, self);
    PF_TRY(run_and_check(self, device));
    PF_TRY(print_report(report, self));
    if (!self->verdict.exact)
        return pf_fail(PFAT_ERROR_CORRUPT, "the result is wrong: %s; please report this",
                       self->verdict.mismatch);
    return PFAT_OK;
}

static pfat_status multiply_on(session *work, pfat_device *device, void *context) {
    product self = {.device = device_info_of(device)};
    PF_TRY(read_spec(work->call, &self));
    const pfat_status status = multiply(context, &self, device);
    pf_gemm_case_destroy(self.test);
    pfat_gemm_release(self.gemm);
    pf_buffer_free(&self.times.samples);
    return status;
}

static pfat_status run_gemm(session *work) {
    const char *which = has_option(work->call, "device") ? option_value(work->call, "device") : "best";
    gemm_report report = {.call = work->call, .on_all_devices = strcmp(which, "all") == 0};
    PF_TRY(read_spec(work->call, &(product){0})); /* wrong usage shows with no device too */
    const pfat_status status = visit_devices(work, which, multiply_on, &report);
    pf_json_finish(&report.json);
    return status;
}

static pfat_status gemm(invocation *call) {
    return with_session(call, NULL, run_gemm);
}

const command gemm_command = {
    .name = "gemm",
    .synopsis = "[--device DEVICE|all] [--shape MxNxK] [--json]",
    .summary = "Run the built-in INT8 GEMM, time it and check its result",
    .options =
        (const option_spec[]){
            OPTION_DEVICE("best (the default), all, cuda, hip:1, cpu, a UUID..."),
            {.name = "shape", .value = "MxNxK", .help = "the sizes (default: a cube that suits the device)"},
            {.name = "type",
             .value = "TYPE",
             .help = "int32; or fp32, fp16, bf16, int8 with scales and bias"},
            {.name = "pattern", .value = "PATTERN", .help = "the data: random, identity, ramp or extreme"},
            {.name = "seed", .value = "N", .help = "the seed of random data (default: 1)"},
            {.name = "jit", .help = "ignore native code, and compile PTX or SPIR-V"},
            {.name = "kernel", .value = "NAME", .help = "use this kernel, whatever the shape"},
            {.name = "list", .help = "only list the kernels that the device can run"},
            TIMING_OPTIONS,
            OPTION_CACHE_DIR,
            OPTION_NO_CACHE,
            OPTION_JSON,
            {0}},
    .run = gemm,
};
