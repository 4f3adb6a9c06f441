#include "kernels/host/passes.h"

#include "common/util.h"

static pfat_status launch(pf_gemm_launcher launcher, int64_t blocks, const void *args, size_t size) {
    return pf_gemm_launch(&launcher, blocks, PF_GEMM_PASS_THREADS, 0, &(pfat_arg){args, size}, 1);
}

pfat_status pf_gemm_launch_column_sums(pf_gemm_launcher launcher, const pf_gemm_args *args) {
    const int64_t blocks =
        pf_gemm_cover(args->n, PF_GEMM_SUM_COLUMNS) * pf_gemm_matrices(args, args->stride_b);
    return launch(launcher, blocks, args, sizeof *args);
}

static pf_gemm_pack_args with_blocks(pf_gemm_pack_args args, int32_t matrices) {
    const int64_t down = args.transposes ? PF_GEMM_TRANSPOSE_TILE : PF_GEMM_PACK_TILE_ROWS;
    const int64_t across = args.transposes ? PF_GEMM_TRANSPOSE_TILE : PF_GEMM_PACK_TILE_COLUMNS;
    args.matrix_blocks = (uint32_t)(pf_gemm_cover(args.rows, down) * pf_gemm_cover(args.columns, across));
    args.blocks = (uint64_t)args.matrix_blocks * (uint64_t)matrices;
    return args;
}

pfat_status pf_gemm_launch_pack(pf_gemm_launcher launcher, pf_gemm_passes passes, const pf_gemm_args *from,
                                const pf_gemm_args *to) {
    const pf_gemm_pack_args a =
        with_blocks((pf_gemm_pack_args){from->a, to->a, from->lda, to->lda, from->stride_a, from->m, from->k,
                                        .transposes = 0},
                    passes.packs_a ? pf_gemm_matrices(from, from->stride_a) : 0);
    const pf_gemm_pack_args b =
        with_blocks((pf_gemm_pack_args){from->b, to->b, from->ldb, to->ldb, from->stride_b, from->n, from->k,
                                        .transposes = from->b_is_kn},
                    passes.packs_b ? pf_gemm_matrices(from, from->stride_b) : 0);
    const pfat_arg values[] = {{&a, sizeof a}, {&b, sizeof b}};
    return pf_gemm_launch(&launcher, (int64_t)(a.blocks + b.blocks), PF_GEMM_PASS_THREADS, 0, values,
                          PF_COUNT(values));
}

pfat_status pf_gemm_launch_pack_int4(pf_gemm_launcher launcher, const pf_gemm_int4_args *args) {
    const int64_t groups = pf_gemm_cover(args->rows, PF_GEMM_INT4_ROWS) * PF_GEMM_INT4_ROWS *
                           pf_gemm_cover(args->columns, PF_GEMM_INT4_GROUP);
    return launch(launcher, pf_gemm_cover(groups, PF_GEMM_PASS_THREADS), args, sizeof *args);
}

pfat_status pf_gemm_launch_quantize(pf_gemm_launcher launcher, const pf_gemm_quantize_args *args,
                                    int32_t matrices) {
    /* A thread holds 64 bytes of its row. */
    const int64_t bytes = args->columns * (int64_t)pfat_gemm_type_size((pfat_gemm_type)args->type);
    int32_t threads = 64;
    while (threads < PF_GEMM_QUANTIZE_THREADS && 64L * threads < bytes)
        threads *= 2;
    return pf_gemm_launch(&launcher, (int64_t)args->rows * matrices, threads, 0,
                          &(pfat_arg){args, sizeof *args}, 1);
}

pfat_status pf_gemm_launch_reduce(pf_gemm_launcher launcher, const pf_gemm_machine *machine,
                                  const pf_gemm_stages *stages) {
    const pf_gemm_args *parts = &stages->kernel;
    const int64_t quads = parts->stride_d / 4;
    pf_gemm_reduce_args from = {.sums = parts->d, .stride = parts->ldd, .parts = parts->batch, .lanes = 1};
    /* Few sums of many parts would leave most of the chip idle, behind long chains of loads. */
    while (4 * from.lanes < from.parts && from.lanes < 32 &&
           quads * from.lanes < 2L * PF_GEMM_PASS_THREADS * machine->compute_units)
        from.lanes *= 2;
    const pfat_arg values[] = {{&stages->converted, sizeof stages->converted}, {&from, sizeof from}};
    return pf_gemm_launch(&launcher, pf_gemm_cover(quads * from.lanes, PF_GEMM_PASS_THREADS),
                          PF_GEMM_PASS_THREADS, 0, values, PF_COUNT(values));
}

pfat_status pf_gemm_launch_unpack_int4(pf_gemm_launcher launcher, const pf_gemm_int4_args *args,
                                       int32_t matrices) {
    const int64_t across = pf_gemm_cover(args->columns, (int64_t)PF_GEMM_INT4_GROUP * PF_GEMM_UNPACK_GROUPS);
    return launch(launcher, across * pf_gemm_cover(args->rows, PF_GEMM_INT4_ROWS) * matrices, args,
                  sizeof *args);
}
