#include "fatbin/select/compilers.h"

#define PF_TAKES(class) (1U << PF_TARGET_##class)
#define PF_COMPILER(functions, id, name, title, driver, output, makes, takes)                                \
    {PFAT_COMPILER_##id, name, title, driver, PFAT_IMAGE_##output, PF_TARGET_##makes, takes},

const pf_compiler_info pf_compiler_list[PF_COMPILER_COUNT] = {
#include "fatbin/select/compilers.def"
};

const char *pfat_compiler_name(uint32_t compiler) {
    for (size_t i = 0; i < PF_COMPILER_COUNT; i++)
        if (pf_compiler_list[i].id == compiler)
            return pf_compiler_list[i].name;
    if (compiler == PFAT_COMPILER_NVCC)
        return "nvcc";
    if (compiler == PFAT_COMPILER_CLANG)
        return "clang";
    return compiler == PFAT_COMPILER_NVRTC ? "nvrtc" : NULL;
}

/* The chains that start at or after position `first` of the list: the first of them, or all together. */
static uint32_t search(size_t first, pf_target_class from, pf_target_class to, uint32_t usable, bool all) {
    uint32_t found = 0;
    for (size_t i = first; i < PF_COMPILER_COUNT && (all || !found); i++) {
        const pf_compiler_info *step = &pf_compiler_list[i];
        if (!(step->id & usable) || !(step->takes & 1U << from))
            continue;
        const uint32_t rest = step->makes == to ? 0 : search(i + 1, step->makes, to, usable, all);
        if (step->makes == to || rest)
            found |= step->id | rest;
    }
    return found;
}

uint32_t pf_find_chain(pf_target_class from, pf_target_class to, uint32_t usable) {
    return search(0, from, to, usable, false);
}

uint32_t pf_chain_candidates(pf_target_class from, pf_target_class to) {
    return search(0, from, to, UINT32_MAX, true);
}

const pf_compiler_info *pf_chain_end(uint32_t chain) {
    size_t i = PF_COMPILER_COUNT - 1;
    while (i > 0 && !(pf_compiler_list[i].id & chain))
        i--;
    return &pf_compiler_list[i];
}
