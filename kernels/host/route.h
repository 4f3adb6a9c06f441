/* Choosing how a product runs. Pure: it never touches a device. */
#ifndef PF_GEMM_ROUTE_H
#define PF_GEMM_ROUTE_H

#include "kernels/host/hopper.h"

#include <polyfat/gemm.h>

typedef struct pf_gemm_route {
    const pf_gemm_kernel *kernel;
    bool packs_a, packs_b; /* into the workspace, first */
    uint64_t workspace_size;
    pf_hopper_choice hopper; /* other families only have k_splits, of 1 */

    /* Where the last wave would be nearly empty, a second Hopper kernel takes D's columns from tail_n on. */
    const pf_gemm_kernel *tail_kernel; /* NULL if not */
    pf_hopper_choice tail_hopper;
    int32_t tail_n;
} pf_gemm_route;

/* `args` is a product that is not empty. `forced` is a kernel's name, or NULL. */
pfat_status pf_gemm_find_route(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                               bool has_workspace, pf_gemm_route *out_route);

/* The arguments of the route's kernel: `args`, with the packed operands in their places in the workspace. */
pf_gemm_args pf_gemm_packed_args(const pf_gemm_route *route, const pf_gemm_args *args, pfat_ptr workspace);

/* The part of a product with B stored N x K that makes D's columns from `first` on. */
pf_gemm_args pf_gemm_tail_args(const pf_gemm_args *args, int32_t first);

#endif
