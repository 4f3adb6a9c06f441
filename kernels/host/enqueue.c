#include "kernels/host/enqueue.h"

#include "common/error.h"
#include "kernels/host/passes.h"

static pfat_status convert_operands(const pfat_gemm *gemm, pfat_stream *stream, pf_gemm_passes passes,
                                    const pf_gemm_args *from, const pf_gemm_args *to, bool overlap) {
    if (passes.unpacks_b) {
        const pf_gemm_int4_args args = {to->b, from->b, to->ldb, from->stride_b, from->n, from->k};
        PF_TRY(pf_gemm_launch_unpack_int4(
            pf_gemm_launcher_of(&gemm->passes[PF_GEMM_UNPACK_INT4], stream, overlap), &args,
            pf_gemm_matrices(from, from->stride_b)));
    }
    if (passes.packs_a || passes.packs_b)
        PF_TRY(pf_gemm_launch_pack(pf_gemm_launcher_of(&gemm->passes[PF_GEMM_PACK], stream, false), passes,
                                   from, to));
    if (!passes.quantizes_a)
        return PFAT_OK;
    const pf_gemm_quantize_args args = {from->a,        to->a,   to->scale_a, from->lda,           to->lda,
                                        from->stride_a, from->m, from->k,     .type = from->a_type};
    return pf_gemm_launch_quantize(pf_gemm_launcher_of(&gemm->passes[PF_GEMM_QUANTIZE], stream, overlap),
                                   &args, pf_gemm_matrices(from, from->stride_a));
}

pfat_status pf_gemm_enqueue(const pfat_gemm *gemm, pfat_stream *stream, const pf_gemm_machine *machine,
                            const pf_gemm_route *route, const pf_gemm_args *args, pfat_ptr workspace,
                            bool overlap) {
    const pf_gemm_passes passes = route->passes;
    const pf_gemm_stages stages = pf_gemm_lay_out(args, passes, route->choice.k_parts, workspace);
    PF_TRY(convert_operands(gemm, stream, passes, args, &stages.converted, overlap));

    pf_gemm_args body = stages.kernel;
    if (route->tail_kernel)
        body.n = route->tail_n;
    /* Starting early behind the packing kernel costs a little more than it saves. */
    pf_gemm_launcher launcher = pf_gemm_launcher_of(&gemm->products[route->kernel - pf_gemm_kernels], stream,
                                                    overlap && !passes.packs_a && !passes.packs_b);
    PF_TRY(route->kernel->family->launch(&(pf_gemm_job){machine, route->kernel, &body}, &route->choice,
                                         &launcher));
    if (route->choice.k_parts > 1)
        return pf_gemm_launch_reduce(pf_gemm_launcher_of(&gemm->passes[PF_GEMM_REDUCE], stream, overlap),
                                     machine, &stages);
    if (!route->tail_kernel)
        return PFAT_OK;
    const pf_gemm_args tail = pf_gemm_tail_args(&stages.kernel, route->tail_n);
    launcher = pf_gemm_launcher_of(&gemm->products[route->tail_kernel - pf_gemm_kernels], stream, overlap);
    return route->tail_kernel->family->launch(&(pf_gemm_job){machine, route->tail_kernel, &tail},
                                              &route->tail_choice, &launcher);
}
