#include "kernels/host/validate.h"

#include "common/error.h"
#include "common/util.h"

#include <inttypes.h>

_Static_assert(PF_GEMM_INT32 == (int)PFAT_GEMM_INT32 && PF_GEMM_FP32 == (int)PFAT_GEMM_FP32 &&
                   PF_GEMM_FP16 == (int)PFAT_GEMM_FP16 && PF_GEMM_BF16 == (int)PFAT_GEMM_BF16 &&
                   PF_GEMM_INT8 == (int)PFAT_GEMM_INT8,
               "the kernels number the types as the API does");

/* The margin lets a kernel add a tile or a few K steps to an int32 coordinate. */
static const int64_t largest_size = INT32_MAX - 1024;

/* More than any device holds, yet little enough for TMA's strides and for 32-bit counts of tiles. */
static const int64_t largest_span = ((int64_t)1 << 38) - 1;

static const uint64_t known_flags = PFAT_GEMM_SCALE_A_PER_ROW | PFAT_GEMM_SCALE_B_PER_COLUMN |
                                    PFAT_GEMM_ZERO_A_PER_ROW | PFAT_GEMM_NO_OVERLAP;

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

static pfat_status check_size(const char *name, int64_t size) {
    if (size < 0)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s is %" PRId64 "; sizes cannot be negative", name,
                       size);
    if (size > largest_size)
        return pf_fail(PFAT_ERROR_LIMIT,
                       "GEMM: %s is %" PRId64 ", past the limit of %" PRId64 "; split the product", name,
                       size, largest_size);
    return PFAT_OK;
}

static pfat_status resolve_stride(const char *name, int64_t given, int64_t rows, int64_t columns,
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

static pfat_status check_choices(const pfat_gemm_desc *desc) {
    if (!pfat_gemm_type_size(desc->d_type))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: d_type is %d; use a pfat_gemm_type",
                       (int)desc->d_type);
    if (desc->b_layout != PFAT_GEMM_B_NK && desc->b_layout != PFAT_GEMM_B_KN)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: b_layout is %d; use PFAT_GEMM_B_NK or PFAT_GEMM_B_KN", (int)desc->b_layout);
    if (desc->flags & ~known_flags)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "GEMM: flags 0x%" PRIx64 " are unknown to this polyfat; clear them, or upgrade it",
                       desc->flags & ~known_flags);
    return PFAT_OK;
}

static pfat_status check_alignments(const pfat_gemm_desc *desc) {
    const struct {
        const char *name;
        pfat_ptr address;
        size_t size;
    } arrays[] = {
        {"d", desc->d, pfat_gemm_type_size(desc->d_type)}, {"scale_a", desc->scale_a, sizeof(float)},
        {"scale_b", desc->scale_b, sizeof(float)},         {"bias", desc->bias, sizeof(float)},
        {"zero_a", desc->zero_a, sizeof(int32_t)},         {"colsum", desc->colsum, sizeof(int32_t)},
    };
    for (size_t i = 0; i < PF_COUNT(arrays); i++)
        if (arrays[i].address & (arrays[i].size - 1))
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                           "GEMM: %s is at 0x%" PRIx64 "; align it to its elements of %zu bytes",
                           arrays[i].name, arrays[i].address, arrays[i].size);
    return PFAT_OK;
}

pfat_status pf_gemm_make_args(const pfat_gemm_desc *desc, pf_gemm_args *out_args) {
    PF_TRY(check_size("m", desc->m));
    PF_TRY(check_size("n", desc->n));
    PF_TRY(check_size("k", desc->k));
    PF_TRY(check_choices(desc));
    PF_TRY(check_alignments(desc));
    const bool kn = desc->b_layout == PFAT_GEMM_B_KN;
    *out_args = (pf_gemm_args){.a = desc->a,
                               .b = desc->b,
                               .d = desc->d,
                               .scale_a = desc->scale_a,
                               .scale_b = desc->scale_b,
                               .bias = desc->bias,
                               .zero_a = desc->zero_a,
                               .colsum = desc->zero_a ? desc->colsum : 0,
                               .m = (int32_t)desc->m,
                               .n = (int32_t)desc->n,
                               .k = (int32_t)desc->k,
                               .d_type = (int32_t)desc->d_type,
                               .scale_a_step = (desc->flags & PFAT_GEMM_SCALE_A_PER_ROW) != 0,
                               .scale_b_step = (desc->flags & PFAT_GEMM_SCALE_B_PER_COLUMN) != 0,
                               .zero_a_step = (desc->flags & PFAT_GEMM_ZERO_A_PER_ROW) != 0,
                               .b_is_kn = kn && desc->k > 0};
    PF_TRY(resolve_stride("lda", desc->lda, desc->m, desc->k, &out_args->lda));
    PF_TRY(resolve_stride("ldb", desc->ldb, kn ? desc->k : desc->n, kn ? desc->n : desc->k, &out_args->ldb));
    return resolve_stride("ldd", desc->ldd, desc->m, desc->n, &out_args->ldd);
}

pfat_status pf_gemm_require_addresses(const pf_gemm_args *args) {
    const char *missing = NULL;
    if (!args->d)
        missing = "d";
    else if (args->k && !args->a)
        missing = "a";
    else if (args->k && !args->b)
        missing = "b";
    if (missing)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s is 0; give its address in device memory",
                       missing);
    if (args->k && (args->d == args->a || args->d == args->b))
        return pf_fail(
            PFAT_ERROR_INVALID_ARGUMENT,
            "GEMM: d is also an operand, and the product cannot run in place; give d its own memory");
    if (args->zero_a && !args->colsum)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: zero_a needs colsum; make it once for each B with pfat_gemm_column_sums");
    return PFAT_OK;
}
