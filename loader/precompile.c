/* Doing a load's work for a device that is only described. */
#include "common/sized.h"
#include "loader/build.h"

#include <stdlib.h>

static pfat_status take_code(pf_build *build, const pfat_choice *choice, pf_buffer *code) {
    (void)choice;
    /* The caller may print the log as it is, even if no compiler said anything. */
    if (!build->log.data && !pf_buffer_extend(&build->log, 0))
        return pf_out_of_memory();
    *(pfat_bytes *)build->context = pf_buffer_take(code);
    return PFAT_OK;
}

/* As a load does: all the relocatable units together, or failing that this one alone. */
static pfat_status link_units(pf_build *build, const pfat_selection *own) {
    const size_t unit_count = pfat_fatbin_unit_count(build->fatbin);
    pfat_selection **selections = (pfat_selection **)calloc(unit_count, sizeof(pfat_selection *));
    pfat_status status = selections ? PFAT_OK : pf_out_of_memory();
    size_t count = 0;
    for (size_t unit = 0; unit < unit_count && status == PFAT_OK; unit++) {
        status = pf_plan_select(build->plan, unit, &selections[count]);
        if (status == PFAT_OK && !pf_needs_link(selections[count++]))
            pfat_selection_release(selections[--count]);
    }
    if (status == PFAT_OK)
        status = pf_build_linked(build, own, (const pfat_selection *const *)selections, count);
    while (count)
        pfat_selection_release(selections[--count]);
    free((void *)selections);
    return status;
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
    plan.profile.compilers &= runtime->tools.members;

    pfat_selection *selection = NULL;
    PF_TRY(pf_plan_select(&plan, unit, &selection));
    pf_build build = {
        .plan = &plan, .fatbin = fatbin, .unit = unit, .accept = take_code, .context = &ours.code};
    const pfat_status status =
        pf_needs_link(selection) ? link_units(&build, selection) : pf_build_unit(&build, selection);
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
