#include "loader/runtime.h"

#include "common/sized.h"
#include "loader/settings.h"

#include <stdlib.h>

pfat_status pfat_runtime_create(const pfat_runtime_options *options, pfat_runtime **out_runtime) {
    PF_REQUIRE(out_runtime);
    *out_runtime = NULL;
    pfat_runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime)
        return pf_out_of_memory();
    atomic_init(&runtime->refs, 1);
    pthread_mutex_init(&runtime->lock, NULL);
    pf_toolset_init(&runtime->tools, NULL);
    pf_fork_guard_init(&runtime->fork_guard);

    pfat_status status = pf_settings_resolve(options, &runtime->settings);
    if (status == PFAT_OK)
        status = pf_cache_open(&runtime->settings, &runtime->cache);
    if (status == PFAT_OK)
        *out_runtime = runtime;
    else
        pfat_runtime_release(runtime);
    return status;
}

void pfat_runtime_retain(pfat_runtime *runtime) {
    if (runtime)
        pf_retain(&runtime->refs);
}

void pfat_runtime_release(pfat_runtime *runtime) {
    if (!runtime || pf_forked(&runtime->fork_guard) || !pf_release(&runtime->refs))
        return;
    pf_toolset_close(&runtime->tools);
    for (size_t i = 0; i < PF_MAX_DRIVERS; i++)
        pf_backend_close(&runtime->backends[i]);
    pf_cache_close(runtime->cache);
    pf_settings_free(&runtime->settings);
    pf_fork_guard_destroy(&runtime->fork_guard);
    pthread_mutex_destroy(&runtime->lock);
    free(runtime);
}

pfat_status pf_runtime_add_compilers(pfat_runtime *runtime, uint32_t wanted, pfat_profile *profile) {
    PF_TRY(pf_toolset_open(&runtime->tools, &runtime->settings, NULL, wanted));
    pf_toolset_describe(&runtime->tools, wanted, profile);
    return PFAT_OK;
}

double pf_trace(const pfat_runtime *runtime, const char *step, const char *subject, const char *device,
                uint64_t start_ns) {
    const pfat_trace_event event = {sizeof event, step, subject, device, start_ns, pf_now_ns() - start_ns};
    if (runtime->settings.trace)
        runtime->settings.trace(runtime->settings.user, &event);
    return (double)event.duration_ns / 1e6;
}

pfat_status pfat_cache_get_info(pfat_runtime *runtime, pfat_cache_info *info) {
    PF_REQUIRE(runtime);
    const pfat_cache_info ours = pf_cache_describe(runtime->cache);
    return PF_WRITE_SIZED(info, &ours);
}

pfat_status pfat_cache_clear(pfat_runtime *runtime) {
    PF_REQUIRE(runtime);
    return pf_cache_clear(runtime->cache);
}
