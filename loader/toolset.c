#include "loader/toolset.h"

#include "common/log.h"

#include <stdlib.h>
#include <string.h>

static bool belongs_to(const pf_compiler_info *compiler, const char *driver) {
    return compiler->driver && driver ? strcmp(compiler->driver, driver) == 0 : compiler->driver == driver;
}

static pfat_status open_tool(pf_tool *tool, const pfat_runtime_options *settings, void *device) {
    const pfat_status status = tool->compiler->open(settings, device, &tool->facts, &tool->state);
    tool->available = status == PFAT_OK;
    if (tool->available || status == PFAT_ERROR_OUT_OF_MEMORY)
        return status;
    pf_log(settings, PFAT_LOG_DEBUG, "no %s: %s", pfat_compiler_name(tool->info->id), pfat_last_error());
    tool->problem = strdup(pfat_last_error());
    return tool->problem ? PFAT_OK : pf_out_of_memory();
}

void pf_toolset_init(pf_toolset *set, const char *driver) {
    *set = (pf_toolset){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < PF_COMPILER_COUNT; i++) {
        set->tools[i] = (pf_tool){.compiler = pf_compilers[i], .info = &pf_compiler_list[i]};
        set->members |= belongs_to(&pf_compiler_list[i], driver) ? pf_compiler_list[i].id : 0;
    }
}

pfat_status pf_toolset_open(pf_toolset *set, const pfat_runtime_options *settings, void *device,
                            uint32_t wanted) {
    wanted &= set->members;
    if (!(wanted & ~set->tried))
        return PFAT_OK;
    pfat_status status = PFAT_OK;
    pthread_mutex_lock(&set->lock);
    for (pf_tool *tool = set->tools; tool < set->tools + PF_COMPILER_COUNT && status == PFAT_OK; tool++) {
        if (!(tool->info->id & wanted & ~set->tried))
            continue;
        status = open_tool(tool, settings, device);
        if (status == PFAT_OK)
            set->tried |= tool->info->id;
    }
    pthread_mutex_unlock(&set->lock);
    return status;
}

void pf_toolset_close(pf_toolset *set) {
    for (pf_tool *tool = set->tools; tool < set->tools + PF_COMPILER_COUNT; tool++) {
        if (tool->available && tool->compiler->close)
            tool->compiler->close(tool->state);
        free(tool->problem);
    }
    pthread_mutex_destroy(&set->lock);
}

void pf_toolset_describe(const pf_toolset *set, uint32_t wanted, pfat_profile *profile) {
    wanted &= set->tried;
    for (const pf_tool *tool = set->tools; tool < set->tools + PF_COMPILER_COUNT; tool++) {
        if (!(tool->info->id & wanted) || !tool->available)
            continue;
        profile->compilers |= tool->info->id;
        if (tool->info->id == PFAT_COMPILER_NVJITLINK)
            profile->nvjitlink_version = tool->facts.version;
    }
}

void pf_toolset_explain_absent(const pf_toolset *set, uint32_t wanted, pf_buffer *text) {
    wanted &= set->tried;
    for (const pf_tool *tool = set->tools; tool < set->tools + PF_COMPILER_COUNT; tool++)
        if (tool->info->id & wanted && tool->problem && !strstr(pf_buffer_text(text), tool->problem))
            pf_buffer_printf(text, "\n  %s", tool->problem);
}
