/* What each JIT compiler takes and makes, and the chains that follow from it. compilers.def has the list. */
#ifndef POLYFAT_FATBIN_SELECT_COMPILERS_H
#define POLYFAT_FATBIN_SELECT_COMPILERS_H

#include "fatbin/target.h"

typedef struct pf_compiler_info {
    uint32_t id; /* its PFAT_COMPILER_* bit */
    const char *name;
    const char *title;
    const char *driver;     /* NULL if it needs no device */
    pfat_image_kind output; /* PFAT_IMAGE_OTHER for a binary that only its own driver reads */
    pf_target_class makes;
    uint32_t takes; /* a bit for each pf_target_class */
} pf_compiler_info;

enum {
#define PF_COMPILER(functions, id, ...) PF_COMPILER_INDEX_##id,
#include "fatbin/select/compilers.def"
#undef PF_COMPILER
    PF_COMPILER_COUNT
};

extern const pf_compiler_info pf_compiler_list[PF_COMPILER_COUNT];

/* The PFAT_COMPILER_* bits of the first chain of `usable` compilers that turns code of one class into code of
 * another; zero if there is none. */
uint32_t pf_find_chain(pf_target_class from, pf_target_class to, uint32_t usable);

/* The compilers that are in any such chain, whether they are installed or not. */
uint32_t pf_chain_candidates(pf_target_class from, pf_target_class to);

/* The last compiler of a chain, which must have one. */
const pf_compiler_info *pf_chain_end(uint32_t chain);

#endif
