#include "compilers/target_groups.h"

#include "common/host_target.h"
#include "common/util.h"

#include <polyfat/fatbin.h>
#include <strings.h>

/* Native code for common GPUs, then the forms that cover the others and those still to come. */
static const char *const groups[][2] = {
    {"nvidia", "sm_75 sm_80 sm_90 sm_100 sm_120 compute_75"},
    {"amd", "gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201 gfx10-3-generic gfx11-generic gfx12-generic"},
    {"cpu", PF_CPU_TARGETS(" ")},
    {"default", "nvidia amd spirv64 cpu"},
};

static pfat_status add_group(pf_words *targets, const char *names) {
    pf_words group = {0};
    pf_words_split(&group, names, " ");
    pfat_status status = pf_words_status(&group);
    for (const char *const *name = pf_words_list(&group); *name && status == PFAT_OK; name++)
        status = pf_targets_add(targets, *name);
    pf_words_free(&group);
    return status;
}

pfat_status pf_targets_add(pf_words *targets, const char *word) {
    for (size_t i = 0; i < PF_COUNT(groups); i++)
        if (strcasecmp(word, groups[i][0]) == 0)
            return add_group(targets, groups[i][1]);
    char name[PFAT_TARGET_SIZE];
    PF_TRY(pfat_target_normalize(word, name));
    if (!pf_words_have(targets, name))
        pf_words_add(targets, "%s", name);
    return pf_words_status(targets);
}
