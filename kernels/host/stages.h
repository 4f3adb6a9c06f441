/* What happens to a product around its kernel, and where the results of that lie in the workspace. Pure. */
#ifndef PF_GEMM_STAGES_H
#define PF_GEMM_STAGES_H

#include "kernels/host/family.h"

typedef struct pf_gemm_passes {
    bool quantizes_a, unpacks_b; /* from floats, and from 4 bits */
    bool packs_a, packs_b;       /* into aligned rows of K */
} pf_gemm_passes;

typedef struct pf_gemm_stages {
    pf_gemm_args converted; /* the product once the passes have run */
    pf_gemm_args kernel;    /* the same, or with K in parts: a batch of bare sums, for `reduce` to finish */
    uint64_t workspace_size;
} pf_gemm_stages;

/* The passes that this kernel needs, or with `may_pack` gains from. False if it cannot take the operands so.
 */
bool pf_gemm_find_passes(const pf_gemm_kernel *kernel, const pf_gemm_args *args, bool may_pack,
                         pf_gemm_passes *out_passes);

pf_gemm_stages pf_gemm_lay_out(const pf_gemm_args *args, pf_gemm_passes passes, int32_t k_parts,
                               pfat_ptr workspace);

/* How many parts K really falls into when about this many are asked for. */
int32_t pf_gemm_whole_parts(int32_t k, int64_t k_parts);

/* How many different matrices of an operand a batch has. */
static inline int32_t pf_gemm_matrices(const pf_gemm_args *args, int64_t stride) {
    return stride ? args->batch : 1;
}

/* The part of one product, with B stored N x K, that makes D's columns from `first` on. */
pf_gemm_args pf_gemm_tail_args(const pf_gemm_args *args, int32_t first);

#endif
