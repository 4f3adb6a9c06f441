/* The calls that prepare operands: column sums, quantising, and weights of 4 bits. */
#include "common/error.h"
#include "common/sized.h"
#include "kernels/host/handle.h"
#include "kernels/host/passes.h"
#include "kernels/host/validate.h"

pfat_status pfat_gemm_column_sums(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_desc *desc) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(stream);
    PF_REQUIRE(desc);
    pfat_gemm_desc given;
    PF_TRY(pf_gemm_check_stream(gemm, stream));
    PF_TRY(PF_READ_SIZED(&given, desc));
    const pfat_gemm_desc b_only = {.n = given.n,
                                   .k = given.k,
                                   .b = given.b,
                                   .ldb = given.ldb,
                                   .b_layout = given.b_layout,
                                   .colsum = given.colsum,
                                   .batch = given.batch,
                                   .stride_b = given.stride_b};
    pf_gemm_args args;
    PF_TRY(pf_gemm_make_args(&b_only, &args));
    args.colsum = given.colsum;
    if (!args.n)
        return PFAT_OK;
    PF_TRY(pf_gemm_require_address("colsum", args.colsum));
    if (args.k)
        PF_TRY(pf_gemm_require_address("b", args.b));
    const int64_t sums = (int64_t)args.n * pf_gemm_matrices(&args, args.stride_b);
    PF_TRY(pf_gemm_check_size("batch times n", sums));
    const pf_gemm_region regions[] = {pf_gemm_range("colsum", args.colsum, 4 * sums),
                                      pf_gemm_region_of_b(&args)};
    PF_TRY(pf_gemm_require_apart(regions, 1, PF_COUNT(regions)));
    PF_TRY(pf_gemm_load_pass(gemm, PF_GEMM_COLUMN_SUMS));
    return pf_gemm_launch_column_sums(pf_gemm_launcher_of(&gemm->passes[PF_GEMM_COLUMN_SUMS], stream, false),
                                      &args);
}

static pfat_status make_quantize_args(const pfat_gemm_quantize_desc *desc, pf_gemm_quantize_args *out_args) {
    PF_TRY(pf_gemm_check_size("rows", desc->rows));
    PF_TRY(pf_gemm_check_size("columns", desc->columns));
    if ((unsigned)desc->type - PFAT_GEMM_A_FP32 > PFAT_GEMM_A_BF16 - PFAT_GEMM_A_FP32)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: type is %d; use PFAT_GEMM_A_FP32, PFAT_GEMM_A_FP16 or PFAT_GEMM_A_BF16",
                       (int)desc->type);
    if (desc->reserved)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "GEMM: reserved is not 0; clear it, or upgrade polyfat");
    *out_args = (pf_gemm_quantize_args){.from = desc->from,
                                        .to = desc->to,
                                        .scales = desc->scales,
                                        .rows = (int32_t)desc->rows,
                                        .columns = (int32_t)desc->columns,
                                        .type = (int32_t)desc->type};
    PF_TRY(
        pf_gemm_resolve_stride("ld_from", desc->ld_from, desc->rows, desc->columns, &out_args->from_stride));
    PF_TRY(pf_gemm_resolve_stride("ld_to", desc->ld_to, desc->rows, desc->columns, &out_args->to_stride));
    if (!desc->rows)
        return PFAT_OK;
    const int64_t size = (int64_t)pfat_gemm_type_size((pfat_gemm_type)desc->type);
    PF_TRY(pf_gemm_check_alignment("from", desc->from, (size_t)size));
    PF_TRY(pf_gemm_check_alignment("scales", desc->scales, sizeof(float)));
    const pf_gemm_region regions[] = {
        pf_gemm_range("scales", desc->scales, 4 * desc->rows),
        {"to", desc->to, desc->columns, desc->rows, out_args->to_stride, .matrices = 1},
        {"from", desc->from, size * desc->columns, desc->rows, size * out_args->from_stride, .matrices = 1}};
    for (size_t i = 0; i < PF_COUNT(regions); i++)
        if (regions[i].row_bytes)
            PF_TRY(pf_gemm_require_address(regions[i].name, regions[i].address));
    return pf_gemm_require_apart(regions, 2, PF_COUNT(regions));
}

pfat_status pfat_gemm_quantize(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_quantize_desc *desc) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(stream);
    PF_REQUIRE(desc);
    pfat_gemm_quantize_desc given;
    pf_gemm_quantize_args args;
    PF_TRY(pf_gemm_check_stream(gemm, stream));
    PF_TRY(PF_READ_SIZED(&given, desc));
    PF_TRY(make_quantize_args(&given, &args));
    PF_TRY(pf_gemm_load_pass(gemm, PF_GEMM_QUANTIZE));
    return pf_gemm_launch_quantize(pf_gemm_launcher_of(&gemm->passes[PF_GEMM_QUANTIZE], stream, true), &args,
                                   1);
}

static pfat_status convert_int4(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_int4_desc *desc,
                                pf_gemm_pass pass) {
    PF_TRY(pf_gemm_check_stream(gemm, stream));
    PF_TRY(pf_gemm_check_size("n", desc->n));
    PF_TRY(pf_gemm_check_size("k", desc->k));
    pf_gemm_int4_args args = {desc->bytes, desc->packed, .rows = (int32_t)desc->n,
                              .columns = (int32_t)desc->k};
    PF_TRY(pf_gemm_resolve_stride("ld", desc->ld, desc->n, desc->k, &args.stride));
    if (!desc->n || !desc->k)
        return PFAT_OK;
    PF_TRY(pf_gemm_require_address("bytes", desc->bytes));
    PF_TRY(pf_gemm_require_address("packed", desc->packed));
    PF_TRY(pf_gemm_check_alignment("packed", desc->packed, 16));
    const pf_gemm_region regions[] = {
        pf_gemm_range("packed", desc->packed, (int64_t)pfat_gemm_int4_size(desc->n, desc->k)),
        {"bytes", desc->bytes, desc->k, desc->n, args.stride, .matrices = 1}};
    PF_TRY(pf_gemm_require_apart(regions, 1, PF_COUNT(regions)));
    PF_TRY(pf_gemm_load_pass(gemm, pass));
    const pf_gemm_launcher launcher = pf_gemm_launcher_of(&gemm->passes[pass], stream, false);
    return pass == PF_GEMM_PACK_INT4 ? pf_gemm_launch_pack_int4(launcher, &args)
                                     : pf_gemm_launch_unpack_int4(launcher, &args, 1);
}

pfat_status pfat_gemm_pack_int4(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_int4_desc *desc) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(stream);
    PF_REQUIRE(desc);
    pfat_gemm_int4_desc given;
    PF_TRY(PF_READ_SIZED(&given, desc));
    return convert_int4(gemm, stream, &given, PF_GEMM_PACK_INT4);
}

pfat_status pfat_gemm_unpack_int4(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_int4_desc *desc) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(stream);
    PF_REQUIRE(desc);
    pfat_gemm_int4_desc given;
    PF_TRY(PF_READ_SIZED(&given, desc));
    return convert_int4(gemm, stream, &given, PF_GEMM_UNPACK_INT4);
}
