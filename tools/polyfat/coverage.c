#include "tools/polyfat/coverage.h"

#include "common/prefix.h"
#include "fatbin/models.h"
#include "tools/polyfat/command.h"
#include "tools/polyfat/targets.h"
#include "tools/support/table.h"
#include "tools/support/text.h"

/* From worst to best. */
typedef enum route {
    ROUTE_NONE,
    ROUTE_LOWERED,
    ROUTE_JIT,
    ROUTE_NATIVE,
    ROUTE_COUNT
} route;

/* For each route, whether any driver has it or a better one, and the oldest that does. */
typedef struct coverage {
    bool has[ROUTE_COUNT];
    uint32_t since[ROUTE_COUNT];
} coverage;

enum {
    MINOR_STEP = 10,
    MAJOR_STEP = 1000,
    MAJORS_AHEAD = 3
};

/* The worst of the routes by which the units reach this device and driver. */
static pfat_status find_route(const pfat_fatbin *fatbin, const char *target, uint32_t driver,
                              route *out_route) {
    pfat_profile profile = driver_profile(target, driver);
    const uint32_t own_compilers = profile.compilers;
    profile.compilers |= lowering_compilers();
    *out_route = ROUTE_NATIVE;
    for (size_t unit = 0; unit < pfat_fatbin_unit_count(fatbin) && *out_route != ROUTE_NONE; unit++) {
        pfat_selection *selection = NULL;
        PF_TRY(pfat_fatbin_select(fatbin, unit, &profile, &selection));
        const pfat_choice *best = pfat_selection_choice(selection, 0);
        route found = ROUTE_NONE;
        if (best && best->fits)
            found = best->compilers & ~own_compilers ? ROUTE_LOWERED
                    : best->compilers                ? ROUTE_JIT
                                                     : ROUTE_NATIVE;
        *out_route = found < *out_route ? found : *out_route;
        pfat_selection_release(selection);
    }
    return PFAT_OK;
}

static uint32_t next_release(uint32_t version) {
    return version % MAJOR_STEP < 9 * MINOR_STEP ? version + MINOR_STEP
                                                 : version - version % MAJOR_STEP + MAJOR_STEP;
}

static pfat_status find_coverage(const pfat_fatbin *fatbin, const pf_model *model, coverage *found) {
    *found = (coverage){0};
    const uint32_t last = model->first_driver ? model->first_driver + MAJORS_AHEAD * MAJOR_STEP : 0;
    for (uint32_t driver = model->first_driver; driver <= last && !found->has[ROUTE_NATIVE];
         driver = next_release(driver)) {
        route best = ROUTE_NONE;
        PF_TRY(find_route(fatbin, model->target, driver, &best));
        for (route each = best; each > ROUTE_NONE && !found->has[each]; each--) {
            found->has[each] = true;
            found->since[each] = driver;
        }
    }
    return PFAT_OK;
}

static pf_phrase driver_text(const pf_model *model, uint32_t version) {
    pf_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s %u.%u",
             pf_starts_with(model->target, "gfx") ? "ROCm" : "CUDA", version / MAJOR_STEP,
             version % MAJOR_STEP / MINOR_STEP);
    return phrase;
}

/* Whether a route is the best there is on some driver. */
static bool is_used(const coverage *found, route each) {
    return found->has[each] &&
           (each == ROUTE_NATIVE || !found->has[each + 1] || found->since[each + 1] > found->since[each]);
}

static void describe(const pf_model *model, const coverage *found, pf_buffer *text) {
    static const char *const phrases[] = {
        [ROUTE_LOWERED] = "with polyfat-lower", [ROUTE_JIT] = "by JIT", [ROUTE_NATIVE] = "native"};
    for (route each = ROUTE_LOWERED; each < ROUTE_COUNT; each++) {
        if (!is_used(found, each))
            continue;
        pf_buffer_printf(text, "%s%s", text->size ? ", " : "", phrases[each]);
        if (model->first_driver)
            pf_buffer_printf(text, " from %s", driver_text(model, found->since[each]).text);
    }
}

pfat_status say_coverage(const pfat_fatbin *fatbin) {
    pf_table table = pf_table_start("||");
    for (const pf_model *model = pf_models; model->target; model++) {
        coverage found;
        const pfat_status status = find_coverage(fatbin, model, &found);
        if (status != PFAT_OK) {
            pf_table_free(&table);
            return status;
        }
        if (!found.has[ROUTE_LOWERED])
            continue;
        pf_buffer text = {0};
        describe(model, &found, &text);
        pf_table_cell(&table, "%s", model->title);
        pf_table_cell(&table, "%s", model->target);
        pf_table_cell(&table, "%s", pf_buffer_text(&text));
        pf_buffer_free(&text);
    }
    say(table.cell_count ? "It runs on:\n"
                         : "It runs on none of the common GPUs; 'polyfat explain' judges any other.\n");
    return pf_table_print(&table, stdout, "  ");
}

pfat_status json_coverage(pf_json *json, const pfat_fatbin *fatbin) {
    static const char *const names[] = {
        [ROUTE_LOWERED] = "lowered", [ROUTE_JIT] = "jit", [ROUTE_NATIVE] = "native"};
    pf_json_array(json, "runs_on");
    for (const pf_model *model = pf_models; model->target; model++) {
        coverage found;
        PF_TRY(find_coverage(fatbin, model, &found));
        for (route each = ROUTE_LOWERED; each < ROUTE_COUNT; each++) {
            if (!is_used(&found, each))
                continue;
            pf_json_line_object(json, NULL);
            pf_json_string(json, "target", model->target);
            pf_json_string(json, "models", model->title);
            pf_json_string(json, "route", names[each]);
            pf_json_string(json, "oldest_driver",
                           model->first_driver ? driver_text(model, found.since[each]).text : NULL);
            pf_json_end(json);
        }
    }
    pf_json_end(json);
    return PFAT_OK;
}
