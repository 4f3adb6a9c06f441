#include "tools/polyfat/harness/run_report.h"

#include "common/digest.h"
#include "tools/polyfat/device_report.h"
#include "tools/polyfat/signature.h"

enum {
    PREVIEW_COUNT = 6,
    VALUES_ON_A_LINE = 8
};

typedef struct throughput {
    uint64_t bytes;
    double gbps;
    double peak_gbps; /* zero if it is not known */
    double gflops;
} throughput;

/* Each buffer counts once, and twice if the kernel changed the data that it was given. */
static throughput throughput_of(const run_report *self, const trial_result *result) {
    throughput speed = {.bytes = self->bytes < 0 ? 0 : (uint64_t)self->bytes};
    for (size_t i = 0; self->bytes < 0 && i < result->buffer_count; i++)
        speed.bytes += result->buffers[i].contents.bytes.size
                       << (result->buffers[i].changed && self->plan->args.items[i].has_data);
    const double ns = summary_of(&result->times).median * 1e6;
    speed.gbps = (double)speed.bytes / ns;
    speed.gflops = (double)self->flops / ns;
    speed.peak_gbps = self->peak_gbps > 0 ? self->peak_gbps : (double)result->device.memory_bandwidth / 1e9;
    return speed;
}

const char *expected_from(const run_report *self, size_t position) {
    const char *path = self->plan->args.items[position].expect_path;
    return path ? path : self->reference;
}

/* For telling at a glance whether two runs agree exactly. */
static pf_digest_text digest_text(const array *contents) {
    return pf_digest_text_of(pf_digest_of(contents->bytes.data, contents->bytes.size));
}

static void json_buffer(run_report *self, const buffer_result *buffer, size_t position) {
    pf_json *json = &self->json;
    const array *contents = &buffer->contents;
    pf_json_line_object(json, NULL);
    pf_json_uint(json, "argument", position + 1);
    pf_json_string(json, "type", contents->type->name);
    pf_json_uint(json, "count", array_count(contents));
    pf_json_bool(json, "changed", buffer->changed);
    pf_json_string(json, "digest", digest_text(contents).text);
    if (buffer->verdict.size) {
        pf_json_string(json, "compared_with", expected_from(self, position));
        pf_json_uint(json, "mismatches", buffer->difference.mismatches);
        pf_json_number(json, "largest_difference", buffer->difference.largest);
    }
    if (self->plan->args.items[position].print) {
        pf_json_array(json, "values");
        for (size_t i = 0; i < array_count(contents); i++)
            json_element(json, contents->type, array_at(contents, i));
        pf_json_end(json);
    }
    pf_json_end(json);
}

static void json_run(run_report *self, const trial_result *result) {
    pf_json *json = &self->json;
    if (self->devices_done == 0) {
        *json = pf_json_start(stdout);
        pf_json_string(json, "kernel", self->plan->kernel);
        pf_json_array(json, "runs");
    }
    pf_json_object(json, NULL);
    json_device_members(json, &result->device);
    json_load_members(json, &result->report, result->load_ms);
    json_dimensions(json, "grid", result->config.grid);
    json_dimensions(json, "block", result->config.block);
    json_times_members(json, self->plan->call, &result->times);
    pf_json_string(json, "conditions", conditions_text(self->plan).text);
    const throughput speed = throughput_of(self, result);
    pf_json_uint(json, "bytes", speed.bytes);
    pf_json_number(json, "gbps", speed.gbps);
    pf_json_number(json, "share_of_peak", speed.gbps / speed.peak_gbps);
    if (self->flops)
        pf_json_number(json, "gflops", speed.gflops);
    pf_json_array(json, "buffers");
    for (size_t i = 0; i < result->buffer_count; i++)
        if (result->buffers[i].contents.type)
            json_buffer(self, &result->buffers[i], i);
    pf_json_end(json);
    pf_json_end(json);
}

static void add_speed_rows(pf_table *table, const run_report *self, const trial_result *result) {
    const throughput speed = throughput_of(self, result);
    pf_phrase share = {""};
    if (speed.peak_gbps > 0)
        snprintf(share.text, sizeof share.text, ", %.3g%% of the peak of %.4g GB/s",
                 100 * speed.gbps / speed.peak_gbps, speed.peak_gbps);
    if (speed.bytes)
        pf_table_cell(start_row(table, "Memory"), "%.4g GB/s%s, for %s%s", speed.gbps, share.text,
                      pf_size_text(speed.bytes).text,
                      self->bytes < 0 ? " (going by the buffers' sizes)" : "");
    if (self->flops)
        pf_table_cell(start_row(table, "Speed"), "%.6g GFLOP/s", speed.gflops);
}

static void add_buffer_rows(pf_table *table, const run_report *self, const buffer_result *buffer,
                            size_t position) {
    const array *contents = &buffer->contents;
    const size_t count = array_count(contents);
    pf_buffer preview = {0};
    for (size_t i = 0; i < count && i < PREVIEW_COUNT; i++)
        pf_buffer_printf(&preview, " %s", element_text(contents->type, array_at(contents, i)).text);
    pf_table_cell(table, "Buffer %zu", position + 1);
    pf_table_cell(table, "%s x %s, %s, digest %.8s:%s%s", shape_text(contents).text, contents->type->name,
                  buffer->changed ? "changed" : "unchanged", digest_text(contents).text,
                  pf_buffer_text(&preview), count > PREVIEW_COUNT ? " ..." : "");
    if (buffer->verdict.size)
        pf_table_cell(start_row(table, ""), "against %s: %s", expected_from(self, position),
                      pf_buffer_text(&buffer->verdict));
    pf_buffer_free(&preview);
}

static pfat_status print_values(const array *contents, size_t position) {
    const size_t count = array_count(contents);
    pf_table table = pf_table_start(">|>|>|>|>|>|>|>|>");
    for (size_t first = 0; first < count; first += VALUES_ON_A_LINE) {
        pf_table_cell(&table, "[%zu]", first);
        for (size_t i = first; i < first + VALUES_ON_A_LINE; i++)
            pf_table_cell(&table, "%s",
                          i < count ? element_text(contents->type, array_at(contents, i)).text : "");
    }
    say("\nBuffer %zu\n", position + 1);
    return pf_table_print(&table, stdout, "  ");
}

static pfat_status print_run(const run_report *self, const trial_result *result) {
    const trial_plan *plan = self->plan;
    const uint32_t *grid = result->config.grid;
    const uint32_t *block = result->config.block;
    say("%s", self->devices_done ? "\n" : "");
    pf_table table = pf_table_start("|");
    pf_table_cell(start_row(&table, "Device"), "%s", describe_device(&result->device).text);
    pf_table_cell(start_row(&table, "Kernel"), "%s, grid %ux%ux%u, block %ux%ux%u", plan->kernel, grid[0],
                  grid[1], grid[2], block[0], block[1], block[2]);
    add_load_rows(&table, &result->report, result->load_ms);
    pf_table_cell(start_row(&table, "Timing"), "%s", conditions_text(plan).text);
    add_times_rows(&table, plan->call, &result->times);
    add_speed_rows(&table, self, result);
    for (size_t i = 0; i < result->buffer_count; i++)
        if (result->buffers[i].contents.type)
            add_buffer_rows(&table, self, &result->buffers[i], i);
    PF_TRY(pf_table_print(&table, stdout, ""));
    for (size_t i = 0; i < result->buffer_count; i++)
        if (result->buffers[i].contents.type && plan->args.items[i].print)
            PF_TRY(print_values(&result->buffers[i].contents, i));
    return PFAT_OK;
}

pfat_status report_run(run_report *self, const trial_result *result) {
    if (has_option(self->plan->call, "json"))
        json_run(self, result);
    else
        PF_TRY(print_run(self, result));
    self->devices_done++;
    return PFAT_OK;
}
