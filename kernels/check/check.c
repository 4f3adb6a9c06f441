#include "common/parallel.h"
#include "kernels/check/case.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FULL_CHECK_PRODUCTS = 1 << 24, /* past this many multiplications, the sums get Freivalds' test */
    PARALLEL_ELEMENTS = 1 << 16
};

static int64_t all_rows(const pf_gemm_case *test) {
    return test->desc.m * (test->desc.group_rows ? 1 : test->desc.batch);
}

static bool is_small(const pf_gemm_case *test) {
    return (double)all_rows(test) * (double)test->desc.n * (double)test->desc.k <= FULL_CHECK_PRODUCTS;
}

/* `bare` gets memory of its own, which the caller frees. */
static pfat_status multiply_bare(pf_gemm_case *test, pfat_gemm_desc *bare, int32_t *sums, size_t size) {
    pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
    if (!bare->a) {
        PF_TRY(pfat_alloc(test->device, test->host.a_count, &bare->a));
        PF_TRY(pfat_upload(test->stream, bare->a, test->host.a, test->host.a_count));
    }
    PF_TRY(pfat_alloc(test->device, size, &bare->d));
    PF_TRY(pfat_gemm_prepare(test->gemm, bare, &plan));
    bare->workspace_size = plan.workspace_size;
    PF_TRY(pfat_alloc(test->device, bare->workspace_size, &bare->workspace));
    PF_TRY(pfat_gemm_i8(test->gemm, test->stream, bare));
    PF_TRY(pfat_download(test->stream, sums, bare->d, size));
    return pfat_sync(test->stream);
}

/* Rounded results cannot take Freivalds' test, so the device is asked for the bare sums, and those take it.
 */
static pfat_status fetch_sums(pf_gemm_case *test, int32_t *sums, size_t size) {
    const pfat_gemm_desc *desc = &test->desc;
    pfat_gemm_desc bare = {.struct_size = sizeof bare,
                           .m = desc->m,
                           .n = desc->n,
                           .k = desc->k,
                           .a = desc->a_type ? 0 : desc->a,
                           .b = desc->b,
                           .lda = desc->lda,
                           .ldb = desc->ldb,
                           .b_layout = desc->b_layout,
                           .batch = desc->batch,
                           .stride_a = desc->stride_a,
                           .stride_b = desc->stride_b,
                           .stride_d = desc->group_rows ? 0 : desc->m * desc->n,
                           .group_rows = desc->group_rows};
    PF_TRY(pfat_sync(test->stream));
    const pfat_status status = multiply_bare(test, &bare, sums, size);
    const pfat_ptr own[] = {desc->a_type ? bare.a : 0, bare.d, bare.workspace};
    pfat_status freed = PFAT_OK;
    for (size_t i = 0; i < 3 && freed == PFAT_OK; i++)
        freed = pfat_free(test->device, own[i]);
    return status != PFAT_OK ? status : freed;
}

typedef struct product_rows {
    const pf_gemm_operands *operands;
    const int32_t *sums;
    uint8_t *d;
} product_rows;

static pfat_status finish_row(void *context, size_t m, size_t thread) {
    (void)thread;
    const product_rows *rows = context;
    const pfat_gemm_desc *desc = &rows->operands->desc;
    pf_gemm_reference_row(rows->operands, (int64_t)m, rows->sums + m * (size_t)desc->n,
                          rows->d + m * (size_t)desc->ldd * pfat_gemm_type_size(desc->d_type));
    return PFAT_OK;
}

static pfat_status work_out(pf_gemm_case *test, int32_t *sums, size_t size, uint8_t *expected,
                            pf_gemm_verdict *verdict) {
    const pfat_gemm_desc *desc = &test->desc;
    if (!is_small(test))
        PF_TRY(fetch_sums(test, sums, size));
    pf_gemm_case_blank(test, expected);
    for (int64_t i = 0; i < desc->batch; i++) {
        const pf_gemm_member member = pf_gemm_member_of(&test->host, i);
        const int64_t m = member.operands.desc.m;
        int32_t *own_sums = sums + member.first_row * desc->n;
        int64_t wrong_row = -1;
        if (is_small(test))
            pf_gemm_reference_sums(&member.operands, own_sums);
        else
            PF_TRY(pf_gemm_freivalds(&member.operands, own_sums, &wrong_row));
        if (wrong_row >= 0) {
            (void)snprintf(verdict->mismatch, sizeof verdict->mismatch,
                           "row %" PRId64 " of the sums fails Freivalds' test", member.first_row + wrong_row);
            return PFAT_OK;
        }
        product_rows rows = {&member.operands, own_sums,
                             expected + test->d_offset +
                                 (size_t)member.d_offset * pfat_gemm_type_size(desc->d_type)};
        PF_TRY(pf_parallel_for((size_t)m, m * desc->n < PARALLEL_ELEMENTS, finish_row, &rows));
    }
    return PFAT_OK;
}

/* Leaves test->expected NULL, and the reason in the verdict, if the device's sums are wrong. */
static pfat_status learn_expected(pf_gemm_case *test, pf_gemm_verdict *verdict) {
    if (test->expected)
        return PFAT_OK;
    const size_t size = (size_t)(all_rows(test) * test->desc.n) * sizeof(int32_t);
    int32_t *sums = malloc(size ? size : 1);
    uint8_t *expected = malloc(test->d_step);
    const pfat_status status =
        sums && expected ? work_out(test, sums, size, expected, verdict) : pf_out_of_memory();
    free(sums);
    if (status == PFAT_OK && !verdict->mismatch[0])
        test->expected = expected;
    else
        free(expected);
    return status;
}

static void describe_mismatch(const pf_gemm_case *test, const uint8_t *got, const uint8_t *expected,
                              pf_gemm_verdict *verdict) {
    const size_t size = pfat_gemm_type_size(test->desc.d_type);
    size_t offset = 0;
    while (memcmp(got + offset, expected + offset, size) == 0)
        offset += size;
    uint32_t got_bits = 0;
    uint32_t expected_bits = 0;
    memcpy(&got_bits, got + offset, size);
    memcpy(&expected_bits, expected + offset, size);
    const int64_t index = ((int64_t)offset - (int64_t)test->d_offset) / (int64_t)size;
    const int64_t stride = test->desc.ldd ? test->desc.ldd : 1;
    const bool inside = index >= 0 && index / stride < all_rows(test) && index % stride < test->desc.n;
    (void)snprintf(verdict->mismatch, sizeof verdict->mismatch,
                   "D[%" PRId64 ",%" PRId64 "]%s is 0x%" PRIx32 ", not 0x%" PRIx32, index / stride,
                   index % stride, inside ? "" : ", outside the matrix,", got_bits, expected_bits);
}

static pfat_status compare_copies(pf_gemm_case *test, uint8_t *got, pf_gemm_verdict *verdict) {
    for (size_t copy = 0; copy < test->copies; copy++) {
        PF_TRY(pfat_download(test->stream, got, test->desc.d - test->d_offset + copy * test->d_step,
                             test->d_step));
        PF_TRY(pfat_sync(test->stream));
        if (memcmp(got, test->expected, test->d_step) != 0) {
            describe_mismatch(test, got, test->expected, verdict);
            return PFAT_OK;
        }
    }
    verdict->exact = true;
    return PFAT_OK;
}

pfat_status pf_gemm_case_check(pf_gemm_case *test, pf_gemm_verdict *out_verdict) {
    *out_verdict = (pf_gemm_verdict){.method = is_small(test) ? "full" : "freivalds"};
    PF_TRY(learn_expected(test, out_verdict));
    if (!test->expected)
        return PFAT_OK;
    uint8_t *got = malloc(test->d_step);
    if (!got)
        return pf_out_of_memory();
    const pfat_status status = compare_copies(test, got, out_verdict);
    free(got);
    return status;
}

pfat_status pf_gemm_case_outputs(pf_gemm_case *test, pf_gemm_outputs *out_outputs) {
    pf_gemm_verdict verdict = {0};
    PF_TRY(learn_expected(test, &verdict));
    if (!test->expected)
        return pf_fail(PFAT_ERROR_DRIVER, "%s", verdict.mismatch);
    if (!test->expected_on_device) {
        PF_TRY(pf_gemm_case_allocate(test, test->d_step, &test->expected_on_device));
        PF_TRY(pfat_upload(test->stream, test->expected_on_device, test->expected, test->d_step));
    }
    *out_outputs = (pf_gemm_outputs){test->expected_on_device, test->desc.d - test->d_offset, test->d_step,
                                     test->copies};
    return PFAT_OK;
}
