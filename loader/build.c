#include "loader/build.h"

#include "common/log.h"
#include "common/sized.h"
#include "loader/device.h"

static const char *device_id(const pf_build *build) {
    return build->plan->device ? build->plan->device->info->id : "";
}

double pf_build_trace(const pf_build *build, const char *step, uint64_t start_ns) {
    return pf_trace(build->plan->runtime, step, build->report.unit, device_id(build), start_ns);
}

pfat_status pf_build_decode(pf_build *build, size_t image, pf_buffer *out_code) {
    const uint64_t start = pf_now_ns();
    pfat_bytes bytes = {0};
    PF_TRY(pfat_fatbin_read_image(build->fatbin, image, &bytes));
    *out_code = (pf_buffer){.data = bytes.data, .size = bytes.size, .capacity = bytes.size + 1};
    build->report.decode_ms += pf_build_trace(build, "decode", start);
    return PFAT_OK;
}

static pfat_status offer_native(pf_build *build, size_t image) {
    pf_buffer code = {0};
    PF_TRY(pf_build_decode(build, image, &code));
    const pfat_status status = build->accept(build, image, &code);
    pf_buffer_free(&code);
    return status;
}

/* Whether a failure says something about the image, so that another may do better. */
static bool blames_the_image(pfat_status status) {
    return status != PFAT_ERROR_OUT_OF_MEMORY && status != PFAT_ERROR_OUT_OF_DEVICE_MEMORY &&
           status != PFAT_ERROR_BUSY && status != PFAT_ERROR_DEVICE_LOST && status != PFAT_ERROR_FORKED &&
           status != PFAT_ERROR_SHUT_DOWN;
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

    pfat_status first_failure = PFAT_OK;
    const pfat_choice *choice = NULL;
    size_t position = 0;
    for (; (choice = pf_fitting_choice(selection, position)); position++) {
        const pfat_status status =
            choice->compilers ? pf_jit(build, choice) : offer_native(build, choice->image);
        if (status == PFAT_OK) {
            record_success(build, selection, position);
            return PFAT_OK;
        }
        record_failure(build, choice);
        if (!blames_the_image(status))
            return pf_fail_within(status, "unit \"%s\"", build->report.unit);
        first_failure = first_failure == PFAT_OK ? status : first_failure;
    }
    pf_plan_explain(build->plan, selection, position, &build->reasons);
    PF_TRY(pf_buffer_status(&build->reasons));
    return pf_fail(first_failure, "unit \"%s\" has no usable image for %s\n%s", build->report.unit,
                   build->plan->profile.target, pf_buffer_text(&build->reasons));
}

void pf_build_free(pf_build *build) {
    pf_buffer_free(&build->reasons);
    pf_buffer_free(&build->log);
}

static pfat_status take_code(pf_build *build, size_t image, pf_buffer *code) {
    (void)image;
    /* The caller may print the log as it is, even if no compiler said anything. */
    if (!build->log.data && !pf_buffer_extend(&build->log, 0))
        return pf_out_of_memory();
    *(pfat_bytes *)build->context = pf_buffer_take(code);
    return PFAT_OK;
}

pfat_status pfat_runtime_compile(pfat_runtime *runtime, pfat_fatbin *fatbin, size_t unit,
                                 const pfat_profile *profile, pfat_compile_result *result) {
    PF_REQUIRE(runtime);
    PF_REQUIRE(fatbin);
    PF_REQUIRE(profile);
    pfat_compile_result ours = {.image = PFAT_NO_INDEX};
    PF_TRY(PF_WRITE_SIZED(result, &ours));
    if (result->struct_size < offsetof(pfat_compile_result, image))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: the result has no room for the code", __func__);
    pf_plan plan = {.runtime = runtime, .fatbin = fatbin};
    PF_TRY(PF_READ_SIZED(&plan.profile, profile));
    const pf_toolset *tools = NULL;
    PF_TRY(pf_runtime_tools(runtime, &tools));
    plan.profile.compilers &= pf_toolset_members(tools);

    pfat_selection *selection = NULL;
    PF_TRY(pf_plan_select(&plan, unit, &selection));
    pf_build build = {
        .plan = &plan, .fatbin = fatbin, .unit = unit, .accept = take_code, .context = &ours.code};
    const pfat_status status = pf_build_unit(&build, selection);
    if (status == PFAT_OK) {
        ours.log = pf_buffer_take(&build.log);
        ours.image = build.report.image;
        ours.compilers = build.report.compilers;
        ours.cache_hit = build.report.cache_hit;
    }
    pf_build_free(&build);
    pfat_selection_release(selection);
    return status == PFAT_OK ? PF_WRITE_SIZED(result, &ours) : status;
}
