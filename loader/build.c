#include "loader/build.h"

#include "common/log.h"
#include "loader/jit.h"

static pfat_status offer_native(pf_build *build, const pfat_choice *choice) {
    pf_buffer code = {0};
    pfat_image_kind kind;
    PF_TRY(pf_build_decode(build, choice->image, &code, &kind));
    const pfat_status status = build->accept(build, choice, &code);
    pf_buffer_free(&code);
    return status;
}

void pf_report_choice(const pfat_fatbin *fatbin, const pfat_choice *choice, pfat_unit_report *report) {
    const pfat_image_info info = pf_image_info(fatbin, choice->image);
    report->image = choice->image;
    report->kind = info.kind;
    report->target = info.target;
    report->compilers = choice->compilers;
}

static void record_success(pf_build *build, const pfat_selection *selection, size_t position) {
    pfat_unit_report *report = &build->report;
    pf_report_choice(build->fatbin, pfat_selection_choice(selection, position), report);
    pf_plan_explain(build->plan, selection, position, &build->reasons);
    const char *how = report->cache_hit ? "from the cache" : "compiled";
    pf_log(&build->plan->runtime->settings, PFAT_LOG_INFO, "unit \"%s\" for %s: %s %s, %s, in %.1f ms",
           report->unit, build->plan->profile.target, pfat_image_kind_name(report->kind), report->target,
           report->compilers ? how : "native",
           report->decode_ms + report->cache_ms + report->compile_ms + report->driver_ms);
}

static void record_failure(pf_build *build, const pfat_choice *choice) {
    pf_buffer_printf(&build->reasons, "%s", build->reasons.size ? "\n" : "");
    pf_describe_image(build->fatbin, choice->image, &build->reasons);
    pf_buffer_printf(&build->reasons, ": failed: %s", pfat_last_error());
    pf_log(&build->plan->runtime->settings, PFAT_LOG_WARNING, "unit \"%s\": %s failed: %s",
           build->report.unit, pf_image_info(build->fatbin, choice->image).target, pfat_last_error());
}

pfat_status pf_build_unit(pf_build *build, const pfat_selection *selection) {
    build->report = (pfat_unit_report){
        .unit = pf_unit_name(build->fatbin, build->unit), .image = PFAT_NO_INDEX, .target = ""};
    if (!pf_fitting_choice(selection, 0))
        return pf_plan_fail_unit(build->plan, build->unit, selection);

    const bool is_part = build->partition;
    const pfat_choice *choice = NULL;
    for (; (choice = pf_fitting_choice(selection, build->position)); build->position++) {
        const pfat_status status = choice->compilers ? pf_jit(build, choice) : offer_native(build, choice);
        if (status == PFAT_OK) {
            if (!build->may_split || !build->partition)
                record_success(build, selection, build->position);
            return PFAT_OK;
        }
        build->partition = NULL;
        record_failure(build, choice);
        if (!pf_blames_the_image(status))
            return pf_fail_within(status, "unit \"%s\"", build->report.unit);
        if (build->first_failure == PFAT_OK)
            build->first_failure = status;
        if (is_part) {
            build->position++;
            return pf_fail_within(status, "unit \"%s\"", build->report.unit);
        }
    }
    pf_plan_explain(build->plan, selection, build->position, &build->reasons);
    PF_TRY(pf_buffer_status(&build->reasons));
    return pf_fail(build->first_failure, "unit \"%s\" has no usable image for %s\n%s", build->report.unit,
                   build->plan->profile.target, pf_buffer_text(&build->reasons));
}

pfat_status pf_build_linked(pf_build *build, const pfat_selection *selection,
                            const pfat_selection *const *units, size_t count) {
    build->linked = units;
    build->linked_count = count;
    const pfat_status together = pf_build_unit(build, selection);
    if (!pf_blames_the_image(together) || count < 2)
        return together;
    pf_saved_error failure;
    pf_save_error(&failure);
    build->linked_count = build->position = 0;
    const pfat_status alone = pf_build_unit(build, selection);
    if (pf_blames_the_image(alone))
        pf_restore_error(&failure);
    return alone;
}

void pf_build_free(pf_build *build) {
    pf_buffer_free(&build->reasons);
    pf_buffer_free(&build->log);
}
