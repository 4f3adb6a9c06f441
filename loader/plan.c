#include "loader/plan.h"

#include "common/sized.h"
#include "loader/device.h"

const char *pf_unit_name(const pfat_fatbin *fatbin, size_t unit) {
    pfat_unit_info info = PFAT_SIZED(pfat_unit_info);
    return pfat_fatbin_unit_info(fatbin, unit, &info) == PFAT_OK ? info.name : "";
}

pfat_image_info pf_image_info(const pfat_fatbin *fatbin, size_t image) {
    pfat_image_info info = {.struct_size = sizeof info, .target = "", .label = "", .options = ""};
    (void)pfat_fatbin_image_info(fatbin, image, &info);
    return info;
}

pfat_status pf_plan_for_device(const pfat_device *device, const pfat_fatbin *fatbin, pf_plan *plan) {
    PF_TRY(pf_device_enter(device, 0));
    *plan = (pf_plan){device->runtime, device, fatbin, PFAT_SIZED(pfat_profile)};
    plan->profile.target = device->info->target;
    plan->profile.model = device->info->name;
    plan->profile.driver_version = device->info->driver_version;
    pf_toolset_describe(&device->tools, UINT32_MAX, &plan->profile);
    return PFAT_OK;
}

pfat_status pfat_device_profile(pfat_device *device, pfat_profile *profile) {
    PF_REQUIRE(device);
    pf_plan plan;
    PF_TRY(pf_plan_for_device(device, NULL, &plan));
    PF_TRY(pf_runtime_add_compilers(device->runtime, UINT32_MAX, &plan.profile));
    return PF_WRITE_SIZED(profile, &plan.profile);
}

pfat_status pfat_runtime_profile(pfat_runtime *runtime, const char *target, pfat_profile *profile) {
    PF_REQUIRE(runtime);
    PF_REQUIRE(target);
    char normal[PFAT_TARGET_SIZE];
    PF_TRY(pfat_target_normalize(target, normal));
    pfat_profile ours = {.struct_size = sizeof ours, .target = target};
    PF_TRY(pf_runtime_add_compilers(runtime, UINT32_MAX, &ours));
    return PF_WRITE_SIZED(profile, &ours);
}

/* The compilers that could play a part in making an image run on the device, or only those that could take it
 * first. */
static uint32_t candidates_for(const pf_plan *plan, size_t image, bool first_steps) {
    pf_target from;
    pf_target to;
    pf_target_try_parse(pf_image_info(plan->fatbin, image).target, &from);
    pf_target_try_parse(plan->profile.target, &to);
    uint32_t candidates = pf_chain_candidates(from.class, to.class);
    for (size_t i = 0; i < PF_COMPILER_COUNT && first_steps; i++)
        candidates &= pf_compiler_list[i].takes & 1U << from.class ? UINT32_MAX : ~pf_compiler_list[i].id;
    return candidates;
}

static uint32_t missed_compilers(const pf_plan *plan, const pfat_selection *selection, bool first_steps) {
    uint32_t missed = 0;
    const pfat_choice *choice = NULL;
    for (size_t position = 0; (choice = pfat_selection_choice(selection, position)); position++)
        missed |= choice->lacks_compiler ? candidates_for(plan, choice->image, first_steps) : 0;
    return missed;
}

static pfat_status select_again(const pf_plan *plan, size_t unit, const pfat_profile *profile,
                                pfat_selection **selection) {
    pfat_selection_release(*selection);
    *selection = NULL;
    return pfat_fatbin_select(plan->fatbin, unit, profile, selection);
}

pfat_status pf_plan_select(const pf_plan *plan, size_t unit, pfat_selection **out_selection) {
    pfat_profile profile = plan->profile;
    PF_TRY(pfat_fatbin_select(plan->fatbin, unit, &profile, out_selection));
    const uint32_t missed = plan->device ? missed_compilers(plan, *out_selection, true) : 0;
    if (!missed)
        return PFAT_OK;

    const pfat_status status = pf_runtime_add_compilers(plan->runtime, missed, &profile);
    if (status != PFAT_OK) {
        pfat_selection_release(*out_selection);
        *out_selection = NULL;
        return status;
    }
    PF_TRY(select_again(plan, unit, &profile, out_selection));

    /* A folder warmed elsewhere may hold the output of a compiler that this machine lacks. */
    const pfat_runtime_options *settings = &plan->runtime->settings;
    if (pf_fitting_choice(*out_selection, 0) || !settings->cache_read_only_dirs ||
        settings->cache == PFAT_SWITCH_OFF)
        return PFAT_OK;
    profile.compilers |= missed;
    return select_again(plan, unit, &profile, out_selection);
}

void pf_describe_image(const pfat_fatbin *fatbin, size_t image, pf_buffer *text) {
    const pfat_image_info info = pf_image_info(fatbin, image);
    pf_buffer_printf(text, "%s %s", pfat_image_kind_name(info.kind), info.target);
    if (*info.label)
        pf_buffer_printf(text, " \"%s\"", info.label);
}

void pf_plan_explain(const pf_plan *plan, const pfat_selection *selection, size_t from, pf_buffer *text) {
    const pfat_choice *choice = NULL;
    for (size_t position = from; (choice = pfat_selection_choice(selection, position)); position++) {
        pf_buffer_printf(text, "%s", text->size ? "\n" : "");
        pf_describe_image(plan->fatbin, choice->image, text);
        pf_buffer_printf(text, ": %s", choice->reason);
        if (!choice->lacks_compiler)
            continue;
        const uint32_t wanted = candidates_for(plan, choice->image, false);
        if (plan->device)
            pf_toolset_explain_absent(&plan->device->tools, wanted, text);
        pf_toolset_explain_absent(&plan->runtime->tools, wanted, text);
    }
}

static pfat_status fail_no_image(const pf_plan *plan, pf_buffer *reasons) {
    const char *target = plan->profile.target;
    const pfat_device_info *info = plan->device ? plan->device->info : NULL;
    pf_buffer_printf(reasons, "\nadd an image for %s, or one that can be compiled for it", target);
    pfat_status status = pf_buffer_status(reasons);
    if (status == PFAT_OK && info)
        status = pf_fail(PFAT_ERROR_NO_IMAGE, "no image fits %s (%s, %s, %s)\n%s", info->id, info->name,
                         target, info->driver, pf_buffer_text(reasons));
    else if (status == PFAT_OK)
        status = pf_fail(PFAT_ERROR_NO_IMAGE, "no image fits %s\n%s", target, pf_buffer_text(reasons));
    pf_buffer_free(reasons);
    return status;
}

static void explain_unit(const pf_plan *plan, size_t unit, const pfat_selection *selection, pf_buffer *text) {
    pf_buffer_printf(text, "%sin unit \"%s\":", text->size ? "\n" : "", pf_unit_name(plan->fatbin, unit));
    pf_plan_explain(plan, selection, 0, text);
}

pfat_status pf_plan_fail_unit(const pf_plan *plan, size_t unit, const pfat_selection *selection) {
    pf_buffer reasons = {0};
    explain_unit(plan, unit, selection, &reasons);
    return fail_no_image(plan, &reasons);
}

pfat_status pf_plan_require_fit(const pf_plan *plan) {
    enum {
        UNITS_SHOWN = 3
    };
    const size_t count = pfat_fatbin_unit_count(plan->fatbin);
    pf_buffer reasons = {0};
    for (size_t unit = 0; unit < count; unit++) {
        pfat_selection *selection = NULL;
        const pfat_status status = pf_plan_select(plan, unit, &selection);
        const bool settled = status != PFAT_OK || pf_fitting_choice(selection, 0);
        if (!settled && unit < UNITS_SHOWN)
            explain_unit(plan, unit, selection, &reasons);
        pfat_selection_release(selection);
        if (settled) {
            pf_buffer_free(&reasons);
            return status;
        }
    }
    if (count == 0)
        pf_buffer_printf(&reasons, "the fatbin is empty");
    if (count > UNITS_SHOWN)
        pf_buffer_printf(&reasons, "\nand %zu more units, which polyfat explain shows", count - UNITS_SHOWN);
    return fail_no_image(plan, &reasons);
}
