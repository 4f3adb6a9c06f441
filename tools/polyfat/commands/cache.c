#include "tools/polyfat/device_report.h"
#include "tools/polyfat/precompile.h"
#include "tools/polyfat/session.h"
#include "tools/support/text.h"

#include <inttypes.h>
#include <string.h>

static pfat_status show_stats(session *work) {
    pfat_cache_info cache = PFAT_SIZED(pfat_cache_info);
    PF_TRY(pfat_cache_get_info(work->runtime, &cache));
    if (has_option(work->call, "json")) {
        pf_json json = pf_json_start(stdout);
        pf_json_string(&json, "dir", cache.dir);
        pf_json_uint(&json, "entries", cache.entries);
        pf_json_uint(&json, "bytes", cache.bytes);
        pf_json_uint(&json, "max_size", cache.max_size);
        pf_json_string(&json, "problem", *cache.problem ? cache.problem : NULL);
        pf_json_end(&json);
        return PFAT_OK;
    }
    pf_table table = pf_table_start("|");
    pf_table_cell(start_row(&table, "Folder"), "%s", *cache.dir ? cache.dir : "none");
    add_lines(&table, "Not in use", cache.problem);
    pf_table_cell(start_row(&table, "Entries"), "%" PRIu64, cache.entries);
    pf_table_cell(start_row(&table, "Size"), "%s of at most %s", pf_size_text(cache.bytes).text,
                  pf_size_text(cache.max_size).text);
    return pf_table_print(&table, stdout, "");
}

static pfat_status clear(session *work) {
    pfat_cache_info cache = PFAT_SIZED(pfat_cache_info);
    PF_TRY(pfat_cache_get_info(work->runtime, &cache));
    PF_TRY(pfat_cache_clear(work->runtime));
    if (has_option(work->call, "json")) {
        pf_json json = pf_json_start(stdout);
        pf_json_string(&json, "dir", cache.dir);
        pf_json_uint(&json, "removed", cache.entries);
        pf_json_uint(&json, "bytes", cache.bytes);
        pf_json_end(&json);
    } else if (!has_option(work->call, "quiet")) {
        say("removed %" PRIu64 " %s, %s, from %s\n", cache.entries, cache.entries == 1 ? "entry" : "entries",
            pf_size_text(cache.bytes).text, *cache.dir ? cache.dir : "the cache");
    }
    return PFAT_OK;
}

static pfat_status warm_device(session *work, pfat_device *device, void *context) {
    jit_counts *counts = context;
    const pfat_module_options options = {.struct_size = sizeof options, .flags = PFAT_LOAD_EAGER};
    pfat_module *module = NULL;
    pfat_status status = pfat_module_load_fatbin(device, work->fatbin, &options, &module);
    for (size_t unit = 0; unit < pfat_fatbin_unit_count(work->fatbin) && status == PFAT_OK; unit++) {
        pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
        status = pfat_module_report(module, unit, &report);
        if (report.state == PFAT_UNIT_LOADED)
            count_jit(counts, report.compilers, report.cache_hit);
        else
            counts->no_image++;
    }
    pfat_module_release(module);
    return status;
}

/* A load carries on without a cache, but here that would be work for nothing. */
static pfat_status require_cache(pfat_runtime *runtime, bool must_have_entries) {
    pfat_cache_info cache = PFAT_SIZED(pfat_cache_info);
    PF_TRY(pfat_cache_get_info(runtime, &cache));
    if (*cache.problem)
        return pf_fail(PFAT_ERROR_IO, "the cache is not in use: %s", cache.problem);
    if (must_have_entries && cache.entries == 0)
        return pf_fail(
            PFAT_ERROR_IO,
            "nothing could be stored in %s; check its permissions, its free space and the size limit",
            cache.dir);
    return PFAT_OK;
}

static pfat_status warm(session *work) {
    invocation *call = work->call;
    const char *which = option_value(call, "device");
    target_list targets;
    jit_counts counts = {0};
    PF_TRY(read_described_devices(call, work->fatbin, false, &targets));
    if (which && targets.count)
        return usage_error(call, "give --for or --device, not both");
    PF_TRY(require_cache(work->runtime, false));
    PF_TRY(targets.count ? precompile(work, &targets, NULL, &counts)
                         : visit_devices(work, which ? which : "all", warm_device, &counts));
    PF_TRY(require_cache(work->runtime, counts.compiled > 0));
    if (has_option(call, "json")) {
        pf_json json = pf_json_start(stdout);
        json_jit_counts(&json, &counts);
        pf_json_end(&json);
    } else if (!has_option(call, "quiet")) {
        say_jit_counts(&counts);
    }
    return PFAT_OK;
}

static pfat_status cache(invocation *call) {
    const char *action = operand(call, 0);
    const char *path = operand(call, 1);
    if (strcmp(action, "warm") == 0)
        return path ? with_session(call, path, warm) : usage_error(call, "warm needs a FILE");
    const bool clearing = strcmp(action, "clear") == 0;
    if (!clearing && strcmp(action, "stats") != 0)
        return usage_error(call, "expected stats, clear or warm, not '%s'", action);
    if (path || has_option(call, "for") || has_option(call, "device") || has_option(call, "driver"))
        return usage_error(call, "%s is about the whole cache, and takes no file or device", action);
    return with_session(call, NULL, clearing ? clear : show_stats);
}

const command cache_command = {
    .name = "cache",
    .synopsis = "stats | clear | warm FILE [--for TARGET]",
    .summary = "Show, empty or fill the JIT cache",
    .details = "warm compiles FILE for the devices that are present, or with no GPU for those of --for.",
    .options = (const option_spec[]){OPTION_FOR(false),
                                     OPTION_DRIVER,
                                     OPTION_DEVICE("warm for this present device only"),
                                     OPTION_CACHE_DIR,
                                     OPTION_QUIET,
                                     OPTION_JSON,
                                     {0}},
    .min_operands = 1,
    .max_operands = 2,
    .run = cache,
};
