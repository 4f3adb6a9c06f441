#include "tools/polyfat/tune/report.h"

#include "tools/polyfat/device_report.h"
#include "tools/polyfat/signature.h"

#include <stdlib.h>
#include <string.h>

/* Of a compiler's log, the first error says the most. */
static void add_message_cell(pf_table *table, const candidate *self) {
    const char *message = pf_buffer_text(&self->message);
    const char *error = self->status == CANDIDATE_NOT_COMPILED ? strstr(message, "error") : NULL;
    const char *line = error ? error : message;
    pf_table_cell(table, "%.*s", (int)strcspn(line, "\n"), line);
}

pfat_status print_sweep(const sweep *self, const size_t *ranking) {
    const candidate *best = &self->candidates[ranking[0]];
    size_t counts[CANDIDATE_STATUS_COUNT] = {0};
    pf_table table = pf_table_start("PARAMETERS|STATUS|>MEDIAN|>SPREAD|>SLOWER|WHY");
    for (size_t i = 0; i < self->count; i++) {
        const candidate *each = &self->candidates[ranking[i]];
        const bool ok = each->status == CANDIDATE_OK;
        counts[each->status]++;
        pf_table_cell(&table, "%s", pf_buffer_text(&each->name));
        pf_table_cell(&table, "%s", status_name(each->status));
        pf_table_cell(&table, "%s", ok ? pf_time_text(each->ms.median).text : "");
        pf_table_cell(&table, "%s", ok ? pf_time_text(each->ms.spread).text : "");
        if (ok && i > 0)
            pf_table_cell(&table, "%.1f%%", 100 * ((each->ms.median / best->ms.median) - 1));
        else
            pf_table_cell(&table, "%s", "");
        add_message_cell(&table, each);
    }
    say("%s on %s; %s\n\n", self->plan.kernel, describe_device(&self->device).text,
        conditions_text(&self->plan).text);
    PF_TRY(pf_table_print(&table, stdout, ""));

    say("\n%s:", pf_count_text(self->count, "candidate").text);
    const char *before = " ";
    for (candidate_status status = CANDIDATE_OK; status < CANDIDATE_STATUS_COUNT; status++) {
        if (counts[status])
            say("%s%zu %s", before, counts[status], status_name(status));
        before = counts[status] ? ", " : before;
    }
    if (self->excluded)
        say("; --where ruled out %zu more", self->excluded);
    if (self->reference)
        say("\nOutputs were compared with those of %s", pf_buffer_text(&self->reference->name));
    if (best->status == CANDIDATE_OK)
        say("\nBest: %s, in %s", pf_buffer_text(&best->name), pf_time_text(best->ms.median).text);
    say("\n");
    return PFAT_OK;
}

/* A value in plain decimal is a number, and any other a string. */
static void json_parameter(pf_json *json, const char *entry) {
    const char *value = strchr(entry, '=') + 1;
    const char *name = strndupa(entry, (size_t)(value - 1 - entry));
    const long long number = strtoll(value, NULL, 10);
    pf_phrase plain;
    snprintf(plain.text, sizeof plain.text, "%lld", number);
    if (strcmp(plain.text, value) == 0)
        pf_json_int(json, name, number);
    else
        pf_json_string(json, name, value);
}

static void json_parameters(pf_json *json, const char *key, const candidate *self) {
    pf_json_line_object(json, key);
    for (const char *const *entry = pf_words_list(&self->parameters); *entry; entry++)
        json_parameter(json, *entry);
    pf_json_end(json);
}

static void json_candidate(pf_json *json, const char *key, const sweep *owner, const candidate *self) {
    pf_json_line_object(json, key);
    json_parameters(json, "parameters", self);
    pf_json_string(json, "status", status_name(self->status));
    if (self->status == CANDIDATE_OK) {
        json_times_members(json, owner->plan.call, &self->times);
        json_dimensions(json, "grid", self->config.grid);
        json_dimensions(json, "block", self->config.block);
    } else {
        pf_json_string(json, "run_ms", NULL);
        pf_json_string(json, "message", pf_buffer_text(&self->message));
    }
    pf_json_end(json);
}

void json_sweep_members(pf_json *json, const sweep *self, const size_t *ranking) {
    pf_json_string(json, "kernel", self->plan.kernel);
    json_device_members(json, &self->device);
    pf_json_string(json, "conditions", conditions_text(&self->plan).text);
    pf_json_array(json, "candidates");
    for (size_t i = 0; i < self->count; i++)
        json_candidate(json, NULL, self, &self->candidates[i]);
    pf_json_end(json);
    pf_json_uint(json, "excluded", self->excluded);
    if (self->reference)
        json_parameters(json, "reference", self->reference);
    const candidate *best = &self->candidates[ranking[0]];
    if (best->status == CANDIDATE_OK)
        json_candidate(json, "best", self, best);
    else
        pf_json_string(json, "best", NULL);
}
