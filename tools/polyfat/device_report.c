#include "tools/polyfat/device_report.h"

#include "tools/support/text.h"

#include <string.h>

const char *device_type_name(pfat_device_type type) {
    if (type == PFAT_DEVICE_CPU)
        return "cpu";
    return type == PFAT_DEVICE_INTEGRATED_GPU ? "integrated-gpu" : "discrete-gpu";
}

device_phrase describe_device(const pfat_device_info *device) {
    device_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s, %s (%s%s, %s)", device->id, device->name,
             device->type == PFAT_DEVICE_CPU ? "a CPU, not a GPU; " : "", device->target, device->driver);
    return phrase;
}

void json_device_members(pf_json *json, const pfat_device_info *device) {
    pf_json_string(json, "device", device->id);
    pf_json_string(json, "backend", device->backend);
    pf_json_string(json, "device_name", device->name);
    pf_json_string(json, "device_type", device_type_name(device->type));
    pf_json_string(json, "device_target", device->target);
    pf_json_string(json, "driver", device->driver);
}

/* Highest bit first, which is the order of a chain: polyfat-lower runs before the PTX compiler. */
static const char *take_compiler(uint32_t *compilers) {
    for (uint32_t bit = UINT32_C(1) << 31; bit; bit >>= 1) {
        if ((*compilers & bit) && pfat_compiler_name(bit)) {
            *compilers &= ~bit;
            return pfat_compiler_name(bit);
        }
    }
    return NULL;
}

void append_compilers(pf_buffer *out, uint32_t compilers, const char *separator) {
    const char *before = "";
    for (const char *name = take_compiler(&compilers); name; name = take_compiler(&compilers)) {
        pf_buffer_printf(out, "%s%s", before, name);
        before = separator;
    }
}

void json_compilers(pf_json *json, const char *key, uint32_t compilers) {
    pf_json_line_array(json, key);
    for (const char *name = take_compiler(&compilers); name; name = take_compiler(&compilers))
        pf_json_string(json, NULL, name);
    pf_json_end(json);
}

void json_load_members(pf_json *json, const pfat_unit_report *report, double load_ms) {
    pf_json_string(json, "image", report->target);
    pf_json_object(json, "load");
    pf_json_string(json, "unit", report->unit);
    pf_json_string(json, "kind", pfat_image_kind_name(report->kind));
    pf_json_string(json, "reasons", report->reasons);
    json_compilers(json, "compilers", report->compilers);
    pf_json_bool(json, "cache_hit", report->cache_hit);
    pf_json_string(json, "log", report->log);
    pf_json_number(json, "total_ms", load_ms);
    pf_json_number(json, "decode_ms", report->decode_ms);
    pf_json_number(json, "cache_ms", report->cache_ms);
    pf_json_number(json, "compile_ms", report->compile_ms);
    pf_json_number(json, "driver_ms", report->driver_ms);
    pf_json_end(json);
}

pf_table *start_row(pf_table *table, const char *heading) {
    pf_table_cell(table, "%s", heading);
    return table;
}

void add_lines(pf_table *table, const char *heading, const char *lines) {
    while (*lines) {
        lines += strspn(lines, " \n");
        const size_t length = strcspn(lines, "\n");
        if (length)
            pf_table_cell(start_row(table, heading), "%.*s", (int)length, lines);
        lines += length;
        heading = "";
    }
}

/* The library gives a line for each image: "KIND TARGET: REASON". Past the last, `image` is empty. */
typedef struct verdict {
    const char *image;
    const char *reason;
    int image_length;
    int reason_length;
} verdict;

static verdict verdict_at(const char *line) {
    line += strspn(line, " \n");
    const char *end = strchrnul(line, '\n');
    const char *colon = memmem(line, (size_t)(end - line), ": ", 2);
    const char *reason = colon ? colon : end;
    return (verdict){line, reason, (int)(reason - line), (int)(end - reason)};
}

static verdict verdict_after(verdict one) {
    return verdict_at(one.reason + one.reason_length);
}

static bool same_reason(verdict a, verdict b) {
    return a.reason_length == b.reason_length && memcmp(a.reason, b.reason, (size_t)a.reason_length) == 0;
}

/* A reason that many images share, such as being for another vendor, is given once. */
static void add_reason_rows(pf_table *table, const char *lines) {
    const char *heading = "Why";
    for (verdict one = verdict_at(lines); *one.image; one = verdict_after(one)) {
        bool is_first = true;
        size_t others = 0;
        for (verdict other = verdict_at(lines); *other.image; other = verdict_after(other)) {
            const bool alike = one.reason_length && other.image != one.image && same_reason(one, other);
            is_first &= !alike || other.image > one.image;
            others += alike;
        }
        if (!is_first)
            continue;
        pf_table_cell(start_row(table, heading), "%.*s%s%s%.*s", one.image_length, one.image,
                      others ? " and " : "", others ? pf_count_text(others, "other").text : "",
                      one.reason_length, one.reason);
        heading = "";
    }
}

static void add_cache_row(pf_table *table, const pfat_unit_report *report) {
    pf_buffer compilers = {0};
    append_compilers(&compilers, report->compilers, ", then ");
    start_row(table, "Cache");
    if (report->cache_hit)
        pf_table_cell(table, "hit, so nothing was compiled");
    else if (report->compilers)
        pf_table_cell(table, "miss: compiled by %s in %s", pf_buffer_text(&compilers),
                      pf_time_text(report->compile_ms).text);
    else
        pf_table_cell(table, "not needed for native code");
    pf_buffer_free(&compilers);
}

void add_load_rows(pf_table *table, const pfat_unit_report *report, double load_ms) {
    pf_table_cell(start_row(table, "Image"), "%s (%s) of unit %s", report->target,
                  pfat_image_kind_name(report->kind), report->unit);
    add_reason_rows(table, report->reasons);
    add_cache_row(table, report);
    pf_table_cell(start_row(table, "Load"), "%s (decode %s, cache %s, driver %s)", pf_time_text(load_ms).text,
                  pf_time_text(report->decode_ms).text, pf_time_text(report->cache_ms).text,
                  pf_time_text(report->driver_ms).text);
}
