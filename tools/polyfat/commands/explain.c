#include "tools/polyfat/device_report.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/session.h"
#include "tools/polyfat/targets.h"

#include <stdlib.h>

typedef struct explanation {
    const pfat_fatbin *fatbin;
    size_t first_unit;
    size_t end_unit;
    pfat_image_kind force_kind;
    const char *force_image;
    bool as_json;
    pf_json json;
    size_t devices_done;
    pfat_selection **selections; /* for the device being explained, from first_unit on */
} explanation;

static size_t chosen_image(const pfat_selection *selection) {
    const pfat_choice *best = pfat_selection_choice(selection, 0);
    return best && best->fits ? best->image : PFAT_NO_INDEX;
}

static void json_unit(explanation *self, size_t unit, const pfat_selection *selection) {
    pf_json *json = &self->json;
    pf_json_object(json, NULL);
    pf_json_string(json, "unit", unit_at(self->fatbin, unit).name);
    json_image(json, "chosen", self->fatbin, chosen_image(selection));
    pf_json_array(json, "images");
    for (size_t position = 0; pfat_selection_choice(selection, position); position++) {
        const pfat_choice *choice = pfat_selection_choice(selection, position);
        pf_json_line_object(json, NULL);
        json_image_members(json, self->fatbin, choice->image);
        pf_json_bool(json, "fits", choice->fits);
        json_compilers(json, "compilers", choice->compilers);
        pf_json_string(json, "reason", choice->reason);
        pf_json_end(json);
    }
    pf_json_end(json);
    pf_json_end(json);
}

static pfat_status print_unit(const explanation *self, size_t unit, const pfat_selection *selection) {
    const size_t chosen = chosen_image(selection);
    say("\nunit %s: %s\n", unit_at(self->fatbin, unit).name,
        chosen == PFAT_NO_INDEX ? "nothing fits" : image_at(self->fatbin, chosen).target);
    pf_table table = pf_table_start("||||");
    for (size_t position = 0; pfat_selection_choice(selection, position); position++) {
        const pfat_choice *choice = pfat_selection_choice(selection, position);
        const pfat_image_info image = image_at(self->fatbin, choice->image);
        const char *verdict = choice->fits ? "fallback" : "no";
        pf_table_cell(&table, "%s", choice->image == chosen ? "chosen" : verdict);
        pf_table_cell(&table, "%s", image.target);
        pf_table_cell(&table, "%s", pfat_image_kind_name(image.kind));
        pf_table_cell(&table, "%s", image.label);
        pf_table_cell(&table, "%s", choice->reason);
    }
    return pf_table_print(&table, stdout, "  ");
}

static pfat_status explain_units(explanation *self, const pfat_profile *profile) {
    bool any_fits = false;
    for (size_t unit = self->first_unit; unit < self->end_unit; unit++) {
        const pfat_selection *selection = self->selections[unit - self->first_unit];
        any_fits |= chosen_image(selection) != PFAT_NO_INDEX;
        if (self->as_json)
            json_unit(self, unit, selection);
        else
            PF_TRY(print_unit(self, unit, selection));
    }
    return any_fits ? PFAT_OK : pf_fail(PFAT_ERROR_NO_IMAGE, "no image fits %s", profile->target);
}

/* The first device's members are those of the whole report, and the others follow in "other_devices". */
static pfat_status explain_as_json(explanation *self, const pfat_profile *profile,
                                   const pfat_device_info *present) {
    pf_json *json = &self->json;
    const bool first = self->devices_done == 0;
    if (first)
        *json = pf_json_start(stdout);
    else
        pf_json_object(json, NULL);
    if (present)
        json_device_members(json, present);
    else
        pf_json_string(json, "device_target", profile->target);
    pf_json_array(json, "units");
    const pfat_status status = explain_units(self, profile);
    pf_json_end(json);
    if (first)
        pf_json_array(json, "other_devices");
    else
        pf_json_end(json);
    return status;
}

static void print_verdict(const explanation *self) {
    const size_t units = self->end_unit - self->first_unit;
    size_t native = 0;
    size_t compiled = 0;
    for (size_t i = 0; i < units; i++)
        if (chosen_image(self->selections[i]) != PFAT_NO_INDEX)
            ++*(pfat_selection_choice(self->selections[i], 0)->compilers ? &compiled : &native);
    if (units > 1)
        say("Of %zu units: %zu native, %zu compiled at load, %zu with no image that fits\n", units, native,
            compiled, units - native - compiled);
}

static pfat_status explain_as_text(explanation *self, const pfat_profile *profile,
                                   const pfat_device_info *present) {
    const uint32_t version = profile->driver_version;
    say("%sOn ", self->devices_done ? "\n" : "");
    if (present)
        say("%s\n", describe_device(present).text);
    else if (version)
        say("%s, with driver %u.%u\n", profile->target, version / 1000, version % 1000 / 10);
    else
        say("%s, with the newest driver\n", profile->target);
    print_verdict(self);
    return explain_units(self, profile);
}

static pfat_status explain_profile(explanation *self, pfat_profile profile, const pfat_device_info *present) {
    profile.force_kind = self->force_kind;
    profile.force_image = self->force_image;
    const size_t units = self->end_unit - self->first_unit;
    self->selections = (pfat_selection **)calloc(units + 1, sizeof(pfat_selection *));
    if (!self->selections)
        return pf_out_of_memory();
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < units && status == PFAT_OK; i++)
        status = pfat_fatbin_select(self->fatbin, self->first_unit + i, &profile, &self->selections[i]);
    if (status == PFAT_OK)
        status = (self->as_json ? explain_as_json : explain_as_text)(self, &profile, present);
    for (size_t i = 0; i < units; i++)
        pfat_selection_release(self->selections[i]);
    free((void *)self->selections);
    self->devices_done++;
    return status;
}

static pfat_status explain_present(session *work, pfat_device *device, void *context) {
    (void)work;
    const pfat_device_info info = device_info_of(device);
    pfat_profile profile = PFAT_SIZED(pfat_profile);
    PF_TRY(pfat_device_profile(device, &profile));
    return explain_profile(context, profile, &info);
}

/* A described device has its driver's compilers, and those that are installed here. */
static pfat_status explain_described(session *work, explanation *self, const target_list *targets) {
    pfat_status worst = PFAT_OK;
    pf_saved_error failure;
    for (size_t i = 0; i < targets->count; i++) {
        pfat_profile profile = described_profile(targets, i);
        pfat_profile here = PFAT_SIZED(pfat_profile);
        PF_TRY(pfat_runtime_profile(work->runtime, profile.target, &here));
        profile.compilers |= here.compilers;
        profile.nvjitlink_version = here.nvjitlink_version;
        const pfat_status status = explain_profile(self, profile, NULL);
        if (status != PFAT_OK && worst == PFAT_OK) {
            worst = status;
            pf_save_error(&failure);
        }
    }
    if (worst != PFAT_OK)
        pf_restore_error(&failure);
    return worst;
}

static pfat_status explain_file(session *work) {
    invocation *call = work->call;
    const char *which = option_value(call, "device");
    target_list targets;
    image_filter filter;
    PF_TRY(read_described_devices(call, work->fatbin, true, &targets));
    PF_TRY(read_unit_and_kind(call, work->fatbin, &filter));
    if (which && targets.count)
        return usage_error(call, "give --for or --device, not both");

    const bool one_unit = filter.unit != PFAT_NO_INDEX;
    explanation self = {.fatbin = work->fatbin,
                        .first_unit = one_unit ? filter.unit : 0,
                        .end_unit = one_unit ? filter.unit + 1 : pfat_fatbin_unit_count(work->fatbin),
                        .force_kind = filter.kind,
                        .force_image = option_value(call, "image"),
                        .as_json = has_option(call, "json")};
    const pfat_status status = targets.count
                                   ? explain_described(work, &self, &targets)
                                   : visit_devices(work, which ? which : "all", explain_present, &self);
    pf_json_finish(&self.json);
    if (status == PFAT_ERROR_NO_DEVICE || status == PFAT_ERROR_NO_DRIVER)
        return pf_fail(status, "%s\nTo ask about a device that is not here, give --for TARGET.",
                       pfat_last_error());
    return status;
}

static pfat_status explain(invocation *call) {
    if (operand_count(call) > 1 && !has_option(call, "for"))
        return usage_error(call, "did not expect '%s'", operand(call, 1));
    return with_session(call, operand(call, 0), explain_file);
}

const command explain_command = {
    .name = "explain",
    .synopsis = "FILE [--for TARGET [--driver VERSION]] [--json]",
    .summary = "Show which image a device would use, and why",
    .details = "Without --for it asks about the devices that are present. It reports in full even when\n"
               "nothing fits, and then exits with 1.",
    .options = (const option_spec[]){OPTION_FOR(false),
                                     OPTION_DRIVER,
                                     OPTION_DEVICE("ask about this present device only"),
                                     {.name = "unit", .value = "NAME", .help = "only this unit"},
                                     FORCE_OPTIONS,
                                     OPTION_DEEP,
                                     OPTION_JSON,
                                     {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = explain,
};
