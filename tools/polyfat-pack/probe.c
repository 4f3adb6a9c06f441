#include "tools/polyfat-pack/probe.h"

#include "compilers/target_groups.h"
#include "compilers/toolchain.h"

#include <stdio.h>

enum {
    FIRST_WORD = 4
};

static void probe_word(pf_toolchain *tools, const char *word) {
    static const char *const recipes[] = {
#define PF_RECIPE(name, ...) #name,
#include "compilers/recipes.def"
    };
    pf_words targets = {0};
    if (pf_targets_add(&targets, word) != PFAT_OK)
        printf("%s|||%s\n", word, pfat_last_error());
    for (const char *const *name = pf_words_list(&targets); *name; name++) {
        pf_target target;
        pf_recipe recipe;
        pf_target_try_parse(*name, &target);
        const bool buildable = pf_toolchain_choose(tools, &target, true, &recipe) == PFAT_OK;
        printf("%s|%s|%s|%s\n", word, *name, buildable ? recipes[recipe] : "",
               buildable ? "" : pfat_last_error());
    }
    pf_words_free(&targets);
}

int probe_targets(int argc, char **argv) {
    if (argc < FIRST_WORD) {
        fputs("usage: polyfat-pack --probe NVCC CLANG LOWER TARGET...\n", stderr);
        return 2;
    }
    pf_toolchain tools;
    const pfat_status status = pf_toolchain_open(
        &(pf_toolchain_options){.nvcc = argv[1], .clang = argv[2], .lower = argv[3]}, &tools);
    if (status != PFAT_OK)
        fprintf(stderr, "%s\n", pfat_last_error());
    for (int i = FIRST_WORD; i < argc && status == PFAT_OK; i++)
        probe_word(&tools, argv[i]);
    pf_toolchain_close(&tools);
    return status != PFAT_OK;
}
