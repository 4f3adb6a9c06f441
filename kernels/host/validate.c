#include "kernels/host/validate.h"

#include "common/error.h"
#include "common/util.h"
#include "kernels/host/stages.h"

#include <inttypes.h>

_Static_assert(PF_GEMM_INT32 == (int)PFAT_GEMM_INT32 && PF_GEMM_FP32 == (int)PFAT_GEMM_FP32 &&
                   PF_GEMM_FP16 == (int)PFAT_GEMM_FP16 && PF_GEMM_BF16 == (int)PFAT_GEMM_BF16 &&
                   PF_GEMM_INT8 == (int)PFAT_GEMM_INT8,
               "the kernels number the types as the API does");
_Static_assert(PF_GEMM_FP32 == (int)PFAT_GEMM_A_FP32 && PF_GEMM_FP16 == (int)PFAT_GEMM_A_FP16 &&
                   PF_GEMM_BF16 == (int)PFAT_GEMM_A_BF16,
               "and the floats of A as those of D");
_Static_assert(PF_GEMM_RELU == (int)PFAT_GEMM_RELU && PF_GEMM_GELU == (int)PFAT_GEMM_GELU &&
                   PF_GEMM_GELU_TANH == (int)PFAT_GEMM_GELU_TANH && PF_GEMM_SILU == (int)PFAT_GEMM_SILU,
               "and the activations");
_Static_assert(PF_GEMM_INT4_GROUP == PFAT_GEMM_INT4_GROUP, "and have the same groups");

/* The margin lets a kernel add a tile or a few K steps to an int32 coordinate. */
static const int64_t largest_size = INT32_MAX - 1024;

/* More than any device holds, yet little enough for TMA's strides and for 32-bit counts of tiles. */
static const int64_t largest_span = ((int64_t)1 << 38) - 1;

static const uint64_t known_flags = PFAT_GEMM_SCALE_A_PER_ROW | PFAT_GEMM_SCALE_B_PER_COLUMN |
                                    PFAT_GEMM_ZERO_A_PER_ROW | PFAT_GEMM_NO_OVERLAP | PFAT_GEMM_BIAS_AS_D;

size_t pfat_gemm_type_size(pfat_gemm_type type) {
    switch (type) {
    case PFAT_GEMM_INT32:
    case PFAT_GEMM_FP32:
        return 4;
    case PFAT_GEMM_FP16:
    case PFAT_GEMM_BF16:
        return 2;
    case PFAT_GEMM_INT8:
        return 1;
    }
    return 0;
}

pfat_status pf_gemm_check_size(const char *name, int64_t size) {
    if (size < 0)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s is %" PRId64 "; sizes cannot be negative", name,
                       size);
    if (size > largest_size)
        return pf_fail(PFAT_ERROR_LIMIT,
                       "GEMM: %s is %" PRId64 ", past the limit of %" PRId64 "; split the product", name,
                       size, largest_size);
    return PFAT_OK;
}

pfat_status pf_gemm_resolve_stride(const char *name, int64_t given, int64_t rows, int64_t columns,
                                   int64_t *out_stride) {
    const int64_t stride = given ? given : columns;
    if (stride < columns)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: %s is %" PRId64 ", but a row has %" PRId64
                       " elements; give the elements from one row to the next, or 0 for packed rows",
                       name, given, columns);
    if (rows > 1 && stride > largest_span / rows)
        return pf_fail(PFAT_ERROR_LIMIT,
                       "GEMM: %" PRId64 " rows with %s = %" PRId64
                       " span 2^38 elements or more; check the stride, or split the product",
                       rows, name, stride);
    /* A single row's stride is never used, so it need not stand in the way of the fast kernels. */
    *out_stride = rows > 1 ? stride : (columns + 15) / 16 * 16;
    return PFAT_OK;
}

uint64_t pfat_gemm_int4_size(int64_t n, int64_t k) {
    if (n < 0 || k < 0 || n > largest_size || k > largest_size || n * k > largest_span)
        return 0;
    return (uint64_t)(pf_gemm_cover(n, PF_GEMM_INT4_ROWS) * pf_gemm_cover(k, PF_GEMM_INT4_GROUP) *
                      PF_GEMM_INT4_BLOCK_BYTES);
}

static pfat_status check_enum(const char *name, unsigned value, unsigned last, const char *type) {
    if (value > last)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s is %d; use a %s", name, (int)value, type);
    return PFAT_OK;
}

static pfat_status refuse_if(bool is_wrong, const char *message) {
    return is_wrong ? pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s", message) : PFAT_OK;
}

static pfat_status check_choices(const pfat_gemm_desc *desc) {
    PF_TRY(check_enum("d_type", desc->d_type, PFAT_GEMM_INT8, "pfat_gemm_type"));
    PF_TRY(check_enum("a_type", desc->a_type, PFAT_GEMM_A_BF16, "pfat_gemm_input"));
    PF_TRY(check_enum("b_layout", desc->b_layout, PFAT_GEMM_B_INT4, "pfat_gemm_layout"));
    PF_TRY(check_enum("activation", desc->activation, PFAT_GEMM_SILU, "pfat_gemm_activation"));
    if (desc->flags & ~known_flags)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "GEMM: flags 0x%" PRIx64 " are unknown to this polyfat; clear them, or upgrade it",
                       desc->flags & ~known_flags);
    PF_TRY(refuse_if(desc->a_type && (desc->scale_a || desc->zero_a),
                     "an A of floats gets its scales as it is quantised; leave scale_a and zero_a 0"));
    PF_TRY(refuse_if((desc->flags & PFAT_GEMM_BIAS_AS_D) &&
                         (desc->d_type == PFAT_GEMM_INT32 || desc->d_type == PFAT_GEMM_INT8),
                     "PFAT_GEMM_BIAS_AS_D needs a D of floats; give the bias in float32, without that flag"));
    PF_TRY(refuse_if(desc->b_layout == PFAT_GEMM_B_INT4 && desc->ldb,
                     "weights of 4 bits have no row stride; leave ldb 0"));
    if (!desc->group_rows)
        return PFAT_OK;
    PF_TRY(refuse_if(!desc->batch, "group_rows needs batch, the number of groups"));
    PF_TRY(refuse_if(desc->stride_a || desc->stride_d || desc->stride_r,
                     "the rows of groups follow each other; leave stride_a, stride_d and stride_r 0"));
    return refuse_if(desc->batch > 1 && desc->n && desc->k && !desc->stride_b,
                     "each group has a B of its own; give stride_b, the elements from one to the next");
}

pfat_status pf_gemm_check_alignment(const char *name, pfat_ptr address, size_t size) {
    if (address & (size - 1))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s is at 0x%" PRIx64 "; align it to %zu bytes",
                       name, address, size);
    return PFAT_OK;
}

static int64_t size_of(int32_t type) {
    return (int64_t)pfat_gemm_type_size((pfat_gemm_type)type);
}

static pfat_status check_alignments(const pfat_gemm_desc *desc, const pf_gemm_args *args) {
    const bool is_int4 = desc->b_layout == PFAT_GEMM_B_INT4;
    const struct {
        const char *name;
        pfat_ptr address;
        int64_t size;
    } arrays[] = {
        {"a", desc->a, size_of(args->a_type)},
        {"b", desc->b, is_int4 ? 16 : 1},
        {"d", desc->d, size_of(args->d_type)},
        {"residual", desc->residual, size_of(args->d_type)},
        {"scale_a", desc->scale_a, 4},
        {"scale_b", desc->scale_b, 4},
        {"bias", desc->bias, size_of(args->bias_type)},
        {"zero_a", desc->zero_a, 4},
        {"colsum", desc->colsum, 4},
        {"group_rows", desc->group_rows, 4},
    };
    for (size_t i = 0; i < PF_COUNT(arrays); i++)
        PF_TRY(pf_gemm_check_alignment(arrays[i].name, arrays[i].address, (size_t)arrays[i].size));
    return refuse_if(is_int4 && args->stride_b % 16 != 0,
                     "with weights of 4 bits, stride_b counts bytes, and must be a multiple of 16");
}

static pfat_status resolve_row_strides(const pfat_gemm_desc *desc, pf_gemm_args *args) {
    const bool kn = desc->b_layout == PFAT_GEMM_B_KN;
    PF_TRY(pf_gemm_resolve_stride("lda", desc->lda, desc->m, desc->k, &args->lda));
    PF_TRY(
        pf_gemm_resolve_stride("ldb", desc->ldb, kn ? desc->k : desc->n, kn ? desc->n : desc->k, &args->ldb));
    if (args->b_is_int4)
        args->ldb = pf_gemm_cover(desc->k, PF_GEMM_INT4_GROUP) * PF_GEMM_INT4_BLOCK_BYTES;
    PF_TRY(pf_gemm_resolve_stride("ldd", desc->ldd, desc->m, desc->n, &args->ldd));
    return desc->residual ? pf_gemm_resolve_stride("ldr", desc->ldr, desc->m, desc->n, &args->ldr) : PFAT_OK;
}

/* The results lie one after another, or side by side within the same rows. */
static bool results_are_apart(const pf_gemm_args *args) {
    return args->stride_d >= (args->m - 1) * args->ldd + args->n ||
           (args->stride_d >= args->n && (args->batch - 1) * args->stride_d + args->n <= args->ldd);
}

static pfat_status resolve_batch(const pfat_gemm_desc *desc, pf_gemm_args *args) {
    const struct {
        const char *name;
        int64_t given, *resolved;
    } strides[] = {{"stride_a", desc->stride_a, &args->stride_a},
                   {"stride_b", desc->stride_b, &args->stride_b},
                   {"stride_d", desc->stride_d, &args->stride_d},
                   {"stride_r", desc->stride_r, &args->stride_r}};
    for (size_t i = 0; i < PF_COUNT(strides); i++) {
        if (strides[i].given < 0)
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s is %" PRId64 "; strides cannot be negative",
                           strides[i].name, strides[i].given);
        if (args->batch > 1 && strides[i].given > largest_span / args->batch)
            return pf_fail(PFAT_ERROR_LIMIT,
                           "GEMM: %d products with %s = %" PRId64
                           " span 2^38 elements or more; check the stride, or split the batch",
                           args->batch, strides[i].name, strides[i].given);
        *strides[i].resolved = args->batch > 1 ? strides[i].given : 0;
    }
    if (args->batch == 1 || !args->m || !args->n)
        return PFAT_OK;
    const int64_t rows = desc->group_rows ? desc->m : desc->batch * desc->m;
    const int64_t columns = desc->batch * desc->n;
    if (rows > largest_size || columns > largest_size || (args->stride_a && rows * desc->k > largest_span) ||
        (args->stride_b && columns * desc->k > largest_span))
        return pf_fail(
            PFAT_ERROR_LIMIT,
            "GEMM: %d products of this shape are past the limits of one product's sizes; split the batch",
            args->batch);
    if (!desc->group_rows && !results_are_apart(args))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: with stride_d = %" PRId64
                       " the results of the batch overlap each other; give at least M times ldd",
                       desc->stride_d);
    return PFAT_OK;
}

pfat_status pf_gemm_make_args(const pfat_gemm_desc *desc, pf_gemm_args *out_args) {
    PF_TRY(pf_gemm_check_size("m", desc->m));
    PF_TRY(pf_gemm_check_size("n", desc->n));
    PF_TRY(pf_gemm_check_size("k", desc->k));
    PF_TRY(pf_gemm_check_size("batch", desc->batch));
    PF_TRY(check_choices(desc));
    *out_args =
        (pf_gemm_args){.m = (int32_t)desc->m,
                       .n = (int32_t)desc->n,
                       .k = (int32_t)desc->k,
                       .batch = desc->batch ? (int32_t)desc->batch : 1,
                       .a = desc->a,
                       .b = desc->b,
                       .d = desc->d,
                       .residual = desc->residual,
                       .scale_a = desc->scale_a,
                       .scale_b = desc->scale_b,
                       .bias = desc->bias,
                       .zero_a = desc->zero_a,
                       .colsum = desc->zero_a ? desc->colsum : 0,
                       .group_rows = desc->group_rows,
                       .a_type = desc->a_type ? (int32_t)desc->a_type : PF_GEMM_INT8,
                       .d_type = (int32_t)desc->d_type,
                       .bias_type = desc->flags & PFAT_GEMM_BIAS_AS_D ? (int32_t)desc->d_type : PF_GEMM_FP32,
                       .activation = (int32_t)desc->activation,
                       .scale_a_step = (desc->flags & PFAT_GEMM_SCALE_A_PER_ROW) != 0,
                       .scale_b_step = (desc->flags & PFAT_GEMM_SCALE_B_PER_COLUMN) != 0,
                       .zero_a_step = (desc->flags & PFAT_GEMM_ZERO_A_PER_ROW) != 0,
                       .b_is_kn = desc->b_layout == PFAT_GEMM_B_KN && desc->k > 0,
                       .b_is_int4 = desc->b_layout == PFAT_GEMM_B_INT4 && desc->k > 0};
    PF_TRY(resolve_row_strides(desc, out_args));
    PF_TRY(resolve_batch(desc, out_args));
    PF_TRY(check_alignments(desc, out_args));
    /* There is nothing to quantise, and sums of 0 stay so under any scale. */
    if (!desc->k)
        out_args->a_type = PF_GEMM_INT8;
    return PFAT_OK;
}

pfat_status pf_gemm_require_address(const char *name, pfat_ptr address) {
    return address ? PFAT_OK
                   : pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s is 0; give its address in device memory",
                             name);
}

pfat_status pf_gemm_require_addresses(const pf_gemm_args *args) {
    PF_TRY(pf_gemm_require_address("d", args->d));
    if (args->k) {
        PF_TRY(pf_gemm_require_address("a", args->a));
        PF_TRY(pf_gemm_require_address("b", args->b));
    }
    return refuse_if(args->zero_a && !args->colsum,
                     "zero_a needs colsum; make it once for each B with pfat_gemm_column_sums");
}

/* `shape` counts elements. */
static pf_gemm_region in_bytes(const pf_gemm_args *args, int32_t type, pf_gemm_region shape) {
    shape.matrices = pf_gemm_matrices(args, shape.matrix_stride);
    shape.row_bytes *= size_of(type);
    shape.row_stride *= size_of(type);
    shape.matrix_stride *= size_of(type);
    return shape;
}

pf_gemm_region pf_gemm_region_of_b(const pf_gemm_args *args) {
    pf_gemm_region b = {"b",
                        args->b,
                        args->b_is_kn ? args->n : args->k,
                        args->b_is_kn ? args->k : args->n,
                        args->ldb,
                        .matrix_stride = args->stride_b};
    if (args->b_is_int4) {
        b.row_bytes = args->ldb;
        b.rows = pf_gemm_cover(args->n, PF_GEMM_INT4_ROWS);
    }
    return in_bytes(args, PF_GEMM_INT8, b);
}

pfat_status pf_gemm_check_overlaps(const pf_gemm_args *args, pfat_ptr workspace, uint64_t workspace_size) {
    const int64_t rows = (int64_t)args->m * pf_gemm_matrices(args, args->stride_a);
    const int64_t columns = (int64_t)args->n * pf_gemm_matrices(args, args->stride_b);
    const bool adds_to_d =
        args->residual == args->d && args->ldr == args->ldd && args->stride_r == args->stride_d;
    const pf_gemm_region regions[] = {
        in_bytes(
            args, args->d_type,
            (pf_gemm_region){"d", args->d, args->n, args->m, args->ldd, .matrix_stride = args->stride_d}),
        pf_gemm_range("workspace", workspace, (int64_t)workspace_size),
        in_bytes(
            args, args->a_type,
            (pf_gemm_region){"a", args->a, args->k, args->m, args->lda, .matrix_stride = args->stride_a}),
        pf_gemm_region_of_b(args),
        in_bytes(args, args->d_type,
                 (pf_gemm_region){"residual", adds_to_d ? 0 : args->residual, args->n, args->m, args->ldr,
                                  .matrix_stride = args->stride_r}),
        pf_gemm_range("scale_a", args->scale_a, args->scale_a_step ? 4 * rows : 4),
        pf_gemm_range("scale_b", args->scale_b, args->scale_b_step ? 4 * columns : 4),
        pf_gemm_range("bias", args->bias, columns * size_of(args->bias_type)),
        pf_gemm_range("zero_a", args->zero_a, args->zero_a_step ? 4 * rows : 4),
        pf_gemm_range("colsum", args->colsum, 4 * columns),
        pf_gemm_range("group_rows", args->group_rows, 4L * args->batch),
    };
    return pf_gemm_require_apart(regions, 2, PF_COUNT(regions));
}
