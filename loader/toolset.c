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

pfat_status pf_toolset_open(pf_toolset *set, const pfat_runtime_options *settings, const char *driver,
                            void *device) {
    for (size_t i = 0; i < PF_COMPILER_COUNT; i++) {
        if (!belongs_to(&pf_compiler_list[i], driver))
            continue;
        set->tools[i].info = &pf_compiler_list[i];
        set->tools[i].compiler = pf_compilers[i];
        const pfat_status status = open_tool(&set->tools[i], settings, device);
        if (status != PFAT_OK) {
            pf_toolset_close(set);
            return status;
        }
    }
    return PFAT_OK;
}

void pf_toolset_close(pf_toolset *set) {
    for (pf_tool *tool = set->tools; tool < set->tools + PF_COMPILER_COUNT; tool++) {
        if (tool->available && tool->compiler->close)
            tool->compiler->close(tool->state);
        free(tool->problem);
        *tool = (pf_tool){0};
    }
}

void pf_toolset_describe(const pf_toolset *set, pfat_profile *profile) {
    for (const pf_tool *tool = set->tools; tool < set->tools + PF_COMPILER_COUNT; tool++) {
        if (!tool->available)
            continue;
        profile->compilers |= tool->info->id;
        if (tool->info->id == PFAT_COMPILER_NVJITLINK)
            profile->nvjitlink_version = tool->facts.version;
    }
}

void pf_toolset_explain_absent(const pf_toolset *set, uint32_t compilers, pf_buffer *text) {
    for (const pf_tool *tool = set->tools; tool < set->tools + PF_COMPILER_COUNT; tool++)
        if (tool->problem && tool->info->id & compilers && !strstr(pf_buffer_text(text), tool->problem))
            pf_buffer_printf(text, "\n  %s", tool->problem);
}

uint32_t pf_toolset_members(const pf_toolset *set) {
    uint32_t members = 0;
    for (const pf_tool *tool = set->tools; tool < set->tools + PF_COMPILER_COUNT; tool++)
        members |= tool->compiler ? tool->info->id : 0;
    return members;
}
