/* The calls that multiply. */
#include "common/error.h"
#include "common/sized.h"
#include "kernels/host/enqueue.h"
#include "kernels/host/validate.h"

#include <inttypes.h>

/* A workspace that was sized for another product may have room for the operands, and none for the parts of K.
 */
static pfat_status load_route_within(pfat_gemm *gemm, const pfat_gemm_desc *desc, const pf_gemm_args *args,
                                     pf_gemm_machine *out_machine, pf_gemm_route *out_route) {
    const pf_gemm_scratch scratch = desc->workspace ? PF_GEMM_ANY_SCRATCH : PF_GEMM_NO_SCRATCH;
    PF_TRY(pf_gemm_load_route(gemm, args, desc->kernel, scratch, out_machine, out_route));
    const uint64_t needed = out_route->workspace_size;
    if (desc->workspace_size < needed)
        PF_TRY(pf_gemm_load_route(gemm, args, desc->kernel, PF_GEMM_OPERAND_SCRATCH, out_machine, out_route));
    if (desc->workspace_size < out_route->workspace_size)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: workspace_size is %" PRIu64 ", and this product needs %" PRIu64
                       " bytes; ask pfat_gemm_prepare with the same addresses",
                       desc->workspace_size, needed);
    return PFAT_OK;
}

static pfat_status prepare_product(pfat_gemm *gemm, const pfat_gemm_desc *desc, const pf_gemm_args *args,
                                   pfat_gemm_plan *plan) {
    pf_gemm_machine machine;
    pf_gemm_route route;
    PF_TRY(pf_gemm_load_route(gemm, args, desc->kernel, PF_GEMM_ANY_SCRATCH, &machine, &route));
    plan->workspace_size = route.workspace_size;
    plan->kernel = route.kernel->name;
    plan->unit = gemm->units[route.kernel - pf_gemm_kernels];
    plan->k_splits = (uint64_t)route.choice.k_parts *
                     (uint64_t)(route.kernel->family->splits_in_block ? 1 : route.choice.k_splits);

    if (desc->workspace && desc->workspace_size < route.workspace_size && route.choice.k_parts > 1)
        PF_TRY(pf_gemm_load_route(gemm, args, desc->kernel, PF_GEMM_OPERAND_SCRATCH, &machine, &route));
    if (pf_gemm_find_route(&machine, args, desc->kernel, PF_GEMM_NO_SCRATCH, &route) != PFAT_OK)
        return PFAT_OK;
    if (!desc->workspace)
        PF_TRY(pf_gemm_load_route(gemm, args, desc->kernel, PF_GEMM_NO_SCRATCH, &machine, &route));
    plan->kernel_without_workspace = route.kernel->name;
    return PFAT_OK;
}

pfat_status pfat_gemm_prepare(pfat_gemm *gemm, const pfat_gemm_desc *desc, pfat_gemm_plan *out_plan) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(desc);
    pfat_gemm_desc product;
    pf_gemm_args args;
    PF_TRY(PF_READ_SIZED(&product, desc));
    PF_TRY(pf_gemm_make_args(&product, &args));
    pfat_gemm_plan plan = {
        .kernel = "none", .kernel_without_workspace = "none", .module = gemm->module, .unit = PFAT_NO_INDEX};
    if (args.m && args.n)
        PF_TRY(prepare_product(gemm, &product, &args, &plan));
    return out_plan ? PF_WRITE_SIZED(out_plan, &plan) : PFAT_OK;
}

pfat_status pfat_gemm_i8(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_desc *desc) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(stream);
    PF_REQUIRE(desc);
    pfat_gemm_desc product;
    pf_gemm_args args;
    PF_TRY(pf_gemm_check_stream(gemm, stream));
    PF_TRY(PF_READ_SIZED(&product, desc));
    PF_TRY(pf_gemm_make_args(&product, &args));
    if (!args.m || !args.n)
        return PFAT_OK;
    PF_TRY(pf_gemm_require_addresses(&args));

    pf_gemm_machine machine;
    pf_gemm_route route;
    PF_TRY(load_route_within(gemm, &product, &args, &machine, &route));
    PF_TRY(pf_gemm_check_overlaps(&args, product.workspace, route.workspace_size));
    return pf_gemm_enqueue(gemm, stream, &machine, &route, &args, product.workspace,
                           !(product.flags & PFAT_GEMM_NO_OVERLAP));
}
