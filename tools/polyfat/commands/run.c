#include "common/digest.h"
#include "common/file.h"
#include "compilers/source.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/machine.h"
#include "tools/polyfat/signature.h"
#include "tools/polyfat/source_options.h"
#include "tools/polyfat/trial.h"
#include "tools/polyfat/values.h"

#include <string.h>

enum {
    PREVIEW_COUNT = 6,
    VALUES_ON_A_LINE = 8
};

typedef struct run_job {
    trial_plan plan;
    bool on_all_devices;
    pf_json json; /* begun when the first device has a result */
    size_t devices_done;
} run_job;

static size_t element_count(const kernel_arg *arg) {
    return arg->bytes.size / arg->type->size;
}

static const void *element_of(const trial *done, size_t position, size_t index) {
    return (const uint8_t *)done->buffers[position].result +
           (index * done->plan->args.items[position].type->size);
}

static bool has_changed(const trial *done, size_t position) {
    const pf_buffer *before = &done->plan->args.items[position].bytes;
    return memcmp(before->data, done->buffers[position].result, before->size) != 0;
}

/* For telling at a glance whether two devices agree. */
static pf_digest_text digest_text(const trial *done, size_t position) {
    return pf_digest_text_of(
        pf_digest_of(done->buffers[position].result, done->plan->args.items[position].bytes.size));
}

static void json_buffer(pf_json *json, const trial *done, size_t position) {
    const kernel_arg *arg = &done->plan->args.items[position];
    pf_json_line_object(json, NULL);
    pf_json_uint(json, "argument", position + 1);
    pf_json_string(json, "type", arg->type->name);
    pf_json_uint(json, "count", element_count(arg));
    pf_json_bool(json, "changed", has_changed(done, position));
    pf_json_string(json, "digest", digest_text(done, position).text);
    if (arg->print) {
        pf_json_array(json, "values");
        for (size_t i = 0; i < element_count(arg); i++)
            json_element(json, arg->type, element_of(done, position, i));
        pf_json_end(json);
    }
    pf_json_end(json);
}

static void json_trial(run_job *job, const pfat_device_info *device, const trial *done) {
    pf_json *json = &job->json;
    if (job->devices_done == 0) {
        *json = pf_json_start(stdout);
        pf_json_string(json, "kernel", job->plan.kernel);
        pf_json_array(json, "runs");
    }
    pf_json_object(json, NULL);
    json_device_members(json, device);
    json_load_members(json, &done->report, done->load_ms);
    json_dimensions(json, "grid", done->config.grid);
    json_dimensions(json, "block", done->config.block);
    json_measurement_members(json, &done->timing);
    pf_json_array(json, "buffers");
    for (size_t position = 0; position < job->plan.args.count; position++)
        if (done->buffers[position].result)
            json_buffer(json, done, position);
    pf_json_end(json);
    pf_json_end(json);
}

static void add_buffer_row(pf_table *table, const trial *done, size_t position) {
    const kernel_arg *arg = &done->plan->args.items[position];
    pf_buffer preview = {0};
    for (size_t i = 0; i < element_count(arg) && i < PREVIEW_COUNT; i++)
        pf_buffer_printf(&preview, " %s", element_text(arg->type, element_of(done, position, i)).text);
    pf_table_cell(table, "Buffer %zu", position + 1);
    pf_table_cell(table, "%zu x %s, %s, digest %.8s:%s%s", element_count(arg), arg->type->name,
                  has_changed(done, position) ? "changed" : "unchanged", digest_text(done, position).text,
                  pf_buffer_text(&preview), element_count(arg) > PREVIEW_COUNT ? " ..." : "");
    pf_buffer_free(&preview);
}

static pfat_status print_values(const trial *done, size_t position) {
    const kernel_arg *arg = &done->plan->args.items[position];
    pf_table table = pf_table_start(">|>|>|>|>|>|>|>|>");
    for (size_t first = 0; first < element_count(arg); first += VALUES_ON_A_LINE) {
        pf_table_cell(&table, "[%zu]", first);
        for (size_t i = first; i < first + VALUES_ON_A_LINE; i++)
            pf_table_cell(&table, "%s",
                          i < element_count(arg) ? element_text(arg->type, element_of(done, position, i)).text
                                                 : "");
    }
    say("\nBuffer %zu\n", position + 1);
    return pf_table_print(&table, stdout, "  ");
}

static pfat_status print_trial(const run_job *job, const pfat_device_info *device, const trial *done) {
    const uint32_t *grid = done->config.grid;
    const uint32_t *block = done->config.block;
    say("%s", job->devices_done ? "\n" : "");
    pf_table table = pf_table_start("|");
    pf_table_cell(start_row(&table, "Device"), "%s", describe_device(device).text);
    pf_table_cell(start_row(&table, "Kernel"), "%s, grid %ux%ux%u, block %ux%ux%u", job->plan.kernel, grid[0],
                  grid[1], grid[2], block[0], block[1], block[2]);
    add_load_rows(&table, &done->report, done->load_ms);
    add_measurement_row(&table, &done->timing);
    for (size_t position = 0; position < job->plan.args.count; position++)
        if (done->buffers[position].result)
            add_buffer_row(&table, done, position);
    PF_TRY(pf_table_print(&table, stdout, ""));
    for (size_t position = 0; position < job->plan.args.count; position++)
        if (done->buffers[position].result && job->plan.args.items[position].print)
            PF_TRY(print_values(done, position));
    return PFAT_OK;
}

/* With all devices, each has a file of its own: "out.bin.cuda0". */
static pfat_status save_buffer(const run_job *job, const pfat_device_info *device, const trial *done,
                               size_t position) {
    const kernel_arg *arg = &job->plan.args.items[position];
    pf_buffer path = {0};
    pf_buffer_printf(&path, "%s", arg->save_path);
    if (job->on_all_devices)
        pf_buffer_printf(&path, ".%s%s", device->backend, strchrnul(device->id, ':') + 1);
    const pfat_status status =
        path.failed ? pf_out_of_memory()
                    : pf_replace_file(pf_buffer_text(&path), done->buffers[position].result, arg->bytes.size);
    pf_buffer_free(&path);
    return status;
}

static pfat_status run_on(session *work, pfat_device *device, void *context) {
    run_job *job = context;
    const pfat_device_info info = device_info_of(device);
    trial done;
    pfat_status status = run_trial(&job->plan, device, &done);
    for (size_t position = 0; position < job->plan.args.count && status == PFAT_OK; position++)
        if (job->plan.args.items[position].save_path)
            status = save_buffer(job, &info, &done, position);
    if (status == PFAT_OK) {
        if (has_option(work->call, "json"))
            json_trial(job, &info, &done);
        else
            status = print_trial(job, &info, &done);
        job->devices_done++;
    }
    end_trial(&done);
    return status;
}

static pfat_status read_plan(invocation *call, trial_plan *plan) {
    pfat_launch_config *config = &plan->config;
    uint64_t shared_bytes = 0;
    if (has_option(call, "grid") && has_option(call, "threads"))
        return usage_error(call, "give --grid or --threads, not both");
    PF_TRY(dimensions_option(call, "grid", 1, config->grid));
    PF_TRY(dimensions_option(call, "block", 1, config->block));
    PF_TRY(dimensions_option(call, "cluster", 1, config->cluster));
    PF_TRY(number_option(call, "threads", 1, UINT64_MAX, &plan->threads));
    PF_TRY(number_option(call, "shared", 0, UINT32_MAX, &shared_bytes));
    config->shared_bytes = (uint32_t)shared_bytes;
    config->flags = has_option(call, "cooperative") ? PFAT_LAUNCH_COOPERATIVE : 0;
    PF_TRY(read_repeat(call, &plan->repeat));
    PF_TRY(kind_option(call, &plan->load.force_kind));
    plan->load.force_image = option_value(call, "image");
    plan->unit = option_value(call, "unit");
    plan->kernel = operand(call, 1);
    return read_kernel_args(call, 2, &plan->args);
}

static pfat_status run_kernel(session *work) {
    const char *which = has_option(work->call, "device") ? option_value(work->call, "device") : "best";
    source_options source;
    run_job job = {.plan = {.fatbin = work->fatbin,
                            .source = operand(work->call, 0),
                            .compile = &source.options,
                            .load = PFAT_SIZED(pfat_module_options),
                            .config = PFAT_SIZED(pfat_launch_config),
                            .threads = 1},
                   .on_all_devices = strcmp(which, "all") == 0};
    pfat_status status = read_source_options(work->call, &source);
    if (status == PFAT_OK)
        status = read_plan(work->call, &job.plan);
    if (status == PFAT_OK)
        status = visit_devices(work, which, run_on, &job);
    pf_json_finish(&job.json);
    free_kernel_args(&job.plan.args);
    free_source_options(&source);
    return status;
}

static pfat_status run(invocation *call) {
    const char *path = operand(call, 0);
    if (!pf_is_source_name(path)) {
        PF_TRY(refuse_source_options(call, path));
        return with_session(call, path, run_kernel);
    }
    if (has_option(call, "kind") || has_option(call, "image"))
        return usage_error(
            call, "--kind and --image choose among compiled images, and %s is a source; build it first",
            path);
    return with_session(call, NULL, run_kernel);
}

const command run_command = {
    .name = "run",
    .synopsis = "FILE KERNEL [ARGUMENT...] [--threads N | --grid G --block B]",
    .summary = "Launch and time any kernel, on one device or all",
    .details = "FILE is compiled code, or a .cu, .hip or .cl file to build for the device.\n"
               "Each ARGUMENT is one of:\n"
               "  TYPE:VALUE             a number, such as i32:-5 or f32:0.5\n"
               "  buf:TYPE:COUNT[:FILL]  a buffer of zeros (the default), iota, random or one number\n"
               "  buf:TYPE:@FILE         a buffer with a file's bytes\n"
               "  bytes:HEX              a struct by value\n"
               "  local:BYTES            an OpenCL local pointer\n"
               "  null                   a null pointer\n"
               "TYPE is " ELEMENT_TYPE_NAMES ".\n"
               "Buffers are shown and saved as the first run leaves them.\n\n"
               "  polyfat run k.pfat scale buf:f32:1000:iota f32:2 i32:1000 --threads 1000 --print 1",
    .options =
        (const option_spec[]){
            OPTION_DEVICE("best (the default), all, cuda, hip:1, cpu, a UUID..."),
            {.name = "threads", .value = "N", .help = "a grid that covers N threads (default: 1)"},
            {.name = "grid", .value = "X[xY[xZ]]", .help = "the grid, in blocks"},
            {.name = "block",
             .value = "X[xY[xZ]]",
             .help = "the block (default: the kernel's own, or up to 256)"},
            {.name = "cluster", .value = "X[xY[xZ]]", .help = "the cluster, in blocks"},
            {.name = "shared", .value = "BYTES", .help = "dynamic shared memory"},
            {.name = "cooperative", .help = "keep all blocks resident at once"},
            {.name = "print", .value = "N", .help = "show all of buffer argument N, counting from 1"},
            {.name = "save", .value = "N=FILE", .help = "write buffer argument N to a file"},
            {.name = "seed", .value = "N", .help = "the seed of random buffers (default: 1)"},
            OPTION_REPEAT,
            {.name = "unit", .value = "NAME", .help = "the kernel's unit, if several have its name"},
            SOURCE_OPTIONS,
            FORCE_OPTIONS,
            OPTION_CACHE_DIR,
            OPTION_NO_CACHE,
            OPTION_DEEP,
            OPTION_JSON,
            {0}},
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};
