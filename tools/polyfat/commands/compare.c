#include "common/prefix.h"
#include "common/util.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/values.h"
#include "tools/support/table.h"
#include "tools/support/text.h"
#include "tools/support/timing.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_REPORT = 256 << 20,
    FEWEST_SAMPLES = 3
};

/* One timing of a report: a run on a device, or a candidate. */
typedef struct entry {
    pf_buffer name;
    const json_t *object;
    pf_timing ms; /* a count of zero if it failed */
    bool paired;
} entry;

typedef struct report {
    const char *path;
    json_t *root;
    entry *entries;
    size_t count;
} report;

typedef struct comparison {
    invocation *call;
    report reports[2];
    double threshold; /* in percent */
    pf_json json;
    pf_table table;
    size_t compared;
    size_t slower;
} comparison;

/* What a run does not say of itself, its report says. */
static const json_t *member(const report *self, const entry *which, const char *key) {
    const json_t *value = json_object_get(which->object, key);
    return value ? value : json_object_get(self->root, key);
}

static void append_value(pf_buffer *out, const json_t *value) {
    if (json_is_number(value))
        pf_buffer_printf(out, "%.17g", json_number_value(value));
    else
        pf_buffer_printf(out, "%s", json_is_string(value) ? json_string_value(value) : "?");
}

static void name_entry(const report *self, entry *which) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(which->object, "parameters"), key, value) {
        pf_buffer_printf(&which->name, "%s%s=", which->name.size ? " " : "", key);
        append_value(&which->name, value);
    }
    if (!which->name.size)
        append_value(&which->name, member(self, which, "device"));
}

static pfat_status read_entry(report *self, const json_t *object) {
    entry *next = &self->entries[self->count++];
    next->object = object;
    name_entry(self, next);
    json_t *timing = json_object_get(object, "run_ms");
    if (json_is_null(timing))
        return pf_buffer_status(&next->name);
    double count = 0;
    pf_timing *ms = &next->ms;
    if (json_unpack(timing, "{s:F, s:F, s:F}", "count", &count, "median", &ms->median, "spread",
                    &ms->spread) != 0 ||
        count < 1 || count > UINT32_MAX || ms->median <= 0 || ms->spread < 0)
        return pf_fail(
            PFAT_ERROR_FORMAT,
            "it has no \"run_ms\" with a positive \"count\" and \"median\", and a \"spread\"; give what "
            "run, tune or gemm prints with --json");
    ms->count = (size_t)count;
    return pf_buffer_status(&next->name);
}

static pfat_status parse_report(report *self, const pf_buffer *bytes) {
    const char *text = pf_buffer_text(bytes);
    if (strlen(text) < bytes->size)
        return pf_fail(PFAT_ERROR_FORMAT, "it has a NUL, so it is UTF-16 or no text; save it as UTF-8");
    pf_skip_prefix(&text, "\xEF\xBB\xBF");
    json_error_t error;
    self->root = json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    if (!self->root)
        return pf_fail(PFAT_ERROR_FORMAT, "it is not one JSON value: line %d, column %d: %s", error.line,
                       error.column, error.text);
    const json_t *runs = json_object_get(self->root, "runs");
    const json_t *list = runs ? runs : json_object_get(self->root, "candidates");
    self->entries = calloc(json_array_size(list) + 1, sizeof *self->entries);
    if (!self->entries)
        return pf_out_of_memory();
    for (size_t i = 0; i < json_array_size(list); i++)
        PF_TRY(read_entry(self, json_array_get(list, i)));
    return self->count ? PFAT_OK : read_entry(self, self->root);
}

static pfat_status read_report(const char *path, report *self) {
    pf_buffer bytes = {0};
    self->path = input_name(path);
    pfat_status status = read_input(path, LARGEST_REPORT, &bytes);
    if (status == PFAT_OK)
        status = within_input(parse_report(self, &bytes), path);
    pf_buffer_free(&bytes);
    return status;
}

static void free_report(report *self) {
    for (size_t i = 0; i < self->count; i++)
        pf_buffer_free(&self->entries[i].name);
    free(self->entries);
    json_decref(self->root);
}

/* The mean of the two spreads; or, with few samples, three standard errors of the medians' difference. For a
 * normal distribution, a median's standard error is 0.93 spreads over the root of the count. */
static double noise_of(const pf_timing *a, const pf_timing *b) {
    const double error = 0.93 * hypot(a->spread / sqrt((double)a->count), b->spread / sqrt((double)b->count));
    return fmax((a->spread + b->spread) / 2, 3 * error);
}

static const char *verdict_of(const entry *a, const entry *b, double change, double noise) {
    if (!a || !b)
        return a ? "only in A" : "only in B";
    if (!a->ms.count || !b->ms.count)
        return a->ms.count ? "failed in B" : b->ms.count ? "failed in A" : "failed in both";
    if (a->ms.count < FEWEST_SAMPLES || b->ms.count < FEWEST_SAMPLES)
        return "too few runs";
    return fabs(change) <= noise ? "same" : change > 0 ? "slower" : "faster";
}

/* What else differs, which may or may not be what the comparison is about. */
static void list_differences(const comparison *self, const entry *a, const entry *b, pf_buffer *out) {
    static const char *const keys[] = {"kernel", "device_name", "driver", "image", "conditions", "grid",
                                       "block",  "bytes",       "m",      "n",     "k",          "type"};
    for (size_t i = 0; a && b && i < PF_COUNT(keys); i++) {
        const json_t *first = member(&self->reports[0], a, keys[i]);
        const json_t *second = member(&self->reports[1], b, keys[i]);
        if (first && second && !json_equal(first, second))
            pf_buffer_printf(out, "%s%s", out->size ? ", " : "", keys[i]);
    }
}

static void add_percent_cell(pf_table *table, const char *sign, double fraction) {
    if (isnan(fraction))
        pf_table_cell(table, "%s", "");
    else
        pf_table_cell(table, "%s%.1f%%", sign, 100 * fraction);
}

/* Either entry may be NULL. */
static void add_row(comparison *self, const entry *a, const entry *b) {
    const char *name = pf_buffer_text(a ? &a->name : &b->name);
    const double a_ms = a && a->ms.count ? a->ms.median : NAN;
    const double b_ms = b && b->ms.count ? b->ms.median : NAN;
    const double change = (b_ms / a_ms) - 1;
    const double noise =
        a && b && !isnan(change) ? fmax(noise_of(&a->ms, &b->ms) / a_ms, self->threshold / 100) : NAN;
    const char *verdict = verdict_of(a, b, change, noise);
    self->compared += a && b;
    self->slower += strcmp(verdict, "slower") == 0 || strcmp(verdict, "failed in B") == 0;
    pf_buffer differences = {0};
    list_differences(self, a, b, &differences);
    if (self->json.out) {
        pf_json_line_object(&self->json, NULL);
        pf_json_string(&self->json, "name", name);
        pf_json_number(&self->json, "a_ms", a_ms);
        pf_json_number(&self->json, "b_ms", b_ms);
        pf_json_number(&self->json, "change", change);
        pf_json_number(&self->json, "noise", noise);
        pf_json_string(&self->json, "verdict", verdict);
        pf_json_string(&self->json, "also_differs", pf_buffer_text(&differences));
        pf_json_end(&self->json);
    } else {
        pf_table_cell(&self->table, "%s", name);
        pf_table_cell(&self->table, "%s", isnan(a_ms) ? "" : pf_time_text(a_ms).text);
        pf_table_cell(&self->table, "%s", isnan(b_ms) ? "" : pf_time_text(b_ms).text);
        add_percent_cell(&self->table, change > 0 ? "+" : "", change);
        add_percent_cell(&self->table, "", noise);
        pf_table_cell(&self->table, "%s", verdict);
        pf_table_cell(&self->table, "%s", pf_buffer_text(&differences));
    }
    pf_buffer_free(&differences);
}

/* By parameters, in any order, or else by device. Two reports of one timing each are always a pair. */
static entry *take_partner(report *others, const report *own, const entry *which) {
    const json_t *parameters = json_object_get(which->object, "parameters");
    for (entry *other = others->entries; other < others->entries + others->count; other++) {
        if (other->paired)
            continue;
        const bool alike = parameters
                               ? json_equal(parameters, json_object_get(other->object, "parameters"))
                               : strcmp(pf_buffer_text(&which->name), pf_buffer_text(&other->name)) == 0;
        if (alike || (own->count == 1 && others->count == 1)) {
            other->paired = true;
            return other;
        }
    }
    return NULL;
}

static pfat_status compare_reports(comparison *self) {
    report *a = &self->reports[0];
    report *b = &self->reports[1];
    PF_TRY(real_option(self->call, "threshold", &self->threshold));
    PF_TRY(read_report(operand(self->call, 0), a));
    PF_TRY(read_report(operand(self->call, 1), b));
    self->table = pf_table_start("WHAT|>A|>B|>CHANGE|>NOISE|VERDICT|ALSO DIFFERS");
    if (has_option(self->call, "json")) {
        self->json = pf_json_start(stdout);
        pf_json_array(&self->json, "comparisons");
    }
    for (const entry *each = a->entries; each < a->entries + a->count; each++)
        add_row(self, each, take_partner(b, a, each));
    for (const entry *each = b->entries; each < b->entries + b->count; each++)
        if (!each->paired)
            add_row(self, NULL, each);
    pf_json_finish(&self->json);
    PF_TRY(pf_table_print(&self->table, stdout, ""));
    if (!self->compared)
        return pf_fail(PFAT_ERROR_NOT_FOUND, "%s and %s have no device or parameters in common", a->path,
                       b->path);
    if (self->slower && has_option(self->call, "fail-if-slower"))
        return pf_fail(PFAT_ERROR_LIMIT, "%s is slower, or fails, in %zu of %zu", b->path, self->slower,
                       self->compared);
    return PFAT_OK;
}

static pfat_status compare(invocation *call) {
    comparison self = {.call = call, .threshold = 2};
    const pfat_status status = compare_reports(&self);
    free_report(&self.reports[0]);
    free_report(&self.reports[1]);
    return status;
}

const command compare_command = {
    .name = "compare",
    .synopsis = "A.json B.json",
    .summary = "Say which timings of two reports differ by more than their noise",
    .details = "Each is what run, tune or gemm prints with --json. The verdicts are of B against A.",
    .options =
        (const option_spec[]){
            {.name = "threshold", .value = "PERCENT", .help = "the least change that counts (default: 2)"},
            {.name = "fail-if-slower", .help = "exit with 1 if anything is slower in B, or fails only there"},
            OPTION_JSON,
            {0}},
    .min_operands = 2,
    .max_operands = 2,
    .run = compare,
};
