/* Choosing how a product runs. Pure: it never touches a device. */
#ifndef PF_GEMM_ROUTE_H
#define PF_GEMM_ROUTE_H

#include "kernels/host/stages.h"

/* What a route may use a workspace for. */
typedef enum pf_gemm_scratch {
    PF_GEMM_NO_SCRATCH,
    PF_GEMM_OPERAND_SCRATCH, /* converting and repacking */
    PF_GEMM_ANY_SCRATCH      /* the sums of K's parts too */
} pf_gemm_scratch;

typedef struct pf_gemm_route {
    const pf_gemm_kernel *kernel;
    pf_gemm_choice choice;
    pf_gemm_passes passes;
    uint64_t workspace_size;
    double us; /* estimated, without the tail */

    /* Where the last wave would be nearly empty, a second kernel takes D's columns from tail_n on. */
    const pf_gemm_kernel *tail_kernel; /* NULL if not */
    pf_gemm_choice tail_choice;
    int32_t tail_n;
} pf_gemm_route;

/* `args` is a product that is not empty. `forced` is NULL, or the name of a kernel, an instruction or a
 * route. */
pfat_status pf_gemm_find_route(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                               pf_gemm_scratch scratch, pf_gemm_route *out_route);

/* Calls `visit` with every route through one kernel. */
void pf_gemm_visit_routes(const pf_gemm_job *job, pf_gemm_scratch scratch,
                          void (*visit)(void *context, const pf_gemm_route *route), void *context);

/* The kernels among which pf_gemm_find_route chooses. */
uint64_t pf_gemm_candidates(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                            pf_gemm_scratch scratch);

/* What route->us would be on this machine. */
double pf_gemm_estimate_route(const pf_gemm_machine *machine, const pf_gemm_args *args,
                              const pf_gemm_route *route);

/* The kernel, then its choice: "wgmma_128x128:2x1x1x4". */
typedef struct pf_gemm_route_name {
    char text[96];
} pf_gemm_route_name;

pf_gemm_route_name pf_gemm_name_route(const pf_gemm_route *route);

#endif
