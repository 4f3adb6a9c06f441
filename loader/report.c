/* How each unit was loaded, for pfat_module_report. */
#include "common/sized.h"
#include "loader/module.h"

#include <stdlib.h>
#include <string.h>

/* A copy that lasts as long as the module, or NULL. Equal texts are shared, so retries do not add up. */
static const char *keep_text(pf_module_unit *self, const pf_buffer *buffer) {
    const char *text = pf_buffer_text(buffer);
    if (buffer->failed || !*text)
        return buffer->failed ? NULL : "";
    for (const pf_kept_text *kept = self->texts; kept; kept = kept->next)
        if (strcmp(kept->text, text) == 0)
            return kept->text;
    pf_kept_text *kept = malloc(sizeof *kept + buffer->size + 1);
    if (!kept)
        return NULL;
    memcpy(kept->text, text, buffer->size + 1);
    kept->next = self->texts;
    self->texts = kept;
    return kept->text;
}

void pf_unit_add_costs(pf_module_unit *unit, const pfat_unit_report *costs, const char *log) {
    pfat_unit_report *report = &unit->report;
    report->decode_ms += costs->decode_ms;
    report->cache_ms += costs->cache_ms;
    report->compile_ms += costs->compile_ms;
    report->driver_ms += costs->driver_ms;
    unit->compiled |= costs->compilers && !costs->cache_hit;
    report->cache_hit = !unit->compiled && (report->cache_hit || costs->cache_hit);
    if (!strstr(pf_buffer_text(&unit->log), log))
        pf_buffer_printf(&unit->log, "%s", log);
}

/* A unit counts as loaded once any part is. */
void pf_unit_record_build(pf_module_unit *self, const pf_build *build, pfat_status status) {
    pfat_unit_report *report = &self->report;
    pf_unit_add_costs(self, &build->report, pf_buffer_text(&build->log));
    if (report->state == PFAT_UNIT_NO_IMAGE || (report->state == PFAT_UNIT_LOADED && status != PFAT_OK))
        return;
    report->state = status == PFAT_OK ? PFAT_UNIT_LOADED : PFAT_UNIT_FAILED;
    report->image = build->report.image;
    report->kind = build->report.kind;
    report->target = build->report.target;
    report->compilers = build->report.compilers;
    /* Lacking memory for this does not undo the load: the report falls back on selection's reasons. */
    report->reasons = build->reasons.size ? keep_text(self, &build->reasons) : NULL;
}

pfat_status pfat_module_report(pfat_module *module, size_t unit, pfat_unit_report *report) {
    PF_REQUIRE(module);
    PF_TRY(pf_device_enter(module->device, 0));
    if (unit >= module->unit_count)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "there is no unit %zu, only %zu", unit,
                       module->unit_count);
    pf_module_unit *self = &module->units[unit];
    pthread_mutex_lock(&self->lock);
    if (!self->report.reasons) {
        pf_buffer reasons = {0};
        pf_plan_explain(&module->plan, self->selection, 0, &reasons);
        self->report.reasons = keep_text(self, &reasons);
        pf_buffer_free(&reasons);
    }
    pfat_unit_report ours = self->report;
    const char *log = keep_text(self, &self->log);
    ours.log = log ? log : "";
    ours.compilers |= self->source_compiler;
    pthread_mutex_unlock(&self->lock);
    return ours.reasons ? PF_WRITE_SIZED(report, &ours) : pf_out_of_memory();
}
